"""Crashes by day of the week and hour."""

from dataclasses import replace

import pandas as pd

from blackspot.errors import MissingDataError
from blackspot.records.fields import FIELDS
from blackspot.records.selection import Selection
from blackspot.store.casualties import cross_table


def week_grid(selection: Selection) -> pd.DataFrame:
    """Count crashes or casualties for every day and hour, even empty ones; "Unknown" follows where there are any."""
    table = cross_table(replace(selection.at("crash"), grouping=None), "weekday", "hour")
    days, hours = list(FIELDS["weekday"].values.values()), [str(hour) for hour in range(24)]
    table = table.reindex(
        index=list(dict.fromkeys([*days, *table.index])),
        columns=list(dict.fromkeys([*hours, *table.columns])),
        fill_value=0,
    )
    if not table.iloc[:7, :24].to_numpy().any():
        raise MissingDataError(f"None of the selected {selection.count} has both a day and an hour.")
    return table


def busiest_time(grid: pd.DataFrame, selection: Selection) -> str:
    """Describe when crashes are most frequent. `grid` is the Selection's `week_grid`."""
    is_part = any(own.variable.field.family in ("day", "time") for own in selection.filter.conditions)
    known = grid.iloc[:7, :24].stack()
    if known.max() < 2:
        return f"No hour of the week has more than one of these {selection.count}."
    (day, hour), most = known.idxmax(), known.max()
    ties = int((known == most).sum()) - 1
    unknown = grid.to_numpy().sum() - known.sum()
    return (
        f"The worst {'of the chosen hours' if is_part else 'hour of the week'} starts at {int(hour):02}:00 on {day}, "
        f"with {most:,} of {known.sum():,} {selection.count}"
        + (f", tied with {ties} more." if ties else ".")
        + (f" Not shown, for want of a day or hour: {unknown:,}." if unknown else "")
    )
