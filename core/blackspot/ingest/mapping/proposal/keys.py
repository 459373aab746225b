"""Which column of an unknown sheet identifies the crash, and which columns join one sheet to another."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.continuation import continuation_rows, opening_rows
from blackspot.ingest.mapping.privacy.personal import looks_personal
from blackspot.ingest.mapping.profile import DATE_FIELDS, PLACE_FIELDS
from blackspot.ingest.parts import Mask
from blackspot.ingest.reading.features import GEOMETRY
from blackspot.ingest.reading.sheet import Sheet
from blackspot.ingest.sites import shared_sites
from blackspot.ingest.values.numbers import read_numbers
from blackspot.ingest.vocabulary import header_words, names_a_crash, word_list
from blackspot.records.spelling import folded

ROWS_COMPARED = 50_000
# Chinese and Japanese addresses have numbers and no spaces too, but whole words of ideographs.
_REFERENCE = re.compile(r"(?!.*[\u3040-\u9fff]{4})[\w/-]*\d[\w/-]*")
_CLOCK_FIELDS = ("time", "hour", "minute")
_OF_PARTICIPANTS = {"casualty_class", "person_severity", "sex", "age", "vehicle_ref", "vehicle_type", "driver_age"}
Mapped = Mapping[str, str]  # field -> header


def choose_key(sheet: Sheet, mapped: Mapped, named: Sequence[str]) -> str | None:
    """Choose the column that identifies the crash. `named` are those whose headers suggest it, the surest first."""
    usable = [header for header in named if _can_be_the_key(sheet, mapped, header)]
    usable.sort(key=lambda header: (header != "crash_id", not names_a_crash(header), is_row_number(header)))
    if usable and (names_a_crash(usable[0]) or _groups(sheet, [usable[0]]).duplicated().any()):
        return usable[0]
    events = _events(sheet, mapped)
    rows_share_crashes = events is not None and events.duplicated().mean() > 0.05
    if not mapped.keys() & _OF_PARTICIPANTS and not rows_share_crashes:
        return next(iter(usable), None)
    # Where a row is a person, a reference that never repeats may be the person's own.
    others = [header for header in sheet.columns if header not in (*mapped.values(), *named, *GEOMETRY)]
    for header in (*usable[1:], *(header for header in others if _looks_like_references(sheet, header))):
        if _groups_like_the_events(sheet, mapped, header):
            return header
    if usable and is_row_number(usable[0]) and rows_share_crashes and mapped.keys() & _OF_PARTICIPANTS:
        return None
    return next(iter(usable), None)


def is_row_number(header: str) -> bool:
    return "".join(header_words(header)) in word_list("row_number")


def crash_numbers(sheet: Sheet, mapped: Mapped) -> pd.Series | None:
    """A number for each of the first rows, equal for rows of one crash; None if crashes cannot be told apart."""
    if "crash_id" not in mapped:
        numbers = _events(sheet, mapped)
        if numbers is None and (sites := shared_sites(sheet, {field: [header] for field, header in mapped.items()})):
            numbers = pd.Series(sites.numbers[:ROWS_COMPARED]).loc[lambda own: own >= 0]
    elif _comes_in_runs(sheet, mapped["crash_id"]):
        numbers = _groups(sheet, [mapped["crash_id"]])
    else:
        numbers = _groups(sheet, [mapped["crash_id"], *_headers(mapped, DATE_FIELDS)])
    continues = _continuation_rows(sheet, mapped)
    if numbers is None or continues is None:
        return numbers
    opening = opening_rows(continues[:ROWS_COMPARED])
    return numbers.reindex(opening).reset_index(drop=True).dropna().astype(int)


def _continuation_rows(sheet: Sheet, mapped: Mapped) -> Mask | None:
    """Until it is known what a row stands for, a severity may be a person's."""
    fields = {"person_severity" if field == "severity" else field: [header] for field, header in mapped.items()}
    return continuation_rows(sheet, fields)


def _comes_in_runs(sheet: Sheet, header: str) -> bool:
    """Whether a column has many values, each on a few rows that follow each other, as a crash's reference does."""
    codes = _codes(sheet.columns[header])
    codes = codes[codes >= 0]
    return bool(max(5, len(codes) / 5, codes.diff().ne(0).sum() / 1.02) <= codes.nunique())


def varies_within(sheet: Sheet, header: str, crashes: pd.Series) -> bool:
    values = pd.Series(_codes(sheet.columns[header])[crashes.index], crashes.index)
    return bool(values[values >= 0].groupby(crashes).nunique().gt(1).any())


def person_number(sheet: Sheet, mapped: Mapped, crashes: pd.Series) -> str | None:
    """The column that numbers the people, where so many rows repeat a crash and an age that people must be repeated."""
    if "age" not in mapped:
        return None
    ages = pd.Series(read_numbers(sheet.columns[mapped["age"]][:ROWS_COMPARED]))
    rows = pd.DataFrame({"crash": crashes, "age": ages[ages.between(2, 97)]}).dropna()
    people = len(rows.drop_duplicates())
    if people > 0.8 * len(rows) or rows["age"].nunique() < 25:  # a few ages may stand for bands
        return None
    for header, column in sheet.columns.items():
        if header in mapped.values() or column.null_count or looks_personal(header, column):
            continue
        own = rows.assign(number=_codes(column)).drop_duplicates()
        # A year of birth goes with the age too, but it neither starts again at 1 nor is one person's alone.
        is_a_number = own["number"].nunique() == len(own) or columns.matching(column, "^0*1$").mean() > 0.2
        if is_a_number and len(own) <= 1.05 * people and not own.duplicated(["crash", "number"]).any():
            return header
    return None


def joining_columns(parent: Sheet, of_parent: Mapped, child: Sheet, of_child: Mapped) -> tuple[str, str] | None:
    """Find the join key: a header of each sheet, such that the child's values refer to the parent's rows."""
    spelling = {folded(header): header for header in child.columns}
    taken = {header for field, header in of_parent.items() if field != "crash_id"}
    pairs = [(h, spelling[folded(h)]) for h in parent.columns if folded(h) in spelling and h not in taken]
    key, own = of_parent.get("crash_id"), of_child.get("crash_id")
    pairs.sort(key=lambda pair: (not names_a_crash(pair[0]), pair[0] != key))
    if key and own and names_a_crash(own):  # "id" in the crashes, "accident_id" beside the people's own "id"
        return next((pair for pair in pairs if pair[1] == own), (key, own))
    # Small numbers are found in any column, so only long references can show a key under another header.
    if key and pc.min(pc.utf8_length(parent.columns[key].dictionary)).as_py() >= 4:
        pairs += [(key, header) for header in child.columns if header == own or header not in of_child.values()]
    for a, b in pairs:
        is_unique = a == key or len(parent.columns[a].dictionary) > 0.9 * len(parent)
        if is_unique and share_found(child.columns[b], parent.columns[a]) > 0.5:
            return a, b
    return (key, own) if key and own and folded(key) == folded(own) else None


def share_found(references: Text, among: Text) -> float:
    """The share of the distinct references that are among the others, from an even sample."""
    texts = references.dictionary
    own = columns.bare_numbers(texts.take(np.arange(0, len(texts), 1 + len(texts) // ROWS_COMPARED)))
    known = columns.bare_numbers(among.dictionary)
    return float(pc.mean(pc.is_in(own, known.filter(pc.is_in(known, own)))).as_py() or 0)


def _codes(column: Text) -> pd.Series:
    return pd.Series(columns.codes(column[:ROWS_COMPARED]))


def _headers(mapped: Mapped, fields: Iterable[str]) -> list[str]:
    return [mapped[field] for field in fields if field in mapped]


def _groups(sheet: Sheet, headers: list[str]) -> pd.Series:
    """A number for each row that has the first column, equal for rows that agree on all of them."""
    frame = pd.DataFrame({i: _codes(sheet.columns[header]) for i, header in enumerate(headers)})
    return frame[frame[0] >= 0].groupby(list(frame)).ngroup()


def _events(sheet: Sheet, mapped: Mapped) -> pd.Series | None:
    """Rows with one date, time and place."""
    when = _headers(mapped, (*DATE_FIELDS, *_CLOCK_FIELDS))
    where = _headers(mapped, PLACE_FIELDS) + [header for header in GEOMETRY if header in sheet.columns]
    timed = mapped.keys() & set(_CLOCK_FIELDS) or (
        "date" in mapped and columns.matching(sheet.columns[mapped["date"]][:100], r"\d:\d\d").any()
    )
    return _groups(sheet, where + when) if where and timed and mapped.keys() & set(DATE_FIELDS) else None


def _can_be_the_key(sheet: Sheet, mapped: Mapped, header: str) -> bool:
    """The rows of a crash are few and share a time, which tells its reference from a house number or a code."""
    column = sheet.columns[header]
    present = len(column) - column.null_count
    is_sure = header == "crash_id" or names_a_crash(header)
    continues = _continuation_rows(sheet, {**mapped, "crash_id": header})
    if present < (len(column) - (0 if continues is None else continues.sum())) / (10 if is_sure else 2):
        return False
    when = _headers(mapped, (*DATE_FIELDS, *_CLOCK_FIELDS))
    if not when:
        return len(column.dictionary) >= present / (20 if is_sure else 5)
    references = _groups(sheet, [header, *_headers(mapped, ("year",))]).nunique()
    moments = _groups(sheet, [header, *when]).nunique()
    # References that start again each year recur, but on other dates.
    days = _groups(sheet, [header, *_headers(mapped, DATE_FIELDS)]).nunique()
    if moments <= 1.25 * references + 1 or (moments <= 1.02 * days and days <= references * (20 if is_sure else 2)):
        return True
    # Each person may have been logged at a minute of their own. Their rows then share a day, or at least a place.
    place = _headers(mapped, PLACE_FIELDS)
    shares_a_place = bool(place) and _groups(sheet, [header, *place]).nunique() <= 1.25 * references + 1
    shares_a_day = _days_used(sheet, mapped, header) <= 1.25 * references + 1
    if is_sure:
        return _comes_in_runs(sheet, header) or (references >= present / 20 and shares_a_day and shares_a_place)
    return shares_a_day and (shares_a_place or _comes_in_runs(sheet, header))


def _days_used(sheet: Sheet, mapped: Mapped, header: str) -> int:
    """The distinct pairs of a value and a day, whatever time of day the date's cell also holds."""
    days = [sheet.columns[name][:ROWS_COMPARED] for name in _headers(mapped, DATE_FIELDS)]
    days = [columns.recoded(day, pc.replace_substring_regex(day.dictionary, r"[ T]\d\d?:\d\d.*", "")) for day in days]
    frame = pd.DataFrame(dict(enumerate(map(_codes, [sheet.columns[header], *days]))))
    return len(frame[frame[0] >= 0].drop_duplicates())


def _looks_like_references(sheet: Sheet, header: str) -> bool:
    column = sheet.columns[header]
    if column.null_count or not len(column) / 10 <= len(column.dictionary) < len(column):
        return False
    shaped = all(_REFERENCE.fullmatch(text) for text in column.dictionary[:200].to_pylist())
    return shaped and not looks_personal(header, column)


def _groups_like_the_events(sheet: Sheet, mapped: Mapped, header: str) -> bool:
    """Whether a column repeats just where the date, time and place do."""
    known = _headers(mapped, (*DATE_FIELDS, *_CLOCK_FIELDS, *PLACE_FIELDS))
    if not mapped.keys() & {"date", "day"}:
        return False
    own, both = _groups(sheet, [header]), _groups(sheet, [header, *known])
    # With only a date to go by, a column that merely restates it would make each day one crash.
    if _events(sheet, mapped) is None and own.nunique() <= _groups(sheet, _headers(mapped, DATE_FIELDS)).nunique():
        return False
    return bool(own.duplicated().any()) and 0.2 * len(own) < own.nunique() >= 0.98 * both.nunique()
