"""Counts of crashes by period, from which trends are made and judged.

The counts that are needed whatever the filter are cached. Callers must not change them.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection, Variable
from blackspot.records.version import Version
from blackspot.store import casualties, sql
from blackspot.store.engine import query
from blackspot.store.queries.coding import as_number, coded
from blackspot.store.results import always_cached

_DATED = "crash.year IS NOT NULL"
_SQUARES_A_DEGREE = 20  # about 5 km, which is smaller than a police district
_ROWS = 10_000  # a square's number is its column times this, plus its row


@always_cached
def monthly_counts(selection: Selection) -> pd.DataFrame:
    """A row for each year and month with crashes; month 0 holds those whose month is not known.

    `adjusted_ksi` is the killed-or-serious count under injury-based reporting, and `adjustable` the number of
    crashes that the source gives an adjusted figure for. `ungraded` crashes may or may not have been serious.
    """
    crashes, version = selection.at("crash"), selection.version
    chance = "adjusted_serious" if version.has("adjusted_serious") else "NULL::DOUBLE"
    injury_based = "injury_based = 'yes'" if version.has("injury_based") else "false"
    statement = f"""
        SELECT year, coalesce(month, 0) AS month, count(*) AS crashes,
               count(*) FILTER (severity IN ('fatal', 'serious')) AS ksi,
               count(*) FILTER (severity IN ('injury', 'unknown')) AS ungraded,
               count(*) FILTER (severity = 'damage_only') AS damage_only,
               count(*) FILTER ({injury_based}) AS injury_based,
               count(*) FILTER (severity = 'fatal' OR {chance} IS NOT NULL) AS adjustable,
               sum(if(severity = 'fatal', 1, coalesce({chance}, (severity = 'serious')::INT))) AS adjusted_ksi
        {sql.records(crashes, _DATED)} GROUP BY ALL ORDER BY 1, 2"""
    return query(crashes, statement).to_pandas()


@always_cached
def monthly_casualties(selection: Selection) -> pd.DataFrame:
    """`casualties`, and those killed or seriously injured as `ksi`, in rows as those of `monthly_counts`.

    `casualties_squared` and `ksi_squared` sum the square of each crash's number, which estimates the count's variance.
    """
    ksi = f"coalesce(sum({casualties.WEIGHT}) FILTER (person.severity IN ('fatal', 'serious')), 0)"
    each = f"""SELECT crash._crash, crash.year, coalesce(crash.month, 0) AS month,
                      sum({casualties.WEIGHT})::BIGINT AS n, {ksi}::BIGINT AS k
               {casualties.records(selection, _DATED)} GROUP BY ALL"""
    statement = f"""SELECT year, month, sum(n)::BIGINT AS casualties, sum(k)::BIGINT AS ksi,
                           sum(n * n)::BIGINT AS casualties_squared, sum(k * k)::BIGINT AS ksi_squared
                    FROM ({each}) GROUP BY ALL ORDER BY 1, 2"""
    return query(selection, statement).to_pandas()


@always_cached
def daily_counts(selection: Selection) -> pd.DataFrame:
    """`crashes` by `year`, `month` and `day`, with 0 for a part that is not known."""
    crashes = selection.at("crash")
    statement = f"""SELECT year, coalesce(month, 0) AS month, coalesce(day(date), 0) AS day, count(*) AS crashes
                    {sql.records(crashes, _DATED)} GROUP BY ALL"""
    return query(crashes, statement).to_pandas().astype(int)


@always_cached
def counts_by_place(selection: Selection) -> dict[str, pd.DataFrame]:
    """Tables of crashes with a row a place and a column a year: by `area`, and by `square`, where they are known."""
    crashes, tables = selection.at("crash"), {}
    square = f"floor(longitude * {_SQUARES_A_DEGREE}) * {_ROWS} + floor(latitude * {_SQUARES_A_DEGREE})"
    for name, column, place in (("area", "area", "area"), ("square", "longitude", square)):
        if selection.version.has(column):
            source = sql.records(crashes, _DATED, f"{column} IS NOT NULL")
            counts = query(crashes, f"SELECT {place} AS place, year, count(*) AS n {source} GROUP BY ALL").to_pandas()
            tables[name] = counts.pivot(index="place", columns="year", values="n").fillna(0)
    return tables


def in_larger_squares(table: pd.DataFrame, times: int) -> pd.DataFrame:
    """Add up a table of `counts_by_place` by map square into squares so many `times` as wide."""
    across = np.round(table.index.to_numpy() / _ROWS)
    return table.groupby([across // times, (table.index.to_numpy() - across * _ROWS) // times]).sum()


def yearly_counts(version: Version, variable: Variable) -> pd.DataFrame:
    """The variable's own records in the whole dataset, with a row a year and a column a state."""
    whole = Selection(version)
    if variable.level == "crash":  # grouping on the stored values, and not on their text, takes half the time
        stored = f"SELECT year, {sql.stored(variable)} AS stored, count(*) AS n {sql.records(whole, _DATED)}"
        found = query(whole, f"SELECT year, {sql.state(variable, 'stored')} AS value, n FROM ({stored} GROUP BY ALL)")
        return found.to_pandas().groupby(["year", "value"])["n"].sum().unstack(fill_value=0)
    # Looking each crash's year up in an array is several times quicker than joining millions of people to crashes.
    crashes, column = query(
        whole, f"SELECT _crash, {as_number(version, variable)} FROM {sql.table(version, variable.level)}"
    ).columns
    (codes, states), years = coded(version, variable, column), version.manifest.years
    cells = _year_positions(version)[crashes.to_numpy()] * np.int32(len(states)) + codes
    counts = np.bincount(cells, minlength=(len(years) + 1) * len(states)).reshape(-1, len(states))
    table = pd.DataFrame(counts[:-1], pd.Index(years, name="year"), pd.Index(states, name="value"))
    return table.loc[table.any(axis=1), table.any()].sort_index(axis=1)


@always_cached
def _year_positions(version: Version) -> NDArray[np.int16]:
    """By each crash's number, its year's position among the dataset's years. One with no date comes after them all."""
    whole = Selection(version)
    crashes, years = (
        c.to_numpy() for c in query(whole, f"SELECT _crash, coalesce(year, 9999) {sql.records(whole)}").columns
    )
    positions = np.zeros(crashes.max(initial=0) + 1, dtype=np.int16)
    positions[crashes] = np.searchsorted(version.manifest.years, years)
    return positions


@always_cached
def unknown_shares(selection: Selection, variable: Variable) -> pd.Series:
    """By year, the share of the variable's own records that have no value for it."""
    records = selection.at(variable.level)
    statement = f"""SELECT crash.year, avg(({sql.state(variable)} = '{UNKNOWN}')::INT) AS share
                    {sql.records(records, _DATED)} GROUP BY ALL"""
    return query(records, statement).to_pandas().set_index("year")["share"]
