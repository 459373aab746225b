"""Rows that must not be counted: those that belong to no crash, and those that are given twice.

Arrays run over the rows of all parts in turn. `source` is each row's part, and `crash` its crash.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from blackspot.errors import FileError
from blackspot.ingest.identity import NO_CRASH, SEVERAL_CRASHES, first_rows
from blackspot.ingest.parts import Mask, Part, stacked
from blackspot.ingest.shelf import Shelf

ORPHAN = "No crash has its reference"
AMBIGUOUS = "Its reference is shared by several crashes, and it does not say which is its own"
OVERLAPS = "Another file gives the same record"
REPEATS = "It repeats a crash that another row gives"
SAME_PERSON = "It repeats a person that another row gives"
Numbers = NDArray[np.int32]


def reasons_to_set_aside(
    parts: Sequence[Part], tables: Sequence[pa.Table], crash: Numbers, source: Numbers, defining: Mask
) -> dict[str, Mask]:
    """The rows that each reason holds for. No row has two."""
    by_part = np.split(crash, np.cumsum([len(part.lines) for part in parts])[:-1])
    for part, own in zip(parts, by_part, strict=True):
        if not (own >= 0).any():
            raise FileError(
                f"No row of {part.name} matches a crash in the other files. Check that they cover the same period."
            )
    count = int(crash.max()) + 1
    repeats, overlaps = np.zeros(len(crash), dtype=bool), np.zeros(len(crash), dtype=bool)
    given_twice = np.zeros(count, dtype=bool)
    for members in _alike(parts, defining):
        are_crashes = parts[members[0]].rows_are == "crash"
        if len(members) == 1 and not are_crashes:
            continue
        is_member = np.isin(np.arange(len(parts)), members)[source]
        rows = np.flatnonzero(is_member & (crash >= 0))
        if len(members) > 1:
            # Where files overlap, the last one given has the crash, with all its people: it may be a revision.
            last = np.zeros(count, dtype=np.int32)
            np.maximum.at(last, crash[rows], source[rows])
            earlier = rows[source[rows] != last[crash[rows]]]
            if defining[members[0]] or are_crashes:
                overlaps[earlier] = True
                given_twice[crash[earlier]] = True
            elif len(earlier):
                # A crash that is given once may still have its drivers in one file and its passengers in another.
                overlaps[earlier] = given_twice[crash[earlier]]
                shared = rows[np.isin(crash[rows], crash[earlier]) & ~given_twice[crash[rows]]]
                is_shared = np.zeros_like(is_member)
                is_shared[shared] = True
                content = stacked(_common_columns([tables[i] for i in members]), is_shared[is_member], Shelf())
                overlaps[shared] = _given_again(content, crash[shared], source[shared])
        if are_crashes:
            rows = rows[~overlaps[rows]]
            repeats[rows] = first_rows(crash[rows], count)[crash[rows]] != np.arange(len(rows))
    twice = np.concatenate([_listed_twice(table, own) for table, own in zip(tables, by_part, strict=True)])
    return {
        SAME_PERSON: twice & ~overlaps & ~repeats,
        ORPHAN: crash == NO_CRASH,
        AMBIGUOUS: crash == SEVERAL_CRASHES,
        OVERLAPS: overlaps,
        REPEATS: repeats,
    }


def _listed_twice(table: pa.Table, crash: Numbers) -> Mask:
    """Some sources repeat each person once for every cause of their crash. Only a person's own reference shows it."""
    if "person_ref" not in table.column_names:
        return np.zeros(len(crash), dtype=bool)
    traits = ("person_ref", "vehicle_ref", "casualty_class", "person_severity", "sex", "age")
    people = table.select([name for name in traits if name in table.column_names]).to_pandas().assign(crash=crash)
    return (people.duplicated() & people["person_ref"].notna()).to_numpy() & (crash >= 0)


def _alike(parts: Sequence[Part], defining: Mask) -> list[list[int]]:
    """Groups of parts that could hold the same record, those that bring crashes into being first."""
    groups = defaultdict(list)
    for i in np.argsort(~defining, kind="stable").tolist():
        groups[parts[i].rows_are, None if defining[i] else parts[i].kind].append(i)
    return list(groups.values())


def _common_columns(tables: list[pa.Table]) -> list[pa.Table]:
    """A column that only one release has does not make its people other people."""
    names = [name for name in tables[0].column_names if all(name in table.column_names for table in tables)]
    return [table.select(names) for table in tables]


def _given_again(content: pa.Table, crash: Numbers, source: Numbers) -> Mask:
    """Identical rows in one file are different people; in two files they are the same people twice."""
    digest = pd.util.hash_pandas_object(content.to_pandas().assign(crash_id=crash), index=False).to_numpy()
    rows = pd.DataFrame({"digest": digest, "source": source})
    rows["occurrence"] = rows.groupby(["digest", "source"]).cumcount()
    return rows.duplicated(["digest", "occurrence"], keep="last").to_numpy()
