"""An empty Word document with the page, styles and properties of a report."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor

WIDTH_MM, _MARGIN_MM, _LONGEST_PROPERTY = 174, 18, 255
_INK, _SOFT, _NAVY, _BROWN = "1B1F24", "56606B", "00476F", "8A3B00"


class _Look(NamedTuple):
    """A paragraph style. Its size, and the space before and after it, are multiples of the body's size."""

    size: float
    before: float = 0
    after: float = 0
    colour: str = _INK
    bold: bool = False
    keeps_with_next: bool = False
    border: str = ""


_LOOKS = {
    "Normal": _Look(1, after=0.6),
    "Title": _Look(2.1, 0, 0.4, bold=True),
    "Subtitle": _Look(1, 0, 0.8, _SOFT, border='<w:bottom w:val="single" w:sz="16" w:space="6" w:color="0072B2"/>'),
    "Heading 1": _Look(1.4, 1.8, 0.1, _NAVY, True, True),
    "Heading 2": _Look(1.05, 0.9, 0.4, _INK, True, True),
    "Scope": _Look(0.9, 0, 0.5, _SOFT, keeps_with_next=True),
    "Finding": _Look(1, 0.2, 0.6, _INK, True, True),
    "Note": _Look(0.82, 0.2, 0.6, _SOFT),
    "Quote": _Look(1, 0, 0.3, border='<w:left w:val="single" w:sz="18" w:space="8" w:color="E69F00"/>'),
    "List Bullet": _Look(1, after=0.5),
    "Figure": _Look(1, 0.2, 0.4),
    "Tile Figure": _Look(1.9, 0.6, 0, _NAVY, True),
    "Tile Label": _Look(0.85, after=0.7),
    "Table Text": _Look(0.88, 0.22, 0.22),
    "Table Heading": _Look(0.88, 0.22, 0.22, _INK, True, True),
    "Stick": _Look(0.7, 0.1, 0.1),
    "After Table": _Look(0.5),
    "Header": _Look(0.75, colour=_BROWN, bold=True),
    "Footer": _Look(0.75, colour=_SOFT),
}
_TABLE_STYLE = """<w:style w:type="table" w:customStyle="1" w:styleId="ReportTable"><w:name w:val="Report Table"/>
<w:tblPr><w:tblBorders><w:bottom w:val="single" w:sz="4" w:color="D5D9DE"/>
<w:insideH w:val="single" w:sz="4" w:color="D5D9DE"/></w:tblBorders></w:tblPr>
<w:tblStylePr w:type="firstRow"><w:tcPr><w:tcBorders><w:bottom w:val="single" w:sz="6" w:color="1B1F24"/></w:tcBorders>
</w:tcPr></w:tblStylePr></w:style>"""


def element(markup: str) -> Any:
    """An element that python-docx has no method for. Users' text never comes this way."""
    cut = min(markup.index(end) for end in " />" if end in markup)
    return parse_xml(f"{markup[:cut]} {nsdecls('w')}{markup[cut:]}")


def blank(title: str, points: float, margin_mm: float) -> Any:
    """An A4 document whose body text is of `points`, with `margin_mm` above and below it."""
    document = docx.Document()
    page = document.sections[0]
    page.page_width, page.page_height = Mm(WIDTH_MM + 2 * _MARGIN_MM), Mm(297)
    page.left_margin = page.right_margin = Mm(_MARGIN_MM)
    page.top_margin = page.bottom_margin = Mm(margin_mm)
    page.header_distance = page.footer_distance = Mm(margin_mm / 2)
    for name, look in _LOOKS.items():
        _define(document.styles, name, look, points)
    document.styles.element.append(element(_TABLE_STYLE))
    for language in document.styles.element.iter(qn("w:lang")):
        language.set(qn("w:val"), "en-GB")
    for setting in document.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")  # or Word opens it in Compatibility Mode
    _describe(document, title)
    return document


def _define(styles: Any, name: str, look: _Look, points: float) -> None:
    if name not in styles:
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    style = styles[name]
    for inherited in style.element.xpath("w:rPr | w:pPr/*[not(self::w:numPr or self::w:outlineLvl)]"):
        inherited.getparent().remove(inherited)
    if look.border:
        style.element.get_or_add_pPr().insert(0, element(f"<w:pBdr>{look.border}</w:pBdr>"))
    font, layout, half_points = style.font, style.paragraph_format, round(2 * look.size * points)
    font.size, font.color.rgb = Pt(half_points / 2), RGBColor.from_string(look.colour)
    font.bold = font.cs_bold = look.bold
    style.element.rPr.append(element(f'<w:szCs w:val="{half_points}"/>'))  # the size of Arabic and Hebrew
    if name == "Normal":
        font.name = "Arial"
        style.element.rPr.rFonts.set(qn("w:cs"), "Arial")
    layout.space_before, layout.space_after = Pt(look.before * points), Pt(look.after * points)
    layout.line_spacing, layout.keep_with_next = 1.05, look.keeps_with_next
    layout.keep_together = look.keeps_with_next


def _describe(document: Any, title: str) -> None:
    """Replace the template's own properties and thumbnail. The file names no person, computer or folder."""
    properties = document.core_properties
    properties.title, properties.language = title[:_LONGEST_PROPERTY], "en-GB"
    properties.author, properties.last_modified_by, properties.comments = "Blackspot", "", ""
    properties.created = properties.modified = datetime.now(UTC)
    parts = document.part.package.rels
    for key, part in list(parts.items()):
        if part.reltype in (RELATIONSHIP_TYPE.THUMBNAIL, RELATIONSHIP_TYPE.EXTENDED_PROPERTIES):
            del parts[key]
