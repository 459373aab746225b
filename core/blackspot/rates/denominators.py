"""The people or travel to hold each area's count against: of the right ages, and for the right years."""

from itertools import groupby

import numpy as np
import pandas as pd

from blackspot.rates.exposure import ALL_AGES, OLDEST, Ages, Exposure
from blackspot.records.ranges import band_ends, ends_of, range_words
from blackspot.records.selection import Condition, Selection

_BANDS = {"under_18": (0, 17), "18_to_35": (18, 35), "36_to_55": (36, 55), "56_and_over": (56, OLDEST)}


def ages_asked(selection: Selection) -> list[Ages] | None:
    """The runs of ages that the filter asks for. None if it leaves age open, and empty if they are not plain."""
    on_age = [own for own in selection.filter.conditions if _is_on_age(own)]
    if not on_age:
        return None
    if len({"driver" in own.variable.column for own in on_age}) > 1:
        return []
    ages = sorted(set.intersection(*map(_ages_of, on_age)))
    runs = ([age for _, age in run] for _, run in groupby(enumerate(ages), lambda pair: pair[1] - pair[0]))
    return [(run[0], run[-1]) for run in runs]


def ages_in_words(runs: list[Ages]) -> str:
    return " or ".join(range_words(low, np.inf if high == OLDEST else high) for low, high in runs)


def _is_on_age(condition: Condition) -> bool:
    column = condition.variable.column
    return column.removeprefix("driver_") in ("age", "age_band", "age_range") or column.endswith(tuple(_BANDS))


def _ages_of(condition: Condition) -> set[int]:
    column, found = condition.variable.column, set()
    for value in condition.values:
        if grouped := condition.variable.grouped:
            value = grouped.source  # a group's name does not say which ages it holds
        flagged = next((ends for band, ends in _BANDS.items() if column.endswith(band) and value == "yes"), None)
        banded = band_ends(value) if column.endswith("age_range") and value[0].isdigit() else None
        if not (ends := flagged or banded or _BANDS.get(value) or ends_of(value) or ends_of(f"{value}..{value}")):
            return set()
        found |= {age for age in range(OLDEST + 1) if ends[0] <= age <= ends[1]}
    return found


def of_ages(table: Exposure, runs: list[Ages]) -> pd.Series | None:
    """The figure for exactly these ages, by area and year; None if the table's bands cannot make it up."""
    bands = table.frame().set_index(["area", "year", "youngest", "oldest"])["figure"].unstack(["youngest", "oldest"])

    def summed(low: int, high: int) -> pd.Series | None:
        """From bands that fill the ages with no gap or overlap, so that a total is never added to its parts."""
        reached = {low: pd.Series(0.0, bands.index)}
        for youngest, oldest in sorted(bands.columns):
            if youngest in reached and oldest <= high:
                total = reached[youngest] + bands[youngest, oldest]
                reached[oldest + 1] = reached[oldest + 1].fillna(total) if oldest + 1 in reached else total
        return reached.get(high + 1)

    parts = []
    for low, high in runs:
        if (part := summed(low, high)) is None:
            everyone, younger, older = summed(*ALL_AGES), summed(0, low - 1), summed(high + 1, OLDEST)
            if everyone is None or younger is None or older is None:
                return None
            part = everyone - younger - older
        parts.append(part)
    return sum(parts[1:], parts[0]).dropna() if parts else None


def nearest_years(figures: pd.Series, years: list[int]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For each area and each of `years`, its figure of that year or the nearest, and which year that was."""
    wide = figures.unstack("year")
    own, values = wide.columns.to_numpy(), wide.to_numpy()
    picks = np.column_stack([np.where(np.isnan(values), np.inf, abs(own - year)).argmin(axis=1) for year in years])
    return pd.DataFrame(np.take_along_axis(values, picks, 1), wide.index, years), pd.DataFrame(
        own[picks], wide.index, years
    )
