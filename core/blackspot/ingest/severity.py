"""A crash's severity: the worst that any label, or any count of the dead and injured, says."""

from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from blackspot.ingest import columns
from blackspot.records.fields import SEVERITIES, UNKNOWN

COUNTS = ("killed", "seriously_injured", "slightly_injured", "injured")
# The flag that stands in for a count where a source says only yes or no.
FLAGS = {name: f"any_{name}" for name in COUNTS}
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
    given = {name: table[name].combine_chunks() for name in (*COUNTS, "casualty_count") if name in table.column_names}
    return _ranks_of_counts(given, table.num_rows) if given.keys() & set(COUNTS) else None


def with_flags_as_severity(fields: Mapping[str, pa.Array], rows: int) -> dict[str, pa.Array]:
    """“Fatal: yes” tells the severity, but not how many died."""
    counts = {name: fields[name] for name in COUNTS if name in fields}
    for name, flag in FLAGS.items():
        if flag in fields and name not in counts:
            said = [int(value == "yes") for value in fields[flag].dictionary.to_pylist()]
            counts[name] = pa.array(columns.spread(fields[flag], said, -1))
    ranks = _ranks_of_counts(counts, rows)
    if "severity" in fields and (labelled := _labelled(pa.table({"severity": fields["severity"]}))) is not None:
        ranks = np.minimum(ranks, labelled)
    others = {name: column for name, column in fields.items() if name not in FLAGS.values()}
    return others | {"severity": columns.Text.from_arrays(pa.array(ranks, mask=ranks == _RANK[UNKNOWN]), SEVERITIES)}


def _ranks_of_counts(counts: Mapping[str, pa.Array], rows: int) -> Ranks:
    killed, serious, slight, injured, casualties = (
        counts[name].fill_null(-1).to_numpy() if name in counts else np.full(rows, -1)
        for name in (*COUNTS, "casualty_count")
    )
    # Some sources list the unhurt among their "victims", so those count only where nothing else counts the injured.
    hurt = (injured > 0) | ((casualties > 0) & (killed == 0) & (injured < 0) & (slight < 0))
    nobody = (injured == 0) | (casualties == 0) | ((serious == 0) & (slight == 0))
    # People that no column of degree accounts for may have been seriously hurt.
    accounted_for = (serious == 0) | (injured <= slight)
    tests = {
        "fatal": killed > 0,
        "serious": serious > 0,
        "slight": ((slight > 0) & accounted_for) | (hurt & (serious == 0) & (slight < 0)),
        "injury": hurt,
        "damage_only": nobody & ("killed" in counts),
    }
    return np.select(list(tests.values()), [_RANK[name] for name in tests], _RANK[UNKNOWN]).astype(np.int32)
