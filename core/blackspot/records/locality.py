"""The place that a filter is limited to. It is geometry and names, so it means the same on every version."""

from dataclasses import dataclass
from typing import Literal

WITHIN_M, MOST_WITHIN_M = 300, 20_000  # what “near” means unless told, and at most
# Which of the crashes that are known only to a map square a zone takes: none, those whose square lies wholly in it,
# or, in a zone that is itself such a square, those whose midpoint does.
Coarse = Literal["none", "whole", "midpoint"]


@dataclass(frozen=True)
class Zone:
    """The ground within `within_m` of a shape, and not within as much of `beyond`. Shapes are WKT in degrees."""

    shape: str
    within_m: float = 0.0
    beyond: str = ""
    coarse: Coarse = "whole"


@dataclass(frozen=True)
class Named:
    """The crashes that have one of `values` in a stored column, and only those with a `precise` position if so set.

    With `along`, a column of distances in units of `unit_m` metres, they also lie from `from_cm` to before `before_cm`.
    """

    column: str
    values: tuple[str, ...]
    precise: bool = False
    along: str = ""
    unit_m: int = 1
    from_cm: int = 0
    before_cm: int = 0


@dataclass(frozen=True)
class Locality:
    """A place as a filter: the crashes that lie in any of its `zones` or have any of its `names`.

    `words` complete "12 crashes ...", as in "within 300 m of Bankside Primary School", and `terms` are the options
    that asked for it, such as ("on", "Mill Lane"). `outline` is its ground as WKT, for maps, or "" if it has none.
    Names of links, sections and junctions hold only for the road layer whose digest is `roads`. With any other, the
    outline stands in for them.
    """

    words: str
    zones: tuple[Zone, ...] = ()
    names: tuple[Named, ...] = ()
    outline: str = ""
    roads: str = ""
    terms: tuple[tuple[str, str], ...] = ()
