"""The ranked list of black spots."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import islice
from numbers import Integral

from blackspot.errors import ChoiceError
from blackspot.geo.distance import Places
from blackspot.records.selection import Selection
from blackspot.records.spelling import not_on_offer
from blackspot.spots.coverage import coverage_discs
from blackspot.spots.disc import Disc
from blackspot.spots.extents import Extent
from blackspot.spots.som_nodes import som_discs
from blackspot.store.arrays import precise_points
from blackspot.store.counts import total

MOST_SPOTS = 2000
RADIUS_LIMITS_M = (10.0, 1000.0)

# From the Selection, its crashes' places, a radius and a seed, a method gives discs that share no crash, best first.
METHODS: dict[str, Callable[[Selection, Places, float, int], Iterable[Disc]]] = {
    "coverage": lambda _selection, places, radius_m, _seed: coverage_discs(places, radius_m),
    "som": som_discs,
}


@dataclass(frozen=True)
class Spot:
    """A disc and the selected crashes in it. `members` are their numbers, ascending, for `Selection.among`.

    `score` is the smoothed count that it is ranked on, so a spot can come before one with more `crashes`.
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


@dataclass(frozen=True)
class SpotList:
    """Spots, best first. `crashes` and `ksi` are totals of the Selection, whether located or not."""

    selection: Selection
    top: int
    radius_m: float
    method: str
    spots: tuple[Spot, ...]
    crashes: int
    located: int
    ksi: int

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
    selection: Selection, *, top: int = 100, radius_m: float = 50.0, method: str = "coverage", seed: int = 0
) -> SpotList:
    """Up to `top` black spots. They count crashes, whatever the Selection's level."""
    _check(top, radius_m, method)
    selection, radius_m = selection.at("crash"), float(radius_m)
    located = precise_points(selection)
    discs = METHODS[method](selection, Places(located.longitude, located.latitude), radius_m, seed)
    spots = tuple(
        Spot(
            rank=rank,
            longitude=disc.longitude,
            latitude=disc.latitude,
            radius_m=radius_m,
            crashes=len(disc.inside),
            ksi=int(located.ksi[disc.inside].sum()),
            score=disc.score,
            members=tuple(located.crashes[disc.inside].tolist()),
        )
        for rank, disc in enumerate(islice(discs, top), start=1)
    )
    crashes = total(selection)
    ksi = int(located.ksi.sum()) if crashes == len(located) else _ksi(selection)
    return SpotList(selection, int(top), radius_m, method, spots, crashes, len(located), ksi)


def _ksi(selection: Selection) -> int:
    # A grouping may have renamed the severities. Conditions already in the filter keep their own groups.
    stored = replace(selection, grouping=None)
    return total(stored.where("severity", "fatal", "serious")) if "severity" in stored.variables else 0


def _check(top: int, radius_m: float, method: str) -> None:
    if method not in METHODS:
        raise not_on_offer("method", method, METHODS)
    if not isinstance(top, Integral) or not 1 <= top <= MOST_SPOTS:
        raise ChoiceError(f"A list cannot have {top} black spots. Choose a whole number from 1 to {MOST_SPOTS:,}.")
    least, most = RADIUS_LIMITS_M
    if not least <= radius_m <= most:
        raise ChoiceError(f"A black spot cannot have a radius of {radius_m:g} m. Choose from {least:g} to {most:,g} m.")
