"""Giving a shapefile's columns back the headers that its limit of ten characters took from them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from blackspot.ingest.mapping.profile import Profile
from blackspot.ingest.reading.features import GEOMETRY
from blackspot.ingest.reading.files import Reading
from blackspot.ingest.reading.sheet import Sheet
from blackspot.records.spelling import folded

_LONGEST = 10
# One short header could stand for anything. So many, all of one profile, are no coincidence.
_FEWEST_RESTORED = 8


def with_full_headers(reading: Reading, profiles: Sequence[Profile], named: Collection[str]) -> Reading:
    """Restore headers that are a profile's, shortened. A sheet stays as it is if the user `named` one of those."""
    sheets, notes = list(reading.sheets), []
    for position, sheet in enumerate(sheets):
        if not _may_be_shortened(sheet) or any(_suits(profile, list(sheet.columns)) for profile in profiles):
            continue
        for profile in profiles:
            full = _restored(list(sheet.columns), profile)
            renamed = {full.get(header, header): column for header, column in sheet.columns.items()}
            is_wanted = {*map(folded, full)}.isdisjoint(map(folded, named))
            if is_wanted and len(full) >= _FEWEST_RESTORED and _suits(profile, list(renamed)):
                sheets[position] = replace(sheet, columns=renamed)
                short, long = next(iter(full.items()))
                notes.append(
                    f"{sheet.name} has {len(full)} shortened headers of the profile “{profile.name}”, such as "
                    f"“{short}” for “{long}”. They were read in full."
                )
                break
    return replace(reading, sheets=tuple(sheets), passed_over=(*reading.passed_over, *notes)) if notes else reading


def _may_be_shortened(sheet: Sheet) -> bool:
    return GEOMETRY[0] in sheet.columns and all(len(h) <= _LONGEST for h in sheet.columns if h not in GEOMETRY)


def _suits(profile: Profile, headers: list[str]) -> bool:
    return profile.table_for(headers, strict=True) is not None


def _restored(headers: list[str], profile: Profile) -> dict[str, str]:
    """The full header of each short one that can stand for only one, and has no rival for it."""
    options = (option for table in profile.tables for own in table.columns.values() for option in own)
    listed = (header for option in options for header in ((option,) if isinstance(option, str) else option))
    known = {folded(header): header for header in (*listed, *profile.ignore, *profile.leave_out)}
    found = {h: [full for full in known.values() if _shortens(h, full)] for h in headers if folded(h) not in known}
    taken = [*map(folded, headers), *(folded(full) for own in found.values() for full in own)]
    return {short: own[0] for short, own in found.items() if len(own) == 1 and taken.count(folded(own[0])) == 1}


def _shortens(short: str, full: str) -> bool:
    """GDAL cuts a header off, as in “Accident_S”. R drops letters from each word, as in “Accdn_S”."""
    short, full = re.sub(r"^x(?=\d)", "", short.lower()), re.sub(r"[\W_]", "_", full.lower())
    if len(short) == _LONGEST and full.startswith(short):
        return True
    parts, words = short.split("_"), full.split("_")
    pairs = zip(parts, words, strict=False)
    # A short word such as “of” may lose its first letter.
    return len(parts) == len(words) and all(
        re.match(".*" * (len(word) <= 2) + ".*".join(map(re.escape, part)), word) and (part or len(word) <= 2)
        for part, word in pairs
    )
