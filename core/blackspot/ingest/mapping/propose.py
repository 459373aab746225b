"""A profile for files that have none: which sheets hold records, what a row of each is, and how they join."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from blackspot.ingest import columns
from blackspot.ingest.mapping.guess import Guess, guess_columns
from blackspot.ingest.mapping.profile import DATE_FIELDS, PLACE_FIELDS, Headers, Profile, Table, needed
from blackspot.ingest.reading.features import GEOMETRY
from blackspot.ingest.reading.sheet import Sheet
from blackspot.ingest.values.categories import Meanings, meanings_of
from blackspot.ingest.vocabulary import COUNT_FIELDS, fields_for_header, names_a_crash
from blackspot.records.fields import FIELDS, Level
from blackspot.records.spelling import folded

Guesses = dict[str, list[Guess]]
_PERSON = {"casualty_class", "person_severity", "sex", "age"}
_VEHICLE = {"vehicle_type", "vehicle_ref", "driver_age", "driver_sex"}
_CASUALTY_COUNTS = {"killed", "seriously_injured", "slightly_injured", "injured", "casualty_count"}
# A sheet holds records if it says enough different things about each row.
_TOPICS = (
    {"crash_id"},
    {"date", "day"},
    {"time", "hour"},
    set(PLACE_FIELDS),
    {"severity", *COUNT_FIELDS},
    {"year", "month", "weekday"},
    _PERSON | _VEHICLE,
    {"light", "weather", "surface", "collision_type", "cause"},
)
_PARTICULAR_TOPICS = 4  # the first four belong to single crashes, and never to a table of totals


@dataclass(frozen=True)
class Proposal:
    """`doubts` is by header."""

    profile: Profile
    doubts: dict[str, str]


def propose(sheets: Sequence[Sheet]) -> Proposal | None:
    """None if no sheet holds crash records."""
    layouts: dict[tuple[str, ...], Sheet] = {}
    for sheet in sorted(sheets, key=len):
        layouts[tuple(map(folded, sheet.columns))] = sheet
    guessed = {sheet: guess_columns(sheet) for sheet in layouts.values() if len(sheet)}
    _agree_on_the_key(guessed)
    main = [sheet for sheet, guesses in guessed.items() if holds_records(sheet, guesses)]
    keys = {folded(guessed[sheet]["crash_id"][0].header) for sheet in main if "crash_id" in guessed[sheet]}
    joined = [
        s for s, g in guessed.items() if s not in main and "crash_id" in g and folded(g["crash_id"][0].header) in keys
    ]
    if not main:
        return None
    tables, doubts, keep, uninjured = [], {}, [], False
    for sheet in (*main, *joined):
        rows = _what_a_row_is(sheet, guessed[sheet], alone=len(main) + len(joined) == 1)
        guesses = _renamed_for(rows, sheet, guessed[sheet])
        mapping: dict[str, tuple[Headers, ...]] = {field: (_headers(found),) for field, found in guesses.items()}
        tables.append(Table(rows=rows, columns=mapping, needs=needed(mapping), layout=tuple(sheet.columns)))
        for field, (guess, *_) in guesses.items():
            doubts[guess.header] = guess.doubt
            if guess.fit < 1 and field in (
                "severity",
                "person_severity",
                "vehicle_type",
                "weather",
                "light",
                "surface",
                "casualty_class",
            ):
                keep.append(guess.header)  # so that labels we cannot place can still be analysed
        uninjured |= _records_the_unhurt(sheet, rows, guesses)
    own_export = any({"ksi", "time_band"} <= set(sheet.columns) for sheet in main)
    profile = Profile(
        tables=tuple(tables),
        keep=tuple(dict.fromkeys(keep)),
        uninjured_drivers=uninjured,
        axes="as-given" if own_export else None,
    )
    return Proposal(profile, {header: doubt for header, doubt in doubts.items() if doubt})


def holds_records(sheet: Sheet, guesses: Guesses) -> bool:
    fields = {*guesses, *(PLACE_FIELDS if GEOMETRY[0] in sheet.columns else ())}
    topics = [bool(topic & fields) for topic in _TOPICS]
    return sum(topics) >= (2 if any(topics[:_PARTICULAR_TOPICS]) else 3)


def _headers(guesses: list[Guess]) -> str | tuple[str, ...]:
    return guesses[0].header if len(guesses) == 1 else tuple(guess.header for guess in guesses)


def _agree_on_the_key(guessed: dict[Sheet, Guesses]) -> None:
    """Tables of one source join on a column that they share, even one whose header is not a known one."""
    for sheet, guesses in guessed.items():
        if "crash_id" in guesses and not _can_be_a_key(sheet, guesses["crash_id"][0].header):
            del guesses["crash_id"]
    dated = [sheet for sheet, guesses in guessed.items() if guesses.keys() & {*DATE_FIELDS, *PLACE_FIELDS}]
    for parent in dated[:1]:
        for child in (sheet for sheet in guessed if sheet not in dated):
            if pair := _joining_columns(parent, child, guessed):
                for sheet, header in zip((parent, child), pair, strict=True):
                    guessed[sheet] = {f: g for f, g in guessed[sheet].items() if g[0].header != header}
                    guessed[sheet]["crash_id"] = [Guess("crash_id", header, 0, 0, 1)]


def _can_be_a_key(sheet: Sheet, header: str) -> bool:
    """A crash has a handful of rows at most, so a column with few values holds some other code."""
    column = sheet.columns[header]
    present = len(column) - column.null_count
    return present >= len(column) / 2 and len(column.dictionary) >= present / (20 if names_a_crash(header) else 5)


def _joining_columns(parent: Sheet, child: Sheet, guessed: dict[Sheet, Guesses]) -> tuple[str, str] | None:
    spelling = {folded(header): header for header in child.columns}
    pairs = [(header, spelling[folded(header)]) for header in parent.columns if folded(header) in spelling]
    taken = {g[0].header for field, g in guessed[parent].items() if field != "crash_id"}
    pairs = [(a, b) for a, b in pairs if a not in taken and _can_be_a_key(parent, a) and _can_be_a_key(child, b)]
    ids = [guessed[sheet]["crash_id"][0].header for sheet in (parent, child) if "crash_id" in guessed[sheet]]
    if len(ids) == 2 and names_a_crash(ids[1]):  # "id" in the crashes, "accident_id" beside the people's own "id"
        return next((pair for pair in pairs if pair[1] == ids[1]), (ids[0], ids[1]))
    pairs.sort(key=lambda pair: (not names_a_crash(pair[0]), "crash_id" not in fields_for_header(pair[0])))
    return next((p for p in pairs if len(parent.columns[p[0]].dictionary) > 0.9 * len(parent)), None)


def _repeats(sheet: Sheet, guesses: Guesses) -> pd.Series | None:
    """A number for each row, equal for rows of one crash; None if crashes cannot be told apart."""
    fields = [field for field in ("crash_id", *DATE_FIELDS) if field in guesses]
    if "crash_id" not in guesses:
        where = [field for field in PLACE_FIELDS if field in guesses]
        if not (fields and where and guesses.keys() & {"time", "hour"}):
            return None
        fields += [*where, *(guesses.keys() & {"time", "hour", "minute"})]
    frame = pd.DataFrame({field: columns.codes(sheet.columns[guesses[field][0].header])[:50_000] for field in fields})
    frame = frame[frame[fields[0]] >= 0]
    return frame.groupby(fields).ngroup()


def _varies(sheet: Sheet, header: str, crashes: pd.Series) -> bool:
    values = pd.Series(columns.codes(sheet.columns[header])[crashes.index], crashes.index)
    return bool(values[values >= 0].groupby(crashes).nunique().gt(1).any())


def _what_a_row_is(sheet: Sheet, guesses: Guesses, *, alone: bool) -> Level:
    crashes = _repeats(sheet, guesses)
    if crashes is None:
        return "crash"
    repeated = float(crashes.duplicated().mean()) if len(crashes) else 0
    is_child = not alone and not guesses.keys() & {*DATE_FIELDS, *PLACE_FIELDS}
    of_people = bool(guesses.keys() & {"casualty_class", "person_severity"}) or (is_child and "severity" in guesses)
    if (
        repeated
        or is_child
        or (
            "crash_id" in guesses
            and not guesses.keys() & _CASUALTY_COUNTS
            and not guesses.keys() & {"driver_age", "driver_sex"}
        )
    ):
        if of_people or (guesses.keys() & _PERSON and not (is_child and "vehicle_type" in guesses)):
            return "person"
        if "severity" in guesses and repeated and _varies(sheet, guesses["severity"][0].header, crashes):
            return "person"
    if (repeated > 0.02 or is_child) and guesses.keys() & _VEHICLE:
        return "vehicle"
    # Rows that share a crash and hang off another table are its parts, even if nothing says of what kind.
    return "vehicle" if is_child and repeated > 0.2 and "vehi" in folded(sheet.name) else "crash"


def _renamed_for(rows: Level, sheet: Sheet, guesses: Guesses) -> Guesses:
    """A bare “age” is the driver's in a table of vehicles, and a bare “severity” the person's in one of people."""
    renames = {"sex": "driver_sex", "age": "driver_age"} if rows == "vehicle" else {}
    if rows == "crash" and "person_severity" in guesses:
        if guesses.keys() & {"severity", *_CASUALTY_COUNTS}:
            return {field: found for field, found in guesses.items() if field != "person_severity"}
        renames = {"person_severity": "severity"}
    if rows == "person" and "severity" in guesses:
        header, crashes = guesses["severity"][0].header, _repeats(sheet, guesses)
        assert crashes is not None
        if _varies(sheet, header, crashes) or not (names_a_crash(header) or crashes.duplicated().sum() >= 30):
            renames = {"severity": "person_severity"}
    renames = {old: new for old, new in renames.items() if new not in guesses}
    return {renames.get(f, f): [replace(g, field=renames.get(f, f)) for g in found] for f, found in guesses.items()}


def _records_the_unhurt(sheet: Sheet, rows: Level, guesses: Guesses) -> bool:
    if rows == "vehicle" or guesses.keys() & {"driver_age", "driver_sex"}:
        return bool(guesses.keys() & {"driver_age", "driver_sex"})
    if "person_severity" not in guesses:
        return False
    labels = sheet.columns[guesses["person_severity"][0].header].dictionary.to_pylist()
    return "damage_only" in meanings_of(labels, FIELDS["severity"], Meanings())
