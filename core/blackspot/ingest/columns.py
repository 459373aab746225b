"""Columns of text as Arrow dictionaries, so that work is done once for each distinct value."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# Distinct, trimmed values, each of which occurs; an empty cell is null.
Text: TypeAlias = pa.DictionaryArray
Result = TypeVar("Result")

# A pattern and its replacement, after which 000123, 123 and 123.0 are one key: spreadsheets drop zeros from one table
# of a pair and not from the other.
BARE_NUMBER = (r"^0*(\d+)(?:\.0)?$", r"\1")
_PADDING = " \t\r\n\0\u00a0\u202f\u200b\u3000\ufeff"
# Finding the distinct among ten million references takes over a gigabyte, so such columns take turns.
_MANY_VALUES = 2_000_000
_TURN = threading.Lock()


def text_column(cells: pa.Array | pa.ChunkedArray | Sequence[str | None]) -> Text:
    if not isinstance(cells, pa.Array | pa.ChunkedArray):
        cells = pa.array(cells, pa.string())
    encoded = cells.dictionary_encode()
    column = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
    values = pc.utf8_trim(column.dictionary, _PADDING)
    if not pc.all(pc.string_is_ascii(values), min_count=0).as_py():
        values = pc.replace_substring(pc.utf8_normalize(values, "NFC"), "\u00a0", " ")
    if not values.equals(column.dictionary):
        column = recoded(column, values)
    return without(column, pc.equal(column.dictionary, ""))


def encoded_batch(cells: pa.ChunkedArray) -> pa.DictionaryArray:
    """Dictionary-encode one batch of a column, mostly at a byte a cell, for `from_batches` to put together."""
    encoded = cells.dictionary_encode().combine_chunks()
    narrow = encoded.indices.to_numpy().astype(np.min_scalar_type(len(encoded.dictionary)))
    return pa.DictionaryArray.from_arrays(narrow, encoded.dictionary, safe=False)


def from_batches(batches: Sequence[pa.DictionaryArray]) -> Text:
    values = pa.chunked_array([batch.dictionary for batch in batches], pa.string())
    with _TURN if len(values) > _MANY_VALUES else nullcontext():
        encoded = values.dictionary_encode().combine_chunks()
        numbers, rows = encoded.indices.to_numpy(), np.empty(sum(map(len, batches)), np.int32)
        value = row = 0
        for batch in batches:
            rows[row : row + len(batch)] = numbers[value:][batch.indices.to_numpy()]
            value, row = value + len(batch.dictionary), row + len(batch)
        return text_column(Text.from_arrays(rows, encoded.dictionary, safe=False))


def without(column: Text, unwanted: pa.BooleanArray) -> Text:
    """Empty the cells that hold the distinct values marked in `unwanted`."""
    dropped = unwanted.to_numpy(zero_copy_only=False)
    if not dropped.any():
        return column
    renumbered = pa.array(np.cumsum(~dropped, dtype=np.int32) - 1, mask=dropped)
    return Text.from_arrays(renumbered.take(column.indices), column.dictionary.filter(~dropped), safe=False)


def recoded(column: Text, replacements: pa.Array | Sequence[str | None]) -> Text:
    """Put each of `replacements` in the place of the corresponding distinct value."""
    encoded = (
        replacements if isinstance(replacements, pa.Array) else pa.array(replacements, pa.string())
    ).dictionary_encode()
    is_one_for_one = len(encoded.dictionary) == len(encoded)
    indices = column.indices if is_one_for_one else encoded.indices.take(column.indices)
    return Text.from_arrays(indices, encoded.dictionary, safe=False)


def pooled(column: Text, values: pa.Array, label: str) -> Text:
    """Put one label in the place of all these values."""
    return recoded(column, pc.if_else(pc.is_in(column.dictionary, values), label, column.dictionary))


def rows_of(column: Text, rows: NDArray[np.bool_] | NDArray[np.intp]) -> Text:
    part = column.filter(rows) if rows.dtype == bool else column.take(rows)
    return without(part, pa.array(counts(part) == 0))


def bare_numbers(texts: pa.Array) -> pa.Array:
    """Keys without a spreadsheet's changes. The pattern is slow, and most columns have no need of it."""
    is_changed = pc.any(pc.or_(pc.starts_with(texts, "0"), pc.ends_with(texts, ".0"))).as_py()
    return pc.replace_substring_regex(texts, *BARE_NUMBER) if is_changed else texts


def joined(columns: Sequence[Text]) -> Text:
    """Several columns' cells with a space between them."""
    if len(columns) == 1:
        return columns[0]
    cells = [column.dictionary_decode().fill_null("") for column in columns]
    return text_column(pc.binary_join_element_wise(*cells, " "))


def codes(column: Text) -> NDArray[np.int32]:
    """Each row's position among the distinct values; -1 for an empty cell."""
    return (column.indices.fill_null(-1) if column.null_count else column.indices).to_numpy()


def counts(column: Text) -> NDArray[np.intp]:
    """The number of rows that have each distinct value."""
    return np.bincount(codes(column) + 1, minlength=len(column.dictionary) + 1)[1:]


def spread(column: Text, results: NDArray[Any] | Sequence[Any], empty: Any) -> NDArray[Any]:
    """Expand one result for each distinct value into one for each row."""
    results = np.asarray(results) if len(results) else np.empty(0, np.asarray(empty).dtype)
    return np.append(results, np.array(empty, results.dtype))[codes(column)]


def share(column: Text, test: Callable[[str], object]) -> float:
    """The share of filled cells that pass a test."""
    weights = counts(column)
    passed = np.array([bool(test(value)) for value in column.dictionary.to_pylist()], dtype=bool)
    return float(weights[passed].sum() / max(weights.sum(), 1))


def commonest(column: Text, most: int) -> list[str]:
    return column.dictionary.take(np.argsort(-counts(column), kind="stable")[:most]).to_pylist()


def filled(column: pa.Array | pa.ChunkedArray) -> NDArray[np.bool_]:
    return column.is_valid().to_numpy(zero_copy_only=False)


def matching(column: Text, pattern: str) -> NDArray[np.bool_]:
    """The rows in which a regular expression (RE2) is found."""
    return spread(column, pc.match_substring_regex(column.dictionary, pattern).to_numpy(zero_copy_only=False), False)


def in_parallel(job: Callable[[Any], Result], items: Iterable[Any]) -> list[Result]:
    """Run `job` on each item in threads. Arrow, NumPy and PROJ release the interpreter's lock, so it is faster."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(job, items))
