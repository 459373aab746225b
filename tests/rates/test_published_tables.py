"""Rates from published tables, against pandas on the same files."""

import pandas as pd
import pytest

from blackspot.rates.comparing import compare_areas
from blackspot.rates.reading import read_table

# Authorities that were given new codes between the crashes and the table of population.
RECODED = {
    "E06000048": "E06000057",
    "E08000020": "E08000037",
    "S12000009": "S12000045",
    "S12000015": "S12000047",
    "S12000024": "S12000048",
    "S12000043": "S12000049",
    "S12000044": "S12000050",
}


def test_national_rates_agree_with_pandas(gb_2015, real_data):
    whole = gb_2015
    crashes = pd.read_csv(real_data / "gb_2015/dftRoadSafetyData_Accidents_2015.zip", low_memory=False)
    counts = crashes["Local_Authority_(Highway)"].replace(RECODED).value_counts()

    file = real_data / "exposure/uk_authority_population.csv"
    expected = (1e5 * counts / pd.read_csv(file, index_col=0)["No. people"]).dropna()
    found = compare_areas(whole, read_table(whole.version, file))
    assert sorted(found.areas["rate"]) == pytest.approx(sorted(expected))
    assert "Kent" in {*found.unmatched["area"]}  # a county, which the table gives only by district

    file = real_data / "exposure/gb_authority_traffic.csv"
    miles = pd.read_csv(file).query("year == 2015").set_index("local_authority_name")["all_motor_vehicles"]
    table = read_table(whole.version, file, figures="all_motor_vehicles", unit="vehicle-miles")
    rates = compare_areas(whole, table).areas.set_index("area")["rate"]
    for area, code, name in (
        ("Kent", "E10000016", "Kent"),
        ("Edinburgh, City of", "S12000036", "City of Edinburgh"),
        ("Cheshire East", "E06000049", "East Cheshire"),
    ):
        assert rates[area] == pytest.approx(1e9 * counts[code] / miles[name] / 1.609344)
