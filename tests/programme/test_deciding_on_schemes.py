import pytest

from blackspot.appraisal.measures import shipped_measures
from blackspot.errors import ChoiceError
from blackspot.programme.asking import asked_programme
from blackspot.programme.candidates import candidates_for
from blackspot.programme.offers import Offers
from blackspot.programme.shares import by_area, by_road_user
from blackspot.sites.site import Site
from tests.appraisal.test_proposals import town_rows


def chosen(demo, budget=200_000, **decisions):
    return asked_programme(demo, budget, "gb", top=40, **decisions)


def names(programme):
    return [scheme.site.name for scheme in programme.schemes]


def test_decisions_are_honoured(demo):
    first = chosen(demo).schemes[0]
    name, scheme = first.site.name, f"{first.site.name}={'+'.join(first.option.keys)}"
    assert name not in names(chosen(demo, exclude=[name]))
    dear = chosen(demo, require=[scheme], costs={scheme: 199_999})
    assert (names(dear), dear.cost, dear.firmness) == ([name], 199_999, ("required",))
    with pytest.raises(ChoiceError, match="over the budget"):
        chosen(demo, require=[scheme], costs={scheme: 200_001})


def test_a_dear_measure_does_not_come_back_in_a_pair(demo):
    first = next(own for own in chosen(demo).schemes if len(own.option.keys) == 2)
    key = first.option.keys[0]
    after = chosen(demo, costs={f"{first.site.name}={key}": 1e7})
    assert not [own for own in after.schemes if own.row == first.row and key in own.option.keys]


def test_a_kept_site_and_the_spot_in_it_do_not_both_get_a_scheme(demo):
    programme = chosen(demo)
    wider = Site(name="Both", parts=programme.schemes[0].site.parts + programme.schemes[1].site.parts)
    candidates = candidates_for(demo, shipped_measures(), programme.values, (wider,), top=40)
    crashes = [crash for own in Offers(candidates).best(1e9) for crash in own.appraised.spot.members]
    assert len(candidates.clashes) >= 2
    assert len(crashes) == len(set(crashes)) > 0


def test_an_empty_programme_says_when_the_layouts_are_what_is_missing(dataset):
    unknown = {"junction": "", "traffic_control": "", "collision_type": ""}
    town = dataset([row | unknown for row in town_rows((20, {}))])
    assert "do not say which are junctions. Add a layer of streets" in chosen(town).finding


def test_the_shares_add_up_to_the_programme(demo):
    programme = chosen(demo)
    for table in (by_area(programme), by_road_user(programme)):
        assert table["cost"].sum() == pytest.approx(programme.cost)
        assert table["ksi_saved"].sum() == pytest.approx(programme.ksi_saved.central)
