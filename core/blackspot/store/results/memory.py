"""Measuring the memory size of a result. Large parts are listed by identity, so that shared ones count once."""

import gc
import sys
from dataclasses import dataclass, field
from functools import cache, cached_property
from types import FunctionType, ModuleType

import numpy as np

from blackspot.records.selection import Selection, Variable
from blackspot.records.version import Version

_LARGE_BYTES = 100_000
_SAMPLED = 200
_SELECTION_BYTES = 30_000  # with the variables that it works out
_GEOMETRY_BYTES, _COORDINATE_BYTES = 200, 24
_MANY, _PLAIN = 32, {int, float, str}
_NOT_OWNED = (type, ModuleType, FunctionType, Version, Variable)


@dataclass
class MemorySize:
    """A result's memory. `large` has each large part's bytes by its id; `lazy` has the objects that grow when used."""

    small: int = 0
    large: dict[int, int] = field(default_factory=dict)
    lazy: list[tuple[dict[str, object], int]] = field(default_factory=list)

    @property
    def total(self) -> int:
        return self.small + sum(self.large.values())

    @property
    def has_grown(self) -> bool:
        return any(len(attributes) != then for attributes, then in self.lazy)


def memory_size(result: object) -> MemorySize:
    memory, seen, waiting = MemorySize(), set[int](), [result]
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, _NOT_OWNED):
            continue
        seen.add(id(part))
        size, inside = _size_and_parts(part)
        if size < _LARGE_BYTES:
            memory.small += size
        else:
            memory.large[id(part)] = size
        if _is_lazy(type(part)):  # type: ignore[arg-type]
            memory.lazy.append((vars(part), len(vars(part))))
        if len(inside) >= _MANY and _PLAIN.issuperset(map(type, inside)):  # such as a spot's members: weighed in bulk
            unseen = dict(zip(map(id, inside), inside, strict=True))
            for shared in seen.intersection(unseen):
                del unseen[shared]
            if max(sizes := list(map(sys.getsizeof, unseen.values())), default=0) < _LARGE_BYTES:
                memory.small += sum(sizes)
                seen.update(unseen)
                continue
        waiting += inside
    return memory


def _size_and_parts(part: object) -> tuple[int, list[object]]:
    """The collector knows what Python's objects hold, but not what lies in NumPy, Arrow or GEOS."""
    if isinstance(part, Selection):
        return _SELECTION_BYTES, [part.filter.among]
    if isinstance(part, np.ndarray) and part.dtype == object and part.size > 10 * _SAMPLED:
        sample = part.flat[:: part.size // _SAMPLED]  # to visit a street network's every shape would take seconds
        return memory_size(sample).total * part.size // sample.size, []
    if isinstance(part, np.ndarray) and part.dtype == object and part.size and _are_shapes(part):
        corners = int(sys.modules["shapely"].get_num_coordinates(part).sum())
        return part.nbytes + _GEOMETRY_BYTES * part.size + _COORDINATE_BYTES * corners, []
    if isinstance(part, np.ndarray):
        inside = part.ravel().tolist() if part.dtype == object else []
        if isinstance(part.base, np.ndarray):
            return 0, [part.base, *inside]
        return part.nbytes, inside
    library = _library(type(part))  # type: ignore[arg-type]
    if library == "pyarrow":
        return getattr(part, "nbytes", 0), []
    if library == "shapely" and hasattr(part, "geom_type"):
        return _GEOMETRY_BYTES + _COORDINATE_BYTES * int(sys.modules[library].get_num_coordinates(part)), []
    return 0 if library == "pandas" else sys.getsizeof(part), gc.get_referents(part)  # pandas would count twice


def _are_shapes(objects: np.ndarray) -> bool:
    return _library(type(objects.flat[0])) == "shapely" and bool(sys.modules["shapely"].is_geometry(objects).all())  # type: ignore[arg-type]


@cache
def _library(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]


@cache
def _is_lazy(kind: type) -> bool:
    own = _library(kind) == "blackspot" and kind is not Selection
    return own and any(isinstance(member, cached_property) for base in kind.__mro__ for member in vars(base).values())
