"""Drawing a collision diagram. Shapes and letters carry all its meaning, so it reads in black and white."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, PolyCollection
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from numpy.typing import NDArray

from blackspot.charts.style import GREY, INK, KSI, PALE, PAPER
from blackspot.report.figures import KEY_MM, KINDS_MM, MARKS_A_ROW, ROW_MM, SYMBOL_MM, CollisionDiagram, Placed
from blackspot.report.map_drawing import draw_map
from blackspot.report.pen import SOFT, boxes, haloed, write
from blackspot.sites.collisions import MARKS, Group, Move

_MARKS = {
    "fatal": ("✖", "Fatal"),
    "serious": ("▲", "Serious"),
    "dark": ("☾", "After dark"),
    "wet": ("☂", "Wet or slippery"),
    "pedestrian": ("P", "Pedestrian"),
    "cyclist": ("C", "Cyclist"),
}
_ARROW_MM, _HEAD_MM, _BADGE_MM = 6.2, 1.7, 4.0
Points = NDArray[np.complex128]  # east + i north, in millimetres


def _towards(bearing: float) -> complex:
    return complex(1j * np.exp(-1j * np.radians(bearing)))


def _path(move: Move, length: float = _ARROW_MM) -> Points:
    """A vehicle's path, which ends at 0. A turn is a quarter circle."""
    ahead = -_towards(move.arm)
    if not move.turn:
        return np.array([-length * ahead, 0])
    angles = np.linspace(0, np.radians(80), 7)
    bend = 2.4 * (np.sin(angles) - 1j * move.turn * (1 - np.cos(angles)))
    path = np.array([3.2 - length, *bend, bend[-1] + _HEAD_MM * np.exp(-1j * move.turn * angles[-1])])
    return (path - path[-1]) * ahead


def _stopped_short(path: Points, mm: float) -> Points:
    return path - mm * (path[-1] - path[-2]) / abs(path[-1] - path[-2])


def _usual_moves(conflict: str, offside: int) -> tuple[Move, ...]:
    """The moves that stand for a kind of conflict."""
    pairs = {"right_angle": (270, 180), "head_on": (270, 90), "rear_end": (270, 270), "same_direction": (270, 270)}
    if conflict == "turn_across":
        return Move(270, offside), Move(90)
    return tuple(map(Move, pairs.get(conflict, (270,))))


def symbol(group: Group, *, keeps_left: bool) -> list[tuple[str, Points]]:
    """A group's symbol about its point of impact, as strokes: each an arrow, a dashed arrow (walk) or a line."""
    offside = 1 if keeps_left else -1
    first, *others = group.moves or _usual_moves(group.conflict, offside)
    path, ahead = _path(first), -_towards(first.arm)
    last = (path[-1] - path[-2]) / abs(path[-1] - path[-2])
    kerb = 1j * offside
    if group.conflict == "rear_end":
        front = _path(first, 5)
        bar = front[0] + np.array([1.2j, -1.2j]) * ahead
        return [("arrow", front), ("line", bar), ("arrow", _path(Move(first.arm), 5) + front[0] - 0.3 * ahead)]
    if group.conflict == "single_vehicle":
        return [
            ("arrow", ahead * np.array([-10, -7.4, -6.4 + 1.3 * kerb, -5 - 1.3 * kerb, -3.6 + 1.3 * kerb, -2.6, 0]))
        ]
    if group.conflict == "parked":
        box = last * np.array([0.3 + 1.2j, 4.3 + 1.2j, 4.3 - 1.2j, 0.3 - 1.2j, 0.3 + 1.2j, 4.3 - 1.2j])
        return [("arrow", path), ("line", box)]
    if group.conflict == "pedestrian":
        head = 1.3 * last + 0.8 * np.exp(1j * np.linspace(0, 2 * np.pi, 13))
        walks = [last * (1.3 - 1j * group.crossing * np.array([5.4, 1]))] if group.crossing else []
        return [("arrow", path), ("line", head), *(("walk", walk) for walk in walks)]
    if not others:
        return [
            ("arrow", path),
            ("line", last * (1.3 + np.array([-0.8 - 0.8j, 0.8 + 0.8j, 0, 0.8 - 0.8j, -0.8 + 0.8j]))),
        ]
    [second] = others
    if second.arm == first.arm:
        if first.turn == second.turn == 0:
            swerve = ahead * (np.array([-8, -4.5, 0]) - kerb * np.array([2.8, 2.8, 0.8]))
            return [("arrow", swerve), ("arrow", _path(second, 8))]
        if first.turn == second.turn:
            return [("arrow", path), ("arrow", path + 2 * ahead * (1 + 1j * first.turn))]
    return [("arrow", _stopped_short(own, 0.5)) for own in (path, _path(second))]


class _Ink:
    """Strokes, gathered so that all of one look are drawn as one path."""

    def __init__(self) -> None:
        self.strokes: dict[tuple[str, str], list[Points]] = defaultdict(list)

    def add(self, strokes: list[tuple[str, Points]], middle: complex, across_mm: float, colour: str) -> None:
        """Add a symbol, centred and made small enough for a square."""
        corners = np.concatenate([points for _, points in strokes])
        low, high = (complex(end(corners.real), end(corners.imag)) for end in (np.min, np.max))
        scale = min(1.15, across_mm / max((high - low).real, (high - low).imag))
        for kind, own in strokes:
            points = (own - (low + high) / 2) * scale + middle
            if kind != "line":
                tip, step = (
                    points[-1],
                    _HEAD_MM * scale * np.sign(points[-1] - points[-2]) * (1 - 0.25 * (kind == "walk")),
                )
                self.strokes["head", colour].append(tip - step * np.array([0, 1 + 0.38j, 1 - 0.38j, 0]))
                points = np.append(points[:-1], tip - 0.8 * step)
            self.strokes[kind, colour].append(points)

    def draw(self, paper: Axes) -> None:
        for (kind, colour), strokes in self.strokes.items():
            path = Path.make_compound_path(*(Path(np.column_stack([own.real, own.imag]).round(2)) for own in strokes))
            look: dict[str, Any] = {"linewidth": {"head": 0, "arrow": 1.1}.get(kind, 0.8), "fill": kind == "head"}
            look |= {"linestyle": (0, (1.5, 1)) if kind == "walk" else "-", "joinstyle": "round"}
            paper.add_artist(PathPatch(path, color=colour, zorder=7, **look))


def draw_collisions(paper: Axes, diagram: CollisionDiagram) -> None:
    ink, tied = _Ink(), [own for own in diagram.placed if own.group.node]
    if plan := diagram.plan:
        if (streets := plan.streets) is not None:  # an arm's street is named once, at its end
            other = np.array(
                [name.partition(" (")[0] not in {own.text for own in diagram.names} for name in streets.names], bool
            )
            kept = {name: getattr(streets, name)[other] for name in ("names", "numbers", "named_lines")}
            plan = replace(plan, streets=replace(streets, **kept))
        draw_map(paper, plan, [own.box for own in (*tied, *diagram.names)])
    elif tied:
        _schematic(paper, diagram)
    for name in diagram.names:
        haloed(paper, *name.box[:2], name.text, size=6.6, color=INK, zorder=7)
    _groups(paper, ink, diagram)
    if kinds := [own for own in diagram.placed if not own.group.node]:
        title = "By kind only. These symbols show no direction and belong to no arm."
        write(paper, 0, diagram.kinds_from_mm + KINDS_MM - 2.5, title, ha="left", color=INK, size=6.5)
        for own in kinds:
            write(paper, own.box[0], diagram.kinds_from_mm + 2.6, own.group.label, size=5.6, color=INK)
    _legend(paper, ink, diagram)
    ink.draw(paper)


def _groups(paper: Axes, ink: _Ink, diagram: CollisionDiagram) -> None:
    def corners(own: Placed) -> NDArray:
        return own.box[:2] + np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * own.box[2:] / 2

    badges, severe = [], [any(own.group.marks[:2]) for own in diagram.placed]
    for own, is_severe in zip(diagram.placed, severe, strict=True):
        (x, y, wide, high), group = own.box, own.group
        top = y + high / 2
        middle = complex(x + 0.5, top - SYMBOL_MM / 2 - 1)
        ink.add(
            symbol(group, keeps_left=diagram.collisions.keeps_left), middle, SYMBOL_MM - 4, KSI if is_severe else INK
        )
        badges.append((x - wide / 2 + _BADGE_MM / 2 - 0.3, top - _BADGE_MM / 2 + 0.3))
        count = str(len(group.crashes))
        write(paper, *badges[-1], count, color="white", weight="bold", size=min(7, 13 / len(count)), zorder=8)
        marks = [f"{_MARKS[mark][0]}{n}" for mark, n in zip(MARKS, group.marks, strict=True) if n]
        for row, start in enumerate(range(0, len(marks), MARKS_A_ROW)):
            text = " ".join(marks[start : start + MARKS_A_ROW])
            write(
                paper,
                x,
                top - SYMBOL_MM - ROW_MM * (row + 0.3),
                text,
                color=INK,
                size=min(6, 4.1 * wide / len(text)),
                zorder=8,
            )
        if own.leader:
            paper.plot(*zip(own.leader, (x, y), strict=True), color=SOFT, lw=0.5, marker="o", ms=2, zorder=5.5)
    if not badges:
        return
    look: dict[str, Any] = {"edgecolors": [KSI if own else GREY for own in severe], "facecolors": "white", "zorder": 6}
    frames = PolyCollection(
        [corners(own) for own in diagram.placed], linewidths=[0.35 + 0.75 * s for s in severe], **look
    )
    paper.add_collection(frames, autolim=False)
    look = {"units": "xy", "offsets": badges, "offset_transform": paper.transData, "facecolors": INK, "zorder": 7.5}
    paper.add_collection(EllipseCollection(_BADGE_MM, _BADGE_MM, 0, **look), autolim=False)


def _schematic(paper: Axes, diagram: CollisionDiagram) -> None:
    """An arm for each compass point that a vehicle came from."""
    width, top = diagram.size_mm[0], diagram.kinds_from_mm
    boxes(paper, [(0, KEY_MM, width, top - KEY_MM)], PAPER)
    middle = complex(width / 2, (top + KEY_MM) / 2)
    for arm in sorted({move.arm for own in diagram.placed for move in own.group.moves}):
        step = _towards(arm)
        length = min((width / 2 - 8) / max(abs(step.real), 1e-9), (top - middle.imag - 8) / max(abs(step.imag), 1e-9))
        ends = np.array([middle, middle + length * step])
        for colour, points, order in ((PALE, 30, 2), ("white", 28, 3)):
            paper.plot(ends.real, ends.imag, color=colour, lw=points, solid_capstyle="round", zorder=order)
        paper.plot(ends.real, ends.imag, color=GREY, lw=0.5, linestyle=(0, (6, 6)), zorder=4)
    said = "Schematic, with north at the top. The arms are the compass points on record, and not the streets."
    write(paper, 0, KEY_MM - 2.8, said, ha="left", size=6)


def _legend(paper: Axes, ink: _Ink, diagram: CollisionDiagram) -> None:
    """Above the drawing: what was drawn, the marks, and the symbols that stand on arms."""
    found, (width, top) = diagram.collisions, diagram.size_mm
    write(paper, 0, top - 2, found.sentence, ha="left", color=INK, size=min(7, 5.1 * width / len(found.sentence)))
    if not found.groups:
        return
    marks = "   ".join(f"{sign} {title}" for mark, (sign, title) in _MARKS.items() if mark not in found.unrecorded)
    write(paper, 0, top - 6, f"❸ Crashes, of which:   {marks}.   Heavy frame: fatal or serious.", ha="left", size=6.2)
    lacking = ", ".join(_MARKS[mark][1].lower() for mark in found.unrecorded)
    tied = {own.conflict: own.label for own in found.groups if own.node}
    said = [
        f"Traffic keeps {'left' if found.keeps_left else 'right'}. A symbol stands by the arm of approach, not where the crash was."
    ]
    said = said * bool(tied) + ["A dashed arrow is a pedestrian's path."] * any(own.crossing for own in found.groups)
    write(paper, 0, top - 9.5, " ".join(said + [f"Not recorded: {lacking}."] * bool(lacking)), ha="left", size=5.8)
    step = min(24, width / max(len(tied), 1))
    for i, (conflict, label) in enumerate(tied.items()):
        ink.add(symbol(Group(conflict), keeps_left=found.keeps_left), complex((i + 0.5) * step, top - 14.8), 6.5, INK)
        write(paper, (i + 0.5) * step, top - 19.8, label, size=5.6)
