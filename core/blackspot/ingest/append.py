"""Adding an import to a dataset, so that no crash is counted twice and none is silently replaced."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal
from uuid import uuid4

import pandas as pd

from blackspot.errors import ChoiceError, DecisionNeededError, FileError
from blackspot.ingest.clashes import WORKING_TABLES, Sides, compared_columns, find_clashes, side_by_side
from blackspot.ingest.severity import COUNTS
from blackspot.ingest.staging import LEDGER_TABLES, Staging
from blackspot.records.fields import SEVERITIES, UNITS
from blackspot.store.sql import literal

OnClash = Literal["replace", "skip", "keep-both", "add-people"]
SEEN_BEFORE = "The dataset has had this file before"


@dataclass(frozen=True)
class Appended:
    """The records after an append, with `notes` on what the user should check. `touched` is SQL for its crashes."""

    records: Staging
    notes: list[str]
    brings_anything: bool
    touched: str


class ClashError(DecisionNeededError):
    """The dataset, or another file, has some of these crashes with other details. `clashes` shows both versions."""

    def __init__(self, count: int, clashes: pd.DataFrame, sides: Sides | None, *, can_add_people: bool) -> None:
        examples = ", ".join(clashes["Reference"].fillna(clashes["Date"]).fillna("no date").unique()[:3])
        known_by = "date and time or place" if clashes["Reference"].isna().any() else "reference"
        question = f"other details under the same {known_by} for {count:,} of these crashes ({examples})."
        choices = {
            "replace": "They are revisions: replace the earlier records",
            "skip": "Keep the earlier records, and set these aside",
            "keep-both": "They are different crashes: keep both",
        } | ({"add-people": "They are further people in the same crashes"} if can_add_people else {})
        if sides:
            question = f"Compared with {sides.old}, there are {question[:-1]} in {sides.new}."
            question += f" “Replace” keeps the records of {sides.new}, and “skip” those of {sides.old}."
            choices |= {"replace": f"Replace: keep those of {sides.new}", "skip": f"Skip: keep those of {sides.old}"}
        super().__init__(question if sides else f"The dataset has {question}", "on_clash", choices)
        self.clashes = clashes


def append(
    old: Staging,
    new: Staging,
    *,
    stable_key: bool,
    on_clash: OnClash | None,
    sources_before: int = 0,
    read_before: Collection[int] = (),
    sides: Sides | None = None,
) -> Appended:
    """Merge new records into old ones. This is the one rule for a crash that two files give, whenever they came.

    `read_before` are those of the new sources that the dataset has had already. With `sides`, `old` is not the dataset
    but other files of the same import.
    """
    run = old.connection.execute
    find_clashes(old, new, compared := compared_columns(old, new), stable_key, read_before)
    [(clashing, pairs, older, keyed, revived)] = run("""
        SELECT count(DISTINCT new), count(*), count(DISTINCT old), count(*) FILTER (keyed),
               count(*) FILTER (more_deaths < 0) FROM clashes""").fetchall()
    # Appending says which records are the later. Among files given together that is inferred, so no death hangs on it.
    if stable_key and clashing == pairs == older == keyed and (not sides or (sides.is_in_order and not revived)):
        on_clash = on_clash or "replace"
    can_add_people = clashing == pairs and "person" in old.levels and new.levels == ["crash", "person"]
    if clashing and on_clash is None:
        shown = side_by_side(old, new, compared["crash"], sides)
        raise ClashError(clashing, shown, sides, can_add_people=can_add_people)
    if clashing and on_clash == "add-people" and not can_add_people:
        raise ChoiceError(
            "People can be added only from files that list people and no vehicles, and that fit one earlier crash "
            "each. Choose --on-clash replace, skip or keep-both."
        )
    lacking = [UNITS[level] for level in old.levels if level not in new.levels]
    if lacking and clashing and on_clash == "replace":
        raise FileError(
            f"These files revise {clashing:,} crashes, but have no table of {' or '.join(lacking)}, which the earlier "
            "records would lose. Append all the tables together."
        )

    holder = "Another file" if sides else "The dataset"
    dropped = _kept_for_later(
        old,
        f"""SELECT 'new' AS side, new AS _crash, '{holder} already has this crash' AS reason FROM same
            UNION SELECT 'new', _crash, '{SEEN_BEFORE}' FROM stale SEMI JOIN new_only USING (_crash)
            UNION SELECT 'new', new, '{holder} has this crash with other details'
                  FROM clashes WHERE {on_clash == "skip"}
            UNION SELECT 'old', old, 'A later file revised this crash' FROM clashes WHERE {on_clash == "replace"}""",
    )
    brings = old.rows(f"FROM new_crashes ANTI JOIN (FROM {dropped} WHERE side = 'new') USING (_crash) LIMIT 1")
    first_crash = _next_number(old, "crash", "_crash")
    earlier, later = (without_crashes(b, f"FROM {dropped} WHERE side = '{s}'") for b, s in ((old, "old"), (new, "new")))
    together = stacked(earlier, later, first_source=sources_before, first_crash=first_crash)
    touched = f"""SELECT _crash FROM {dropped} WHERE side = 'old'
                  UNION SELECT _crash + {first_crash} FROM {later.tables["crash"]}"""
    if clashing and on_clash == "add-people":
        pairs = _kept_for_later(old, f"SELECT new + {first_crash} AS new, old FROM clashes")
        together, touched = _as_one_crash(together, pairs), f"{touched} UNION SELECT old FROM {pairs}"
    notes = _doubts(old) + _deaths_set_aside(old, on_clash)
    if uneven := set(old.levels) ^ set(new.levels):
        units = " and ".join(UNITS[level] for level in sorted(uneven))
        notes.append(f"Only some of the files have records of {units}, so their counts are incomplete.")
    for name in WORKING_TABLES:
        run(f"DROP TABLE {name}")
    return Appended(together, notes, bool(brings), touched)


def _kept_for_later(staging: Staging, statement: str) -> str:
    """A table that the result refers to, and that a further append must therefore leave alone."""
    name = f"settled_{uuid4().hex}"
    staging.connection.execute(f"CREATE TABLE {name} AS {statement}")
    return name


def _deaths_set_aside(staging: Staging, on_clash: OnClash | None) -> list[str]:
    lost = {"replace": "more_deaths < 0", "skip": "more_deaths > 0"}.get(on_clash or "", "false")
    [(count, references)] = staging.connection.execute(
        f"SELECT count(DISTINCT new), min(reference, 3) FROM clashes WHERE {lost}"
    ).fetchall()
    examples = f" ({', '.join(references)})" if references else ""
    note = f"Crashes whose record that was set aside has more deaths than the one that stands: {count:,}{examples}."
    return [note] if count else []


def _as_one_crash(staging: Staging, pairs: str) -> Staging:
    """The people of each pair's `new` crash move to its `old` one, which becomes as severe as the worse of the two."""
    tables = {
        name: f"""(SELECT t.* REPLACE (coalesce(p.old, t._crash) AS _crash)
                   FROM {staging.tables[name]} t LEFT JOIN {pairs} p ON p.new = t._crash)"""
        for name in ("person", "kept")
    }
    order = f"[{', '.join(map(literal, SEVERITIES))}]"
    counts = [name for name in (*COUNTS, "casualty_count") if name in staging.types("crash")]
    theirs = "".join(f", max(c.{name}) AS {name}" for name in counts)
    worse = "".join(f", greatest(t.{name}, m.{name}) AS {name}" for name in counts)
    moved = f"""SELECT p.old, min(list_position({order}, c.severity)) AS rank{theirs}
                FROM {staging.tables["crash"]} c JOIN {pairs} p ON p.new = c._crash GROUP BY 1"""
    tables["crash"] = _kept_for_later(
        staging,
        f"""SELECT t.* REPLACE ({order}[least(list_position({order}, t.severity), m.rank)] AS severity{worse})
            FROM {staging.tables["crash"]} t LEFT JOIN ({moved}) m ON m.old = t._crash
            WHERE t._crash NOT IN (SELECT new FROM {pairs})""",
    )
    return Staging(staging.connection, staging.tables | tables)


def _doubts(staging: Staging) -> list[str]:
    """With no reference, time or place, a revised crash cannot be told from a new one."""
    [(added,)] = staging.connection.execute("""
        SELECT count(*) FROM new_only
        WHERE reference IS NULL AND time IS NULL AND place IS NULL AND _crash NOT IN (FROM stale)
          AND (date IS NULL OR date IN (SELECT date FROM old_only))""").fetchall()
    note = (
        f"Crashes that were added with no reference, time or place to tell them from earlier ones: {added:,}. "
        "Any that revise an earlier record now count twice."
    )
    return [note] if added else []


def without_crashes(staging: Staging, crashes: str) -> Staging:
    """Drop `crashes` from the records. In the ledger their rows move from kept to set aside, each with its `reason`."""
    dropped = f"({crashes})"
    if not staging.rows(f"SELECT 1 FROM {dropped} LIMIT 1"):  # every later statement would pay for the joins
        return replace(staging, tables=dict(staging.tables))
    tables = {
        name: f"(SELECT t.* FROM {staging.tables[name]} t ANTI JOIN {dropped} USING (_crash))"
        for name in (*staging.levels, "kept")
    }
    rows = f"SELECT source, line, reason FROM {staging.tables['kept']} JOIN {dropped} USING (_crash)"
    tables["set_aside"] = f"(FROM {staging.tables['set_aside']} UNION ALL BY NAME {rows})"
    return replace(staging, tables=staging.tables | tables)


def stacked(old: Staging, new: Staging, *, first_source: int, first_crash: int | None = None) -> Staging:
    """Concatenate two sets of records. The crashes and sources of `new` are numbered on from `old`, by default."""
    labels = {name: old.labels[name] | new.labels[name] for name in old.labels.keys() & new.labels.keys()}
    together = Staging(old.connection, dict(old.tables), labels)
    crash = _next_number(old, "crash", "_crash") if first_crash is None else first_crash
    for table, relation in new.tables.items():
        shifts = {"_crash": crash, "_row": _next_number(old, table, "_row")}
        shifts |= {"source": first_source} if table in LEDGER_TABLES else {}
        moved = ", ".join(f"{name} + {shift} AS {name}" for name, shift in shifts.items() if name in new.types(table))
        above = f"FROM {old.tables[table]} UNION ALL BY NAME" if table in old.tables else ""
        together.tables[table] = f"({above} SELECT * REPLACE ({moved}) FROM {relation})"
    return together


def _next_number(staging: Staging, table: str, column: str) -> int:
    if table not in staging.tables or column not in staging.types(table):
        return 0
    statement = f"SELECT coalesce(max({column}) + 1, 0) FROM {staging.tables[table]}"
    return staging.connection.execute(statement).fetchall()[0][0]
