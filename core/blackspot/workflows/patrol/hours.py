"""The hours of the day that each of a force's shifts covers."""

from itertools import groupby

from blackspot.records.grouping import GroupedField
from blackspot.records.regrouping import bins_of


def hours_of(shifts: GroupedField, name: str) -> list[int]:
    """An hour that is in no shift belongs to the rest, if that has a name, and else is a shift by itself."""
    bins = bins_of(shifts)

    def shift_at(hour: int) -> str:
        holding = (shift for shift, start, end in bins if (start or 0) <= hour and (end is None or hour < end))
        return next(holding, shifts.rest or str(hour))

    return [hour for hour in range(24) if shift_at(hour) == name]


def clock_times(hours: list[int]) -> str:
    """Such as "22:00-06:00": a shift that runs past midnight is one span."""
    runs = [[hour for _, hour in run] for _, run in groupby(enumerate(hours), lambda pair: pair[1] - pair[0])]
    spans = [(run[0], run[-1] + 1) for run in runs]
    if len(spans) > 1 and spans[0][0] == 0 and spans[-1][1] == 24:
        spans = [*spans[1:-1], (spans[-1][0], spans[0][1])]
    return " and ".join(f"{start:02}:00-{end:02}:00" for start, end in spans)
