"""The symbols of a collision diagram: an arrow for each vehicle, meeting at the point of impact."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from blackspot.records.fields import UNKNOWN
from blackspot.report.pen import Paper
from blackspot.sites.collisions import Group, Move

_ARROW_MM, _HEAD_MM = 6.2, 1.8
Points = NDArray[np.complex128]  # east + i north, in millimetres


def towards(bearing: float) -> complex:
    return complex(1j * np.exp(-1j * np.radians(bearing)))


def _path(move: Move, length: float = _ARROW_MM) -> Points:
    """A vehicle's path, which ends at 0. A turn is a quarter circle."""
    ahead = -towards(move.arm)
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


def _turn_either_way() -> list[tuple[str, Points]]:
    """A fork between two paths: the turn may have been across oncoming traffic, or across a cyclist alongside."""
    turns = [own - own[0] for own in (_path(Move(270, turn)) for turn in (-1, 1))]
    crossed = [np.array([0, 9]) + 1j * (own[-1].imag + np.sign(own[-1].imag) * 0.4) for own in turns]
    return [*(("arrow", own) for own in turns), *(("line", own) for own in crossed)]


def symbol(group: Group, *, keeps_left: bool, knows_turns: bool = True) -> list[tuple[str, Points]]:
    """A group's symbol about its point of impact, as strokes: each an arrow, a dashed arrow (walk) or a line."""
    if group.conflict == "turn_across" and not knows_turns:
        return _turn_either_way()
    offside = 1 if keeps_left else -1
    first, *others = group.moves or _usual_moves(group.conflict, offside)
    path, ahead = _path(first), -towards(first.arm)
    last = (path[-1] - path[-2]) / abs(path[-1] - path[-2])
    kerb = 1j * offside
    if group.conflict == UNKNOWN:  # a question mark
        hook = 2j + 1.5 * np.exp(1j * np.radians(np.linspace(170, -60, 12)))
        return [("line", np.append(hook, [-0.1j, -1j])), ("line", np.array([-1.9j, -2.4j]))]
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
    if group.conflict == "turn_across" and first.turn and not second.turn:  # it crosses just ahead of the other
        return [("arrow", path + 1.2 * last), ("arrow", _stopped_short(_path(second), 1.2))]
    if second.arm == first.arm:
        if first.turn == second.turn == 0:
            swerve = ahead * (np.array([-8, -4.5, 0]) - kerb * np.array([2.8, 2.8, 0.8]))
            return [("arrow", swerve), ("arrow", _path(second, 8))]
        if first.turn == second.turn:
            return [("arrow", path), ("arrow", path + 2 * ahead * (1 + 1j * first.turn))]
    return [("arrow", _stopped_short(own, 0.5)) for own in (path, _path(second))]


class Ink:
    """Strokes, gathered so that all of one look are drawn as one path."""

    def __init__(self) -> None:
        self.strokes: dict[tuple[str, str, bool], list[Points]] = defaultdict(list)

    def add(
        self,
        strokes: list[tuple[str, Points]],
        middle: complex,
        room_mm: tuple[float, float],
        colour: str,
        *,
        bold: bool = False,
    ) -> None:
        """Add a symbol, centred and made small enough for a width and height."""
        corners = np.concatenate([points for _, points in strokes])
        low, high = (complex(end(corners.real), end(corners.imag)) for end in (np.min, np.max))
        scale = min(1.15, *np.divide(room_mm, np.maximum(((high - low).real, (high - low).imag), 1)))
        for kind, own in strokes:
            points = (own - (low + high) / 2) * scale + middle
            if kind != "line":
                tip, head_mm = points[-1], _HEAD_MM * max(scale, 0.8) * (0.75 if kind == "walk" else 1 + 0.35 * bold)
                step = head_mm * (tip - points[-2]) / abs(tip - points[-2])
                self.strokes["head", colour, bold].append(tip - step * np.array([0, 1 + 0.38j, 1 - 0.38j, 0]))
                points = np.append(points[:-1], tip - 0.8 * step)
            self.strokes[kind, colour, bold].append(points)

    def draw(self, paper: Paper) -> None:
        for (kind, colour, bold), strokes in self.strokes.items():
            lines = [np.column_stack([own.real, own.imag]) for own in strokes]
            if kind == "head":
                paper.shapes(lines, colour, 7)
            else:
                points = (2.2 if bold else 1.0) if kind == "arrow" else 0.8
                paper.lines(lines, colour, points, 7, cap="butt", dash=(1.5, 1) if kind == "walk" else ())
