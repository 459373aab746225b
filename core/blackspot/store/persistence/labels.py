"""Writing text columns of few labels as ENUMs, which DuckDB puts into Parquet twice as fast. They are read as text.

A label that no row of a row group has is left blank in that group's dictionary. Arrow's `read_dictionary` merges such
blanks and then misreads the rows, so never use it on a stored table.
"""

from collections.abc import Collection, Iterable, Mapping

from blackspot.records.fields import UNKNOWN
from blackspot.store.engine import Connection
from blackspot.store.sql import listed, quoted

# In a shorter table, or with more labels, the longer statement takes more time than it saves.
FEWEST_ROWS, MOST_LABELS = 50_000, 2000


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
