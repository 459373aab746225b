"""Checks the ranges of numbers that a user typed against what a dataset records."""

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.fields import UNKNOWN
from blackspot.records.ranges import band_ends, checked_ends, range_text, range_words
from blackspot.records.selection import AGE_RANGES, Selection
from blackspot.store.counts import values_of

# Other code reads these values from a filter, to know which days and hours it covers.
_LISTED = ("year", "month", "hour")


def values_in_range(selection: Selection, name: str, text: str) -> list[str]:
    """The values of a condition that a typed range stands for: itself, or the listed values that lie inside it."""
    low, high = checked_ends(name, text)
    variable, words = selection.filter_variable(name), range_words(low, high)
    if name in AGE_RANGES.values() and not variable.grouped:
        bands = {band: band_ends(band) for band in values_of(selection, name) if band != UNKNOWN}
        inside = [band for band, ends in bands.items() if max(low, 0) <= ends[0] and ends[1] <= high]
        if split := [band for band, ends in bands.items() if band not in inside and ends[0] <= high and ends[1] >= low]:
            raise MissingDataError(
                f"Ages are recorded only in bands, and “{split[0]}” lies partly inside {words}. "
                f"Choose a range of whole bands: {', '.join(sorted(bands, key=bands.__getitem__))}."
            )
    elif name in _LISTED:
        inside = [own for own in values_of(selection, name) if own.isdecimal() and low <= int(own) <= high]
    else:
        return [range_text(low, high)]
    if not inside:
        raise ChoiceError(f"No {name} in “{selection.version.dataset}” is {words}.")
    return inside


def takes_ranges(selection: Selection, name: str) -> bool:
    """Whether a field holds numbers. A source's own column does if all its values are numbers."""
    variable = selection.filter_variable(name)
    if variable.grouped or variable.pooled_in:
        return False
    if variable.field.kind in ("integer", "number") or name in AGE_RANGES.values():
        return True
    known = [value for value in values_of(selection, name) if value != UNKNOWN] if not variable.field.values else []
    return bool(known) and all(value.removeprefix("-").replace(".", "", 1).isdecimal() for value in known)
