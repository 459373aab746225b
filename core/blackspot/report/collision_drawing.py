"""Drawing a collision diagram. Shapes and letters carry all its meaning, so it reads in black and white."""

from dataclasses import replace

import numpy as np

from blackspot.charts.style import GREY, INK, KSI, PALE, PAPER
from blackspot.report.collision_symbols import Ink, symbol, towards
from blackspot.report.figures import KEY_MM, KINDS_MM, MARKS_A_ROW, ROW_MM, SYMBOL_MM, CollisionDiagram
from blackspot.report.map_drawing import draw_map
from blackspot.report.pen import SOFT, Paper
from blackspot.sites.collisions import MARKS, Group

_MARKS = {
    "fatal": ("✖", "Fatal"),
    "serious": ("▲", "Serious"),
    "dark": ("☾", "After dark"),
    "wet": ("☂", "Wet or slippery"),
    "pedestrian": ("P", "Pedestrian"),
    "cyclist": ("C", "Cyclist"),
}
_BADGE_MM, _FEWEST_IN_BOLD, _SHARE_IN_BOLD = 4.2, 3, 0.15


def draw_collisions(paper: Paper, diagram: CollisionDiagram) -> None:
    ink, tied = Ink(), [own for own in diagram.placed if own.group.node]
    if plan := diagram.plan:
        if (streets := plan.streets) is not None:  # an arm's street is named once, at its end
            other = np.array(
                [name.partition(" (")[0] not in {own.text for own in diagram.names} for name in streets.names], bool
            )
            kept = {name: getattr(streets, name)[other] for name in ("names", "numbers", "named_lines")}
            plan = replace(plan, streets=replace(streets, **kept))
        dots = [(*own.leader, 5, 5) for own in tied if own.leader]
        draw_map(paper, plan, [*(own.box for own in tied), *(own.box for own in diagram.names), *dots])
    elif tied:
        _schematic(paper, diagram)
    for name in diagram.names:
        paper.write(*name.box[:2], name.text, size=6.6, colour=INK, order=7, halo=True)
    _groups(paper, ink, diagram)
    if kinds := [own for own in diagram.placed if not own.group.node]:
        title = "Not tied to an arm. These symbols show the kind of crash, and no direction."
        paper.write(0, diagram.kinds_from_mm + KINDS_MM - 2.5, title, align="left", colour=INK, size=6.5)
        for own in kinds:
            paper.write(own.box[0], diagram.kinds_from_mm + 2.6, own.group.label, size=5.4, colour=INK)
    _legend(paper, ink, diagram)
    ink.draw(paper)


def _groups(paper: Paper, ink: Ink, diagram: CollisionDiagram) -> None:
    chief = max(_FEWEST_IN_BOLD, _SHARE_IN_BOLD * sum(len(own.group.crashes) for own in diagram.placed))
    found = diagram.collisions
    for own in diagram.placed:
        (x, y, wide, high), group = own.box, own.group
        top, is_severe = y + high / 2, any(group.marks[:2])
        edge, points = (KSI, 1.1) if is_severe else (GREY, 0.35)
        paper.box((x - wide / 2, top - high, wide, high), "white", 6, edge=edge, points=points)
        middle = complex(x + 0.5, top - SYMBOL_MM / 2 - 1)
        ink.add(
            symbol(group, keeps_left=found.keeps_left, knows_turns=found.knows_turns),
            middle,
            (SYMBOL_MM - 3.5,) * 2,
            KSI if is_severe else INK,
            bold=len(group.crashes) >= chief,
        )
        badge = x - wide / 2 + _BADGE_MM / 2 - 0.3, top - _BADGE_MM / 2 + 0.3
        paper.dot(badge, _BADGE_MM / 2, INK, 7.5)
        count = str(len(group.crashes))
        paper.write(*badge, count, colour="white", bold=True, size=min(7, 14 / len(count)), order=8)
        marks = [f"{_MARKS[mark][0]}{n}" for mark, n in zip(MARKS, group.marks, strict=True) if n]
        for row, start in enumerate(range(0, len(marks), MARKS_A_ROW)):
            text = " ".join(marks[start : start + MARKS_A_ROW])
            paper.write(
                x,
                top - SYMBOL_MM - ROW_MM * (row + 0.3),
                text,
                colour=INK,
                size=min(6, 4.1 * wide / len(text)),
                order=8,
            )
        if own.leader:
            paper.lines([[own.leader, (x, y)]], SOFT, 0.6, 5.5)
            paper.dot(own.leader, 0.55, SOFT, 5.5)


def _schematic(paper: Paper, diagram: CollisionDiagram) -> None:
    """The points of the compass, with an arm at each that a vehicle came from."""
    width, top = diagram.size_mm[0], diagram.kinds_from_mm
    paper.box((0, KEY_MM, width, top - KEY_MM), PAPER)
    middle = complex(width / 2, (top + KEY_MM) / 2)
    used = {move.arm for own in diagram.placed for move in own.group.moves}
    for arm, point in zip(range(0, 360, 45), ("N", "NE", "E", "SE", "S", "SW", "W", "NW"), strict=True):
        step = towards(arm)
        length = 1 / max(abs(step.real) / (width / 2 - 8), abs(step.imag) / (top - middle.imag - 8))
        ends, beyond = np.array([middle, middle + length * step]), middle + (length + 3) * step
        line = np.column_stack([ends.real, ends.imag])
        if arm in used:
            for colour, points, order in ((GREY, 27, 2), ("white", 26, 3)):
                paper.lines([line], colour, points, order, cap="butt")
        paper.lines([line], PALE, 0.6, 4 if arm in used else 1, dash=(6, 6))
        paper.write(beyond.real, beyond.imag, point, colour=INK if arm in used else GREY, order=4)
    said = "Schematic: an arm is a compass point that a vehicle came from. The streets here are not known."
    paper.write(0, KEY_MM - 2.8, said, align="left", size=6)


def _legend(paper: Paper, ink: Ink, diagram: CollisionDiagram) -> None:
    """Above the drawing: what was drawn, the marks, and the symbols that stand on arms."""
    found, (width, top) = diagram.collisions, diagram.size_mm
    paper.write(0, top - 2, found.sentence, align="left", colour=INK, size=min(7, 5.1 * width / len(found.sentence)))
    if not diagram.placed:
        return
    marks = "   ".join(f"{sign} {title}" for mark, (sign, title) in _MARKS.items() if mark not in found.unrecorded)
    said = f"❸ Crashes, of which:   {marks}.   Heavy frame: fatal or serious. Bold arrows: a large group."
    paper.write(0, top - 5.8, said, align="left", size=5.6)
    side = f"Traffic keeps {found.traffic_side}." if found.traffic_side else "Traffic is taken to keep right."
    notes = [side, "A symbol stands by its approach, not at the point of impact."] * bool(found.tied)
    notes += ["A dashed arrow is a pedestrian's path."] * any(own.crossing for own in found.tied)
    is_forked = not found.knows_turns and any(own.conflict == "turn_across" for own in found.groups)
    notes += ["A fork is a turn to either side, across someone oncoming or alongside."] * is_forked
    lacking = ", ".join(_MARKS[mark][1].lower() for mark in found.unrecorded)
    paper.write(0, top - 9.2, " ".join(notes + [f"Not recorded: {lacking}."] * bool(lacking)), align="left", size=5.6)
    kinds = {own.conflict: own.label for own in found.tied}
    for i, (conflict, label) in enumerate(kinds.items()):
        x = (i + 0.5) * min(24, width / len(kinds))
        ink.add(symbol(Group(conflict), keeps_left=found.keeps_left), complex(x, top - 15.2), (11, 5.5), INK)
        paper.write(x, top - 20.8, label, size=5.4)
