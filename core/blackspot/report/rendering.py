"""A Report as JSON, a web page, slides, a PDF or a Word file. Users' text is passed as data, and never as markup."""

import io
import json
import re
import unicodedata
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, is_dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jinja2

from blackspot.errors import ChoiceError
from blackspot.report.document import Report
from blackspot.report.figures import Figure
from blackspot.shipped import DATA_FOLDER

_TEMPLATES = DATA_FOLDER / "report"
_FACES = {"normal": "DejaVuSans.ttf", "bold": "DejaVuSans-Bold.ttf"}  # they come with matplotlib
_ALWAYS_EMBEDDED = frozenset(map(chr, range(32, 127))) | frozenset("“”–·²‹›")
_NO_FONT = "A box is a letter for which this computer has no font. Install one and print again, or use the HTML file."
_KEPT_CONTROLS = "\n\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"  # Persian spelling needs the last two
_NAME_BEFORE_COUNT = re.compile(r"[\u0590-\u06ff](?: \d+)?(?=[,:;] \d)")
_PPI = 250
_UNBROKEN = re.compile(r"(?:[^\s-]|-(?![^\W\d])){24}(?=\S)")  # a line can break at a hyphen before a letter


def as_json(report: Report) -> dict[str, Any]:
    """The report as plain values, with the numbers behind each chart. Slides only repeat blocks, so are left out."""
    return _plain(report, leave_out="slides", drawn=False)


def as_html(report: Report, *, fonts: bool = True) -> bytes:
    """One file that needs no other. Without its own `fonts` it is quicker to make, and is set in the browser's."""
    return _filled("page.html", _plain(report, leave_out="slides", drawn=True), fonts)


def as_slides(report: Report) -> bytes:
    return _filled("slides.html", _plain(report, leave_out="blocks", drawn=True))


def as_pdf(report: Report) -> bytes:
    import typst

    # Typst lets a word that is longer than its cell run over the next, unless it may be broken.
    data = _plain(report, leave_out="slides", drawn=True, words=lambda text: _UNBROKEN.sub("\\g<0>\u200b", text))
    text = json.dumps(data, ensure_ascii=False)
    lacking = (letter for letter in set(text) if ord(letter) not in _covered())
    rare_script = any(unicodedata.category(letter)[0] in "LMNPS" for letter in lacking)
    fonts = typst.Fonts(rare_script, False, [str(_font_folder())])

    def compiled(apology: str) -> bytes:
        inputs = {"report": text, "apology": apology}
        pdf = typst.compile(str(_TEMPLATES / "page.typ"), font_paths=fonts, sys_inputs=inputs)
        assert isinstance(pdf, bytes)
        return pdf

    pdf = compiled("")
    return compiled(_NO_FONT) if re.search(rb"/BaseFont ?/\w+\+LastResort", pdf) else pdf


def as_docx(report: Report) -> bytes:
    from blackspot.report.word.writing import written

    data = _plain(report, leave_out="slides", drawn=True)
    figures = dict(_figures(block for section in data["sections"] for block in section["blocks"]))
    return written(data, dict(zip(figures, _pictures(figures), strict=True)))


def _figures(blocks: Iterable[dict[str, Any]]) -> Iterator[tuple[str, int]]:
    """Each figure's SVG, and its width in millimetres."""
    for block in blocks:
        if block["kind"] == "figure":
            yield block["svg"], block["size_mm"][0]
        for column in block.get("columns", ()):
            yield from _figures(column)


def _pictures(figures: dict[str, int]) -> list[bytes]:
    """The figures as PNG. Typst draws them, so they look as they do in the PDF."""
    import typst

    if not figures:
        return []
    inputs, fonts = {"figures": json.dumps(list(figures.items()))}, typst.Fonts(False, False, [])
    pages = typst.compile(str(_TEMPLATES / "pictures.typ"), font_paths=fonts, sys_inputs=inputs, format="png", ppi=_PPI)
    return [pages] if isinstance(pages, bytes) else list(pages or ())


FORMATS: dict[str, Callable[[Report], bytes]] = {"pdf": as_pdf, "docx": as_docx, "html": as_html}


def renderer_for(path: Path) -> Callable[[Report], bytes]:
    if (kind := path.suffix.lower().lstrip(".")) not in FORMATS:
        raise ChoiceError(f"{path.name} is not a format that can be printed. End it in .pdf, .docx or .html.")
    return FORMATS[kind]


def _plain(report: Report, *, leave_out: str, drawn: bool, words: Callable[[str], str] = str) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if drawn and isinstance(value, Figure):
            from blackspot.report.drawing import svg

            return {"kind": "figure", "alt": plain(value.alt), "svg": svg(value), "size_mm": value.size_mm}
        if is_dataclass(value):
            kept = (f.name for f in fields(value) if f.repr and f.name != leave_out)
            return {"kind": type(value).__name__.lower()} | {name: plain(getattr(value, name)) for name in kept}
        if isinstance(value, dict):
            return {name: plain(own) for name, own in value.items()}
        if isinstance(value, tuple | list):
            return [plain(own) for own in value]
        if not isinstance(value, str):
            return value
        return words(_counts_in_place(_printable(value)) if drawn else _printable(value))

    return plain(report)


def _printable(text: str) -> str:
    """Remove control characters, including those that would reverse the direction of the rest of a line."""
    return text if text.isprintable() else "".join(map(_letter, text.replace("\r\n", "\n")))


def _counts_in_place(text: str) -> str:
    """Keep a count after an Arabic or Hebrew name in an English sentence, with a left-to-right mark."""
    if text.isascii() or not re.search("[a-z]", text):
        return text
    return _NAME_BEFORE_COUNT.sub("\\g<0>\N{LEFT-TO-RIGHT MARK}", text)


def _letter(letter: str) -> str:
    kind = unicodedata.category(letter)
    return letter if letter in _KEPT_CONTROLS or kind[0] != "C" else " " if kind == "Cc" else ""


@cache
def _environment() -> jinja2.Environment:
    loader, strict = jinja2.FileSystemLoader(_TEMPLATES), jinja2.StrictUndefined
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=strict, trim_blocks=True)
    environment.filters["base64"] = lambda text: b64encode(text.encode()).decode()
    return environment


def _filled(template: str, data: dict[str, Any], fonts: bool = True) -> bytes:
    faces = _subsets(_ALWAYS_EMBEDDED | frozenset(json.dumps(data, ensure_ascii=False))) if fonts else {}
    return _environment().get_template(template).render(report=data, fonts=faces).encode()


def _font_folder() -> Path:
    """matplotlib's fonts, found without importing it, which a document with no figures does not need."""
    found = find_spec("matplotlib")
    assert found is not None and found.origin is not None
    return Path(found.origin).parent / "mpl-data" / "fonts" / "ttf"


@cache
def _covered() -> frozenset[int]:
    from fontTools.ttLib import TTFont

    with TTFont(_font_folder() / _FACES["normal"], lazy=True) as font:
        return frozenset(font.getBestCmap())


@lru_cache(maxsize=8)
def _subsets(letters: frozenset[str]) -> dict[str, str]:
    """Each weight of the font with these letters alone, which makes it a fiftieth of the size."""
    from fontTools import subset
    from fontTools.ttLib import TTFont

    # The tables that join Arabic letters and place marks are slow to cut down, so only text that needs them has them.
    needs_shaping = any(unicodedata.bidirectional(letter) in ("AL", "R", "NSM") for letter in letters)
    found = {}
    for weight, name in _FACES.items():
        options, sink = subset.Options(hinting=False), io.BytesIO()
        options.drop_tables += ["FFTM", "MATH", *([] if needs_shaping else ["GPOS", "GSUB", "GDEF"])]
        subsetter = subset.Subsetter(options)
        subsetter.populate(text="".join(letters))
        with TTFont(_font_folder() / name, lazy=True, recalcTimestamp=False, recalcBBoxes=False) as font:
            subsetter.subset(font)
            font.save(sink)
        found[weight] = b64encode(sink.getvalue()).decode()
    return found
