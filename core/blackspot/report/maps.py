"""Maps that are safe to hand out: no crash is a dot, and density is drawn only where enough crashes made it."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image

from blackspot.charts.heat import Scale, figure_text, heat_png
from blackspot.geo.boxes import Bounds, box_around, padded, sides_m
from blackspot.geo.distance import degree_lengths_m
from blackspot.layers.backdrop import borders
from blackspot.layers.street_map import street_map
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.report.figures import KEY_MM, LOCATOR_MM, Heat, Label, Line, Map
from blackspot.report.map_names import place_names
from blackspot.sites import geometry
from blackspot.sites.site import Part
from blackspot.store.queries.cells import bounds, by_place_only
from blackspot.store.results import always_cached
from blackspot.workflows.heat.panels import Look, densest, heat_maps
from blackspot.workflows.heat.sizes import SIZES_M, smoothings
from blackspot.workflows.heat.sizes import frame as frame_of
from blackspot.workflows.heat.styles import Smooth

TRACES = "Grey is all crashes on record, smoothed more widely."
_ENOUGH_OF_ALL, _ENOUGH_AT_A_SITE = 0.75, 0.4  # of the heat; if less may be shown, it is smoothed more widely
_PIXELS_ACROSS = 900
_MOST_CORNERS, _COVERED = 30_000, 0.6  # where streets cover this share of a map, crashes need not trace them
_CROWD, _CROWDED_WITHIN = 4, (0.03, 0.12)  # so many numbers within such a share of the map get a close-up
_LEAST_REACH_M, _SITE_SMOOTHINGS_M = 700, (10, 20, 40)
_PLAN_MARGIN_M, _LEAST_PLAN_M, _LOCATOR_REACH_M = 45, 170, 1500
_TRACES_WIDER, _TRACES_RGB = 2, (0xDD, 0xE1, 0xE6)
_PAIRED_MM = (84, 104)
_SHEET_MM, _SHEET_MARGIN_M = (174, 70), 250


@dataclass(frozen=True)
class Overview:
    """The main map, with `mapped` of the `crashes`. `peak` names its densest place, at a smoothing of `peak_m`."""

    map: Map
    smoothing_m: int
    peak: str | None
    peak_m: int
    crashes: int
    mapped: int


def shown_heat(density: NDArray, style: Smooth) -> NDArray:
    """The density, set to 0 wherever fewer than FEWEST crashes could have made it, even all at one point."""
    return np.where(density >= style.least_told(), density, 0)


def _smoothed(crashes: Selection, styles: Iterable[Smooth], enough: float) -> tuple[Smooth, NDArray]:
    """The first style under which the share `enough` of the heat may be shown, or else the last, and its density."""
    for style in styles:
        density = style.of_crashes(crashes)
        if shown_heat(density, style).sum() >= enough * density.sum():
            break
    if crashes.counts_casualties:  # drawn only where enough crashes lie together, however many were hurt in them
        return style, np.where(shown_heat(density, style) > 0, style.density(crashes), 0)
    return style, density


def _heat(density: NDArray, style: Smooth, scale: Scale, unit: str) -> Heat | None:
    if not (shown := shown_heat(density, style)).any():
        return None
    legend = [(figure_text(value), colour) for value, colour in scale.legend().items()]
    return Heat(heat_png(_cut_off(density, shown), scale), style.pixels().bounds, unit, tuple(legend))


def _cut_off(density: NDArray, shown: NDArray) -> NDArray:
    """Zero the density that may not be shown. It is enlarged first, so that its edge is a curve and not steps."""
    size = tuple(side * max(1, round(_PIXELS_ACROSS / max(density.shape))) for side in density.shape[::-1])
    fine = np.asarray(Image.fromarray(density.astype(np.float32)).resize(size, Image.Resampling.BILINEAR))
    return np.where(fine >= shown[shown > 0].min(), fine, 0)


def _traces(version: Version, style: Smooth) -> tuple[bytes, Bounds] | None:
    """A grey backdrop of all crashes on record, widely smoothed, which suggests the roads and towns."""
    wider = replace(style, size_m=_TRACES_WIDER * style.size_m)
    density = wider.density(Selection(version))
    if not (shown := shown_heat(density, wider)).any():
        return None
    image, sink = Image.fromarray((_cut_off(density, shown)[::-1] > 0).astype(np.uint8)), io.BytesIO()
    image.putpalette(_TRACES_RGB * 2)
    image.save(sink, "PNG", transparency=0, compress_level=1)
    return sink.getvalue(), wider.pixels().bounds


@always_cached
def overview(crashes: Selection) -> Overview:
    """The Heat map page's surface, at the finest smoothing from its usual one up that lets enough be shown."""
    place = by_place_only(crashes)
    sizes = smoothings(place)
    styles = (Smooth(frame_of(place), size) for size in sizes.offered if size >= sizes.usual)
    style, density = _smoothed(crashes, styles, _ENOUGH_OF_ALL)
    found = heat_maps((crashes,), Look(size_m=style.size_m))
    frame, [panel] = padded(bounds(place) or style.frame, 2 * style.size_m), found.panels
    wide_m, high_m = sides_m(frame, frame[1])
    height_mm = round(min(max(174 * high_m / wide_m, 80), 128))
    scale = Scale.reaching(float(density.max())) if crashes.counts_casualties else found.scale
    heat = _heat(density, style, scale, found.unit)
    drawn = _with_backdrop(
        Map(f"Heat map of the {crashes.count}", frame, (174, height_mm), heat), crashes.version, style
    )
    if (own := crashes.filter.place) and own.outline:
        drawn = replace(drawn, outline=lines_of(shapely.from_wkt(own.outline)))
    return Overview(drawn, style.size_m, *densest(crashes), panel.tally.crashes, panel.tally.mapped)


@always_cached
def numbered(crashes: Selection, markers: tuple[Label, ...]) -> tuple[Map, ...]:
    """The overview with these numbers on it, and a close-up beside it if they would crowd."""
    whole = overview(crashes).map
    places = np.array([(own.longitude, own.latitude) for own in markers]).reshape(-1, 2)
    flat = places * degree_lengths_m(whole.frame[1])
    apart = np.linalg.norm(flat[:, None] - flat, axis=2) / _span_m(whole.frame)
    tight, loose = (apart <= share for share in _CROWDED_WITHIN)
    near = tight if tight.sum(axis=1).max(initial=0) > max(_CROWD, len(markers) / 2) else loose
    if near.sum(axis=1).max(initial=0) < _CROWD:
        return (replace(whole, markers=markers),)
    crowd = near[near.sum(axis=1).argmax()]
    reach_m = max(0.65 * np.ptp(flat[crowd], axis=0).max(), _LEAST_REACH_M)
    longitude, latitude = ((places[crowd].min(axis=0) + places[crowd].max(axis=0)) / 2).tolist()
    frame = box_around(longitude, latitude, float(reach_m))
    sizes = [size for size in SIZES_M if size >= reach_m / 60][:3]
    blank = Map("Close-up of the worst sites", frame, _PAIRED_MM, markers=markers)
    others = tuple(own for own, is_crowded in zip(markers, crowd, strict=True) if not is_crowded)
    smaller = replace(whole, size_mm=_PAIRED_MM, markers=others, outline=lines_of(shapely.box(*frame)))
    style, density = _smoothed(crashes, (Smooth(padded(frame, reach_m / 3), m) for m in sizes), _ENOUGH_AT_A_SITE)
    heat = _heat(density, style, Scale.reaching(float(density.max())), f"{crashes.count.capitalize()} per km²")
    return with_streets(smaller, crashes.version), _with_backdrop(replace(blank, heat=heat), crashes.version, style)


@always_cached
def site_map(
    version: Version, parts: tuple[Part, ...], size_mm: tuple[int, int], *, for_dots: bool = False
) -> Map | None:
    """A plan of the site at its own scale, with a locator. It is the same under any filter.

    With no streets, it has the heat of all crashes on record, which traces the roads and says nothing of who. A plan
    `for_dots` has neither that nor the area's name, which would lie among them.
    """
    if not (frame := geometry.frame(parts, _PLAN_MARGIN_M)):
        return None
    frame = padded(frame, max(0, _LEAST_PLAN_M - _span_m(frame)) / 2)
    middle, reach_m = np.reshape(frame, (2, 2)).mean(axis=0).tolist(), max(_LOCATOR_REACH_M, 2.5 * _span_m(frame))
    district = Map("Locator", box_around(middle[0], middle[1], reach_m), (LOCATOR_MM, LOCATOR_MM + KEY_MM))
    locator = _with_backdrop(district, version, Smooth(district.frame, round(reach_m / 40)))
    plan = Map("Plan of the site", frame, size_mm, outline=lines_of(geometry.outline(parts)), locator=locator)
    drawn = _with_backdrop(plan, version, None, areas=not for_dots)
    if drawn.streets or for_dots:
        return drawn
    wider = max(1, round(_span_m(frame) / 600))
    sizes = [wider * size for size in _SITE_SMOOTHINGS_M]
    styles = (Smooth(padded(plan.view.box, sizes[-1]), size) for size in sizes)
    style, density = _smoothed(Selection(version), styles, _ENOUGH_AT_A_SITE)
    unit = "All crashes on record, per km²"
    return replace(drawn, heat=_heat(density, style, Scale.reaching(float(density.max())), unit))


def street_plan(
    version: Version, markers: tuple[Label, ...], *routes: Line, size_mm: tuple[int, int] = _SHEET_MM
) -> Map | None:
    """Numbered places, and any routes through them, on the streets. It is None where there are no streets."""
    if not (
        places := [
            *(corner for route in routes for corner in route),
            *((own.longitude, own.latitude) for own in markers),
        ]
    ):
        return None
    frame = padded(shapely.MultiPoint(places).bounds, _SHEET_MARGIN_M)
    blank = Map("Map of the places listed", frame, size_mm, outline=routes, outline_points=2.4, markers=markers)
    drawn = _with_backdrop(blank, version, None)
    return drawn if drawn.streets else None


def _span_m(box: Bounds) -> float:
    return max(sides_m(box, box[1]))


def with_streets(plan: Map, version: Version) -> Map:
    view = plan.view
    metres_a_px = view.metres_a_px * (2 if plan.size_mm[0] == LOCATOR_MM else 1)  # a locator needs less detail
    streets, lines = street_map(version, view.box, metres_a_px, _MOST_CORNERS), borders(version, view.box)
    credit = version.layer_credit if streets or len(lines) else ""
    return replace(plan, streets=streets, borders=lines_of(lines), credit=credit)


def _with_backdrop(plan: Map, version: Version, style: Smooth | None, *, areas: bool = True) -> Map:
    """Add streets and borders. Where streets are lacking, add the records' names, and traces if there is a `style`."""
    plan = with_streets(plan, version)
    covered = plan.streets is not None and (plan.streets.cover >= _COVERED or style is None)
    has_names = covered and plan.streets is not None and bool(plan.streets.places or style is None)
    names = () if has_names else place_names(version, plan.frame, roads=not covered, areas=areas)
    return replace(plan, names=names, traces=None if covered or style is None else _traces(version, style))


def lines_of(shape: shapely.Geometry | NDArray[np.object_]) -> tuple[Line, ...]:
    parts = shapely.get_parts(shape)
    lines = [*shapely.get_rings(parts), *parts[shapely.get_dimensions(parts) == 1]]
    return tuple(tuple(map(tuple, shapely.get_coordinates(line).tolist())) for line in lines)
