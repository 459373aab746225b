import pytest

from blackspot.records.selection import Selection
from blackspot.review.claims import Place, finding_claim, pattern_claim, rule_claim, spot_claim
from blackspot.review.evidence import current_evidence, records_of
from blackspot.review.queue import is_the_same
from blackspot.rules.mining import find_rules
from blackspot.spots.find import find_spots
from blackspot.spots.patterns import find_patterns
from blackspot.store.counts import total
from blackspot.store.persistence.datasets import roll_back
from blackspot.store.selecting import select
from tests.review.cases import appended, approve, give, rule, standing, year_of
from tests.spots.ground import crashes_at

NO_EXCESS = (4, 40)


@pytest.fixture
def town(dataset):
    return dataset(year_of(2019) + year_of(2020), name="town")


@pytest.mark.parametrize(
    ("source", "filters"),
    [
        ("demo", {"years": "2021-2025"}),
        ("demo", {"years": "2017-2020", "where": ["road_user=pedestrian"]}),
        ("demo", {"dates": "2018-07-01..2023-03-31"}),
        ("leeds", {"years": "2011-2015"}),
    ],
)
def test_spots_and_patterns_have_the_counts_of_the_black_spots_page(request, source, filters):
    selection = select(request.getfixturevalue(source).version, **filters)
    found = find_spots(selection, top=30)
    patterns = find_patterns(found)[:4]
    assert patterns
    for pattern in patterns:
        spot = found.spots[pattern.spot - 1]
        claim = pattern_claim(selection, pattern, Place.of(spot, ""))
        counts = (pattern.crashes, pattern.spot_crashes, pattern.elsewhere, pattern.elsewhere_total)
        assert current_evidence(claim, selection.version).evidence.counts == counts
        assert total(records_of(claim, selection.version)) == pattern.crashes
        assert is_the_same(claim, finding_claim(selection, pattern.conditions, Place.of(spot, "")))
        seen = current_evidence(spot_claim(selection, claim.place), selection.version)
        assert seen.evidence.counts[:2] == (spot.ksi, spot.crashes)


@pytest.mark.parametrize("level", ["crash", "person"])
def test_rules_have_the_counts_that_they_were_mined_with(demo, level):
    found = find_rules(demo.during(2022, 2023).at(level))
    assert found.rules
    for mined in found.rules[:5]:
        seen = current_evidence(rule_claim(found.selection, mined.conditions, mined.outcome), demo.version)
        assert seen.evidence.counts[:2] == (mined.count, mined.with_conditions)


@pytest.mark.parametrize(
    ("new", "status"),
    [
        (year_of(2021), "approved"),
        (year_of(2021, (0, 2), (1, 5)), "approved"),  # too few to say
        (year_of(2021, (0, 0)), "approved"),  # it never rained
        (year_of(2021, (8, 40), (2, 100)), "approved"),  # fewer are serious everywhere, but rain still matters
        (year_of(2021, NO_EXCESS), "back in the queue"),  # although the total, 44 of 120 against 30 of 300, passes
        (year_of(2021, (20, 40), (50, 100)), "back in the queue"),  # the others caught up
        (year_of(2020, (0, 400)), "back in the queue"),
    ],
)
def test_an_approved_rule_goes_back_when_new_records_do_not_support_it(workspace, town, new, status):
    approve(workspace, town, rule(town))
    after = standing(workspace, appended(workspace, town, new))
    assert after.status == status
    assert after.awaits("Reviewer A") == (status != "approved")


@pytest.mark.parametrize("span", [{"years": "2019"}, {"dates": "2019-01-01..2019-12-30"}])
def test_a_closed_span_keeps_its_counts_and_answers_to_the_time_after_it(workspace, town, span):
    approve(workspace, town, rule(select(town.version, **span)))
    before = standing(workspace, town)
    assert (before.now.evidence.counts, before.now.later) == ((20, 40, 10, 100), (20, 40, 10, 100))
    after = standing(workspace, appended(workspace, town, year_of(2021, (4, 200))))
    assert (after.now.evidence.counts, after.now.later) == ((20, 40, 10, 100), (24, 240, 20, 200))
    assert (before.status, after.status) == ("approved", "back in the queue")
    assert "no longer show it: 24 of 240 (10%), against 10%" in after.now.words


def test_a_span_that_reached_the_end_takes_in_new_years(workspace, town):
    approve(workspace, town, rule(town.during(2020, 2020)))
    now = standing(workspace, appended(workspace, town, year_of(2021))).now
    assert now.evidence.counts == (40, 80, 20, 200)
    assert now.words.startswith("2020-2021: Of 80 crashes")


def test_accepting_again_holds_only_for_the_counts_that_were_seen(workspace, town):
    approve(workspace, town, rule(town))
    faded = appended(workspace, town, year_of(2021, NO_EXCESS))
    give(workspace, faded, "Reviewer A", "accept")
    assert standing(workspace, faded).status == "back in the queue"
    give(workspace, faded, "Reviewer B", "accept")
    assert standing(workspace, faded).status == "approved"
    assert standing(workspace, appended(workspace, faded, year_of(2022, (0, 40)))).status == "back in the queue"
    assert standing(workspace, Selection(roll_back(workspace, "town", 1))).status == "approved"


def test_a_rule_whose_field_has_gone_is_not_approved(workspace, town, dataset):
    approve(workspace, town, rule(town))
    after = standing(workspace, dataset([{"severity": "serious", "date": "2020-01-01"}], name="town"))
    assert after.status == "back in the queue"
    assert "does not record weather" in after.now.words


def test_a_spot_does_not_report_no_serious_crashes_where_that_is_not_recorded(dataset):
    town = dataset(crashes_at(0, 5, severity="injury") + crashes_at(500, 1, severity="injury"))
    claim = spot_claim(town, Place.of(find_spots(town).spots[0], ""))
    assert current_evidence(claim, town.version).words == "5 crashes."
