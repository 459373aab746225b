from datetime import date

import numpy as np
import pytest

from blackspot.errors import ChoiceError
from blackspot.sites import kept
from blackspot.sites.notes import site_notes
from blackspot.sites.outcomes import programme_outcomes
from blackspot.sites.site import Forecast, Part, Plan, Site
from blackspot.spots.extents import Circle
from blackspot.spots.find import find_spots
from blackspot.spots.members import crashes_in
from blackspot.spots.screening.before_after import SchemeEffect, evaluate_scheme, pooled_ratio
from blackspot.spots.screening.safety_performance import expected_crashes
from blackspot.store.queries.arrays import flags
from tests.spots.ground import crashes_at

OPENED = date(2021, 1, 1)


def plan_for(part, **changes):
    return Plan(
        programme="trial programme",
        adopted=date(2020, 12, 31),
        parts=(part,),
        measures=("Signals",),
        cost=1000,
        currency="GBP",
        cost_is_example=True,
        period=(date(2016, 1, 1), date(2020, 12, 31)),
        crashes=Forecast(expected=2, saved=1, low=0.5, high=1.2),
    ).changed(**changes)


def disc(north):
    return Part(longitude=-1.5, latitude=53 + north, radius_m=50, extent=Circle(-1.5, 53 + north, 50))


@pytest.fixture(scope="module")
def worst(demo):
    return find_spots(demo.during(2016, 2020), top=15, method="junctions").spots


def opened(spots, day=OPENED):
    parts = [Part.of(spot) for spot in spots]
    return [Site(name=f"s{i}", parts=(p,), scheme_date=day, plans=(plan_for(p),)) for i, p in enumerate(parts)]


def test_the_composite_estimate_is_hauers():
    def effect(after, without, variance):
        return SchemeEffect(without, 0, 0, 0, 0, 0, after, 0, 0, 0, 0, (), (), variance / without**2, 0.01)

    # L = 21 and π = 30, with a variance of 4 + 5 from the sites and (1 + 2)² from the comparison group that they share.
    pooled = pooled_ratio([effect(6, 10, 4), effect(15, 20, 5)])
    assert pooled.ratio == pytest.approx(0.7 / 1.02)
    assert pooled.sd == pytest.approx(0.7 / 1.02 * (1 / 21 + 0.02) ** 0.5 / 1.02)


def test_a_junction_expects_its_empirical_bayes_estimate(demo, worst):
    effect = evaluate_scheme(demo, worst[:1], OPENED, years=5)
    model = expected_crashes(demo.during(2016, 2020), "junctions")
    row = model.places.rows[worst[0].extent.place_id]
    assert model.usual[row] < effect.expected_before < effect.before
    assert effect.expected_before == pytest.approx(model.expected[row], rel=0.01)


def test_a_programme_that_was_never_built_pools_to_one_and_falls_short(demo, worst):
    [outcome] = programme_outcomes(demo, opened(worst))
    assert outcome.pooled.low < 1 < outcome.pooled.high
    assert outcome.pooled.ratio == pytest.approx(1, abs=0.12)
    assert programme_outcomes(demo.having("severity", "fatal").during(2016, 2017), opened(worst)) == (outcome,)
    assert outcome.forecast_ratio == pytest.approx(0.5)
    assert "could be chance, and the result is worse than forecast" in outcome.sentence


def test_a_planted_halving_agrees_with_the_forecast(demo, worst):
    later = np.concatenate(crashes_in(demo.during(2021, 2025), worst))
    [outcome] = programme_outcomes(demo.among(np.setdiff1d(flags(demo).crashes, later[::2])), opened(worst))
    assert outcome.pooled.low < 0.5 < outcome.pooled.high < 1
    assert "agrees with the forecast" in outcome.sentence


def test_a_few_months_cannot_tell(demo, worst):
    [outcome] = programme_outcomes(demo, opened(worst[-1:], date(2025, 5, 1)))
    assert "too soon" in outcome.sentence or "too few" in outcome.sentence


def test_only_a_schemes_own_date_judges_its_forecast(demo, worst):
    for day, why in [
        (None, "once the scheme has opened"),
        (date(2019, 1, 1), "another scheme"),
        (date(2025, 12, 1), "too few after"),
    ]:
        [outcome] = programme_outcomes(demo, opened(worst[:1], day))
        assert outcome.pooled is None
        assert why in outcome.sentence


@pytest.fixture
def town(dataset):
    return dataset(crashes_at(0, 3), name="town").version.dataset


def test_adopting_keeps_what_a_site_had_and_twice_changes_nothing(workspace, town):
    own = kept.keep_site(workspace, town, "High Street", [disc(0)], status="treated", scheme_date=date(2012, 1, 1))
    kept.add_note(workspace, town, own, "Visited")
    plans = [("Other name", plan_for(disc(0))), ("high street", plan_for(disc(0.01)))]
    first, second = kept.keep_plans(workspace, town, plans)
    assert first == own.changed(status="scheme planned", plans=(plans[0][1],))
    assert [note.text for note in site_notes(workspace, town, first)] == ["Visited"]
    assert (second.name, second.status) == ("high street 2", "scheme planned")

    assert not kept.keep_plans(workspace, town, [(n, p.changed(adopted=date(2022, 1, 1))) for n, p in plans])
    assert kept.kept_sites(workspace, town) == (first, second)

    kept.change_site(workspace, town, second, scheme_date=OPENED)
    with pytest.raises(ChoiceError, match="has a scheme that is built"):
        kept.keep_plans(workspace, town, plans[:1])
    revised = kept.keep_plans(workspace, town, [(n, p.changed(programme="Next", cost=5)) for n, p in plans])
    assert [[plan.cost for plan in site.plans] for site in revised] == [[5], [1000, 5]]
    assert [revised[1].has_opened(plan) for plan in revised[1].plans] == [True, False]


def test_a_programme_is_adopted_whole_or_not_at_all(workspace, town, monkeypatch):
    monkeypatch.setattr(kept, "MOST_SITES", 1)
    with pytest.raises(ChoiceError, match="nothing was adopted"):
        kept.keep_plans(workspace, town, [("a", plan_for(disc(0))), ("b", plan_for(disc(0.01)))])
    assert not kept.kept_sites(workspace, town)


def test_merged_sites_keep_both_plans(workspace, town):
    first, second = kept.keep_plans(workspace, town, [("a", plan_for(disc(0))), ("b", plan_for(disc(0.001)))])
    assert kept.merge_sites(workspace, town, first, [second]).plans == (*first.plans, *second.plans)


def test_a_revised_programme_withdraws_only_its_own_schemes(workspace, town):
    kept.keep_plans(workspace, town, [("other", plan_for(disc(0.03), programme="Another"))])
    plans = [(name, plan_for(disc(row / 100))) for row, name in enumerate(["stays", "goes"])]
    kept.keep_plans(workspace, town, plans)
    kept.keep_plans(workspace, town, plans[:1])
    assert {site.name: (site.status, len(site.plans)) for site in kept.kept_sites(workspace, town)} == {
        "other": ("scheme planned", 1),
        "stays": ("scheme planned", 1),
        "goes": ("to investigate", 0),
    }


def test_a_site_saved_in_format_3_opens_and_takes_a_plan(workspace, town):
    circle = '"longitude":-1.5,"latitude":53.0,"radius_m":50.0'
    part = f'{{{circle},"outline":"","extent":{{{circle}}},"length_m":0.0}}'
    saved = f'{{"name":"Old","parts":[{part}],"status":"treated","scheme_date":"2012-01-01","number":1}}'
    workspace.attach(town, "site", "Old", saved)
    [old] = kept.kept_sites(workspace, town)
    assert (old.parts, old.scheme_date, old.plans) == ((disc(0),), date(2012, 1, 1), ())
    [planned] = kept.keep_plans(workspace, town, [("new", plan_for(disc(0)))])
    assert (planned.name, len(planned.plans)) == ("Old", 1)
