"""What a row of an unknown sheet stands for, and what that makes of columns such as “age” and “severity”."""

from dataclasses import replace

import numpy as np
import pandas as pd

from blackspot.ingest import columns
from blackspot.ingest.mapping.proposal.count_columns import count_column_named, is_too_large
from blackspot.ingest.mapping.proposal.guess import BY_VALUES, Guess, labels_found
from blackspot.ingest.mapping.proposal.keys import crash_numbers, person_number, varies_within
from blackspot.ingest.mapping.proposal.parties import Guesses, with_listed_parties
from blackspot.ingest.reading.sheet import Sheet
from blackspot.ingest.severity import COUNTS, FLAGS
from blackspot.ingest.values.categories import Meanings, read_categories
from blackspot.ingest.values.numbers import read_numbers
from blackspot.ingest.values.phrases import named_in_crash_type
from blackspot.ingest.vocabulary import fields_for_header, has_word, names_a_crash
from blackspot.records.fields import FIELDS, INVOLVEMENT_FLAGS, Level

PERSON_FIELDS = {"casualty_class", "person_severity", "sex", "age", "person_ref"}
VEHICLE_FIELDS = {"vehicle_type", "vehicle_ref", "driver_age", "driver_sex"}
# A table of crashes has the odd row twice; in a table of people or vehicles, far more rows share a crash.
_TOLERATED_REPEATS = 0.02
_MANY_TICKS = 150  # about one fatal crash in twenty kills several people


def headers_of(guesses: Guesses) -> dict[str, str]:
    return {field: found[0].header for field, found in guesses.items()}


def what_a_row_is(sheet: Sheet, guesses: Guesses, *, is_child: bool) -> Level | None:
    """Whether a row is a crash, a vehicle or a person; None for a linked table of something else, such as defects."""
    if (crashes := crash_numbers(sheet, headers_of(guesses))) is None:
        return "crash"
    repeated = float(crashes.duplicated().mean()) if len(crashes) else 0
    # A header tells what the rows are even where its values are codes.
    fields = {*guesses, *(f for h in sheet.columns if len(named := fields_for_header(h)) == 1 for f in named)}
    of_person, of_vehicle = fields & PERSON_FIELDS, fields & VEHICLE_FIELDS
    is_counted = bool(guesses.keys() & set(COUNTS))
    severity_varies = "severity" in guesses and varies_within(sheet, guesses["severity"][0].header, crashes)
    if is_child:
        if of_person & {"casualty_class", "person_severity"} or (
            has_word(sheet.name, "people") and (of_person or "severity" in fields)
        ):
            return "person"
        if of_vehicle - {"vehicle_ref"} or (of_vehicle and has_word(sheet.name, "vehicles")):
            return "vehicle"
        if of_person - {"person_ref"} or severity_varies:
            return "person"
        if repeated and has_word(sheet.name, "vehicles"):
            return "vehicle"
        return None if of_vehicle or of_person or repeated > 0.35 else "crash"
    if repeated > _TOLERATED_REPEATS or (repeated and not is_counted and len(of_person) > 1):
        if of_person or (severity_varies and not of_vehicle - {"vehicle_type"}):
            return "person"
        return "vehicle" if of_vehicle else "crash"
    # No crash has two rows. A table of casualties may be like that, but not one that counts them.
    of_one_person = len(of_person) > 1 and bool(of_person & {"casualty_class", "person_severity"})
    of_one_person |= "person_severity" in guesses and _numbers_the_dead(sheet, guesses["person_severity"][0].header)
    return "person" if "crash_id" in guesses and of_one_person and not is_counted else "crash"


def _numbers_the_dead(sheet: Sheet, injuries: str) -> bool:
    """Whether a column that is no count gives each fatal row a number, as only a table of people can."""
    for header, column in sheet.columns.items():
        kind = count_column_named(header)
        if kind and kind.field == "killed" and is_too_large(read_numbers(column), "killed"):
            said = read_categories(sheet.columns[injuries], FIELDS["severity"], Meanings())[0]
            return bool(np.all(columns.matching(said, "fatal") == (read_numbers(column) > 0)))
    return False


def as_meant_for(rows: Level, sheet: Sheet, guesses: Guesses) -> Guesses:
    """Fit guesses to the rows: “age” is the driver's among vehicles, and “severity” the person's among people."""
    guesses = {field: found for field, found in guesses.items() if field != "person_ref" or rows == "person"}
    guesses = with_listed_parties(sheet, guesses, has_rows_of_people=rows == "person")
    if rows == "person" and (crashes := crash_numbers(sheet, headers_of(guesses))) is not None:
        if "person_ref" not in guesses and (number := person_number(sheet, headers_of(guesses), crashes)):
            guesses["person_ref"] = [Guess("person_ref", number, BY_VALUES, 0, 1)]
        if "casualty_class" in guesses and _names_the_other_party(sheet, guesses["casualty_class"][0], crashes):
            header = guesses.pop("casualty_class")[0].header
            named = {f for label in columns.commonest(sheet.columns[header], 100) for f in named_in_crash_type(label)}
            guesses = {f: [Guess(f, header, BY_VALUES, 0, 1)] for f in INVOLVEMENT_FLAGS if f in named} | guesses
    if "severity" in guesses and _may_be_damage(sheet, guesses, rows):
        del guesses["severity"]
    renames = {"sex": "driver_sex", "age": "driver_age", "age_range": "driver_age_range"} if rows == "vehicle" else {}
    if rows == "crash" and not guesses.keys() & PERSON_FIELDS:
        renames = _flags_among_counts(sheet, guesses)
    if rows != "person" and len(guesses.get("person_severity", ())) == 1:
        [own] = guesses.pop("person_severity")
        if "severity" not in guesses or own.fit > guesses["severity"][0].fit == 0:
            guesses["severity"] = [replace(own, field="severity")]
    if rows == "person" and "severity" in guesses and "person_severity" not in guesses:
        header = guesses["severity"][0].header
        assert crashes is not None
        unused = [h for h in sheet.columns if h not in headers_of(guesses).values() and _is_of_injuries(sheet, h)]
        if varies_within(sheet, header, crashes):
            renames = {"severity": "person_severity"}
        elif other := next((h for h in unused if varies_within(sheet, h, crashes)), None):
            guesses["person_severity"] = [Guess("person_severity", other, BY_VALUES, 0, 1)]
        elif not (names_a_crash(header) or crashes.duplicated().sum() >= 30):
            renames = {"severity": "person_severity"}
    renames = {old: new for old, new in renames.items() if new not in guesses}
    return {renames.get(f, f): [replace(g, field=renames.get(f, f)) for g in found] for f, found in guesses.items()}


def _names_the_other_party(sheet: Sheet, roles: Guess, crashes: pd.Series) -> bool:
    """A seldom filled “Pedestrian” that stands on all of its crash's rows is who was hit, and not who the row is."""
    is_filled = pd.Series(columns.filled(sheet.columns[roles.header])[crashes.index], crashes.index)
    shares = is_filled.groupby(crashes).mean()
    return roles.basis == BY_VALUES and is_filled.mean() < 0.5 and bool(shares[shares > 0].eq(1).mean() > 0.8)


def _flags_among_counts(sheet: Sheet, guesses: Guesses) -> dict[str, str]:
    """A “count” that is 1 in very many crashes and never 2 only says that there was someone."""
    single = {name: guesses[name][0].header for name in COUNTS if len(guesses.get(name, ())) == 1}
    cells = {name: sheet.columns[header] for name, header in single.items()}
    ticks = {name: own for name, own in cells.items() if set(own.dictionary[:3].to_pylist()) <= {"0", "1"}}
    ones = {name: int(columns.matching(own, "1").sum()) for name, own in ticks.items()}
    are_all_flags = len(ticks) == len(cells) and sum(ones.values()) >= _MANY_TICKS
    return {name: FLAGS[name] for name in ticks if are_all_flags or ones[name] >= _MANY_TICKS}


def _is_of_injuries(sheet: Sheet, header: str) -> bool:
    column = sheet.columns[header]
    if len(column.dictionary) > 20 or has_word(header, "other_event"):
        return False
    found = labels_found(column, "severity")
    return len(found) > 1 and ("fatal" in found or "severity" in fields_for_header(header))


def _may_be_damage(sheet: Sheet, guesses: Guesses, rows: Level) -> bool:
    """A “severity” that is never fatal, and that other columns show is not about injuries."""
    header = guesses["severity"][0].header
    found = labels_found(sheet.columns[header], "severity")
    if not found or found & {"fatal", "injury"}:
        return False
    if "killed" in guesses and guesses.keys() & {"injured", "slightly_injured"}:
        counts = [read_numbers(sheet.columns[guess.header]) for name in COUNTS for guess in guesses.get(name, ())]
        said = read_categories(sheet.columns[header], FIELDS["severity"], Meanings())[0]
        if np.mean(columns.matching(said, "serious|slight") & (np.sum(counts, axis=0) == 0)) > 0.1:
            return True
    if names_a_crash(header):
        return False
    if rows == "vehicle":
        crashes = crash_numbers(sheet, headers_of(guesses))
        return crashes is not None and varies_within(sheet, header, crashes)
    return "person_severity" in guesses and guesses["person_severity"][0].fit > 0


def records_the_unhurt(sheet: Sheet, guesses: Guesses) -> bool:
    if guesses.keys() & {"driver_age", "driver_sex"}:
        return True
    found = guesses.get("person_severity")
    return found is not None and "damage_only" in labels_found(sheet.columns[found[0].header], "person_severity")
