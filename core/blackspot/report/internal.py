"""The analyst's site report, for one site or the worst of a list. It lists crashes, so it is never handed out."""

from collections.abc import Sequence
from dataclasses import replace

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.selection import Selection
from blackspot.report.document import Report, note
from blackspot.report.scope import Scope, place_name
from blackspot.sites.naming import sheet_called
from blackspot.sites.sheet import SiteSheet, site_sheets
from blackspot.spots.find import SpotList
from blackspot.spots.screening.ranking import Listing, ranked_spots
from blackspot.store.export import about
from blackspot.store.workspace import Workspace
from blackspot.trends.period import period

KIND = "internal site report"
MARKING = "Internal, for analysts only: it lists crashes and the people hurt"
MOST_SITES = 20
_LISTED_ALONE, _LISTED_AMONG_OTHERS = 1000, 60


def internal_report_on(
    workspace: Workspace, selection: Selection, listing: Listing, wanted: str | None, sites: int = MOST_SITES
) -> Report:
    """Report on the kept site of this name or the black spot of this rank, or with neither, on the worst `sites`."""
    if wanted is None:
        if not 1 <= sites <= MOST_SITES:
            raise ChoiceError(f"An internal report has from 1 to {MOST_SITES} sites, not {sites:,}.")
        return worst_sites_report(workspace, ranked_spots(selection, listing.reaching(sites)), sites)
    return internal_report(workspace, [sheet_called(workspace, selection, listing, wanted)])


def worst_sites_report(workspace: Workspace, spot_list: SpotList, sites: int = MOST_SITES) -> Report:
    if not spot_list.spots:
        raise MissingDataError("These crashes make no black spot. Choose more years, or a wider filter.")
    return internal_report(workspace, site_sheets(workspace, spot_list, spot_list.spots[:sites]))


def internal_report(workspace: Workspace, sheets: Sequence[SiteSheet]) -> Report:
    # Late, as a page that only offers the report would wait for these.
    from blackspot.report.sections.site_measures import measure_blocks
    from blackspot.report.sections.site_report import site_report_section
    from blackspot.report.sections.site_visit import contents_section

    selection, first = sheets[0].selection, sheets[0]
    scope, version, when = Scope.of(workspace, selection), selection.version, period(selection)
    most_listed = _LISTED_ALONE if len(sheets) == 1 else _LISTED_AMONG_OTHERS
    proposals = zip(sheets, measure_blocks(workspace, sheets), strict=True)
    sections = [site_report_section(workspace, sheet, measures, most_listed) for sheet, measures in proposals]
    source = note(
        f"Made from {version.dataset}, version {version.number}.",
        f"Source: {version.manifest.credit}." if version.manifest.credit else "",
    )
    if len(sheets) == 1:
        title, kind = first.site.name, f"Site report{f' · Black spot {first.rank}' if first.rank else ''}"
        sections = [replace(sections[0], title="", scope="", own_page=False, blocks=(*sections[0].blocks, source))]
    else:
        title, kind = f"The {len(sheets)} worst sites: {place_name(selection)}", "Site reports"
        sections.insert(0, contents_section(sheets, source))
    return Report(
        title=title,
        subtitle=scope.subtitle(kind, when),
        marking=scope.marking(MARKING),
        sections=tuple(sections),
        made_from=about(selection, sites=[sheet.site.name for sheet in sheets]),
    )
