"""Reads a site's geometry from what a user clicked, typed, pasted or uploaded: a disc, a polygon or a corridor."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np
import shapely

from blackspot.errors import ChoiceError
from blackspot.geo.boxes import Bounds, box_around, padded
from blackspot.geo.distance import Flat
from blackspot.ingest.reading.archives import File
from blackspot.ingest.reading.decoding import as_utf8
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.sites.geometry import frame
from blackspot.sites.site import Part
from blackspot.spots.extents import Circle, Outline
from blackspot.spots.find import RADIUS_LIMITS_M
from blackspot.store.counts import total
from blackspot.store.queries.cells import inside

WIDTH_LIMITS_M = (5.0, 1000.0)
MOST_CHARACTERS = 1_000_000
MOST_CORNERS = 5000
MOST_CLICKS = 200
MOST_SPAN_M = 100_000
_NEAR_CRASHES_M = 20_000
_HOW = "Write latitude, longitude in degrees, as in 53.7997, -1.5492, with one point a line, or give GeoJSON or WKT."
Point = tuple[float, float]


def disc(version: Version, text: str, radius_m: float) -> Part:
    _check_size("radius", radius_m, RADIUS_LIMITS_M)
    points = shapely.get_coordinates(_shape(text))
    if len(points) != 1:
        raise ChoiceError(f"A circle has one centre, and this is {len(points):,} points. {_HOW}")
    circle = Circle(float(points[0, 0]), float(points[0, 1]), float(radius_m))
    return _near_crashes(version, Part(**vars(circle), extent=circle))


def polygon(version: Version, given: str | shapely.Geometry) -> Part:
    shape = _shape(given) if isinstance(given, str) else given
    if shapely.get_dimensions(shape) < 2:
        corners = shapely.get_coordinates(shape)
        if len(np.unique(corners, axis=0)) < 3:
            raise ChoiceError(f"A polygon needs at least three corners. {_HOW}")
        shape = shapely.Polygon(corners)
    pieces = [piece for piece in _pieces(shape) if piece.geom_type == "Polygon"]
    if not all(piece.is_valid for piece in pieces):
        raise ChoiceError("The polygon's edges cross, or it has no area. Give its corners in order around the site.")
    return _near_crashes(version, _outlined(shapely.union_all(pieces)))


def corridor(version: Version, given: str | shapely.Geometry, width_m: float) -> Part:
    """A corridor along a line, `width_m` from edge to edge. Its ends are square, so that two can meet exactly."""
    _check_size("width", width_m, WIDTH_LIMITS_M)
    shape = _shape(given) if isinstance(given, str) else given
    lines = [piece for piece in _pieces(shape) if piece.geom_type == "LineString"]
    if shapely.get_dimensions(shape) == 0 and shapely.get_num_coordinates(shape) > 1:
        lines = [shapely.LineString(shapely.get_coordinates(shape))]
    if not any(line.length for line in lines):
        raise ChoiceError(f"A corridor needs a line of at least two points. {_HOW}")
    flat = Flat(*shape.centroid.coords[0])
    line = shapely.line_merge(shapely.union_all(lines))
    road = flat.in_metres(line)
    corridor = flat.in_degrees(road.buffer(width_m / 2, cap_style="flat"))
    part = _outlined(shapely.make_valid(corridor, method="structure"), road.length)
    return _near_crashes(version, part.changed(line=line.wkt, width_m=width_m))


def clicked_points(sent: object) -> list[Point]:
    """Check the longitudes and latitudes that a browser says were clicked."""
    try:
        points = np.array(sent, float).reshape(len(sent), 2)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError) as error:
        raise ChoiceError("The map sent something other than points. Reload the page.") from error
    if len(points) > MOST_CLICKS:
        raise ChoiceError(f"A drawn shape has at most {MOST_CLICKS} points. Press Undo, or upload the shape.")
    if not (np.abs(points) <= (180, 89)).all():
        raise ChoiceError("That point is off the map. Press Undo.")
    return [(longitude, latitude) for longitude, latitude in points.round(7).tolist()]


def typed_point(text: str) -> Point | None:
    """The place of a text such as “53.7997, -1.5492”, or None if it is anything else. Whole numbers are no place."""
    with suppress(ChoiceError):
        if len(re.findall(r"\d[.,]\d", text)) >= 2 and len(points := handles(text)) == 1:
            return points[0]
    return None


def handles(text: str) -> list[Point]:
    """The typed points, for a user to drag. A shape of several pieces or with a hole has none."""
    shape = _shape(text)
    points = clicked_points(shapely.get_coordinates(shape)) if shape.geom_type == "MultiPoint" else []
    return points[:-1] if len(points) > 1 and points[0] == points[-1] else points


def along_streets(version: Version, clicks: Sequence[Point]) -> tuple[shapely.LineString, int]:
    """The line that follows the streets from each click to the next, and how many legs no street could carry.

    Those legs are straight, as all are in a dataset with no streets.
    """
    from blackspot.streets.network import network_of
    from blackspot.streets.paths import path_between

    if (network := network_of(version)) is None:
        return shapely.LineString(clicks), 0
    legs, straight = [], 0
    for leg in pairwise(clicks):
        try:
            legs.append(shapely.get_coordinates(path_between(network, *leg)))
        except ChoiceError:
            legs.append(np.array(leg))
            straight += 1
    return shapely.remove_repeated_points(shapely.LineString(np.concatenate(legs))), straight


def text_of(name: str, data: bytes) -> str:
    """Decode an uploaded shape's file. Past the size limit, only enough is read for it to be refused."""
    return b"".join(as_utf8(File(name, data[: 4 * MOST_CHARACTERS + 4]), None)[0]).decode()


def _check_size(what: str, metres: float, limits: tuple[float, float]) -> None:
    if not limits[0] <= metres <= limits[1]:
        raise ChoiceError(
            f"A site cannot have a {what} of {metres:g} m. Choose from {limits[0]:g} to {limits[1]:,g} m."
        )


def _pieces(shape: shapely.Geometry) -> list[shapely.Geometry]:
    return [piece for member in shape.geoms for piece in _pieces(member)] if hasattr(shape, "geoms") else [shape]


def _outlined(shape: shapely.Geometry, length_m: float = 0) -> Part:
    longitude, latitude = (round(degrees, 6) for degrees in shape.centroid.coords[0])
    reach_m = np.hypot(*shapely.get_coordinates(Flat(longitude, latitude).in_metres(shape)).T).max()
    if 2 * reach_m > MOST_SPAN_M:
        raise ChoiceError(
            f"That site is about {reach_m / 500:,.0f} km across, and the limit is {MOST_SPAN_M // 1000} km. "
            "Look for a mistyped point, or divide it."
        )
    return Part(
        longitude=longitude,
        latitude=latitude,
        radius_m=round(reach_m),
        extent=Outline(shape.wkt),
        outline=shape.wkt,
        length_m=round(length_m),
    )


def require_crashes_nearby(version: Version, wkt: str, name: str) -> None:
    """Refuse a named place that the records are nowhere near, where no crash would not mean a safe road."""
    if not total(inside(Selection(version), padded(shapely.from_wkt(wkt).bounds, _NEAR_CRASHES_M))):
        raise ChoiceError(f"No crash of “{version.dataset}” is within {_NEAR_CRASHES_M // 1000} km of “{name}”.")


def _near_crashes(version: Version, part: Part) -> Part:
    """A site with no crash is allowed. One far from them all is a slip, usually of latitude for longitude."""

    def has_crashes(box: Bounds | None) -> bool:
        return bool(box and total(inside(Selection(version), box)))

    if has_crashes(frame((part,), _NEAR_CRASHES_M)):
        return part
    longitude, latitude = part.centre
    swapped = abs(longitude) < 89 and has_crashes(box_around(latitude, longitude, _NEAR_CRASHES_M))
    raise ChoiceError(
        f"No crash of “{version.dataset}” is within {_NEAR_CRASHES_M // 1000} km of latitude {latitude:.4f}, "
        f"longitude {longitude:.4f}. "
        + ("The two seem to be swapped: " if swapped else "Check the coordinates: ")
        + "typed points have the latitude first, and GeoJSON and WKT the longitude."
    )


def _shape(text: str) -> shapely.Geometry:
    text = text.lstrip("\ufeff").strip()
    if len(text) > MOST_CHARACTERS:
        raise ChoiceError(f"A site's shape has at most {MOST_CHARACTERS:,} characters. Give only the site's feature.")
    try:
        if text.startswith("{"):
            shape = _from_geojson(json.loads(text))
        elif re.match(r"(MULTI)?(POINT|LINESTRING|POLYGON)", text, re.IGNORECASE):
            shape = shapely.from_wkt(text)
        else:
            shape = _from_typing(text)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, shapely.errors.ShapelyError) as error:
        raise ChoiceError(f"The shape is damaged or incomplete ({error}). Copy or export it again.") from error
    points = shapely.get_coordinates(shape)
    if not len(points):
        raise ChoiceError(f"No point was given. {_HOW}")
    if len(points) > MOST_CORNERS:
        raise ChoiceError(f"The shape has {len(points):,} points, and the limit is {MOST_CORNERS:,}. Simplify it.")
    if not (np.abs(points) <= (180, 89)).all():
        raise ChoiceError(f"Those coordinates are not latitudes and longitudes (WGS84). {_HOW}")
    return shapely.force_2d(shape)


def _from_geojson(document: dict) -> shapely.Geometry:
    """A GIS may save it in the layer's own coordinate system, which it then names."""
    features = document.get("features", [document])
    geometries = filter(None, (feature.get("geometry", feature) for feature in features))
    shape = shapely.GeometryCollection([shapely.geometry.shape(geometry) for geometry in geometries])
    if named := (document.get("crs") or {}).get("properties", {}).get("name"):
        from blackspot.geo.systems import system_named, to_wgs84

        return shapely.transform(shape, lambda x, y: to_wgs84(x, y, system_named(named)), interleaved=False)
    return shape


def _from_typing(text: str) -> shapely.Geometry:
    """Points part at line ends, or at semicolons unless those part numbers with decimal commas, as in 53,8; -1,5."""
    text = re.sub(r"[^\S\r\n]+", " ", text.replace("−", "-"))
    if "." not in text and re.search(r"\d,\d+(?: ?; ?| )[-+]?\d+,\d", text):
        text = re.sub(r"(?<=\d),(?=\d)", ".", text).replace(";", " ")
    number = r"(?<![\d.])([-+]?\d+(?:\.\d+)?)°?"
    points = []
    for line in text.splitlines():
        pair = rf"\(?{number}(?:\s*[,;]\s*|\s+){number}\)?"
        if re.sub(pair, "", line).strip(" \t;,"):
            raise ChoiceError(f"“{line[:60]}” is not a point. {_HOW}")
        points += [(float(longitude), float(latitude)) for latitude, longitude in re.findall(pair, line)]
    return shapely.MultiPoint(points)
