"""Which crashes lie in a filter's place. They are found once, by box and then exactly, for all queries to use."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from blackspot.geo.boxes import Bounds, padded
from blackspot.geo.distance import Flat, distance_m
from blackspot.phrasing.quantities import some
from blackspot.records.fields import UNKNOWN
from blackspot.records.locality import Locality, Named, Zone
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.store import sql
from blackspot.store.engine import query
from blackspot.store.queries.arrays import LOCATED, is_coarse
from blackspot.store.results import always_cached

if TYPE_CHECKING:
    import shapely

Crashes = NDArray[np.int32]
OF_ROAD_LAYER = ("link", "section_id", "junction_id")
_SURROUNDINGS_M = 2000
_NONE = np.empty(0, np.int32)


@dataclass(frozen=True, eq=False)
class _Found:
    """The crashes `inside` a place, and those that are placed too coarsely to tell. `test` is SQL for the first."""

    inside: Crashes
    doubtful: Crashes
    test: str


def in_place(version: Version, place: Locality) -> str:
    """SQL for whether a crash lies in a place."""
    return _found(version, place).test


def place_box(place: Locality, margin_m: float = 0) -> Bounds | None:
    import shapely

    return padded(shapely.from_wkt(place.outline).bounds, margin_m) if place.outline else None


def with_surroundings(selection: Selection) -> Selection:
    """The Selection with its place widened by 2 km, for judging what the records cover.

    A street can go quiet for a year. The district around it does so only if its crashes are not in the files.
    """
    if selection.filter.place is None:
        return selection
    import shapely

    box = place_box(selection.filter.place, _SURROUNDINGS_M)
    ground = shapely.box(*box).wkt if box else ""
    around = Locality("nearby", (Zone(ground, coarse="midpoint"),), outline=ground)
    return selection.refiltered(place=around if box else None)


@always_cached
def untold(selection: Selection) -> int:
    """How many crashes meet the rest of the filter, and may or may not lie in its place."""
    if (place := selection.filter.place) is None:
        return 0
    version, rest = selection.version, selection.at("crash").refiltered(place=None)
    found, (zones, names) = _found(version, place), _on(version, place)
    needed = {"longitude"} if zones else set()
    for own in names:
        needed |= {"longitude"} if own.precise else {own.column, own.along} - {"", "cross_street"}
    lacking = [f"crash.{sql.quoted(column)} IS NULL" if version.has(column) else "true" for column in sorted(needed)]
    source = sql.records(rest, f"({' OR '.join([*lacking, _one_of(found.doubtful)])})", f"NOT {found.test}")
    return int(query(rest, f"SELECT count(*) {source}")[0][0].as_py())


def untold_words(selection: Selection) -> list[str]:
    """A sentence on the crashes that were left out since they cannot be placed, if there are any."""
    if not (crashes := untold(selection)) or not (place := selection.filter.place):
        return []
    return [f"Left out: {some(crashes, 'crash')} with no place, or too rough a one, to tell if {place.words}."]


def _on(version: Version, place: Locality) -> tuple[tuple[Zone, ...], tuple[Named, ...]]:
    """A place's zones and names, as they apply to a version."""
    roads = version.layer("roads")
    same_roads = bool(roads and roads.digest == place.roads)
    lost = (own.column in OF_ROAD_LAYER and not same_roads for own in place.names)
    if place.outline and (
        any(lost) or any(own.column == "map_square" and not version.has(own.column) for own in place.names)
    ):
        return (Zone(place.outline, coarse="none"),), ()
    return place.zones, place.names


@always_cached
def _found(version: Version, place: Locality) -> _Found:
    zones, names = _on(version, place)
    pairs = [_in_zone(version, zone) for zone in zones]
    held = [own for own, _ in pairs] + [_named(version, own) for own in names]
    if place.outline and any(own.precise for own in names) and version.has("location_precision_m"):
        pairs.append(_in_zone(version, Zone(place.outline, coarse="none")))
    inside = np.unique(np.concatenate([_NONE, *held]))
    doubtful = np.setdiff1d(np.concatenate([_NONE, *(own for _, own in pairs)]), inside)
    return _Found(inside, doubtful, _one_of(inside))


def _one_of(crashes: Crashes) -> str:
    """SQL that needs no table on the cursor: the ascending crashes as one text or, if shorter, as a bit for each."""
    if len(crashes) and crashes[-1] < 25 * len(crashes):
        bits = np.zeros(crashes[-1] + 2, bool)
        bits[crashes] = True
        packed = np.packbits(bits).tobytes().hex()
        return f"(get_bit(unhex('{packed}')::BIT, least(crash._crash, {len(bits) - 1})::INTEGER) = 1)"
    numbers = ",".join(map(str, crashes.tolist()))
    return f"(crash._crash IN (SELECT unnest(string_split('{numbers}', ','))::INTEGER))" if numbers else "false"


def _named(version: Version, named: Named) -> Crashes:
    if not all(version.has(column) for column in (named.column, named.along) if column):
        return _NONE
    whole = Selection(version)
    tests = [f"crash.{sql.quoted(named.column)}::VARCHAR IN {sql.listed(sorted(set(named.values) - {UNKNOWN}))}"]
    tests += [f"NOT {is_coarse(version)}"] * named.precise
    along = f"try_cast(crash.{sql.quoted(named.along)} AS DOUBLE)" if named.along else "0"
    crashes, units = (
        own.to_numpy() for own in query(whole, f"SELECT _crash, {along} {sql.records(whole, *tests)}").columns
    )
    if not named.along:
        return crashes
    along_cm = np.rint(units * named.unit_m * 100)
    return crashes[(named.from_cm <= along_cm) & (along_cm < named.before_cm)]


def _in_zone(version: Version, zone: Zone) -> tuple[Crashes, Crashes]:
    """The crashes in a zone, and those whose map square reaches into it but that it does not take."""
    if not version.has("longitude"):
        return _NONE, _NONE
    import shapely

    whole, shape = Selection(version), shapely.from_wkt(zone.shape)
    is_rough = version.has("location_precision_m") and zone.coarse != "midpoint"
    rough = "coalesce(crash.location_precision_m::DOUBLE, 0)" if is_rough else "0::DOUBLE"
    west, south, east, north = padded(shape.bounds, 1.05 * zone.within_m + 1)
    up = f"{rough} / 1e5"
    across = f"{up} / cos(radians(crash.latitude))"
    box = [f"crash.latitude BETWEEN {south} - {up} AND {north} + {up}"]
    if west > -180 and east < 180:
        box.append(f"crash.longitude BETWEEN {west} - {across} AND {east} + {across}")
    table = query(whole, f"SELECT _crash, longitude, latitude, {rough} {sql.records(whole, LOCATED, *box)}")
    crashes, x, y, rough_m = (own.to_numpy() for own in table.columns)
    exact, away_m = rough_m == 0, np.where(shapely.intersects_xy(shape, x, y), 0, np.inf)
    if (outside := (away_m > 0) & (~exact | (zone.within_m > 0))).any():
        away_m[outside] = _metres_to(shape, x[outside], y[outside])
    inside = exact & (away_m <= zone.within_m)
    if zone.coarse == "whole" and not exact.all():
        signed_m, deep = away_m.copy(), ~exact & (away_m == 0)
        if shapely.get_dimensions(shape) == 2 and deep.any():
            signed_m[deep] = -_metres_to(shape.buffer(0).boundary, x[deep], y[deep])
        inside = signed_m + rough_m <= zone.within_m
    if zone.beyond:
        inside[inside] = _metres_to(shapely.from_wkt(zone.beyond), x[inside], y[inside]) > zone.within_m
    return crashes[inside], crashes[~inside & ~exact & (away_m - rough_m <= zone.within_m)]


def _metres_to(shape: "shapely.Geometry", x: NDArray, y: NDArray) -> NDArray[np.float64]:
    """Geodesic distances to a shape. Only its nearest point is found on a flat map."""
    import shapely

    if shape.geom_type == "Point":
        return distance_m(x, y, shape.x, shape.y)
    flat = Flat(*shape.centroid.coords[0])
    shapely.prepare(drawn := flat.in_metres(shape))
    lines = shapely.shortest_line(drawn, shapely.points(flat.metres(np.column_stack([x, y]))))
    return distance_m(x, y, *flat.degrees(shapely.get_coordinates(lines)[::2]).T)
