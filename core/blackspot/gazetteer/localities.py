"""From what a user asked for, such as near a school or on a street, to the place of a filter."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import shapely

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.gazetteer.index import terms
from blackspot.gazetteer.place import KINDS, RECORDED, Place
from blackspot.gazetteer.search import one_place
from blackspot.geo.distance import Flat
from blackspot.records.locality import MOST_WITHIN_M, WITHIN_M, Locality, Named, Zone
from blackspot.records.selection import Selection
from blackspot.records.spelling import not_on_offer
from blackspot.records.version import Version
from blackspot.sites import drawing
from blackspot.sites.geometry import described, outline
from blackspot.sites.kept import kept_sites, site_named
from blackspot.sites.site import Part, Site
from blackspot.spots import extents
from blackspot.spots.extents import STREET_COLUMNS, road_code
from blackspot.store.counts import values_of
from blackspot.store.results import always_cached
from blackspot.store.workspace import Workspace
from blackspot.streets.network import network_of
from blackspot.streets.parts import NONE

LONGEST_IN_ADDRESS = 4000  # characters of a drawn shape: servers and mail programs cut longer links
_STREET_M = 15  # from a street's middle to the edge of its outline
_WITH_GROUND = tuple(kind for kind in KINDS if kind not in RECORDED)


def placed(selection: Selection, asked: Mapping[str, object]) -> Selection:
    """Limit a Selection to a place, if one is asked for by `near` with `within`, `on`, `in_site` or `inside`."""
    if not (given := {key: str(value) for key, value in asked.items() if value is not None}):
        return selection
    version, by_name = selection.version, given.keys() & {"near", "in_site"}
    sites = tuple(kept_sites(Workspace.of(version), version.dataset)) if by_name else ()
    return selection.refiltered(place=_asked_for(version, tuple(given.items()), sites))


@always_cached
def _asked_for(version: Version, asked: tuple[tuple[str, str], ...], sites: tuple[Site, ...]) -> Locality:
    given = dict(asked)
    if "within" in given and "near" not in given:
        raise ChoiceError("A distance needs a place to be near. Name one, or leave the distance out.")
    if len(ways := given.keys() - {"within"}) > 1:
        raise ChoiceError("A filter has one place: near somewhere, on a street, in a site, or inside a shape.")
    if not (text := given[way := ways.pop()].strip()):
        raise ChoiceError("The place is empty. Name one, or leave it out.")
    if way == "near":
        found = _near_text(version, text, _metres(given.get("within", WITHIN_M)), sites)
    elif way == "on":
        found = _on(version, text)
    elif way == "in_site":
        found = in_site(version, site_named(sites, text))
    else:
        part = drawing.polygon(version, text)
        found = Locality(f"in a drawn shape of {described((part,))[3:]}", (Zone(part.outline),), outline=part.outline)
    return replace(found, terms=asked)


def near(shape: shapely.Geometry, name: str, within_m: float = WITHIN_M) -> Locality:
    """Within a distance of a point, a line, or the edge of an outline, in degrees. At 0 m it is inside the outline."""
    if not within_m and shapely.get_dimensions(shape) < 2:
        raise ChoiceError(f"“{name}” has no outline for crashes to lie in. Give a distance above 0 m.")
    words = f"within {within_m:,g} m of {name}" if within_m else f"in {name}"
    ground = _widened(shape, within_m) if within_m else shape
    return Locality(words, (Zone(_wkt(shape), float(within_m)),), outline=_wkt(ground))


def in_site(version: Version, site: Site) -> Locality:
    """The crashes that a site's own page counts."""
    ground, pieces = outline(site.parts), [own for part in site.parts for own in _pieces(version, part)]
    zones, names = (tuple(own for own in pieces if isinstance(own, kind)) for kind in (Zone, Named))
    wkt = "" if ground.is_empty else _wkt(ground)
    return Locality(f"in the site “{site.name}”", zones, names, wkt, _roads(version))  # type: ignore[arg-type]


def terms_of_shape(part: Part) -> dict[str, str]:
    """A drawn shape as short text that `placed` reads, with its corners to a tenth of a metre."""
    if isinstance(circle := part.extent, extents.Circle):
        return {"near": f"{circle.latitude:.6f},{circle.longitude:.6f}", "within": f"{circle.radius_m:g}"}
    shape = shapely.set_precision(shapely.from_wkt(part.outline).simplify(2e-6), 1e-6)
    if len(text := shapely.to_wkt(shape, rounding_precision=6).replace(", ", ",")) > LONGEST_IN_ADDRESS:
        raise ChoiceError("This shape has too many corners for an address. Keep it as a site, and filter by that.")
    return {"inside": text}


def _metres(given: object) -> float:
    try:
        metres = float(given)  # type: ignore[arg-type]
    except ValueError:
        metres = np.nan
    if not 0 <= metres <= MOST_WITHIN_M:
        raise ChoiceError(f"The distance cannot be “{given}”. Give metres, from 0 to {MOST_WITHIN_M:,}.")
    return metres


def _near_text(version: Version, text: str, within_m: float, sites: Sequence[Site]) -> Locality:
    if not version.has("longitude"):
        raise MissingDataError(f"No crash in “{version.dataset}” has coordinates, so none can be told to be near.")
    if re.fullmatch(r"[-+−\d.°]+(\s*[,;]\s*|\s+)[-+−\d.°]+", text) or drawing.typed_point(text):
        longitude, latitude = drawing.disc(version, text, WITHIN_M).centre  # which refuses a point far from all crashes
        return near(shapely.Point(longitude, latitude), f"{latitude:.5f}, {longitude:.5f}", within_m)
    place = one_place(version, text, sites, kinds=_WITH_GROUND)
    if place.shape.is_empty:
        raise ChoiceError(f"“{place.name}” has no coordinates, so nothing can be near it.")
    # A crash is named by its position, since the words reach handouts, which hold no reference.
    name = f"{place.shape.y:.5f}, {place.shape.x:.5f}" if place.kind == "crash" else place.title
    found = near(place.shape, name, within_m)
    drawing.require_crashes_nearby(version, found.outline, place.name)
    return found


def _on(version: Version, text: str) -> Locality:
    """A mapped street, or else a road that only the records name."""
    if version.has(STREET_COLUMNS["sections"]) and not text.endswith("[recorded road]"):
        try:
            return _on_street(version, one_place(version, text, kinds=["street"]))
        except ChoiceError as error:
            if "names several" in str(error) or not _recorded(version, text):
                raise
    if names := _recorded(version, name := text.removesuffix("[recorded road]").strip()):
        return Locality(f"recorded on {names[0].values[0]}", names=names)
    if not version.has("road_name"):
        raise MissingDataError(f"“{version.dataset}” names no roads. Add its streets on the Import page.")
    raise not_on_offer("road", name, values_of(Selection(version), "road_name"))


def _recorded(version: Version, name: str) -> tuple[Named, ...]:
    """Every spelling of a road's name, as a crash's own road and as its cross street."""
    whole, words, code = Selection(version), terms(name), road_code(name)
    spelt = {
        column: tuple(own for own in values_of(whole, column) if road_code(own) == code or terms(own) == words)
        for column in ("road_name", "cross_street")
        if version.has(column) and words and name != "unknown"
    }
    return tuple(Named(column, values) for column, values in spelt.items() if values)


def _on_street(version: Version, street: Place) -> Locality:
    """A street's sections, and every junction that it meets."""
    network = network_of(version)
    assert network is not None
    edges = network.edges
    own = np.isin(edges.link, street.links)
    junctions = network.node_junction[np.r_[edges.start_node[own], edges.stop_node[own]]]
    junctions = np.setdiff1d(np.r_[junctions, edges.junction[own]], NONE)
    sections = np.flatnonzero(np.isin(network.sections.link, street.links))
    names = [
        Named(STREET_COLUMNS["sections"], tuple(network.sections.ids[sections].tolist()), precise=True),
        Named(STREET_COLUMNS["junctions"], tuple(network.junctions.ids[junctions].tolist()), precise=True),
        # Its links add a stretch that shares a section with a longer street, or is no part of the network.
        Named("link", tuple(map(str, network.roads.ids[list(street.links)])), precise=True),
    ]
    ground = _wkt(_widened(shapely.line_merge(street.shape), _STREET_M, quad_segs=2))
    return Locality(f"on {street.title}", names=tuple(names), outline=ground, roads=_roads(version))


def _pieces(version: Version, part: Part) -> list[Zone | Named]:
    match extent := part.extent_on(version):
        case extents.Circle():
            return [Zone(f"POINT ({extent.longitude!r} {extent.latitude!r})", extent.radius_m, coarse="none")]
        case extents.Reach():
            rivals = shapely.MultiPoint(extent.rivals).wkt if extent.rivals else ""
            return [Zone(shapely.MultiPoint(extent.cores).wkt, extent.reach_m, rivals, "none")]
        case extents.StreetPlace() if extent.is_in(version):
            return [Named(STREET_COLUMNS[extent.kind], (extent.place_id,), precise=True)]
        case extents.StreetPlace():
            return [Zone(extent.outline, coarse="none")]
        case extents.LinkParts():
            return [Named("link", (link,), True, "link_position_m", 1, *span) for link, *span in extent.parts]
        case extents.BetweenPosts():
            roads = values_of(Selection(version), "road_name") if version.has("road_name") else ()
            spellings = tuple(own for own in roads if road_code(own) == road_code(extent.road))
            return [Named("road_name", spellings, False, "kilometre_post", 1000, extent.from_cm, extent.before_cm)]
        case extents.MapSquare() if version.has("map_square"):
            return [Named("map_square", (extent.square,))]
        case extents.MapSquare():
            return [Zone(part.outline, coarse="midpoint")]
    return [Zone(extent.wkt, coarse="none")]


def _roads(version: Version) -> str:
    return layer.digest if (layer := version.layer("roads")) else ""


def _widened(shape: shapely.Geometry, metres: float, quad_segs: int = 16) -> shapely.Geometry:
    flat = Flat(*shape.centroid.coords[0])
    return flat.in_degrees(flat.in_metres(shape).simplify(0.5).buffer(metres, quad_segs=quad_segs))


def _wkt(shape: shapely.Geometry) -> str:
    return shapely.to_wkt(shape, rounding_precision=-1)
