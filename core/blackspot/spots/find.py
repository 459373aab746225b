"""The ranked list of black spots."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from numbers import Integral

import numpy as np

from blackspot.errors import ChoiceError
from blackspot.records.selection import Selection
from blackspot.spots.extents import STREET_COLUMNS, Circle, Extent, StreetPlace, Whereabouts, held_once
from blackspot.spots.methods import METHODS, checked_method, on_streets
from blackspot.spots.methods import methods_for as methods_for
from blackspot.spots.names import name_shapes
from blackspot.spots.shapes import Shape
from blackspot.store.queries.arrays import placing, severe_crashes

MOST_SPOTS = 2000
RADIUS_LIMITS_M = (10.0, 1000.0)


@dataclass(frozen=True)
class Spot:
    """A place and the selected crashes in it. `members` are their numbers, ascending, for `Selection.among`.

    `score` is what it is ranked on. For coverage that is a smoothed count, so it can come before a spot with more
    `crashes`. A spot that is not a disc has an `extent`, which decides what is inside (see `members.crashes_in`), and
    its `radius_m` only says how far it reaches from its centre. A stretch between posts has NaN for its centre.
    """

    rank: int
    longitude: float
    latitude: float
    radius_m: float
    crashes: int
    ksi: int
    score: float
    members: tuple[int, ...] = field(repr=False)
    outline: str = field(default="", repr=False)  # WKT in degrees, of a spot that is not a disc
    name: str = ""
    length_m: float = 0.0  # of a stretch of road
    extent: Extent | None = field(default=None, repr=False)
    area_m2: float = 0.0  # of the outline
    roads: tuple[str, ...] = ()  # the names of its streets, the most important first

    @property
    def is_disc(self) -> bool:
        return self.extent is None and not self.outline

    @property
    def is_located(self) -> bool:
        return math.isfinite(self.longitude)

    @property
    def centre(self) -> dict[str, float | None]:
        """The longitude and latitude for JSON and downloads, which have no NaN."""
        return {axis: getattr(self, axis) if self.is_located else None for axis in ("longitude", "latitude")}


@dataclass(frozen=True)
class SpotList:
    """Spots, best first. `crashes` and `ksi` are totals of the Selection, whether located or not.

    The method could use `placed` of them. Of the `located` ones, `coarse` are known only to a map square.
    In a list of junctions or of sections, `on_streets` are at either.
    """

    selection: Selection
    top: int
    radius_m: float
    method: str
    spots: tuple[Spot, ...]
    crashes: int
    located: int
    ksi: int
    placed: int = 0
    coarse: int = 0
    on_streets: int = 0

    @property
    def is_of_streets(self) -> bool:
        """Whether its spots are the street network's fixed places, for which the radius plays no part."""
        return self.method in STREET_COLUMNS

    @property
    def beyond_streets(self) -> int:
        """In a list of junctions or sections, the exactly located crashes that are at neither."""
        return self.located - self.coarse - self.on_streets if self.is_of_streets else 0

    def at_rank(self, rank: int | str) -> Spot:
        """What "spot N" means, for every command and page. The rank may be as it was typed."""
        if spot := next((spot for spot in self.spots if str(spot.rank) == str(rank)), None):
            return spot
        raise ChoiceError(f"There is no spot {rank} in this list of {len(self.spots):,}. Choose a rank in it.")

    @property
    def crashes_in_spots(self) -> int:
        return sum(spot.crashes for spot in self.spots)

    @property
    def ksi_in_spots(self) -> int:
        return sum(spot.ksi for spot in self.spots)

    @property
    def share_of_crashes(self) -> float:
        return self.crashes_in_spots / self.crashes if self.crashes else 0.0

    @property
    def share_of_ksi(self) -> float | None:
        return self.ksi_in_spots / self.ksi if self.ksi else None


def find_spots(
    selection: Selection, *, top: int = 100, radius_m: float = 50.0, method: str | None = None, seed: int = 0
) -> SpotList:
    """Up to `top` black spots that share no crash. They count crashes, whatever the Selection's level.

    With no `method`, it is `methods.usual_method`.
    """
    _check(top, radius_m)
    selection, radius_m = selection.at("crash"), float(radius_m)
    method, where = checked_method(selection, method), Whereabouts(selection)
    spots = spots_from(where, list(islice(METHODS[method].find(where, radius_m, seed), top)))
    crashes, ksi, located, coarse = placing(selection)
    by_name = method in ("squares", "links", "posts", *STREET_COLUMNS)
    placed = len(getattr(where, method).marks.crashes) if by_name else located - coarse
    matched = on_streets(selection) if method in STREET_COLUMNS else 0
    return SpotList(selection, int(top), radius_m, method, spots, crashes, located, ksi, placed, coarse, matched)


def spots_from(where: Whereabouts, shapes: Sequence[Shape]) -> tuple[Spot, ...]:
    """Count and name one method's shapes. A junction or section has its name already, whatever else is listed."""
    members = list(held_once(where, (shape.extent for shape in shapes)))
    if shapes and not isinstance(shapes[0].extent, StreetPlace):
        names = name_shapes(where.selection, shapes, members)
        shapes = [shape._replace(**own._asdict()) for shape, own in zip(shapes, names, strict=True)]
    held, severe = np.concatenate([np.zeros(0, np.int32), *members]), severe_crashes(where.selection)
    severe_held = set(held[np.isin(held, severe, kind="table")].tolist())
    return tuple(
        _spot(rank, shape, own.tolist(), severe_held)
        for rank, (shape, own) in enumerate(zip(shapes, members, strict=True), start=1)
    )


def _spot(rank: int, shape: Shape, members: list[int], severe: set[int]) -> Spot:
    fields = shape._asdict()
    if isinstance(shape.extent, Circle):
        fields["extent"] = None
    return Spot(rank, crashes=len(members), ksi=len(severe.intersection(members)), members=tuple(members), **fields)


def _check(top: int, radius_m: float) -> None:
    if not isinstance(top, Integral) or not 1 <= top <= MOST_SPOTS:
        raise ChoiceError(f"A list cannot have {top} black spots. Choose a whole number from 1 to {MOST_SPOTS:,}.")
    least, most = RADIUS_LIMITS_M
    if not least <= radius_m <= most:
        raise ChoiceError(f"A black spot cannot have a radius of {radius_m:g} m. Choose from {least:g} to {most:,g} m.")
