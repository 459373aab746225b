"""Words as outlines, so that a figure needs no font where it is shown.

Since 3.11, matplotlib joins Arabic letters and writes from the right where a script does.
"""

import threading
import warnings
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib.ft2font import FT2Font, LoadFlags
from matplotlib.textpath import text_to_path

EM = 100  # the height of the letters' type, in the units of their outlines
_COMMANDS = {1: ("M", 1), 2: ("L", 1), 3: ("Q", 2), 4: ("C", 3), 79: ("Z", 1)}  # and how many points each takes
_setting = threading.Lock()  # a font holds the text that it last set
_glyphs: dict[str, tuple] = {}


class Words(NamedTuple):
    """A line of text as SVG that uses each of its `glyphs` by id, with y upwards."""

    markup: str
    width: float
    glyphs: frozenset[str]


@cache
def _font(bold: bool) -> FT2Font:
    font = FT2Font(str(Path(matplotlib.get_data_path(), "fonts", "ttf", f"DejaVuSans{'-Bold' * bold}.ttf")))
    font.set_size(EM, 72)
    return font


@lru_cache(maxsize=4096)
def can_be_drawn(text: str) -> bool:
    """Whether the font has every letter of the text. Those that it lacks would print as boxes."""
    with _setting:
        return all(_font(False).get_char_index(ord(letter)) for letter in text)


@lru_cache(maxsize=4096)
def set_words(text: str, bold: bool) -> Words:
    with _setting, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        font = _font(bold)
        font.set_text(text, 0, flags=LoadFlags.NO_HINTING)
        width = font.get_width_height()[0] / 64
        placed = text_to_path.get_glyphs_with_font(font, text, _glyphs)[0]
    markup = "".join(f'<use href="#{name}" x="{x:.0f}" y="{y:.0f}"/>' for name, x, y, _ in placed)
    return Words(markup, width, frozenset(name for name, *_ in placed))


@cache
def outline(glyph: str) -> str:
    """The SVG that defines a glyph of some `Words`."""
    (points, codes), steps, at = _glyphs[glyph], [], 0
    while at < len(codes):
        command, taken = _COMMANDS[codes[at]]
        steps.append(command + " ".join(f"{n:.1f}" for n in points[at : at + taken].ravel() if command != "Z"))
        at += taken
    return f'<path id="{glyph}" d="{"".join(steps)}"/>'
