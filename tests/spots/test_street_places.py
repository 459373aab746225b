"""Junctions and sections as black spots, on a drawn grid of streets with planted crashes."""

import numpy as np
import pytest
from scipy import stats

from blackspot.driver_warnings.places import WarningSpots
from blackspot.driver_warnings.settings import Settings
from blackspot.errors import MissingDataError
from blackspot.layers.adding import remove_layers
from blackspot.records.selection import Selection
from blackspot.report.briefing import briefing
from blackspot.review.claims import Place, spot_claim
from blackspot.review.evidence import spot_at
from blackspot.sites.counts import counted
from blackspot.sites.site import Part
from blackspot.spots.backtest import backtest
from blackspot.spots.extents import STREET_COLUMNS
from blackspot.spots.find import find_spots
from blackspot.spots.methods import opening_method, usual_method
from blackspot.spots.report import coverage_sentence, missed_sentence
from blackspot.spots.screening.empirical_bayes import fit_regression
from blackspot.spots.screening.ranking import Listing, screen
from blackspot.spots.screening.safety_performance import expected_crashes
from blackspot.workflows.demo.dataset import open_dataset
from blackspot.workflows.shared_briefing import Brief
from tests.layers.drawn import added, at, geojson, line, table

BLOCK = 200


def grid(streets=4, east=0, prefix=""):
    """`streets` each way, which cross at that number squared of crossroads."""
    stops = [BLOCK * step for step in range(-1, streets + 1)]
    ways = [
        line(*((east + x, y) for x, y in places), id=f"{prefix}{name}", name=f"{name} Street", highway="residential")
        for step in range(streets)
        for name, places in (
            (f"Row {step}", [(along, BLOCK * step) for along in stops]),
            (f"Column {step}", [(BLOCK * step, along) for along in stops]),
        )
    ]
    return geojson(*ways, name="roads.geojson")


def crashes(x, y, count, year=2020, severity="slight"):
    return [at(x + n % 3, y, date=f"{year}-03-{n % 28 + 1:02}", severity=severity) for n in range(count)]


PLANTED = [
    *crashes(0, 0, 9),
    *crashes(200, 200, 7),
    *crashes(400, 200, 6, severity="serious"),
    *crashes(600, 600, 1),
    *crashes(300, 400, 8),  # half-way between two junctions
]


@pytest.fixture
def town(workspace, dataset):
    return lambda rows=PLANTED, streets=4: Selection(added(workspace, dataset(rows), grid(streets)))


def counts(selection, **settings):
    return [spot.crashes for spot in screen(selection, Listing(**settings)).spot_list.spots]


def test_each_ranking_finds_what_was_planted(town):
    selection = town()
    assert counts(selection, method="junctions") == [9, 7, 6]
    assert counts(selection, method="sections") == [8]
    assert counts(selection, method="junctions", rank_by="ksi") == [6]
    assert counts(selection, method="junctions", rank_by="weighted") == [6, 9, 7]
    assert counts(selection, method="junctions", rank_by="expected")[:5] == [9, 7, 6, 1, 0]
    first = find_spots(selection, method="junctions").spots[0]
    assert set(first.roads) == {"Row 0 Street", "Column 0 Street"}
    assert (first.longitude, first.latitude) == pytest.approx((-1.55, 53.8), abs=1e-5)


@pytest.mark.parametrize("method", ["junctions", "sections"])
def test_a_place_keeps_its_name_and_ground_under_any_filter_or_ranking(town, method):
    random = np.random.default_rng(1)
    selection = town(
        [
            row
            for x, y in 100 * random.integers(0, 7, (150, 2)) + random.uniform(-6, 6, (150, 2))
            for row in crashes(x, y, 1, random.choice([2019, 2020]), random.choice(["slight", "serious"]))
        ]
    )
    seen, times = {}, 0
    for some in (selection, selection.during(2019, 2019), selection.having("severity", "serious")):
        for rank_by in ("score", "crashes", "ksi", "weighted", "expected", "excess"):
            longer = screen(some, Listing(30, 50, method, rank_by)).spot_list.spots
            shorter = screen(some, Listing(3, 400, method, rank_by)).spot_list.spots
            assert shorter == longer[:3]
            for spot in longer:
                place, times = (spot.name, spot.outline, spot.centre, spot.radius_m), times + 1
                assert seen.setdefault(spot.extent.place_id, place) == place
    assert times > 5 * len(seen)


def test_places_with_no_crash_count_only_where_the_records_reach(town):
    model = expected_crashes(
        town([row for x in (0, 400) for y in (0, 400) for row in crashes(x, y, 9)], 8), "junctions"
    )
    assert len(model.observed) == 64
    assert model.covered.sum() == 9
    assert model.usual[model.covered] == pytest.approx(36 / 9, rel=1e-3)
    assert model.expected[model.covered].sum() == pytest.approx(36, rel=1e-3)
    assert set(model.group) == {"crossroads on residential roads"}


def test_the_regression_recovers_a_planted_function():
    random = np.random.default_rng(0)
    features = np.column_stack([random.integers(0, 2, 20_000), random.normal(size=20_000)])
    mean = np.exp(-1 + features @ [1.2, 0.5])
    observed = stats.nbinom.rvs(1.5, 1.5 / (1.5 + mean), random_state=random)
    fitted, dispersion = fit_regression(observed, features, np.ones(len(mean)))
    assert fitted == pytest.approx(mean, rel=0.1)
    assert dispersion[0] == pytest.approx(1.5, rel=0.1)


@pytest.mark.parametrize(("beyond", "opening"), [(12, "junctions"), (40, "coverage")])
def test_crashes_beyond_the_streets_are_told_of_and_decide_the_opening(town, beyond, opening):
    selection = town([*PLANTED, *crashes(3000, 0, beyond)])
    assert (opening_method(selection), usual_method(selection)) == (opening, "coverage")
    found = find_spots(selection, method="junctions")
    assert f"Beyond the streets, and so not ranked: {beyond}." in coverage_sentence(found)
    assert f"had {beyond} crashes" in missed_sentence(found)


@pytest.mark.parametrize(("method", "count"), [("junctions", 9), ("sections", 8)])
def test_a_kept_place_outlasts_its_streets(workspace, town, method, count):
    selection = town()
    spot = find_spots(selection, method=method).spots[0]
    part = Part.model_validate_json(Part.of(spot).model_dump_json())
    place = Place.model_validate_json(Place.of(spot, spot.name).model_dump_json())
    assert part.extent == place.extent == spot.extent
    changes = (
        lambda: added(workspace, selection, grid(prefix="new ")),
        lambda: added(workspace, selection, grid(east=200)),  # the same ids, on other ground
        lambda: remove_layers(workspace, selection.version.dataset, ["roads"]),
    )
    for change in changes:
        change()
        now = Selection(open_dataset(workspace, selection.version.dataset))
        assert counted(now, [(part,)])[0].crashes == spot_at(now, place).crashes == count
    with pytest.raises(MissingDataError, match="needs a layer of streets"):
        find_spots(now, method=method)


def test_the_back_test_charges_junctions_for_their_street(town):
    later = [*crashes(0, 0, 4, 2021), *crashes(200, 200, 2, 2021), *crashes(400, 200, 10, 2021)]
    result = backtest(town([*PLANTED, *later]), top=1, methods=("coverage", "junctions"))
    # A disc of 50 m on a crossroads holds 200 m of street, and a junction four arms of its reach.
    assert result.street_a_disc_m == pytest.approx(200, rel=0.02)
    caught = {own.method: own.curve[-1] for own in result.methods}
    assert caught == {"coverage": 4, "junctions": pytest.approx(4 + 2 + 10 / 2, abs=0.4)}


def test_the_back_test_of_both_kinds_takes_them_as_one_list(town):
    later = [*crashes(0, 0, 4, 2021), *crashes(300, 400, 8, 2021), *crashes(200, 200, 5, 2021)]
    result = backtest(town([*PLANTED, *later]), top=1, methods=("junctions", "sections"))
    # The worst junction takes 80 m of the 200 m, which leaves 120 m of the worst section's 160 m.
    caught = {own.label: own.curve[-1] for own in result.methods}
    assert caught["Junctions and sections"] == pytest.approx(4 + 8 * 120 / 160, abs=0.3)


def test_the_briefing_has_junctions_and_sections_unless_a_radius_is_given(workspace, town):
    selection, brief = town(), Brief(sections=("sites",), sheets=0)
    sites = briefing(workspace, selection, brief).sections[1]
    assert "The worst junction is" in sites.finding
    assert (sites.blocks[-1].header[0], sites.blocks[-1].rows[0][-1]) == ("Stretch", "8")
    assert "junction" not in briefing(workspace, selection, brief.changed(radius_m=50)).sections[1].finding


def test_drivers_are_warned_of_junctions_but_not_of_a_rejected_one(town):
    selection = town()
    worst = find_spots(selection, method="junctions").spots[0]
    rejected = spot_claim(selection, Place.of(worst, worst.name))
    assert [len(own.crashes) for own in WarningSpots(selection, Settings(method="junctions"), [rejected]).listed] == [
        7,
        6,
    ]


def test_rates_are_of_the_traffic_that_enters_or_passes(workspace, town):
    rows = [*PLANTED, at(0, 600), at(600, 0)]
    days = np.datetime64("2020-01-01") + np.linspace(0, 365, len(rows)).astype(int)
    selection = town([row | {"date": str(day)} for row, day in zip(rows, days, strict=True)])
    flows = [f"{way} {step},2020,{flow}" for step in range(4) for way, flow in (("Row", 2000), ("Column", 3000))]
    selection = Selection(added(workspace, selection, table("link,year,aadf", *flows)))
    [junction, *_], [section] = (screen(selection, Listing(5, 50, kind, "rate")).figures for kind in STREET_COLUMNS)
    assert (junction["daily_flow"], section["daily_flow"]) == (5000, 2000)
    assert (junction["rate"], section["rate"]) == pytest.approx((9 / 1.825, 8 / 0.73), abs=0.001)
    average = 25 / 16 / 1.825  # the junctions with no crash count too
    assert junction["critical_rate"] == pytest.approx(
        average + 1.645 * (average / 1.825) ** 0.5 + 0.5 / 1.825, abs=0.01
    )


def test_a_large_roundabout_scores_less_than_its_count(workspace, dataset):
    ring = [(40 * np.cos(turn), 40 * np.sin(turn)) for turn in np.arange(48) * np.pi / 24]
    arms = (line(ring[n], np.multiply(ring[n], 9), name=f"Arm {n}", highway="primary") for n in (0, 12, 24, 36))
    roads = geojson(line(*ring, ring[0], highway="primary", junction="roundabout"), *arms, name="roads.geojson")
    selection = Selection(added(workspace, dataset([*crashes(40, 0, 5), *crashes(0, 40, 5)]), roads))
    [spot] = find_spots(selection, method="junctions").spots
    assert (spot.crashes, spot.score) == (10, pytest.approx(10 * (200 / (80 * np.pi + 4 * 20)) ** 0.5, rel=0.01))
