import numpy as np
import pytest

from benchmarks.screening import forecast
from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.weights import SeverityWeights
from blackspot.spots.find import find_spots
from blackspot.spots.members import crashes_in
from blackspot.spots.screening.motorways import without_motorways
from blackspot.spots.screening.ranking import Listing, rankings_for, screen
from blackspot.spots.screening.registry import RANKINGS
from blackspot.spots.screening.table import changing_spots, how_to_read
from blackspot.workflows.demo.town import planted_spots
from tests.spots.ground import crashes_at, metres_from


def ranked(selection, rank_by="score", **settings):
    screening = screen(selection, Listing(rank_by=rank_by, **settings))
    return screening.spot_list.spots, screening.figures


def column(figures, name):
    return [row[name] for row in figures]


@pytest.fixture
def street(dataset):
    serious, fatal = crashes_at(1000, 3, severity="serious"), crashes_at(2000, 2, severity="fatal")
    return dataset([*crashes_at(0, 8), *serious, *fatal, *crashes_at(2000, 1), *crashes_at(1000, 1)])


def test_each_ranking_of_a_street_by_hand(street):
    assert [spot.crashes for spot in ranked(street, "crashes")[0]] == [8, 4, 3]
    assert [(spot.ksi, spot.crashes) for spot in ranked(street, "ksi")[0]] == [(3, 4), (2, 3)]
    assert column(ranked(street, "weighted")[1], "weighted") == [11, 10, 8]
    assert column(ranked(street, "weighted", weights=SeverityWeights(2, 1.5, 1))[1], "weighted") == [8, 5.5, 5]


def test_a_place_with_few_crashes_but_serious_ones_is_not_crowded_out(dataset):
    busy = [row for place in range(320) for row in crashes_at(500 * place, 4)]
    [worst], _ = ranked(dataset([*busy, *crashes_at(-500, 2, severity="fatal")]), "ksi", top=1)
    assert (worst.crashes, worst.ksi) == (2, 2)


def test_the_default_ranking_is_the_methods_own(demo):
    assert ranked(demo, top=30)[0] == find_spots(demo, top=30).spots


@pytest.mark.parametrize("rank_by", RANKINGS)
def test_a_crash_counts_once_and_a_count_is_that_of_the_place(demo, rank_by):
    selection = demo.during(2024, 2025)
    spots, figures = ranked(selection, rank_by, top=40)
    members = [crash for spot in spots for crash in spot.members]
    assert len(members) == len(set(members))
    assert len({spot.name for spot in spots}) == len(spots) == 40
    assert [tuple(crashes_in(selection, [spot])[0]) for spot in spots[::8]] == [spot.members for spot in spots[::8]]
    assert all(row["rank_low"] <= s.rank <= (row["rank_high"] or s.rank) for s, row in zip(spots, figures, strict=True))


def test_likely_ranks_hold_the_planted_rank(dataset):
    means = np.geomspace(150, 15, 60)
    counts = np.random.default_rng(0).poisson(means)
    spots, figures = ranked(dataset([row for i, n in enumerate(counts) for row in crashes_at(500 * i, n)]), "crashes")
    first = min(spots, key=lambda spot: spot.longitude)
    true = np.rint(metres_from(first, [s.longitude for s in spots], [s.latitude for s in spots]) / 500) + 1
    low, high = np.array(column(figures, "rank_low")), np.array(column(figures, "rank_high"))
    assert np.mean((low <= true) & (true <= high)) >= 0.85
    assert np.median(high - low) < 20


def test_new_rising_persistent_and_fading_allow_for_the_trend(dataset):
    # All crashes halve, so 40 and then 20 is a steady spot.
    halves = {0: (40, 20), 1000: (0, 14), 2000: (30, 0), 3000: (20, 30), 4000: (2, 1)}
    halves |= {10_000 + 500 * place: (2, 1) for place in range(200)}
    rows = [
        r for east, (a, b) in halves.items() for r in crashes_at(east, a, year=2020) + crashes_at(east, b, year=2021)
    ]
    spots, figures = ranked(dataset(rows), "crashes", top=5)
    marks = {spot.crashes: row["course"] for spot, row in zip(spots, figures, strict=True)}
    assert marks == {60: "persistent", 50: "rising", 30: "fading", 14: "new", 3: ""}
    assert changing_spots(screen(dataset(rows), Listing(top=5))) == "New: spot 4. Rising: spot 2. Fading: spot 3."


@pytest.mark.parametrize(("last_year", "turn", "mark"), [(2023, 2023, "persistent"), (2022, None, "")])
def test_a_spot_is_not_new_because_the_files_began_to_cover_its_town(dataset, last_year, turn, mark):
    rows = [row for year in range(2020, last_year + 1) for row in crashes_at(0, 30, year=year)]
    rows += [row for year in range(2022, last_year + 1) for row in crashes_at(40_000, 30, year=year)]
    screening = screen(dataset(rows), Listing())
    assert (screening.split_year, column(screening.figures, "course")) == (turn, [mark, mark])
    assert "The area that the files cover changed in 2022" in how_to_read(screening)


def test_the_demo_has_no_trend_and_few_spots_are_marked_as_changing(demo):
    assert sum(mark in ("new", "rising", "fading") for mark in column(ranked(demo, top=200)[1], "course")) <= 15


@pytest.mark.parametrize(("name", "first_year"), [("leeds", 2012), ("demo", 2018)])
def test_expected_crashes_forecast_better_than_counts(request, name, first_year):
    counts, expected, later = forecast(request.getfixturevalue(name), first_year)
    assert ((expected - later) ** 2).sum() < ((counts - later) ** 2).sum()
    assert expected.sum() == pytest.approx(later.sum(), rel=0.12)


def test_foreign_lorries_are_not_taken_for_tourists(dataset):
    def at(east_m, count, kind, visitor):
        return crashes_at(east_m, count, vehicle_type=kind, visitor=visitor)

    rows = at(0, 36, "goods", "yes") + at(0, 4, "goods", "no") + at(1000, 12, "car", "yes") + at(1000, 8, "car", "no")
    rows += at(2000, 8, "car", "yes") + at(2000, 172, "car", "no") + at(2000, 9, "goods", "yes")
    [spot], [figures] = ranked(dataset(rows + at(2000, 1, "goods", "no")), "visitors")
    # A tenth of all cars are visitors', and so two are expected among its twenty.
    assert (spot.crashes, figures["visitors"], figures["visitors_expected"]) == (20, 12, 2)
    assert figures["q_value"] < 0.01


def test_the_demos_planted_visitor_spots_lead_the_visitors_ranking(demo):
    planted = [truth for truth in planted_spots() if truth.spot.pattern.get("visitor") == "yes"]
    spots = ranked(demo, "visitors", top=len(planted))[0]
    for truth in planted:
        assert metres_from(truth, [s.longitude for s in spots], [s.latitude for s in spots]).min() < 25


def test_motorways_can_be_left_out_and_unknown_roads_stay(dataset):
    classes = {"Motorway": 9, "A(M)": 8, "AUTOPISTA": 7, "A": 3, "": 2}
    selection = dataset([r for name, n in classes.items() for r in crashes_at(500 * n, n, road_class=name)])
    assert [spot.crashes for spot in ranked(without_motorways(selection))[0]] == [3, 2]


def test_what_the_records_cannot_give_is_refused_and_not_offered(street):
    assert list(rankings_for(street)) == ["score", "crashes", "ksi", "weighted", "expected", "excess"]
    for rank_by, words in (("rate", "traffic flows"), ("visitors", "who is a visitor")):
        with pytest.raises(MissingDataError, match=words):
            ranked(street, rank_by)
    with pytest.raises(MissingDataError, match="no road classes"):
        without_motorways(street)
    with pytest.raises(ChoiceError, match="no ranking"):
        ranked(street, "danger")


def test_trends_allow_for_the_length_of_the_list(dataset):
    # Alone, 15 against 4 has a two-sided p of about 0.02. Among 40 spots, chance gives that about once.
    halves = [(4, 15), (15, 4), (0, 25), (25, 0), *[(10, 10)] * 36]
    rows = [r for i, own in enumerate(halves) for y, n in enumerate(own, 2020) for r in crashes_at(500 * i, n, year=y)]
    spots, figures = ranked(dataset(rows), "crashes", top=40)
    marks = {(spot.crashes, row["course"]) for spot, row in zip(spots, figures, strict=True)}
    assert marks == {(25, "new"), (25, "fading"), (20, "persistent"), (19, "persistent")}


def test_a_short_list_gives_the_likely_ranks_of_a_list_of_every_place(dataset):
    counts = np.random.default_rng(1).poisson(40 / np.arange(1, 1201) ** 0.4)
    town = dataset([row for i, n in enumerate(counts) for row in crashes_at(150 * i, n)])
    short, whole = (column(ranked(town, "crashes", top=top)[1], "rank_high")[:100] for top in (100, 600))
    ratios = [own / true for own, true in zip(short, whole, strict=True) if own]
    assert len(ratios) > 20
    assert np.mean(ratios[-10:]) > 0.88
