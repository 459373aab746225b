"""Setting a report's plain values as Word's own headings, lists, tables and pictures."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.shared import Mm

from blackspot.report.word.styles import WIDTH_MM, blank, element

Plain = Mapping[str, Any]
_TONES = {"plain": "Normal", "note": "Note", "quote": "Quote", "heading": "Heading 2"}
_GUTTER_MM, _PADDING_MM, _BAR_MM, _STICK_MM, _NARROWEST_MM = 6, 3, 18, 7, 16
_LETTER_MM_A_POINT, _TWIPS_A_MM, _ROWS_KEPT_TOGETHER = 0.185, 56.7, 16
_BOLD = 1.25  # how much wider a heading is, with room for a computer that has no Arial
_FROM_RIGHT = re.compile(r"([\u0590-\u08ff](?:[^A-Za-z\n]*[\u0590-\u08ff])?)")


def written(report: Plain, pictures: Mapping[str, bytes]) -> bytes:
    """The Word file. `pictures` has a PNG for the SVG of each figure."""
    sections = report["sections"]
    points = 8 if report["compact"] else 8.5 if any(own["name"] == "site_report" for own in sections) else 10
    document = blank(report["title"], points, 14 if report["compact"] else 18)
    _header_and_footer(document.sections[0], report)
    _directed(document, report["title"], "Title")
    _paragraph(document, report["subtitle"], "Subtitle")
    writer, after_own_page = _Writer(pictures, points), False
    for section in sections:
        opening = [(section["title"], "Heading 1"), (section["title"] and section["scope"], "Scope")]
        paragraphs = [_paragraph(document, *own) for own in (*opening, (section["finding"], "Finding")) if own[0]]
        if section is not sections[0] and (section["own_page"] or after_own_page):
            (paragraphs or [document.add_paragraph()])[0].paragraph_format.page_break_before = True
        writer.blocks(document, section["blocks"], WIDTH_MM)
        after_own_page = section["own_page"]
    sink = io.BytesIO()
    document.save(sink)
    return sink.getvalue()


def _header_and_footer(page: Any, report: Plain) -> None:
    _write(page.header.paragraphs[0], report["marking"], "Header")
    credit = report["made_from"].get("layer_credit")
    words = " · ".join([report["title"], *([f"Map data: {credit}"] if credit else [])])
    footer = _write(page.footer.paragraphs[0], f"{words}\t", "Footer")
    footer.paragraph_format.tab_stops.add_tab_stop(Mm(WIDTH_MM), WD_TAB_ALIGNMENT.RIGHT)
    for before, field in (("", "PAGE"), (" of ", "NUMPAGES")):
        footer.add_run(before)
        footer._p.append(element(f'<w:fldSimple w:instr="{field}"><w:r><w:t>1</w:t></w:r></w:fldSimple>'))


def _write(paragraph: Any, text: str, style: str) -> Any:
    paragraph._p.style = style.replace(" ", "")  # by its id: python-docx searches every style for a name, each time
    for i, part in enumerate(_FROM_RIGHT.split(text)):
        if i % 2:
            paragraph.add_run(part).font.rtl = True
        elif part:
            paragraph.add_run(part)
    return paragraph


def _paragraph(within: Any, text: str, style: str) -> Any:
    return _write(within.add_paragraph(), text, style)


def _directed(within: Any, text: str, style: str) -> None:
    """Write each line as a paragraph that runs the way of its first letter."""
    for line in text.split("\n"):
        paragraph = _paragraph(within, line, style)
        if _FROM_RIGHT.match(next(filter(str.isalpha, line), "")):
            paragraph._p.pPr.append(element("<w:bidi/>"))


def _grid(within: Any, widths_mm: Sequence[float], rows: int, padding_mm: tuple[float, float]) -> Any:
    """An empty table with fixed columns. A small paragraph follows, or Word would join it to the next."""
    table = within.add_table(0, len(widths_mm))
    table.autofit = False
    for column, width in zip(table.columns, widths_mm, strict=True):
        column.width = Mm(width)
    left, right = (f'w:w="{round(side * _TWIPS_A_MM)}" w:type="dxa"' for side in padding_mm)
    margins = element(f"<w:tblCellMar><w:left {left}/><w:right {right}/></w:tblCellMar>")
    table._tbl.tblPr.insert_element_before(margins, "w:tblLook")
    for _ in range(rows):
        table.add_row()
    in_a_cell = table._tbl.getparent().tag.endswith("}tc")  # where python-docx adds the paragraph itself
    _write(within.paragraphs[-1] if in_a_cell else within.add_paragraph(), "", "After Table")
    return table


def _shading(colour: str) -> Any:
    return element(f'<w:shd w:val="clear" w:color="auto" w:fill="{colour}"/>')


@dataclass(frozen=True)
class _Writer:
    pictures: Mapping[str, bytes]
    points: float

    def blocks(self, within: Any, blocks: Sequence[Plain], width_mm: float) -> None:
        """Add blocks to the document or a cell, which is `width_mm` wide."""
        for block in blocks:
            match block["kind"]:
                case "text" if block["tone"] == "quote":
                    _directed(within, block["text"], "Quote")
                case "text":
                    _paragraph(within, block["text"], _TONES[block["tone"]])
                case "points":
                    for item in block["items"]:
                        _paragraph(within, item, "List Bullet")
                case "tiles":
                    self._tiles(within, block["tiles"], width_mm)
                case "beside":
                    self._beside(within, block["columns"], width_mm)
                case "figure":
                    run, png = _paragraph(within, "", "Figure").add_run(), io.BytesIO(self.pictures[block["svg"]])
                    picture = run.add_picture(png, width=Mm(min(block["size_mm"][0], width_mm)))
                    picture._inline.docPr.set("descr", block["alt"])
                    picture._inline.attrib.update({"distL": "0", "distR": "0"})  # or LibreOffice indents it
                case _:
                    self._table(within, block, width_mm)

    def _tiles(self, within: Any, tiles: Sequence[Sequence[str]], width_mm: float) -> None:
        if not tiles:
            return
        row = _grid(within, [width_mm / len(tiles)] * len(tiles), 1, (_PADDING_MM, _PADDING_MM)).rows[0]
        for cell, (value, label) in zip(row.cells, tiles, strict=True):
            cell._tc.get_or_add_tcPr().append(_shading("EEF5FA"))
            _write(cell.paragraphs[0], value, "Tile Figure")
            _paragraph(cell, label, "Tile Label")

    def _beside(self, within: Any, columns: Sequence[Sequence[Plain]], width_mm: float) -> None:
        each = (width_mm - _GUTTER_MM * (len(columns) - 1)) / len(columns)
        row = _grid(within, [*[each + _GUTTER_MM] * (len(columns) - 1), each], 1, (0, 0)).rows[0]
        # A list with a busload of casualties may be longer than a page.
        if all(len(block.get("rows", ())) <= _ROWS_KEPT_TOGETHER for column in columns for block in column):
            row._tr.get_or_add_trPr().append(element("<w:cantSplit/>"))
        gutter = f'<w:tcMar><w:right w:w="{round(_GUTTER_MM * _TWIPS_A_MM)}" w:type="dxa"/></w:tcMar>'
        for cell in row.cells[:-1]:
            cell._tc.get_or_add_tcPr().append(element(gutter))
        for cell, blocks in zip(row.cells, columns, strict=True):
            self.blocks(cell, blocks, each)
            if len(cell.paragraphs) > 1:
                cell._tc.remove(cell.paragraphs[0]._p)  # a new cell's empty one

    def _table(self, within: Any, block: Plain, width_mm: float) -> None:
        lines, sticks = [block["header"], *block["rows"]], block["kind"] == "sticks"
        widths = _stick_widths(block, width_mm) if sticks else self._widths(block, width_mm)
        table = _grid(within, widths, len(lines), (0, 0 if sticks else _PADDING_MM))
        table._tbl.tblStyle_val = "ReportTable"
        # Word would not let a table in a cell start where there is room, if its rows kept with the next.
        together = width_mm == WIDTH_MM and (sticks or len(lines) <= _ROWS_KEPT_TOGETHER)
        for y, (row, texts) in enumerate(zip(table.rows, lines, strict=True)):
            row._tr.get_or_add_trPr().extend(map(element, ["<w:cantSplit/>", *["<w:tblHeader/>"] * (y == 0)]))
            cells, style = row.cells, "Stick" if sticks else "Table Text" if y else "Table Heading"
            for x, (cell, text) in enumerate(zip(cells, texts, strict=False)):
                paragraph = _write(cell.paragraphs[0], text, style)
                if together and y < len(lines) - 1:
                    paragraph.paragraph_format.keep_with_next = True
                if sticks and x and not y:
                    cell._tc.get_or_add_tcPr().append(element('<w:textDirection w:val="btLr"/>'))
                elif sticks and x:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
                    cell._tc.get_or_add_tcPr().extend([_shading("DCEEF8")] if text == "●" else [])
                elif x in block["numeric"]:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                if y == 0:
                    cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM
            if sticks and y == 0:
                row.height = Mm(3 + 0.8 * self._letters_mm(max(texts[1:], key=len, default="")))
            if block["bars"]:
                _bar(cells[-1].paragraphs[0], block["bars"][y - 1] if y else 0)

    def _letters_mm(self, text: str) -> float:
        """About the width of the longest line."""
        return max(map(len, text.split("\n"))) * self.points * _LETTER_MM_A_POINT

    def _widths(self, block: Plain, width_mm: float) -> list[float]:
        """Each column's width. Those that fit their cells shrink, and wrap, if they would crowd out the others."""
        shares, bar = block["widths"], [_BAR_MM] * bool(block["bars"])
        fitted = [
            0 if share else _PADDING_MM + 1 + max(_BOLD * self._letters_mm(title), *map(self._letters_mm, [*cells, ""]))
            for share, title, *cells in zip(shares, block["header"], *block["rows"], strict=True)
        ]
        room = width_mm - sum(bar)
        squeeze = min(1, max(room / 3, room - _NARROWEST_MM * sum(map(bool, shares))) / (sum(fitted) or 1))
        spare = room - squeeze * sum(fitted)
        return [
            spare * own / sum(shares) if own else squeeze * mm for own, mm in zip(shares, fitted, strict=True)
        ] + bar


def _stick_widths(block: Plain, width_mm: float) -> list[float]:
    crashes = len(block["header"]) - 1
    each = min(_STICK_MM, 0.75 * width_mm / max(crashes, 1))
    return [min(0.4 * width_mm, width_mm - each * crashes), *[each] * crashes]


def _bar(paragraph: Any, share: float) -> None:
    """Draw a bar as an empty paragraph that is shaded, and indented from the right."""
    _write(paragraph, "", "Table Text")
    if share > 0:
        paragraph._p.pPr.append(_shading("56B4E9"))
        paragraph.paragraph_format.right_indent = Mm((_BAR_MM - _PADDING_MM) * min(1 - share, 0.97))
