"""Bringing a variable's states out of DuckDB as small numbers. As text, ten million records would take gigabytes."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from blackspot.errors import ChoiceError
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection, Variable, in_display_order
from blackspot.records.version import Version
from blackspot.store import sql
from blackspot.store.counts import states_of, total

# An analysis holds several numbers for each record, so this many take about 3 GB.
MOST_RECORDS = 12_000_000
# With fewer records, looking up each variable's states costs more than it saves.
MANY_RECORDS = 100_000
_MOST_LISTED = 1000
# DuckDB searches a list once for each of a stored column's values, but hashes every record's to make an ENUM, which
# takes five times as long. A computed column is searched for each record, so the list must be short.
_MOST_SEARCHED = 32


def is_small(version: Version) -> bool:
    return version.manifest.ledger.rows_kept <= MANY_RECORDS


def state_columns(selection: Selection, variables: list[Variable], *, on_trust: bool = False) -> list[str]:
    """SQL for each variable, to be read by `coded`. Too many records are refused.

    `on_trust` takes flags and groups to have only the values that they declare, which spares a scan of each. Any other
    value comes out as NULL, and the caller must then ask again without it.
    """
    records = 0 if is_small(selection.version) else total(selection)
    if records > MOST_RECORDS:
        raise ChoiceError(
            f"{records:,} {selection.unit} are selected, and an analysis can take {MOST_RECORDS:,}. "
            "Choose fewer years or one area."
        )
    if records <= MANY_RECORDS:
        return [sql.state(variable) for variable in variables]
    return [_as_declared(v) if on_trust and _declared(v) else as_number(selection.version, v) for v in variables]


def _as_declared(variable: Variable) -> str:
    listed = ", ".join(["NULL", *map(sql.literal, _declared(variable))])  # DuckDB finds a NULL in a list
    return f"(list_position([{listed}], {sql.text(variable)}) - 1)::UTINYINT"


def _declared(variable: Variable) -> list[str]:
    """The values of a flag or a grouped field. A flag may be stored as unknown, besides being missing."""
    values = list(dict.fromkeys([*variable.field.values, UNKNOWN]))
    is_closed = variable.field.kind == "flag" or variable.grouped is not None
    return values if is_closed and len(values) <= _MOST_SEARCHED and "\0" not in "".join(values) else []


def as_number(version: Version, variable: Variable) -> str:
    """`sql.state` in a form that leaves DuckDB as a number, unless the variable has very many states."""
    if len(states_of(version, variable)) > _MOST_LISTED:
        return sql.state(variable)
    known = _known_states(version, variable)
    if any("\0" in state for state in known):  # SQL cannot spell a NUL
        return sql.state(variable)
    if len(known) <= _MOST_SEARCHED:
        return f"coalesce(list_position([{', '.join(map(sql.literal, known))}], {sql.text(variable)}), 0)::UTINYINT"
    kind = f"ENUM{sql.listed(dict.fromkeys([*known, UNKNOWN]))}"
    return f"coalesce({sql.text(variable)}::{kind}, '{UNKNOWN}'::{kind})"


def _known_states(version: Version, variable: Variable) -> list[str]:
    """The declared ones come first, so that they have the same numbers whether or not they were taken on trust."""
    declared = _declared(variable)
    return [*declared, *sorted(set(states_of(version, variable).to_pylist()) - {UNKNOWN, *declared})]


def coded(
    version: Version, variable: Variable, column: pa.ChunkedArray
) -> tuple[NDArray[np.unsignedinteger], tuple[str, ...]]:
    """Each record's code, and the states that occur, in display order."""
    if pa.types.is_integer(column.type):
        indices, declared = column.to_numpy(), _declared(variable)
        listed = [UNKNOWN, *(declared if indices.max(initial=0) <= len(declared) else _known_states(version, variable))]
        as_bytes = indices.tobytes()  # bytes are searched and translated several times quicker than NumPy would
        states = in_display_order(variable.field, {state for i, state in enumerate(listed) if i in as_bytes})
        codes_of = bytes(states.index(state) if state in states else 0 for state in listed)
        return np.frombuffer(as_bytes.translate(codes_of.ljust(256)), np.uint8), tuple(states)
    encoded = column.dictionary_encode().combine_chunks()
    listed, indices = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    occurring = (listed[i] for i in encoded.indices.unique().to_pylist())
    position = {state: i for i, state in enumerate(in_display_order(variable.field, occurring))}
    codes = np.array([position.get(state, 0) for state in listed], dtype=np.min_scalar_type(len(position)))
    return codes[indices], tuple(position)
