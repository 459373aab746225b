"""Risk on every street, in a synthetic grid of bare centre lines whose true risk is planted."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import shapely

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.ingest.reading.archives import File
from blackspot.layers.adding import add_layers
from blackspot.records.selection import Selection
from blackspot.spots.risk import history, trial
from blackspot.spots.risk.counts import placed_on, required_strokes
from blackspot.spots.risk.features import centrality
from blackspot.spots.risk.forecast import forecast
from blackspot.spots.risk.model import fit
from blackspot.spots.risk.places import expected_ksi, place_table
from blackspot.spots.risk.ranking import street_risk
from blackspot.spots.risk.sections import ranking_at
from blackspot.store.counts import values_of
from tests.spots.ground import GEOD, moved

SIDE_M, BLOCK_M, BAD_ROW, BAD_ROWS = 1010, 101, 4, (0, 14, 26, 40)


def place(east_m, north_m):
    return [float(axis[0]) for axis in moved((33.36, 35.17), [east_m], [north_m])]


def grid():
    """Eleven rows and eleven columns, drawn block by block, and a lane that is 5 km from any crash."""
    steps = range(0, SIDE_M + 1, BLOCK_M)
    blocks = [(n, at, start) for n, at in enumerate(steps) for start in steps[:-1]]
    lines = [(f"Row {n}", (start, at), (start + BLOCK_M, at)) for n, at, start in blocks]
    lines += [(f"Column {n}", (at, start + BLOCK_M), (at, start)) for n, at, start in blocks]
    return [*lines, ("Far Lane", (6000, 0), (6000, 1100))]


def crashes(year, count=120, bad_row=BAD_ROW, side_m=SIDE_M):
    """Half are on the bad row, and the rest on any row. Every fourth is serious."""
    random = np.random.default_rng([year, count, bad_row])
    rows = np.where(np.arange(count) < count // 2, bad_row, random.integers(0, 11, count))
    days = np.datetime64(f"{year}-01-01") + random.permutation(np.linspace(0, 364, count).astype(int))
    return [
        dict(zip(("longitude", "latitude"), place(east_m, row * BLOCK_M), strict=True))
        | {"date": str(day), "severity": "slight" if n % 4 else "serious"}
        for n, (east_m, row, day) in enumerate(zip(random.uniform(0, side_m, count), rows, days, strict=True))
    ]


@pytest.fixture
def town(dataset, workspace):
    def made(rows, lines=None):
        features = [
            {
                "type": "Feature",
                "geometry": {"type": "LineString", "coordinates": [place(*start), place(*stop)]},
                "properties": {"name": name},
            }
            for name, start, stop in lines or grid()
        ]
        file = File("layer.geojson", json.dumps({"type": "FeatureCollection", "features": features}).encode())
        return Selection(add_layers(workspace, dataset(rows).version.dataset, [file]))

    return made


def test_the_planted_street_comes_first_in_lines_that_run_through_its_junctions(town):
    found = street_risk(town([*crashes(2019), *crashes(2020), *crashes(2021)]), km=1.011)
    assert found.total == pytest.approx(30, rel=0.01)
    assert {own.name.partition(",")[0] for own in found.sections} == {f"Row {BAD_ROW}"}
    lengths = [GEOD.geometry_length(shapely.from_wkt(own.line)) for own in found.sections]
    assert lengths == pytest.approx([own.length_m for own in found.sections], abs=0.5)
    assert 985 < sum(lengths) <= 1011
    assert np.mean(lengths) >= 200
    assert sum(own.expected for own in found.sections) == pytest.approx(30 * (0.5 + 0.5 / 11), rel=0.15)
    for own in found.sections:
        assert 1 <= len(own.reasons) <= 3
        assert all(why.startswith(f"{own.crashes} ") for why in own.reasons if " here" in why)


def sparse(year):
    """Too few to show on every length of the four streets that have them all."""
    return [row for bad in BAD_ROWS for row in crashes(year, 12, bad, 4 * SIDE_M)[:6]]


LONG_ROWS = [*((f"Row {n}", (0, n * BLOCK_M), (4 * SIDE_M, n * BLOCK_M)) for n in range(0, 41, 2)), grid()[-1]]


def test_the_model_finds_the_parts_of_bad_streets_that_have_had_no_crash(town):
    selection = town([row for year in range(2018, 2022) for row in sparse(year)], LONG_ROWS)
    found, own = street_risk(selection, km=15), forecast(selection)
    assert found.by_model
    assert {section.name.split()[1] for section in found.sections} == set(map(str, BAD_ROWS))
    pieces, piece = own.history.pieces, own.history.piece
    on_bad_row = np.isin(pieces.strokes.stroke, pieces.strokes.stroke[piece])
    quiet = np.abs(pieces.at_m[:, None] - pieces.at_m[piece]).min(axis=1) > 200
    assert (
        own.expected[on_bad_row & quiet & own.history.covered].min()
        > np.median(own.expected[~on_bad_row & own.history.covered])
        > 0
    )


def test_every_covered_junction_and_section_has_its_part_of_the_total(town):
    selection = town(crashes(2020))
    found, network = expected_ksi(selection), required_strokes(selection.version).network
    far = np.array(["Far Lane" in own for own in network.sections.roads])
    assert far.any()
    assert np.isnan(found.sections[far]).all()
    assert (found.sections[~far & np.isfinite(found.sections)] > 0).all()
    assert np.isfinite(found.sections[~far]).mean() > 0.95
    assert np.nansum(found.junctions) + np.nansum(found.sections) == pytest.approx(30, rel=0.01)
    assert np.nansum(found.junctions) == pytest.approx(30 * 40 / BLOCK_M, rel=0.3)  # 20 m on each side
    listed = street_risk(selection, km=500)
    assert listed.trial.spans is None
    assert not any("Far Lane" in own.name for own in listed.sections)
    assert "km of street beyond" in listed.left_out
    assert listed.street_m <= 22 * SIDE_M + 1


def test_crashes_outside_the_selected_years_change_nothing(town):
    kept = [row for year in range(2017, 2021) for row in sparse(year)]
    at_far_lane = [
        row | dict(zip(("longitude", "latitude"), place(6000, 500), strict=True)) for row in crashes(2021, 9)
    ]
    one = street_risk(town(kept, LONG_ROWS).during(2017, 2020))
    other = street_risk(
        town([*crashes(2016, 24, 8), *kept[::-1], *crashes(2021, 20, 2), *at_far_lane], LONG_ROWS).during(2017, 2020)
    )
    first, second = (history.history_of(own.selection) for own in (one, other))
    assert fit(first, first.chosen).share == pytest.approx(fit(second, second.chosen).share, rel=1e-5)
    assert one.rows() == other.rows()
    assert one.trial.rows(2) == other.trial.rows(2)


def test_the_trial_ranks_without_its_test_years(town):
    earlier = [row for year in range(2017, 2020) for row in sparse(year)]
    far = [row | dict(zip(("longitude", "latitude"), place(6000, 500), strict=True)) for row in crashes(2020, 9)]
    one, other = (
        trial.risk_backtest(town([*earlier, *later], LONG_ROWS), (2017, 2019), (2020, 2020))
        for later in (sparse(2020), [*crashes(2020, 200, 8), *far])
    )
    for first, second in zip(one.entries, other.entries, strict=True):
        assert first.ranking.order.tolist() == second.ranking.order.tolist()
    assert one.entries[0].score > 2 * other.entries[0].score


@pytest.mark.parametrize("seed", range(3))
def test_each_step_of_a_ranking_is_the_best_list_that_trying_all_finds(town, seed):
    streets = [("One", (0, 0), (170, 0)), ("Other", (0, 300), (120, 300))]
    strokes = required_strokes(town(crashes(2020, 4, 0, 100), streets).version)
    totals, cost_m = np.random.default_rng(seed).gamma(0.5, size=12), 40
    found = ranking_at(strokes, totals, np.ones(12, bool), cost_m)

    def held_and_cost(lists):
        carries_on = np.pad(lists[:, :-1] & (np.diff(strokes.stroke) == 0), ((0, 0), (1, 0)))
        return lists @ totals, lists @ strokes.length_m + cost_m * (lists & ~carries_on).sum(axis=1)

    held, cost = held_and_cost(np.array(list(product([False, True], repeat=12))))
    steps = np.array([np.isin(np.arange(12), found.order[:stop]) for stop in found.stops])
    for own, paid in zip(*held_and_cost(steps), strict=True):
        assert own == pytest.approx(held[cost <= paid + 1e-6].max())


def test_a_crash_at_a_junction_is_on_the_nearest_arm_whatever_road_its_record_names(town):
    longitude, latitude = place(BLOCK_M, BLOCK_M + 8)
    selection = town([{"longitude": longitude, "latitude": latitude, "road_name": "Row 1"}])
    strokes = required_strokes(selection.version)
    assert strokes.place_at(placed_on(strokes, selection).at_m) == pytest.approx(longitude + 1j * latitude, abs=1e-6)


def test_older_years_count_less(town):
    """Six years on, 2015 weighs half: (60 / 2 + 30) / (1 / 2 + 1) serious crashes a year."""
    found = street_risk(town([*crashes(2015, 240), *crashes(2021)]))
    assert found.total == pytest.approx(40, rel=0.01)


def test_the_counts_are_used_where_the_model_loses(town, monkeypatch):
    monkeypatch.setattr(
        trial, "fit", lambda own, used: replace(fit(own, used), share=np.random.default_rng(0).random(len(own.pieces)))
    )
    found = street_risk(town([*crashes(2019), *crashes(2020)]), km=1)
    assert "the counts are used" in found.basis
    assert found.total == pytest.approx(30, rel=0.01)
    assert all(own.name.startswith(f"Row {BAD_ROW}") and len(own.reasons) == 1 for own in found.sections)


def test_a_few_undated_crashes_with_no_severity_say_what_is_forecast(town):
    found = street_risk(town([{key: row[key] for key in ("longitude", "latitude")} for row in crashes(2020, 20)]))
    assert (found.subject, found.by_model, found.total) == ("crashes", False, pytest.approx(20))
    assert found.rows()[0]["expected_ksi"] is None
    assert found.rows()[0]["expected_crashes"] > 0
    assert "a year" not in found.finding
    rates = [own.expected / own.length_m for own in found.sections]
    assert rates == sorted(rates, reverse=True)


def test_centrality_on_a_chain_counts_the_journeys_by_hand(town):
    """Of the 5 × 4 journeys between five nodes in a row, 8 use an outer edge and 12 an inner one."""
    chain = [(f"Street {n}", (100 * n, 0), (100 * n + 100, 0)) for n in range(4)]
    network = required_strokes(town(crashes(2020, 4, 0), chain).version).network
    assert sorted(np.expm1(centrality(network)) * 5) == pytest.approx([8, 8, 12, 12])


def test_what_cannot_be_forecast_is_refused(town, monkeypatch):
    selection = town(crashes(2020, 20))
    for options in ({"km": 0}, {"km": float("nan")}, {"road_user": "horses"}):
        with pytest.raises(ChoiceError):
            street_risk(selection, **options)
    with pytest.raises(MissingDataError, match="cyclists"):
        street_risk(selection, road_user="cyclists")
    monkeypatch.setattr(history, "MOST_KM", 10)
    with pytest.raises(ChoiceError, match="up to 10 km"):
        street_risk(selection)


def test_pedestrians_have_their_own_forecast_and_a_place_only_narrows_the_list(demo):
    recent = demo.during(2024, 2025)
    everyone, walking = street_risk(recent, km=5), street_risk(recent, km=5, road_user="pedestrians")
    assert 0 < walking.total < everyone.total / 2
    assert walking.rows() == street_risk(recent.where("involves_pedestrian", "yes"), km=5).rows()
    area = recent.where("area", values_of(recent, "area")[0])
    assert 0 < street_risk(area).total < everyone.total
    part, whole = (place_table(own).set_index("id")["expected_ksi"] for own in (area, recent))
    assert 0 < len(part) < len(whole)
    assert part.equals(whole[part.index])
