"""A crash's severity: the worst that any label, or any count of the dead and injured, says."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from blackspot.ingest import columns
from blackspot.records.fields import SEVERITIES, UNKNOWN

COUNTS = ("killed", "seriously_injured", "slightly_injured", "injured")
_RANK = {severity: rank for rank, severity in enumerate(SEVERITIES)}
Ranks = NDArray[np.int32]


def worst_ranks(tables: Iterable[pa.Table], count: int) -> Ranks:
    """For each of `count` crashes, a position in SEVERITIES, from all the rows that speak of it."""
    ranks = np.full(count, _RANK[UNKNOWN], dtype=np.int32)
    for table in tables:
        for said in (_labelled(table), _counted(table)):
            if said is not None:
                np.minimum.at(ranks, table["_crash"].to_numpy(), said)
    return ranks


def _labelled(table: pa.Table) -> Ranks | None:
    """A table of crashes may also give the severity of one casualty."""
    labels = [table[name].combine_chunks() for name in ("severity", "person_severity") if name in table.column_names]
    ranks = [columns.spread(c, [_RANK[value] for value in c.dictionary.to_pylist()], _RANK[UNKNOWN]) for c in labels]
    return np.minimum.reduce(ranks).astype(np.int32) if ranks else None


def _counted(table: pa.Table) -> Ranks | None:
    if not set(table.column_names) & set(COUNTS):
        return None
    killed, serious, slight, injured, casualties = (
        table[name].fill_null(-1).to_numpy() if name in table.column_names else np.full(table.num_rows, -1)
        for name in (*COUNTS, "casualty_count")
    )
    hurt = (injured > 0) | ((casualties > 0) & (killed == 0) & (injured < 0) & (slight < 0))
    nobody = (injured == 0) | (casualties == 0) | ((serious == 0) & (slight == 0))
    tests = {
        "fatal": killed > 0,
        "serious": serious > 0,
        "slight": (slight > 0) | (hurt & (serious == 0)),
        "injury": hurt,
        "damage_only": nobody & ("killed" in table.column_names),
    }
    return np.select(list(tests.values()), [_RANK[name] for name in tests], _RANK[UNKNOWN]).astype(np.int32)
