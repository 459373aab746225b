"""Writing a table as a Parquet file.

Text of few labels is written twice as fast as an ENUM, and is still read as text. A label that a row group lacks is
then blank in its dictionary. Arrow's `read_dictionary` merges such blanks and misreads the rows, so never use it.
"""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from blackspot.records.fields import UNKNOWN
from blackspot.store.engine import Connection
from blackspot.store.sql import listed, literal, quoted

# In a shorter table, or with more labels, the longer statement takes more time than it saves.
FEWEST_ROWS, MOST_LABELS = 50_000, 2000
GROUP_ROWS = 122_880  # DuckDB's usual


def write_table(connection: Connection, statement: str, path: Path, group_rows: int = GROUP_ROWS) -> int:
    """Write a statement's rows, and return their number."""
    # Parquet's second version has whole numbers as differences, so `_crash` takes a third of the time to read for a
    # join or a mask. But it makes coordinates slower.
    version = "v1" if "crash" in path.stem else "v2"
    options = f"FORMAT parquet, PARQUET_VERSION {version}, WRITE_BLOOM_FILTER false, ROW_GROUP_SIZE {group_rows}"
    return int(connection.execute(f"COPY ({statement}) TO {literal(path)} ({options})").fetchall()[0][0])


def as_enum(labels: Iterable[str]) -> str:
    return f"ENUM{listed(sorted({*labels, UNKNOWN}))}"


def with_enums(statement: str, labels: Mapping[str, Collection[str]]) -> str:
    """SQL for the same rows. `labels` has every value of some of their columns; one that it lacks is an error."""
    casts = [
        f"{quoted(name)}::{as_enum(own)} AS {quoted(name)}"
        for name, own in labels.items()
        if len(own) <= MOST_LABELS and "\0" not in "".join(own)  # a statement cannot spell that character
    ]
    return f"SELECT * REPLACE ({', '.join(casts)}) FROM ({statement})" if casts else statement


def labels_in(connection: Connection, relation: str, names: Iterable[str]) -> dict[str, list[str]]:
    """Each column's labels, as far as `with_enums` needs them."""
    found = {}
    for name in names:
        distinct = f"SELECT DISTINCT {quoted(name)} FROM {relation} LIMIT {MOST_LABELS + 2}"
        found[name] = [label for (label,) in connection.execute(distinct).fetchall() if label is not None]
    return found
