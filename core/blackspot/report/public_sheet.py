"""One site's sheet by itself, which is safe to hand out."""

from dataclasses import replace

from blackspot.disclosure import FEWEST
from blackspot.errors import MissingDataError
from blackspot.records.selection import Selection
from blackspot.report.document import Report, Text, note
from blackspot.report.scope import Scope
from blackspot.report.sections.site import may_have_a_sheet, site_section
from blackspot.sites.naming import rank_in
from blackspot.sites.sheet import SiteSheet, for_outsiders, site_sheet
from blackspot.spots.screening.ranking import ranked_spots
from blackspot.store.workspace import Workspace
from blackspot.workflows.shared_briefing import Brief

NO_SHEET = f"A sheet to hand out needs {FEWEST} crashes, or it would point to a few. Choose a wider filter."


def report_on_site(workspace: Workspace, selection: Selection, brief: Brief, wanted: str) -> Report:
    """Make the sheet of the kept site of this name, or else of the black spot of this rank."""
    rank = rank_in(workspace, selection.version.dataset, wanted)
    found = ranked_spots(Scope.of(workspace, selection).selection, brief.listing.reaching(1 if rank is None else rank))
    sheet = site_sheet(workspace, found, wanted if rank is None else found.at_rank(rank))
    return site_report(workspace, sheet, brief.title, brief.notes)


def site_report(workspace: Workspace, sheet: SiteSheet, title: str = "", notes: str = "") -> Report:
    scope, version = Scope.of(workspace, sheet.selection), sheet.selection.version
    if not may_have_a_sheet(scope, sheet):
        raise MissingDataError(NO_SHEET)
    section = site_section(scope, for_outsiders(workspace, sheet), "")
    source = note(
        f"Made from {version.dataset}, version {version.number}.",
        f"Source: {version.manifest.credit}." if version.manifest.credit else "",
        "It lists no crash or person, and withholds counts by age, sex or visitor status.",
    )
    remarks = [Text(notes.strip(), "quote")] if notes.strip() else []
    return Report(
        title=title.strip() or sheet.site.name,
        subtitle=scope.subtitle(sheet.site.name if title.strip() else "Site sheet", section.scope),
        marking=scope.marking(),
        sections=(replace(section, scope="", own_page=False, blocks=(*section.blocks, *remarks, source)),),
        made_from=scope.made_from(site=sheet.site.name),
    )
