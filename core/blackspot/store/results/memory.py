"""Measuring the memory size of a result. Large parts are listed by identity, so that shared ones count once."""

import gc
import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from types import FunctionType, MappingProxyType, ModuleType

import numpy as np

from blackspot.records.selection import Selection, Variable
from blackspot.records.version import Version

_LARGE_BYTES = 100_000
_SAMPLED = 200
_SELECTION_BYTES = 30_000  # with the variables that it works out
_GEOMETRY_BYTES, _COORDINATE_BYTES = 200, 24
_MANY = 32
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


def memory_size(result: object, weighed: Mapping[int, MemorySize] = MappingProxyType({})) -> MemorySize:
    """Parts that were `weighed` before, which are listed by id, are not gone through again."""
    memory = MemorySize()
    _weigh([result], memory, set(), weighed)
    return memory


def _weigh(waiting: list[object], memory: MemorySize, seen: set[int], weighed: Mapping[int, MemorySize]) -> None:
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, _NOT_OWNED):
            continue
        seen.add(id(part))
        if known := weighed.get(id(part)):
            memory.small += known.small
            memory.large |= known.large
            continue
        size, inside = _size_and_parts(part)
        if size < _LARGE_BYTES:
            memory.small += size
        else:
            memory.large[id(part)] = size
        if _is_lazy(type(part)):  # type: ignore[arg-type]
            memory.lazy.append((vars(part), len(vars(part))))
        if len(inside) < _MANY:
            waiting += inside
            continue
        for kind in (kinds := set(map(type, inside))):
            alike = inside if len(kinds) == 1 else [own for own in inside if type(own) is kind]
            if len(alike) < _MANY or kind is np.ndarray or not _estimated(alike, memory, seen, weighed):
                waiting += alike


def _estimated(alike: list[object], memory: MemorySize, seen: set[int], weighed: Mapping[int, MemorySize]) -> bool:
    """Weigh many objects of one type by two even samples, unless those hold something large.

    The first sample bears whatever the objects share, so that the second shows what each one adds.
    """
    step, large = 2 * math.isqrt(len(alike)), len(memory.large)
    first, second = alike[step // 2 :: step], alike[::step]
    rest, count = len(alike) - len(first) - len(second), len(second)
    _weigh(first, memory, seen, weighed)
    before = memory.small
    _weigh(second, memory, seen, weighed)
    if is_even := len(memory.large) == large:
        memory.small += (memory.small - before) * rest // count
    return is_even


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
