"""The sites that a patrol can be sent to: routes along the streets, areas, or beats."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blackspot.geo.distance import Flat, earth_centred
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection
from blackspot.review.claims import Place
from blackspot.review.evidence import spot_at
from blackspot.spots.find import Spot, find_spots
from blackspot.spots.names import coordinates_of, made_distinct
from blackspot.spots.street_names import street_names
from blackspot.stats.coded_table import CodedTable
from blackspot.store.queries import layers
from blackspot.store.queries.arrays import coded_table, points
from blackspot.store.results import always_cached

if TYPE_CHECKING:
    from blackspot.patrol.routes import Route

Sites = Literal["routes", "areas", "spots"]
BEAT_RADIUS_M, BEATS = 500, 40
_BEAT_KM2 = np.pi * (BEAT_RADIUS_M / 1000) ** 2
_SIZE_PRIOR = 5  # crashes


@dataclass(frozen=True)
class PatrolSite:
    """Where a patrol goes: along `route`, to a beat around `place`, or else to the area of that name.

    `size` is a route's kilometres or an area's square kilometres. It is 1 for a beat, and for areas of unknown size.
    """

    name: str
    place: Place | None = None
    route: "Route | None" = None
    size: float = 1

    @property
    def middle(self) -> tuple[float, float] | None:
        """Where its number goes on a map. An area has none, and nor has a beat that is known only by its posts."""
        if self.route:
            longitude, latitude = self.route.corners[len(self.route.corners) // 2].tolist()
            return longitude, latitude
        return self.place.centre if self.place and self.place.longitude is not None else None

    def members(self, crashes: Selection) -> NDArray:
        """The numbers of those of the crashes that are here."""
        if self.route:
            return self.route.members(crashes)
        if self.place:
            return np.array(spot_at(crashes, self.place).members, np.int32)
        table = _areas(crashes)
        return table.crashes[np.array([area == self.name for area in table.states[0]], bool)[table.codes[:, 0]]]


@always_cached
def _areas(crashes: Selection) -> CodedTable:
    return coded_table(crashes, ["area"])


@dataclass(frozen=True)
class Basis:
    """What a plan is made from: `every` selected crash, and the `worst` of them, which it is meant to cover."""

    every: Selection
    worst: Selection
    sites: Sites

    @property
    def evidence(self) -> Selection:
        """The crashes that place and time the slots. A route has too few serious ones to do without the slight."""
        return self.every if self.sites == "routes" else self.worst

    def during(self, first_year: int, last_year: int) -> "Basis":
        return Basis(self.every.during(first_year, last_year), self.worst.during(first_year, last_year), self.sites)


def sites_of(basis: Basis, crashes: NDArray) -> tuple[NDArray[np.intp], list[PatrolSite]]:
    """The site of each of the evidence's `crashes`, or one past the last if it has none, and the sites."""
    if basis.sites == "areas":
        table = _areas(basis.worst)
        areas = [state for state in table.states[0] if state != UNKNOWN]  # which is the last state
        sizes = area_sizes(basis.every)
        return table.codes[:, 0].astype(np.intp), [PatrolSite(area, size=sizes.get(area, 1)) for area in areas]
    if basis.sites == "spots":
        return _beats(basis.worst, crashes)
    from blackspot.patrol.routes import best_routes, placed  # datasets without streets do not pay for its imports

    routes, (numbers, places) = best_routes(basis.every, basis.worst), placed(basis.every)
    route_at = np.full(max([places.max(initial=0), *(max(route.places) for route in routes)]) + 1, len(routes))
    for number, route in enumerate(routes):
        route_at[list(route.places)] = number
    site_of = np.full(len(crashes), len(routes))
    site_of[np.searchsorted(crashes, numbers)] = route_at[places]
    return site_of, [PatrolSite(route.name, route=route, size=route.km) for route in routes]


def area_sizes(crashes: Selection) -> dict[str, float]:
    """Each area's square kilometres, and no less than a beat's. It is empty if nothing tells their size."""
    return _area_sizes(crashes.unfiltered().refiltered(years=crashes.filter.years))


@always_cached
def _area_sizes(crashes: Selection) -> dict[str, float]:
    if not crashes.version.has("longitude"):
        return {}
    names = [state for state in coded_table(crashes, ["area"]).states[0] if state != UNKNOWN]
    if (outlines := layers.areas(crashes.version)) and {*names} <= {*outlines.names}:
        square_m = (Flat(*shape.centroid.coords[0]).in_metres(shape).area for shape in outlines.shapes)
        return {name: max(own / 1e6, _BEAT_KM2) for name, own in zip(outlines.names, square_m, strict=True)}
    table, located = coded_table(crashes, ["area"], located_only=True), points(crashes)
    area, at = table.codes[:, 0], pd.DataFrame(earth_centred(located.longitude, located.latitude) / 1000)
    squared = ((at - at.groupby(area).transform("median")) ** 2).sum(axis=1).groupby(area)
    # Half of a disc lies within its median distance. A few crashes tell little, so theirs is drawn to the usual size.
    own, counts = 2 * np.pi * squared.median(), squared.size()
    usual = max(own[counts >= min(_SIZE_PRIOR, counts.max())].median(), _BEAT_KM2) if len(own) else 1
    sizes = ((own * counts + usual * _SIZE_PRIOR) / (counts + _SIZE_PRIOR)).clip(lower=_BEAT_KM2)
    return dict.fromkeys(names, usual) | {
        table.states[0][code]: size for code, size in zip(sizes.index, sizes, strict=True)
    }


def _beats(crashes: Selection, numbers: NDArray) -> tuple[NDArray[np.intp], list[PatrolSite]]:
    """A beat takes in many roads, and is named after its busiest junction near the middle.

    Where crashes are known only to a map square or a kilometre post, the beats are squares or stretches of road.
    """
    found = find_spots(crashes, top=BEATS, radius_m=BEAT_RADIUS_M)
    site_of, beats = np.full(len(numbers), len(found.spots)), []
    for spot in found.spots:
        site_of[np.searchsorted(numbers, spot.members)] = spot.rank - 1
        name = f"{BEAT_RADIUS_M} m around {_middle(crashes, spot)}" if spot.is_disc else spot.name
        beats.append(PatrolSite(name, Place.of(spot, spot.name)))
    names = made_distinct([beat.name for beat in beats], [(spot.longitude, spot.latitude) for spot in found.spots])
    return site_of, [replace(beat, name=name) for beat, name in zip(beats, names, strict=True)]


def _middle(crashes: Selection, spot: Spot) -> str:
    """A beat's centre: a junction or section of the streets, or else the best name that there is, with coordinates."""
    streets, centre = street_names(crashes.version), coordinates_of(spot.longitude, spot.latitude)
    if centre in spot.name:
        return centre if spot.name.endswith(centre) else spot.name
    is_on_streets = streets and streets.at(spot.longitude, spot.latitude, spot.radius_m)
    return spot.name if is_on_streets else f"{spot.name} ({centre})"
