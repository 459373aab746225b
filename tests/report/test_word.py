import getpass
import io
import zipfile
from html.parser import HTMLParser
from typing import get_args

import docx
import pytest
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml.ns import qn
from PIL import Image

from blackspot.report.document import Beside, Block, Points, Report, Section, Sticks, Table, Text, Tiles
from blackspot.report.figures import Columns, Figure, Series, Week
from blackspot.report.rendering import as_docx, as_html

MARKUP = '</w:t><w:fldSimple w:instr="DATE"/> & <b>{{ 7*7 }}</b>'
TABLE = Table.of({"Place": 1, "People\nhurt": 0}, [(MARKUP, 1200), ("شارع النيل 5", None)], (1, 0.5))
BLOCKS = (
    *(Text(f"A {tone} text", tone) for tone in ("plain", "note", "quote", "heading")),
    Text("nul\x00bell\x07tab\tnon\ufffecharacter half\ud800pair\r\nnext", "quote"),
    Points(("First point", MARKUP)),
    Tiles((("3", "people killed"), ("41", "seriously injured"))),
    TABLE,
    Sticks.of({"Crash": 1, "A1": 0, "A2": 0}, [("Dark", "●", "")]),
    Beside(((Text("Left", "heading"), TABLE), (Columns("By year", ("2023",), (Series("All", "#0072B2", (4,)),)),))),
    Beside(((Text("Alone"),), ())),
    Week(MARKUP, ("Monday",), (tuple(range(24)),)),
)
REPORT = Report(
    "A title " * 40,
    "2020 to 2024",
    "Synthetic data",
    (Section("a", "Findings", "2024", "It fell.", BLOCKS), Section("b", "About", "", "", (), own_page=True)),
    {"layer_credit": "© OpenStreetMap contributors"},
)


@pytest.fixture(scope="module")
def content():
    return as_docx(REPORT)


@pytest.fixture
def document(content):
    return docx.Document(io.BytesIO(content))


def page_words(html):
    found, parser = [], HTMLParser()
    parser.handle_data = lambda text: found.extend(text.split())
    parser.feed(html.decode().partition("<main>")[2])
    return found


def word_words(part):
    return [word for paragraph in part.iter(qn("w:p")) for word in paragraph.text.split()]


def test_the_sample_has_every_kind_of_block():
    assert set(get_args(Block)) - set(get_args(Figure)) <= set(map(type, BLOCKS))


def test_its_text_is_that_of_the_web_page(document):
    page = document.sections[0]
    credit = ["Map", "data:", "©", "OpenStreetMap", "contributors"]
    assert [*word_words(page.header._element), *word_words(document.element), *credit] == page_words(as_html(REPORT))
    assert " ".join(credit) in page.footer.paragraphs[0].text
    assert MARKUP in [paragraph.text for paragraph in document.paragraphs]
    assert not document.element.xpath("//w:fldSimple")


def test_headings_lists_and_tables_are_words_own(document):
    styles = {paragraph.text: paragraph.style.name for paragraph in document.paragraphs}
    assert [styles[text] for text in ("Findings", "A heading text", "First point")] == [
        "Heading 1",
        "Heading 2",
        "List Bullet",
    ]
    assert document.styles["List Bullet"].element.xpath("w:pPr/w:numPr")
    assert set(document.element.xpath("//w:pStyle/@w:val")) <= {style.style_id for style in document.styles}
    table = document.tables[1]
    assert [bool(row._tr.xpath("w:trPr/w:tblHeader")) for row in table.rows] == [True, False, False]
    assert [cell.paragraphs[0].alignment for cell in table.rows[1].cells[:2]] == [None, WD_ALIGN_PARAGRAPH.RIGHT]
    assert sum(column.width.mm for column in table.columns) == pytest.approx(174, abs=0.1)
    assert not document.element.xpath("//w:tc[not(*[last()][self::w:p])]")  # Word calls such a file corrupt


def test_figures_are_sharp_and_described(document, content):
    assert document.element.xpath("//wp:docPr/@descr") == ["By year", MARKUP]
    assert [round(shape.width.mm) for shape in document.inline_shapes] == [84, 174]
    with zipfile.ZipFile(io.BytesIO(content)) as parts:
        widths = [Image.open(parts.open(name)).width for name in sorted(parts.namelist()) if name.endswith(".png")]
    assert widths == pytest.approx([84 / 25.4 * 250, 174 / 25.4 * 250], abs=1)


def test_pages_are_a4_and_numbered_and_the_file_names_nobody(document, content):
    page = document.sections[0]
    assert (round(page.page_width.mm), round(page.page_height.mm)) == (210, 297)
    assert page.footer._element.xpath("//w:fldSimple/@w:instr") == ["PAGE", "NUMPAGES"]
    with zipfile.ZipFile(io.BytesIO(content)) as parts:
        assert [name for name in parts.namelist() if name.startswith("docProps")] == ["docProps/core.xml"]
        assert getpass.getuser() not in parts.read("docProps/core.xml").decode()
    assert (document.core_properties.author, document.core_properties.last_modified_by) == ("Blackspot", "")
