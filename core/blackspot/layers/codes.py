"""Matching the codes and names that records give to those of a layer, however each is spelt."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.records.spelling import words

NONE = -1
_PARTS = re.compile(r"^-(?=\d)|\d+|[^\W\d_]+")


def code_key(code: str) -> str:
    """A key that is equal for M07, m 7 and M-7, and for 12 and 12.0, but not M1-2 and M12, nor -5 (reverse) and 5."""
    return _joined(_parts(code))


def positions(column: Text, names: Iterable[str], key: Callable[[str], str] = code_key) -> NDArray[np.intp]:
    """Each row's position among `names`, or NONE. A spelling that fits two names fits neither, unless it is exact."""
    exact = {name: position for position, name in enumerate(names)}
    values = column.dictionary.to_pylist()
    loose = _lookup(exact, key) if any(value not in exact for value in values) else {}
    return columns.spread(column, [exact[v] if v in exact else loose.get(key(v), NONE) for v in values], NONE)


def square_positions(codes: Text, squares: Iterable[str], link_digits: int) -> NDArray[np.intp]:
    """Find the square of each code: its name, perhaps with a link's number, as M12, M12/1 or (two digits) M1201."""
    known = _lookup({name: position for position, name in enumerate(squares)}, code_key)

    def square(code: str) -> int:
        parts = _parts(code)
        readings = [parts]
        if len(parts) > 1 and parts[-1].isdigit() and parts[-2].isdigit():
            readings.append(parts[:-1])
        elif parts and parts[-1].isdigit() and 0 < link_digits <= len(parts[-1]):
            readings.append([*parts[:-1], parts[-1][:-link_digits]])
        return next((known[key] for key in map(_joined, readings) if key in known), NONE)

    return columns.spread(codes, [square(code) for code in codes.dictionary.to_pylist()], NONE)


def named(names: NDArray[Any] | pa.Array, chosen: NDArray[np.integer]) -> Text:
    """The name at each of the positions, and null for NONE."""
    return pa.DictionaryArray.from_arrays(
        pa.array(chosen, pa.int32(), mask=chosen == NONE), pa.array(names, pa.string())
    )


def either(first: Text, second: Text) -> Text:
    """Each row's text in the first column, or else in the second."""
    later = pc.add(second.indices.cast(pa.int32()), pa.scalar(len(first.dictionary), pa.int32()))
    both = pa.concat_arrays([first.dictionary, second.dictionary])
    return pa.DictionaryArray.from_arrays(pc.coalesce(first.indices.cast(pa.int32()), later), both)


def _lookup(names: dict[str, int], key: Callable[[str], str]) -> dict[str, int]:
    found: dict[str, int] = {}
    for name, position in names.items():
        spelling = key(name)
        found[spelling] = NONE if spelling in found else position
    return found | {"": NONE}


def _parts(code: str) -> list[str]:
    return _PARTS.findall(" ".join(words(re.sub(r"^(-?\d+)\.0$", r"\1", code))))


def _joined(parts: list[str]) -> str:
    return " ".join(part.lstrip("0") or "0" for part in parts if part)
