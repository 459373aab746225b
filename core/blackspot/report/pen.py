"""Words and boxes on paper that is measured in millimetres."""

import re
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

POINTS, SOFT = 7, "#56606B"
# matplotlib's letters are 6,400 units high.
_HALO = r'<use xlink:href="#\1" stroke="#fff" stroke-width="1700" stroke-linejoin="round" opacity="0.85"/>\g<0>'


def write(paper: Axes, x: float, y: float, text: str, **look: Any) -> None:
    usual: dict[str, Any] = {"size": POINTS, "color": SOFT, "ha": "center", "va": "center_baseline"}
    paper.text(x, y, text, **usual | look)


def haloed(paper: Axes, x: float, y: float, text: str, **look: Any) -> None:
    """Write words that `with_halos` will edge in white."""
    write(paper, x, y, text, gid=f"haloed{len(paper.texts)}", rotation_mode="anchor", **look)


def with_halos(svg: str) -> str:
    """Put a white copy behind each haloed text. matplotlib's own way stores every letter's outline anew, twice."""
    return re.sub(r'<g id="(haloed\d+)">', _HALO, svg)


def boxes(paper: Axes, rectangles: list[tuple[float, float, float, float]], colours: Any) -> None:
    corners = [[(x, y), (x + wide, y), (x + wide, y + high), (x, y + high)] for x, y, wide, high in rectangles]
    paper.add_collection(PolyCollection(corners, facecolors=colours, linewidths=0), autolim=False)
