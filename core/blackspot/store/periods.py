"""Counts of crashes for each month, from which trends are made."""

import pandas as pd

from blackspot.records.selection import Selection
from blackspot.store import sql
from blackspot.store.engine import query


def monthly_counts(selection: Selection) -> pd.DataFrame:
    """A row for each year and month with crashes; month 0 holds those whose month is not known.

    `adjusted_ksi` is the killed-or-serious count under injury-based reporting, and `adjustable` the number of
    crashes that the source gives an adjusted figure for.
    """
    crashes, version = selection.at("crash"), selection.version
    chance = "adjusted_serious" if version.has("adjusted_serious") else "NULL::DOUBLE"
    injury_based = "injury_based = 'yes'" if version.has("injury_based") else "false"
    statement = f"""
        SELECT year, coalesce(month, 0) AS month, count(*) AS crashes,
               count(*) FILTER (severity IN ('fatal', 'serious')) AS ksi,
               count(*) FILTER ({injury_based}) AS injury_based,
               count(*) FILTER (severity = 'fatal' OR {chance} IS NOT NULL) AS adjustable,
               sum(if(severity = 'fatal', 1, coalesce({chance}, (severity = 'serious')::INT))) AS adjusted_ksi,
               min(day(date)) AS first_day, max(day(date)) AS last_day
        {sql.records(crashes, "crash.year IS NOT NULL")} GROUP BY ALL ORDER BY 1, 2"""
    return query(crashes, statement).to_pandas()
