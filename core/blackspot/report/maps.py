"""Maps that are safe to hand out: no crash is a dot, and heat is drawn only where it took FEWEST to make it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image

from blackspot.charts.heat import Scale, figure_text, heat_png
from blackspot.counting.disclosure import FEWEST, may_be_told
from blackspot.geo.boxes import Bounds, box_around
from blackspot.geo.distance import METRES_A_DEGREE
from blackspot.layers.backdrop import outlines
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.report.figures import Heat, Label, Line, Map
from blackspot.sites import ground
from blackspot.sites.site import Part
from blackspot.store import layers
from blackspot.store.arrays import coded_table, coordinates
from blackspot.store.cells import bounds, inside, surroundings
from blackspot.workflows.heat.panels import COUNT, Look, heat_maps
from blackspot.workflows.heat.sizes import frame as frame_of
from blackspot.workflows.heat.sizes import smoothings
from blackspot.workflows.heat.styles import Smooth

_ENOUGH_OF_ALL, _ENOUGH_AT_A_SITE = 0.75, 0.4  # of the heat; if less may be shown, it is smoothed more widely
_PIXELS_ACROSS = 900
_NEAR = 0.1  # of the map
_AROUND_A_SITE_M, _SITE_SMOOTHINGS_M = 700, (40, 80, 160)
_MOST_NAMES, _MOST_OWN_NAMES = 40, 25


@dataclass(frozen=True)
class Overview:
    """`peak` is like "around Ring Road". Of the `crashes`, `mapped` are on it, and half lie within `half_km2`."""

    map: Map
    smoothing_m: int
    peak: str | None
    half_km2: float
    crashes: int
    mapped: int


def shown_heat(density: NDArray, style: Smooth) -> NDArray:
    """0 wherever fewer than FEWEST crashes could have made the density, even if they were all at one point."""
    pixel_km2, grid = style.pixels().area_km2()[:, None], style.pixels()
    one_crash = (grid.side_m / style.size_m) ** 2 / (2 * math.pi) / pixel_km2
    return np.where(density >= (FEWEST - 0.5) * one_crash, density, 0)


def _smoothed(crashes: Selection, styles: Iterable[Smooth], enough: float) -> tuple[Smooth, NDArray]:
    """The first style under which the share `enough` of the heat may be shown, or else the last, and its density."""
    for style in styles:
        density = style.measure(crashes, COUNT).values
        if shown_heat(density, style).sum() >= enough * density.sum():
            break
    return style, density


def _heat(density: NDArray, style: Smooth, scale: Scale, unit: str) -> Heat | None:
    if not (shown := shown_heat(density, style)).any():
        return None
    # Enlarged before it is cut off, so that its edge is a curve and not a staircase.
    size = tuple(side * max(1, round(_PIXELS_ACROSS / max(density.shape))) for side in density.shape[::-1])
    fine = np.asarray(Image.fromarray(density.astype(np.float32)).resize(size, Image.Resampling.BILINEAR))
    legend = [(figure_text(value), colour) for value, colour in scale.legend().items()]
    png = heat_png(np.where(fine >= shown[shown > 0].min(), fine, 0), scale)
    return Heat(png, style.pixels().bounds, unit, tuple(legend))


def _half_km2(density: NDArray, style: Smooth) -> float:
    areas = np.broadcast_to(style.pixels().area_km2()[:, None], density.shape)[density > 0]
    order = np.argsort(-density[density > 0])
    held = np.cumsum((density[density > 0] * areas)[order])
    return float(areas[order][: np.searchsorted(held, held[-1] / 2) + 1].sum()) if len(held) else 0.0


@lru_cache(maxsize=8)
def overview(crashes: Selection) -> Overview:
    """The Heat map page's surface, at the finest smoothing from its usual one up that lets enough be shown."""
    place = surroundings(crashes)
    sizes = smoothings(place)
    styles = (Smooth(frame_of(place), size) for size in sizes.offered if size >= sizes.usual)
    style, density = _smoothed(crashes, styles, _ENOUGH_OF_ALL)
    found = heat_maps((crashes,), Look(size_m=style.size_m))
    frame, [panel] = _padded(bounds(place) or style.frame, 2 * style.size_m), found.panels
    wide_m = (frame[2] - frame[0]) * math.cos(math.radians(frame[1]))
    height_mm = round(min(max(174 * (frame[3] - frame[1]) / wide_m, 80), 128))
    heat = _heat(density, style, found.scale, found.unit)
    borders, roads, names = _backdrop(Selection(crashes.version), frame, "area")
    drawn = Map("Heat map of the crashes", frame, (174, height_mm), heat, borders, roads, names=names)
    return Overview(drawn, style.size_m, panel.peak, _half_km2(density, style), panel.tally.crashes, panel.tally.mapped)


@lru_cache(maxsize=64)
def site_map(version: Version, parts: tuple[Part, ...], width_mm: int) -> Map | None:
    """The site's outline, over the heat of all crashes on record, which traces the roads and says nothing of who."""
    if not (frame := ground.frame(parts, _AROUND_A_SITE_M)):
        return None
    wider = max(1, round(max(frame[3] - frame[1], (frame[2] - frame[0]) / 2) * METRES_A_DEGREE / 2500))
    around = _padded(frame, _AROUND_A_SITE_M * wider * width_mm / 55)
    styles = (Smooth(around, wider * size) for size in _SITE_SMOOTHINGS_M)
    style, density = _smoothed(Selection(version), styles, _ENOUGH_AT_A_SITE)
    heat = _heat(density, style, Scale.reaching(float(density.max())), "All crashes on record, per km²")
    borders, roads, names = _backdrop(Selection(version), frame, "road_name")
    outline = _lines(ground.outline(parts))
    return Map("Map of the site and its surroundings", frame, (width_mm, 72), heat, borders, roads, outline, names)


def _padded(box: Bounds, margin_m: float) -> Bounds:
    return (*box_around(*box[:2], margin_m)[:2], *box_around(*box[2:], margin_m)[2:])


def _backdrop(
    whole: Selection, frame: Bounds, column: str
) -> tuple[tuple[Line, ...], tuple[Line, ...], tuple[Label, ...]]:
    """Borders, roads and names. With no layer of areas, the names are the crashes' own in this column."""
    version = whole.version
    drawn = {
        name: _lines(shapely.geometry.shape(layer["features"][0]["geometry"]))
        for name, layer in outlines(version, frame).items()
    }
    names: list[Label] = []
    if areas := layers.areas(version):
        within = shapely.clip_by_rect(areas.shapes, *frame)
        for i in np.argsort(-shapely.area(within), kind="stable")[:_MOST_NAMES]:
            if within[i].area:
                names.append(Label(str(areas.names[i]), *within[i].point_on_surface().coords[0]))
    elif version.has(column):
        names = _names(inside(whole, frame), column)
    return drawn.get("areas", ()), drawn.get("roads", ()), tuple(names)


def _names(crashes: Selection, column: str) -> list[Label]:
    """The commonest first, each at the mean place of its crashes if they are enough."""
    table, places = coded_table(crashes, [column]), coordinates(crashes)
    codes, states = table.codes[:, 0], table.states[0]
    counts = np.bincount(codes, minlength=len(states))
    named = [i for i in np.argsort(-counts, kind="stable") if may_be_told(counts[i]) and states[i] != UNKNOWN]
    labels = []
    for code in named[:_MOST_OWN_NAMES]:
        own = places[codes == code]
        near = own[np.hypot(*(own - np.median(own, axis=0)).T) <= _NEAR * np.ptp(places, axis=0).max()]
        if may_be_told(len(near)) and 2 * len(near) > len(own):  # else several places share the name
            labels.append(Label(states[code], *near.mean(axis=0).round(4).tolist()))
    return labels


def _lines(shape: shapely.Geometry) -> tuple[Line, ...]:
    parts = shapely.get_parts(shape)
    lines = [*shapely.get_rings(parts), *parts[shapely.get_dimensions(parts) == 1]]
    return tuple(tuple(map(tuple, shapely.get_coordinates(line).tolist())) for line in lines)
