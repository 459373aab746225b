"""Rates against figures worked out by hand, in a region of four areas, and against pandas on real files."""

import numpy as np
import openpyxl
import pandas as pd
import plotly.graph_objects as go
import pytest

import blackspot
from blackspot.errors import DecisionNeededError, FileError, MissingDataError
from blackspot.rates import reading
from blackspot.stats.funnel import Funnel

CRASHES_A_YEAR = {"Ashby & Holt": 120, "Brémont": 240, "Carwick, City of": 360, "Dunmere": 60}
PEOPLE = {"Ashby and Holt": 60_000, "BREMONT": 120_000, "City of Carwick": 90_000, "Dunmere": 30_000}
RATES = {"Ashby & Holt": 200, "Brémont": 200, "Carwick, City of": 400, "Dunmere": 200}


@pytest.fixture(scope="module")
def region(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rates")
    rows = [
        (
            f"{year}-{k}-{i}",
            f"{pd.Timestamp(year, 1, 1) + pd.Timedelta(days=i * 365 // n):%Y-%m-%d}",
            area,
            53.5 + k / 20 + i / 100000.0,
            -1.5 + i / 100000.0,
            "Slight",
            "High Street" if i % 2 else "Mill Lane",
            10 if i % 4 == 0 else 40,
        )
        for year in (2021, 2022)
        for k, (area, n) in enumerate(CRASHES_A_YEAR.items())
        for i in range(n)
    ]
    headers = ["Crash ID", "Date", "District", "Latitude", "Longitude", "Severity", "Road name", "Casualty age"]
    pd.DataFrame(rows, columns=headers).to_csv(folder / "crashes.csv", index=False)
    return blackspot.import_data(folder / "crashes.csv", name="region", workspace=folder / "workspace")


def add(region, tmp_path, text, **answers):
    (tmp_path / "table.csv").write_text(text, encoding="utf-8")
    region.add_exposure(tmp_path / "table.csv", **answers)


def lines(header, row, **more):
    return "\n".join([header, *(row(name, n) for name, n in (PEOPLE | more).items())]) + "\n"


@pytest.mark.parametrize(("limit", "message"), [("MOST_BYTES", "must be under"), ("MOST_CELLS", "more than 5 cells")])
def test_an_oversized_table_is_refused(region, tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(reading, limit, 5)
    with pytest.raises(FileError, match=message):
        add(region, tmp_path, lines("Area,Population", "{},{}".format))


def rates_of(dataset, per="population"):
    return dataset.rates(per).to_frame().set_index("area")["rate"].to_dict()


LAYOUTS = {
    "plain": lines("Area,Population", lambda a, n: f"{a},{n}"),
    "totals and regions": lines("Area,Population", lambda a, n: f'{a},"{n:,}"', North=180_000, Total=300_000),
    "title": "Residents (thousands)\n\n"
    + lines("Area,2021,2022", lambda a, n: f"{a},{n / 1e3},{n / 1e3}")
    + "Source: x",
    "facts above": "Population\nDate:,2021\nSex:,Total\n\n" + lines("Area,All ages", lambda a, n: f"{a},{n}"),
    "rounded": "Population, to the nearest thousand\n" + lines("Area,2021", lambda a, n: f"{a},{n}"),
    "german": lines("Gemeinde;Einwohner;Fläche km2", lambda a, n: f"{a};{n // 1000}.000;12,5"),
    "sexes across": lines("Area,Males,Females", lambda a, n: f"{a},{n // 3},{n - n // 3}"),
    "sexes and total": lines("Area,Persons,Males,Females", lambda a, n: f"{a},{n},{n // 2},{n // 2}"),
    "ages across": lines("Area,0,1,2,3-64,65+", lambda a, n: a + f",{n // 5}" * 5),
    "long": lines(
        "Area,Year,Sex,Age,Population",
        lambda a, n: "\n".join(
            f"{a},{year},{sex},{age},{n // parts // share}"
            for year in (2021, 2022)
            for sex, parts in (("Male", 2), ("Female", 2), ("Total", 1))
            for age, share in (("Under 16", 2), ("16 and over", 2), ("All ages", 1))
        ),
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_rates(region, tmp_path, layout):
    add(region, tmp_path, LAYOUTS[layout])
    assert rates_of(region) == pytest.approx(RATES)


def test_a_workbook_in_thousands_with_a_sheet_of_notes(region, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["These are estimates."])
    sheet = book.create_sheet("Table 1")
    for row in [
        ["Population, thousands"],
        [],
        ["Name", 2021, 2022],
        *([a, n / 1e3, n / 1e3] for a, n in PEOPLE.items()),
    ]:
        sheet.append(row)
    book.save(tmp_path / "table.xlsx")
    region.add_exposure(tmp_path / "table.xlsx")
    assert rates_of(region) == pytest.approx(RATES)


def test_the_column_and_the_unit_are_asked_for(region, tmp_path):
    text = lines("Area,Cars,All motor vehicles", lambda a, n: f"{a},{n * 5000},{n * 10_000}")
    for answers, option in (({}, "figures"), ({"figures": "All motor vehicles"}, "unit")):
        with pytest.raises(DecisionNeededError) as asked:
            add(region, tmp_path, text, **answers)
        assert asked.value.option == option
    add(region, tmp_path, text, figures="all motor vehicles", unit="vehicle-miles")
    assert rates_of(region, "travel")["Dunmere"] == pytest.approx(60 / (0.3 * 1.609344))
    with pytest.raises(DecisionNeededError):
        add(region, tmp_path, lines("Area,Population", lambda a, n: f"{a},{n / 1000 + 0.5}"))
    with pytest.raises(DecisionNeededError):
        add(region, tmp_path, lines("Area,Population (thousands)", lambda a, n: f"{a},{n / 1000:.3f}"))


def test_doubtful_areas_are_listed_and_not_joined(region, tmp_path):
    text = (
        "Area,Population\nAshby & Holt,60000\nBremont,120000\nCarwick,9000000\nDunmere,30000\nDunmere,45000\nElm,9000"
    )
    add(region, tmp_path, text)
    result = region.rates("population")
    assert {*result.to_frame()["area"]} == {"Ashby & Holt", "Brémont"}
    left_out = result.unmatched.groupby("side")["area"].agg(set)
    assert left_out.to_dict() == {"records": {"Carwick, City of", "Dunmere"}, "table": {"Dunmere", "Elm"}}


def test_years_are_matched_and_part_years_scaled(region, tmp_path):
    add(region, tmp_path, lines("Area,Population 2015,Population 2020", lambda a, n: f"{a},{n * 2},{n}"))
    half = region.select(dates=("2022-01-01", "2022-06-30"))
    assert rates_of(half)["Brémont"] == pytest.approx(half.select(area="Brémont").count() / 1.2 / (181 / 365))
    assert "nearest year is used (2020)" in " ".join(half.rates("population").notes)


def test_a_filter_on_age_takes_the_people_of_that_age(region, tmp_path):
    add(region, tmp_path, lines("Area,Population,Aged 0-15", lambda a, n: f"{a},{n},{n // 5}"))
    assert rates_of(region.select(age=(0, 15)))["Dunmere"] == pytest.approx(15 / 0.06)
    assert rates_of(region.select(age=(16, 120)))["Dunmere"] == pytest.approx(45 / 0.24)
    assert rates_of(region.select(age=(0, 11)))["Dunmere"] == pytest.approx(15 / 0.3)
    assert "people of all ages" in region.select(age=(0, 11)).rates("population").unit


def test_a_filter_by_place_keeps_whole_areas_only(region, tmp_path):
    add(region, tmp_path, LAYOUTS["plain"])
    assert rates_of(region.select(area="Dunmere")) == pytest.approx({"Dunmere": 200})
    with pytest.raises(MissingDataError, match="whole areas"):
        region.select(road_name="Mill Lane").rates("population")


@pytest.mark.parametrize(("size", "spread"), [(8, 0), (300, 0), (300, 0.25)])
def test_about_one_ordinary_area_in_twenty_is_outside_the_limits(size, spread):
    random, outside = np.random.default_rng(1), []
    for _ in range(60):
        exposure = size * random.lognormal(0, 0.7, 100)
        counts = random.poisson(exposure * random.lognormal(0, spread, 100)).astype(float)
        low, high = Funnel.fitted(counts, exposure).limits(exposure)
        outside.append(np.mean((counts / exposure < low) | (counts / exposure > high)))
    assert 0.035 < np.mean(outside) < 0.065


def test_a_small_area_does_not_lead_by_chance():
    counts, exposure = np.array([3.0, 1500, 1000, 700, 900, 1100]), np.array([1.0, *[1000] * 5])
    assert Funnel.fitted(counts, exposure).shrunken(counts, exposure).argmax() == 1


def test_the_demo_has_a_population_and_a_valid_figure():
    result = blackspot.load("demo").rates()
    assert len(result) == 8
    assert go.Figure(result.figure().to_dict()).data  # which checks every property


@pytest.mark.parametrize("ordinary", [3, 20])
def test_one_area_far_from_the_rest_is_not_shrunk_to_them(ordinary):
    counts, exposure = np.array([900.0] + [100] * ordinary), np.array([1.0] + [100] * ordinary)
    counts[1:] *= 100
    assert Funnel.fitted(counts, exposure).shrunken(counts, exposure)[0] > 300
