"""Drawing a Map on paper that is measured in millimetres."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from blackspot.charts.style import BLUE, GREY, INK, LABEL_COLOURS, PALE, PAPER, SYMBOLS
from blackspot.geo.boxes import Bounds
from blackspot.geo.mercator import View
from blackspot.layers.map_labels import Lettering, text_px
from blackspot.layers.street_map import CASED_UNTIL_M, GRADES, SERVICE, Landmark, StreetMap
from blackspot.report.figures import KEY_MM, LOCATOR_MM, PX_A_MM, Box, Line, Map
from blackspot.report.letters import can_be_drawn
from blackspot.report.pen import POINTS_A_MM, SOFT, Paper
from blackspot.workflows.heat.styles import metres

_MARKER_MM, _NAME_POINTS, _MM2_A_NAME = 2.3, 5.3, 190
# A crossing is three bars, since a dot would be taken for a crash.
_SIGNS: dict[str, list[list[tuple[float, float]]]] = {
    "bars": [[(x - 0.1, -0.55), (x + 0.1, -0.55), (x + 0.1, 0.55), (x - 0.1, 0.55)] for x in (-0.5, 0, 0.5)],
    "diamond": [[(-1, 0), (0, -1), (1, 0), (0, 1)]],
    "triangle": [[(-0.8, -0.7), (0.8, -0.7), (0, 0.8)]],
    "cross": [
        [(-0.8, -0.27), (0.8, -0.27), (0.8, 0.27), (-0.8, 0.27)],
        [(0.27, -0.8), (0.27, 0.8), (-0.27, 0.8), (-0.27, -0.8)],
    ],
}


class Sheet:
    """A view of the ground, on a rectangle of the paper. What is drawn through it is cut off at its edges."""

    def __init__(self, paper: Paper, view: View, corner: tuple[float, float], above: int = 0) -> None:
        self.paper, self.view, self.corner, self.above = paper, view, np.array(corner), above
        self.size = np.divide(view.size, PX_A_MM)
        self.lettering = Lettering(view, can_be_drawn)
        self._edge = (corner[0], corner[1], float(self.size[0]), float(self.size[1]))
        paper.box(self._edge, PAPER, above, edge=GREY if above else PALE, points=0.6)

    def placed(self, places: ArrayLike) -> NDArray:
        """Longitudes and latitudes as millimetres on the paper."""
        return self.view.pixels(places) / PX_A_MM + self.corner

    def reserve(self, at: ArrayLike, width: float, height: float) -> None:
        """Keep names off a rectangle around a point of the paper."""
        self.lettering.reserve((at - self.corner) * PX_A_MM, width * PX_A_MM, height * PX_A_MM)

    def image(self, png: bytes, bounds: Bounds, order: float, opacity: float = 1) -> None:
        (west, south), (east, north) = self.placed(bounds)
        self.paper.picture(png, (west, south, east - west, north - south), self.above + order, opacity, self._edge)

    def stroke(self, lines: NDArray[np.object_], colour: str, points: float, order: float, **look: Any) -> None:
        corners, owner = shapely.get_coordinates(lines, return_index=True)
        if len(corners):
            broken = np.insert(self.placed(corners), np.flatnonzero(np.diff(owner)) + 1, np.nan, axis=0)
            self.paper.lines([broken], colour, points, self.above + order, within=self._edge, **look)


def draw_map(paper: Paper, plan: Map, keep_clear: Iterable[Box] = ()) -> Sheet:
    """Draw a map, with its key beneath it. No name is written in the boxes to `keep_clear`."""
    sheet = Sheet(paper, plan.view, (0, KEY_MM))
    for x, y, wide, high in keep_clear:
        sheet.reserve((x, y), wide + 1, high + 1)
    _ground(sheet, plan)
    if plan.heat:
        sheet.image(plan.heat.png, plan.heat.bounds, 2)
        paper.write(0, 6.2, plan.heat.unit, align="left")
        step = min(16, sheet.size[0] / len(plan.heat.legend))
        for i, (value, colour) in enumerate(plan.heat.legend):
            paper.box((i * step, 1, 3.4, 2.6), colour)
            paper.write(i * step + 4.2, 2.3, value, align="left", size=6.5)
    if plan.outline:
        sheet.stroke(_shapes(plan.outline), "white", plan.outline_points + 1.2, 4, opacity=0.8)
        sheet.stroke(_shapes(plan.outline), BLUE, plan.outline_points, 4)
        routes = shapely.segmentize([line for line in _shapes(plan.outline) if not line.is_closed], _step(sheet))
        for at in sheet.placed(shapely.get_coordinates(routes)):  # a name along a route would hide it
            sheet.reserve(at, 0.5, 0.5)
    _furniture(sheet, plan.credit or (plan.locator.credit if plan.locator else ""))
    if plan.locator:
        _locator(sheet, plan, plan.locator)
    if not plan.streets:
        _graticule(sheet)
    _markers(sheet, plan)
    _crashes(sheet, plan)
    _symbols(sheet, plan.streets.symbols if plan.streets else (), keyed=not plan.heat)
    _names(sheet, plan)
    return sheet


def _step(sheet: Sheet) -> float:
    """About a millimetre of the paper, in degrees."""
    return float((sheet.view.box[3] - sheet.view.box[1]) / sheet.size[1])


def _shapes(lines: tuple[Line, ...]) -> NDArray[np.object_]:
    return np.array([shapely.LineString(line) for line in lines], dtype=object)


def _ground(sheet: Sheet, plan: Map) -> None:
    if plan.traces:
        sheet.image(*plan.traces, 0.5, 0.6 if plan.streets else 1)
    if plan.borders:
        sheet.stroke(_shapes(plan.borders), "#B4BBC3", 0.4, 1, dash=(5, 3) if plan.streets else ())
    if plan.streets:
        _streets(sheet, plan.streets, over_heat=plan.heat is not None)


def _streets(sheet: Sheet, streets: StreetMap, *, over_heat: bool) -> None:
    """Level by level, all the casings and then all the fills, so that streets join and a bridge passes over."""
    points_a_px, metres_a_px = POINTS_A_MM / PX_A_MM, sheet.view.metres_a_px
    for own in streets.strokes:
        grade, order = GRADES[own.grade], 3 + own.level / 5
        if over_heat or metres_a_px > CASED_UNTIL_M:
            colour, opacity = (INK, 0.3 + 0.25 * (own.grade < 3)) if over_heat else (grade.casing, 1)
            sheet.stroke(own.lines, colour, grade.least_px * points_a_px, order, opacity=opacity)
            continue
        points = max(grade.width_m / metres_a_px, 3 * grade.least_px) * points_a_px
        look: dict[str, Any] = {"cap": "butt"} if own.level else {}
        look |= {"dash": (2.5 / points, 1.5 / points)} if own.level < 0 else {}
        colour, edges = (SOFT, 1.5) if own.level > 0 else (grade.casing, 0.8)
        sheet.stroke(own.lines, colour, points + edges, order, **look)
        sheet.stroke(own.lines, PAPER if own.level < 0 else grade.fill, points, order + 0.1)


def _symbols(sheet: Sheet, symbols: tuple[Landmark, ...], *, keyed: bool) -> None:
    def mark(kind: str, points: NDArray) -> None:
        _, sign, colour = SYMBOLS[kind]
        rings = [at + ring for at in points for ring in _SIGNS[sign]]
        sheet.paper.shapes(rings, colour, 4.2, edge="white", points=0.35 * (sign in ("diamond", "triangle")))

    x = 1.0
    for kind, (title, *_) in SYMBOLS.items():
        points = sheet.placed([(own.longitude, own.latitude) for own in symbols if own.kind == kind])
        if keyed and len(points):
            mark(kind, np.vstack([points, (x, 6.2)]))
            sheet.paper.write(x + 1.8, 6.2, title, align="left", size=6)
            x += 6 + 1.15 * len(title)
            for at in points:
                sheet.reserve(at, 0.6, 0.6)


def _crashes(sheet: Sheet, plan: Map) -> None:
    """A dot's area grows with the crashes at its point that are as bad or worse, so the worst are its centre."""
    x, so_far = 1.0, Counter[tuple[float, float]]()
    for i, own in enumerate(plan.crashes):
        so_far.update(own.places)
        places = list(dict.fromkeys(own.places))
        points = np.vstack([sheet.placed(places), (x, 2.4)])
        sizes = [15 * min(so_far[place], 12) for place in places] + [15]
        for at, size in zip(points, sizes, strict=True):
            sheet.paper.dot(at, math.sqrt(size) / 2 / POINTS_A_MM, own.colour, 7 - i / 10, edge=INK, points=0.3)
        sheet.paper.write(x + 1.8, 2.4, own.name, align="left", size=6)
        x += 6 + 1.15 * len(own.name)
        for at in points[:-1]:
            sheet.reserve(at, 1, 1)


def _names(sheet: Sheet, plan: Map) -> None:
    lettering, most = sheet.lettering, max(3, round(sheet.size.prod() / _MM2_A_NAME))
    others = [Landmark("place", own.text, own.longitude, own.latitude) for own in plan.names]
    if plan.streets:
        lettering.add_map(plan.streets, most)
    lettering.add_places(others, most + len(others) * (not sheet.above), (0,))
    for own in lettering.labels:
        [(x, y)] = sheet.placed((own.longitude, own.latitude))
        colour, order = LABEL_COLOURS[own.kind], sheet.above + 4.5
        sheet.paper.write(x, y, own.text, size=_NAME_POINTS, colour=colour, angle=own.angle, order=order, halo=True)


def _locator(sheet: Sheet, plan: Map, locator: Map) -> None:
    """A small map of the district, in the corner where it hides least, with the plan's own frame on it."""
    site = sheet.placed([corner for line in plan.outline for corner in line] or plan.frame)
    right, top = sheet.corner + sheet.size - LOCATOR_MM
    corners = np.array([(right, top), (0, top), (right, KEY_MM + 3)])
    main = [own.lines for own in plan.streets.strokes if own.grade < SERVICE] if plan.streets else []

    def hidden(corner: NDArray) -> tuple[bool, float]:
        box = sheet.view.degrees((np.array([corner, corner + LOCATOR_MM]) - sheet.corner) * PX_A_MM).ravel()
        on_site = bool((abs(site - corner - LOCATOR_MM / 2) < LOCATOR_MM / 2).all(axis=1).any())
        return on_site, sum(shapely.length(shapely.clip_by_rect(lines, *box)).sum() for lines in main)

    x, y = min(corners, key=hidden)
    inset = Sheet(sheet.paper, locator.view, (x, y), above=10)
    sheet.reserve(inset.corner + inset.size / 2, *inset.size + 1)
    _ground(inset, locator)
    inset.stroke(np.array([shapely.box(*plan.view.box).exterior]), BLUE, 1.1, 5, join="miter")
    inset.reserve(inset.corner + inset.size / 2, *np.ptp(inset.placed(plan.view.box), axis=0))
    across = f"{metres(round(locator.view.metres_a_px * locator.view.size[0], -2))} across"
    sheet.paper.write(x + LOCATOR_MM / 2, y + 1.3, across, size=4.5, order=16, halo=True)
    inset.reserve((x + LOCATOR_MM / 2, y + 1.3), 12, 1.5)
    _names(inset, locator)


def _round_below(most: float) -> float:
    unit = 10 ** math.floor(math.log10(most))
    return max(times * unit for times in (1, 2, 5) if times * unit <= most)


def _graticule(sheet: Sheet) -> None:
    """Latitudes and longitudes, by which a reader with no base map can find the place on another."""
    (width, height), middle = sheet.corner + sheet.size, np.reshape(sheet.view.box, (2, 2)).mean(axis=0)
    mm_a_degree = (sheet.placed(middle + 1e-4) - sheet.placed(middle))[0] / 1e-4
    for axis, (low, high), sides in ((0, (7, width - 12), "EW"), (1, (KEY_MM + 8, height - 7), "NS")):
        step = _round_below(max(45, width / 3) / mm_a_degree[axis])
        places = np.tile(middle, (13, 1))
        places[:, axis] = (round(middle[axis] / step) + np.arange(-6, 7)) * step
        places = places[abs(places[:, 1]) < 85]
        for degrees, at in zip(places[:, axis], sheet.placed(places)[:, axis], strict=True):
            if low < at < high:
                text = f"{abs(degrees):.{max(0, -math.floor(math.log10(step)))}f}°{sides[int(degrees < 0)]}"
                line = ((0, width), (at, at)) if axis else ((at, at), (KEY_MM, height))
                sheet.paper.lines([np.transpose(line)], "#C9CED4", 0.25, 1)
                x, y = (width - 0.6, at + 1.3) if axis else (at, height - 1.6)
                ends = np.array([(x - 5 * axis - 4.5, y), (x - 5 * axis + 4.5, y)])
                if all(map(sheet.lettering.is_free, (ends - sheet.corner) * PX_A_MM)):  # the locator may be there
                    sheet.paper.write(x, y, text, size=5, align="right" if axis else "center", order=4.5)
                    sheet.reserve((x - 5 * axis, y), 10, 2)


def _markers(sheet: Sheet, plan: Map) -> None:
    """Each number stands clear of the others and of every site, with a line to its own."""
    places = sheet.placed([(own.longitude, own.latitude) for own in plan.markers])
    middle, paper = sheet.corner + sheet.size / 2, sheet.paper
    seen = np.flatnonzero((abs(places - middle) < sheet.size / 2 - 1).all(axis=1))
    taken = list(places[seen])
    turns = np.exp(1j * (np.pi / 4 + np.arange(12) * np.pi / 6))
    offsets = np.concatenate([reach * np.column_stack([turns.real, turns.imag]) for reach in (5, 9, 13, 17)])
    for i in seen:
        options = (at := places[i]) + offsets
        room = np.linalg.norm(options[:, None] - np.array(taken), axis=2).min(axis=1)
        room *= (abs(options - middle) < sheet.size / 2 - _MARKER_MM).all(axis=1)
        room *= [sheet.lettering.is_free((own - sheet.corner) * PX_A_MM) for own in options]
        taken.append(beside := options[np.minimum(room, 2.1 * _MARKER_MM).argmax()])
        paper.lines([[at, beside]], INK, 0.5, 8)
        paper.dot(at, 0.45, INK, 8)
        paper.dot(beside, _MARKER_MM, INK, 9, edge="white", points=0.6)
        paper.write(beside[0], beside[1] + 0.1, plan.markers[i].text, colour="white", bold=True, size=6.5, order=9)
        sheet.reserve(beside, 2 * _MARKER_MM, 2 * _MARKER_MM)
        sheet.reserve((at + beside) / 2, *abs(at - beside) + 1)


def _furniture(sheet: Sheet, credit: str) -> None:
    """The north arrow, the scale bar and the credit, along the foot of the map."""
    paper, metres_a_mm, floor = sheet.paper, sheet.view.metres_a_px * PX_A_MM, KEY_MM + 2
    length_m = _round_below(metres_a_mm * sheet.size[0] / 4)
    end = 7 + length_m / metres_a_mm
    paper.box((1, floor - 1, end + 0.5, 7.2), "white", 7.5, opacity=0.8)
    paper.shapes([[(2.2, floor), (3.4, floor + 3.4), (4.6, floor), (3.4, floor + 0.9)]], INK, 8)
    paper.write(3.4, floor + 4.7, "N", colour=INK, size=6, order=8)
    paper.lines([[(7, floor + 1), (7, floor), (end, floor), (end, floor + 1)]], INK, 0.8, 8, join="miter")
    paper.write((7 + end) / 2, floor + 2.4, metres(length_m), colour=INK, size=6.5, order=8)
    sheet.reserve((1 + end / 2, floor + 2.6), end + 1, 7.2)
    if credit:
        paper.write(sheet.size[0] - 0.8, KEY_MM + 1.4, credit, size=4.5, align="right", order=8, halo=True)
        wide = text_px(credit) / PX_A_MM * 4.5 / _NAME_POINTS
        sheet.reserve((sheet.size[0] - wide / 2, KEY_MM + 1.4), wide + 1, 2)
