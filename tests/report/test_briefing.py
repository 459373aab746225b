import html
import re
from datetime import date

import pytest
import typst

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.report.briefing import briefing
from blackspot.report.document import Table, Tiles
from blackspot.report.figures import Columns
from blackspot.report.public_sheet import site_report
from blackspot.report.rendering import as_html, as_pdf, as_slides
from blackspot.sites.kept import keep_site
from blackspot.sites.sheet import site_sheet
from blackspot.sites.site import Part
from blackspot.spots.find import find_spots
from blackspot.store.persistence import datasets
from blackspot.store.selecting import select
from blackspot.workflows.shared_briefing import Brief, SharedBriefing, share_briefing, shared_briefing
from tests.report.reading import blocks, pages, section, words
from tests.workflows.town import town

AWKWARD = '$x^$ #panic("no") \\frac{ <script>alert(1)</script> *b* @ref {{ 7*7 }} Λευκωσία Žužemberk'


def test_leeds_has_the_published_totals_and_says_which_years_each_section_is_about(shared_workspace, leeds):
    report = briefing(shared_workspace, leeds, Brief(sheets=1))
    [tiles] = blocks(section(report, "summary").blocks, Tiles)
    assert [value for value, _ in tiles.tiles] == ["208", "3,541", "20,346", "3,266"]
    chart = next(blocks(section(report, "trend").blocks, Columns))
    assert chart.bars[0].values == (2186, 1955, 1934, 1932, 1789, 1936, 1979, 1926, 1711, 1548, 1450)
    assert "of 8,614 crashes" in section(report, "sites").finding  # the last five of those
    scopes = {own.name: own.scope for own in report.sections if own.name != "about"}
    assert scopes == dict.fromkeys(scopes, "2009-2019") | {"sites": "2015-2019", "site": "2015-2019"}
    assert " ".join(own.name for own in report.sections) == "summary people trend map sites circumstances site about"
    assert "A58 (53.8108, -1.5250) had the most crashes: 32." in section(report, "sites").finding
    assert "30% were pedestrians and 30% were car occupants" in section(report, "people").finding  # 1,052 and 1,049
    assert "Its whole history, 2009-2019" in words(report)
    assert section(report, "sites").blocks[0].header == (
        "Site",
        "Place",
        "People killed or\nseriously injured",
        "Crashes",
    )
    users = next(blocks(section(report, "people").blocks, Table))
    assert sum(int(cell.replace(",", "")) for cell in users.rows[0][1:]) == 4014
    assert pages(as_pdf(report)) == 5


def test_records_without_places_or_dates_say_what_is_left_out(workspace, dataset):
    rows = [{"severity": "slight", "cause": "Speeding"}] * 9 + [{"severity": "fatal", "cause": "Fatigue"}] * 2
    report = briefing(workspace, dataset(rows), Brief())
    assert [own.name for own in report.sections] == ["summary", "circumstances", "about"]
    assert report.subtitle == "These records have no dates or coordinates"
    assert "“Speeding” (9 crashes)" in words(report)
    assert "“The trend” needs crashes with dates." in words(report)


def test_choices_that_cannot_be_met_are_explained(workspace, dataset):
    crashes = dataset(town())
    with pytest.raises(MissingDataError, match="at least 5 crashes"):
        briefing(workspace, crashes.where("area", "Hills").where("severity", "serious"), Brief())
    with pytest.raises(ChoiceError, match="trend"):
        briefing(workspace, crashes, Brief(sections=("trends",)))
    with pytest.raises(ChoiceError, match="visitors"):
        briefing(workspace, crashes, Brief(rank_by="visitors"))


def test_users_text_stays_text_in_every_format(workspace, dataset):
    rows = [row | {"area": f"{row['area']} {AWKWARD}", "cause": AWKWARD} for row in town()]
    report = briefing(workspace, dataset(rows), Brief(title=AWKWARD, notes=f"{AWKWARD}\x00\u202e\nnext", sheets=1))
    for page in (as_html(report).decode(), as_slides(report).decode()):
        assert f"{AWKWARD} \nnext" in html.unescape(page)
        assert "<script>alert" not in page
        assert set(re.findall(r'(?:src="|href="|url\()(\w+):', page)) == {"data"}
    pdf = as_pdf(report)
    assert set(re.findall(rb"/BaseFont ?/\w+\+([\w-]+?)(?:-Identity-H)?[\s/]", pdf)) == {
        b"DejaVuSans",
        b"DejaVuSans-Bold",
    }
    assert b"/FontFile2" in pdf


@pytest.mark.parametrize("title, says_so", [("تقرير Οδική", False), ("道路安全", True)])
def test_a_pdf_says_when_the_computer_has_no_font_for_a_letter(workspace, dataset, monkeypatch, title, says_so):
    fonts, typeset, apologies = typst.Fonts, typst.compile, []

    def noting(*args, **options):
        apologies.append(options["sys_inputs"]["apology"])
        return typeset(*args, **options)

    monkeypatch.setattr(typst, "Fonts", lambda _, *others: fonts(False, *others))
    monkeypatch.setattr(typst, "compile", noting)
    as_pdf(briefing(workspace, dataset(town()), Brief(title=title, sections=())))
    assert ("no font" in apologies[-1]) == says_so


def test_a_kept_site_has_its_status_and_scheme_and_prints_alone(workspace, dataset):
    crashes = dataset(town(), name="town")
    listed = find_spots(crashes)
    docks = next(spot for spot in listed.spots if spot.crashes == 12)
    keep_site(workspace, "town", "Dock gate", [Part.of(docks)], status="treated", scheme_date=date(2020, 6, 1))
    _, kept = blocks(section(briefing(workspace, crashes, Brief(sheets=0)), "sites").blocks, Table)
    assert kept.rows[0][:3] == ("Dock gate", "Treated", "12")
    sheet = site_report(workspace, site_sheet(workspace, listed, "Dock gate"))
    assert (sheet.title, sheet.subtitle) == ("Dock gate", "Site sheet · 2019-2021")
    assert "treated, with a scheme of 2020-06-01" in words(sheet)
    assert next(blocks(sheet.sections[0].blocks, Columns)).bars[0].values == (4, 4, 4)
    assert pages(as_pdf(sheet)) == 1


def test_the_shared_briefing_keeps_its_filter_and_follows_its_dataset(workspace, dataset):
    version = dataset(town(), name="town").version
    chosen = select(version, years="2020-2021", dates="2020-03-05..2021-12-31", where=["area=Docks", "area=Hills"])
    share_briefing(workspace, SharedBriefing.of(chosen, Brief(title="For the council")))
    datasets.rename(workspace, "town", "city")
    shared = shared_briefing(workspace)
    assert (shared.dataset, shared.brief.title) == ("city", "For the council")
    assert shared.selection(workspace).filter == chosen.filter
    datasets.delete(workspace, "city")
    assert shared_briefing(workspace) is None
