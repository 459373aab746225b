"""A headline must be true, and say something, whatever the filter."""

import pytest

from blackspot.records.selection import Selection
from blackspot.report.briefing import briefing
from blackspot.report.maps import overview
from blackspot.sites.history import CrashYears
from blackspot.spots.find import find_spots
from blackspot.spots.report import coverage_sentence
from blackspot.store.counts import worst_crashes
from blackspot.store.selecting import select
from blackspot.trends.monthly import monthly_figures
from blackspot.workflows.heat.panels import Look, heat_maps
from blackspot.workflows.shared_briefing import Brief
from tests.report.reading import section, words
from tests.trends.test_period import districts, spread


def narrowed(selection: Selection, *where):
    return select(selection.version, where=where)


def tiles(report):
    return {label: count for count, label in section(report, "summary").blocks[0].tiles}


@pytest.fixture
def graded(dataset):
    counts = {"fatal": 60, "serious": 80, "slight": 200}
    rows = [row for y in (2021, 2022) for s, n in counts.items() for row in spread(y, n, severity=s, time="17:00")]
    places = ({"longitude": -1.5 + i % 26 / 70_000, "latitude": 53.8 + i // 26 / 110_000} for i in range(len(rows)))
    return dataset([row | place for row, place in zip(rows, places, strict=True)])


@pytest.mark.parametrize(
    ("where", "worst", "rows"),
    [
        ((), "Fatal or serious", ["All crashes", "Fatal or serious", "Fatal"]),
        (("severity=fatal",), "Fatal", ["Selected crashes"]),
        (("severity=slight",), None, ["Selected crashes"]),
        (("ksi=no",), None, ["Selected crashes"]),
        (("ksi=yes",), "Fatal or serious", ["Selected crashes", "Fatal"]),
        (("severity=serious", "severity=slight"), "Serious", ["Selected crashes", "Serious"]),
    ],
)
def test_only_severities_that_the_filter_allows_are_named(graded, where, worst, rows):
    chosen = narrowed(graded, *where)
    assert worst_crashes(chosen) == worst
    assert list(monthly_figures(chosen).changes) == rows


def test_a_briefing_of_one_severity_speaks_of_no_other(workspace, graded):
    fatal, slight = (briefing(workspace, narrowed(graded, f"severity={s}"), Brief()) for s in ("fatal", "slight"))
    assert tiles(fatal) == {"crashes, all fatal": "120"}
    assert tiles(slight) == {"crashes": "400"}
    assert "fatal or serious" not in (words(fatal) + words(slight)).lower()
    spots = find_spots(narrowed(graded, "severity=fatal"))
    assert coverage_sentence(spots) == "This black spot holds 120 of 120 crashes (100.0%)."


def test_hours_and_days_that_the_filter_chose_are_not_called_the_worst(workspace, dataset):
    """3 January 2020 was a Friday."""
    rows = [{"date": "2020-01-03", "time": f"{hour}:10"} for hour in (16, 17, 18) for _ in range(20)]
    rows += [{"date": f"2020-0{1 + i % 4}-{4 + i % 5:02}", "time": f"{i % 8:02}:10"} for i in range(40)]
    crashes = dataset([row | {"severity": "slight"} for row in rows * 2])

    def finding(*where):
        return section(briefing(workspace, narrowed(crashes, *where), Brief()), "circumstances").finding

    assert finding().startswith("The worst three hours of the day are 16:00 to 19:00, with 60% of the crashes. Friday")
    assert "Friday" not in finding("weekday=friday", "weekday=saturday")
    assert "hours" not in finding("hour=16", "hour=3")


@pytest.mark.parametrize("where", ["involves_cyclist=yes", "vehicle_type=bicycle", "road_user=cyclist"])
def test_a_group_that_the_filter_asks_for_by_any_name_is_not_a_finding(workspace, dataset, where):
    users = [(i, "driver", "bicycle") for i in range(60)] + [(i, "pedestrian", "bicycle") for i in range(10)]
    users += [(100 + i, "driver", "car") for i in range(30)]
    rows = [
        {"crash_id": f"c{crash}", "person_severity": "serious", "casualty_class": role, "vehicle_type": vehicle}
        for crash, role, vehicle in users
    ]
    crashes = dataset(rows, rows_are="person")
    assert "60% were cyclists" in section(briefing(workspace, crashes, Brief()), "people").finding
    assert section(briefing(workspace, narrowed(crashes, where), Brief()), "people").finding == ""


def test_a_road_user_who_is_in_every_crash_is_not_a_finding(workspace, dataset):
    kinds = [(i, "bicycle") for i in range(40)] + [(i, "bus") for i in range(10)]
    crashes = dataset(
        [{"crash_id": f"c{i}", "vehicle_ref": kind, "vehicle_type": kind} for i, kind in kinds], rows_are="vehicle"
    )
    assert section(briefing(workspace, crashes, Brief()), "people").finding == "Of the 40 crashes, 25% involved a bus."


def test_crashes_are_not_said_to_be_densest_around_the_whole_town(workspace, dataset):
    rows = [{"longitude": -1.55 + i / 70_000, "latitude": 53.8, "area": "Leeds"} for i in range(30)]
    rows += [
        {"longitude": -1.7 + i / 100, "latitude": 53.7 + n / 100, "area": area}
        for area, n in (("Batley", 9), ("Otley", 6), ("Ilkley", 5))
        for i in range(n)
    ]
    crashes = dataset(rows)
    assert overview(crashes).peak == "around Leeds"
    finding = section(briefing(workspace, crashes, Brief(sections=("map",))), "map").finding
    assert finding == "Of the 4 areas, Leeds (30), Batley (9) and Otley (6) had the most crashes."


def test_the_briefing_and_the_heat_map_name_one_peak(dataset):
    """A junction is the peak at a fine smoothing. The wider one that the briefing draws favours the centre."""
    rows = [{"longitude": -1.55 + i / 70_000, "latitude": 53.8, "area": "Junction"} for i in range(12)]
    grid = [(i, j) for i in range(9) for j in range(9)]
    rows += [{"longitude": -1.5 + i * 0.0015, "latitude": 53.8 + j * 0.0009, "area": "Centre"} for i, j in grid]
    rows += [{"longitude": -1.56 + i * 0.008, "latitude": 53.81 + j * 0.005, "area": "Suburb"} for i, j in grid]
    crashes = dataset(rows)
    drawn = overview(crashes)
    assert heat_maps((crashes,), Look(size_m=drawn.smoothing_m)).panels[0].peak.startswith("around Centre (53.80")
    assert drawn.peak == heat_maps((crashes,), Look()).panels[0].peak == "around Junction"


def test_a_site_claims_no_fall_around_it_across_a_break(dataset):
    whole = districts(dataset, [200] * 5, [200, 200, 200, 200, 30])
    sentence = CrashYears(whole).history([]).sentence
    assert sentence.endswith("The completeness of reporting changed in that time, so no rise or fall is claimed.")


def test_a_filter_on_a_province_keeps_the_whole_briefing(shared_workspace, real):
    peru, brief = real("peru"), Brief(sections=("circumstances",))
    lima = briefing(shared_workspace, narrowed(peru, "PROVINCIA=LIMA"), brief)
    assert tiles(lima)["crashes, all fatal"] == "1,093"
    assert "people killed" in tiles(lima)
    assert "The cause recorded most often" in section(lima, "circumstances").finding
    unknown_kind = briefing(shared_workspace, narrowed(peru, "CAUSA ESPECÍFICA=EXCESO DE VELOCIDAD"), brief)
    assert "people killed" not in tiles(unknown_kind)
