import io
import json

import docx
import pytest

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.programme.asking import asked_programme
from blackspot.report.programme_paper import EXAMPLES, programme_paper, write_programme
from blackspot.report.rendering import as_json
from blackspot.sites.counts import counted


def table_in(paper):
    return next(section for section in paper.sections if section.name == "schemes").blocks[-1]


def test_the_word_file_has_each_scheme_with_its_plan_and_says_that_costs_are_examples(demo, tmp_path):
    programme = asked_programme(demo, 60_000, "gb", top=20)
    write_programme(programme, tmp_path / "paper.docx", "Safer <streets>")
    paper = docx.Document(io.BytesIO((tmp_path / "paper.docx").read_bytes()))
    headings = {own.text for own in paper.paragraphs if own.style.name.startswith(("Heading", "Title"))}
    assert {"Safer <streets>", "Recommendations", "The schemes", "Assumptions"} <= headings
    assert EXAMPLES in paper.sections[0].header.paragraphs[0].text
    table = next(own for own in paper.tables if own.cell(0, 0).text == "No.")
    *rows, total = [[cell.text for cell in row.cells] for row in table.rows[1:]]
    assert [row[1] for row in rows] == [scheme.site.name for scheme in programme.schemes]
    *costs, whole = (int(row[3].strip("£").replace(",", "")) for row in (*rows, total))
    assert sum(costs) == pytest.approx(whole, abs=len(rows) / 2)
    assert whole <= 60_000
    assert len(paper.inline_shapes) == len(rows) + 1


def test_only_example_costs_are_starred(demo):
    first = asked_programme(demo, 60_000, "gb", top=20).schemes[0].site.name
    rows = table_in(programme_paper(asked_programme(demo, 60_000, "gb", costs={first: 1234}, top=20))).rows[:-1]
    assert [row[3] for row in rows if not row[3].startswith("*")] == ["£1,234"]


def test_a_site_picked_for_a_few_children_is_neither_named_nor_mapped(demo):
    few = demo.during(2025, 2025).having("casualty_under_18", "yes")
    programme = asked_programme(few, 100_000, "gb", top=20)
    held = counted(few, [scheme.site.parts for scheme in programme.schemes])
    hidden = [scheme.site.name for scheme, spot in zip(programme.schemes, held, strict=True) if spot.crashes < 5]
    paper = programme_paper(programme)
    assert [row[1] for row in table_in(paper).rows].count("Place withheld") == len(hidden) > 0
    text = json.dumps(as_json(paper), ensure_ascii=False)
    assert not any(f'{name}"' in text for name in hidden)
    assert text.count("Plan of the site") == len(programme.schemes) - len(hidden)


def test_no_scheme_or_a_wrong_ending_writes_nothing(demo, tmp_path):
    programme = asked_programme(demo, 1, "gb", top=20)
    with pytest.raises(MissingDataError, match="buys no scheme"):
        write_programme(programme, tmp_path / "paper.pdf")
    with pytest.raises(ChoiceError, match=r"\.docx.*\.xlsx"):
        write_programme(programme, tmp_path / "paper.doc")
    assert not list(tmp_path.glob("paper*"))


def test_one_year_of_records_is_not_also_given_as_a_yearly_rate(demo):
    paper = programme_paper(asked_programme(demo.having("year", "2024"), 60_000, "gb", top=20))
    assert " over 2024." in str(paper.sections)
