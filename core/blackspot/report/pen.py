"""Lines, shapes, pictures and words on paper that is measured in millimetres from its lower left corner.

It writes SVG directly, in a fraction of the time that a plotting library's figures, artists and transforms take.
"""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blackspot.report.letters import EM, outline, set_words

POINTS, SOFT, POINTS_A_MM = 7, "#56606B", 72 / 25.4
Rectangle = tuple[float, float, float, float]  # its lower left corner, width and height
_UNITS_A_MM = 30  # whole numbers of these are finer than a printer's dots, and keep the file small
_MIDDLE = 0.38  # of the type's height: how far the middle of a capital is above the baseline
_ANCHORS = {"left": 0, "center": 0.5, "right": 1}
_HALO = 'stroke="#fff" stroke-width="27" stroke-linejoin="round" opacity="0.85"'


class Paper:
    """Marks are painted in rising `order`, and then in the order that they were made. Line widths are in points.

    A mark `within` a rectangle is cut off at its edges.
    """

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._marks: list[tuple[float, str]] = []
        self._glyphs: set[str] = set()
        self._clips: dict[Rectangle, int] = {}

    def lines(
        self,
        lines: Iterable[ArrayLike],
        colour: str,
        points: float,
        order: float = 2,
        *,
        opacity: float = 1,
        dash: Sequence[float] = (),
        cap: str = "round",
        join: str = "round",
        within: Rectangle | None = None,
    ) -> None:
        """Draw lines as one path, broken wherever a corner is NaN. `dash` is in multiples of the width."""
        look = f'fill="none" {_edge(colour, points)} stroke-linecap="{cap}" stroke-linejoin="{join}"'
        if dash:
            look += f' stroke-dasharray="{" ".join(_length(own * points / POINTS_A_MM) for own in dash)}"'
        self._add(f'<path d="{self._path(lines)}" {look} opacity="{opacity:g}"/>', order, within)

    def shapes(
        self, rings: Iterable[ArrayLike], fill: str, order: float = 1, *, edge: str = "none", points: float = 0
    ) -> None:
        path = "".join(f"{self._path([ring])}Z" for ring in rings)
        self._add(f'<path d="{path}" fill="{fill}" {_edge(edge, points)}/>', order)

    def box(
        self, box: Rectangle, fill: str, order: float = 1, *, edge: str = "none", points: float = 0, opacity: float = 1
    ) -> None:
        self._add(f'<rect {self._placed(box)} fill="{fill}" {_edge(edge, points)} opacity="{opacity:g}"/>', order)

    def dot(
        self, at: ArrayLike, radius: float, fill: str, order: float, *, edge: str = "none", points: float = 0
    ) -> None:
        x, y = np.asarray(at)
        centre = f'cx="{_length(x)}" cy="{_length(self.height - y)}"'
        self._add(f'<circle {centre} r="{_length(radius)}" fill="{fill}" {_edge(edge, points)}/>', order)

    def picture(self, png: bytes, box: Rectangle, order: float, opacity: float, within: Rectangle) -> None:
        source = f'href="data:image/png;base64,{b64encode(png).decode()}"'
        self._add(
            f'<image {self._placed(box)} preserveAspectRatio="none" opacity="{opacity:g}" {source}/>', order, within
        )

    def write(
        self,
        x: float,
        y: float,
        text: str,
        *,
        size: float = POINTS,
        colour: str = SOFT,
        align: str = "center",
        bold: bool = False,
        angle: float = 0,
        halo: bool = False,
        order: float = 3,
    ) -> None:
        """Write a line of words of `size` points, with its middle at the height `y`. A `halo` edges it in white."""
        text = "".join(letter if letter >= " " else " " for letter in text)
        words, scale = set_words(text, bold), size / POINTS_A_MM * _UNITS_A_MM / EM
        self._glyphs |= words.glyphs
        place = (
            f"translate({_length(x)} {_length(self.height - y)}) rotate({-angle:.1f}) scale({scale:.4f} {-scale:.4f}) "
            f"translate({-_ANCHORS[align] * words.width:.0f} {-_MIDDLE * EM:.0f})"
        )
        behind = f"<g {_HALO}>{words.markup}</g>" * halo
        self._add(
            f'<g aria-label="{escape(text)}" transform="{place}" fill="{colour}">{behind}{words.markup}</g>', order
        )

    def svg(self) -> str:
        clips = (f'<clipPath id="clip{i}"><rect {self._placed(box)}/></clipPath>' for box, i in self._clips.items())
        marks = (mark for _, mark in sorted(self._marks, key=lambda own: own[0]))
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{self.width}mm" height="{self.height}mm" '
            f'viewBox="0 0 {_length(self.width)} {_length(self.height)}">'
            f"<defs>{''.join([*map(outline, sorted(self._glyphs)), *clips])}</defs>{''.join(marks)}</svg>"
        )

    def _add(self, mark: str, order: float, within: Rectangle | None = None) -> None:
        if within:
            mark = f'<g clip-path="url(#clip{self._clips.setdefault(within, len(self._clips))})">{mark}</g>'
        self._marks.append((order, mark))

    def _placed(self, box: Rectangle) -> str:
        x, y, wide, high = box
        return (
            f'x="{_length(x)}" y="{_length(self.height - y - high)}" width="{_length(wide)}" height="{_length(high)}"'
        )

    def _path(self, lines: Iterable[ArrayLike]) -> str:
        steps: list[str] = []
        for line in lines:
            corners: NDArray = (np.asarray(line, float) * (1, -1) + (0, self.height)) * _UNITS_A_MM
            known = np.isfinite(corners).all(axis=1)
            starts, whole = np.r_[True, ~known[:-1]][known].tolist(), corners[known].round().astype(int).tolist()
            steps += [f"{'M' if start else ' '}{x} {y}" for start, (x, y) in zip(starts, whole, strict=True)]
        return "".join(steps)


def _length(mm: float) -> str:
    return f"{mm * _UNITS_A_MM:.0f}"


def _edge(colour: str, points: float) -> str:
    return f'stroke="{colour}" stroke-width="{points / POINTS_A_MM * _UNITS_A_MM:.1f}"'
