"""The briefing, which is safe to hand out.

What finds and maps sites is imported late, so that a page can show the first findings without waiting for it.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from blackspot.disclosure import FEWEST, may_be_told
from blackspot.errors import MissingDataError
from blackspot.records.selection import Selection
from blackspot.records.spelling import not_on_offer
from blackspot.report.document import Report, Section
from blackspot.report.scope import Scope, place_name
from blackspot.report.sections.closing import closing_section
from blackspot.report.sections.registry import SECTIONS, sections_for
from blackspot.report.sections.summary import summary_section
from blackspot.spots.methods import METHODS
from blackspot.spots.screening.ranking import rankings_for
from blackspot.spots.screening.registry import DEFAULT_RANKING
from blackspot.store.casualties import their_crashes
from blackspot.store.counts import total
from blackspot.store.workspace import Workspace
from blackspot.trends.period import latest_years, period
from blackspot.workflows.shared_briefing import Brief

if TYPE_CHECKING:
    from blackspot.report.sections.worst_sites import WorstSites


@dataclass(frozen=True)
class Inputs:
    """What a briefing's sections are written from."""

    workspace: Workspace
    scope: Scope
    brief: Brief

    @property
    def scope_with_shifts(self) -> Scope:
        from blackspot.patrol.shifts import with_shifts

        return replace(self.scope, selection=with_shifts(self.workspace, self.scope.selection))

    @property
    def recent(self) -> Scope:
        """The crashes in which black spots are found."""
        return self.scope if self.brief.all_years else replace(self.scope, selection=latest_years(self.scope.selection))

    @cached_property
    def worst(self) -> "WorstSites | None":
        from blackspot.report.sections.worst_sites import worst_sites

        with suppress(MissingDataError):
            return worst_sites(self.recent, self.brief) if "sites" in wanted_sections(self.brief) else None
        return None

    def sites_with_sheets(self) -> list[Section]:
        from blackspot.report.sections.site import site_section
        from blackspot.report.sections.worst_sites import markers_of, sites_section
        from blackspot.sites.sheet import site_sheets

        if not (worst := self.worst):
            return []
        scope, sections = self.recent, [sites_section(self.workspace, self.recent, worst)]
        spots = () if scope.is_sensitive else worst.spots[: self.brief.sheets]
        sheets = site_sheets(self.workspace, worst.spot_list, spots) if spots else []
        for spot, sheet in zip(spots, sheets, strict=True):
            others = markers_of(other for other in worst.spots if other is not spot)
            sections.append(site_section(scope, sheet, f"Site {spot.rank}: {spot.name}", others, compared=False))
        return sections


def wanted_sections(brief: Brief) -> list[str]:
    """The names of the chosen sections, in reading order."""
    if unknown := [name for name in brief.sections or () if name not in SECTIONS]:
        raise not_on_offer("section", unknown[0], SECTIONS)
    return [
        name for name, kind in SECTIONS.items() if (kind.usual if brief.sections is None else name in brief.sections)
    ]


def briefing(
    workspace: Workspace, selection: Selection, brief: Brief, on_progress: Callable[[Section], None] | None = None
) -> Report:
    """Build the briefing for a selection. `on_progress` receives the key findings as they become ready."""
    scope, wanted = Scope.of(workspace, selection), wanted_sections(brief)
    if not may_be_told(total(their_crashes(scope.selection))):
        raise MissingDataError(f"A briefing needs at least {FEWEST} crashes. Choose more years, or a wider filter.")
    if brief.sections is None:
        wanted = [name for name in sections_for(workspace, selection.version.dataset) if name in wanted]
    inputs, written = Inputs(workspace, scope, brief), dict[str, list[Section]]()
    for name in sorted(wanted, key=lambda name: SECTIONS[name].cost):
        with suppress(MissingDataError):
            written[name] = SECTIONS[name].write(inputs)
        if on_progress:
            on_progress(summary_section(scope, _in_order(wanted, written), ""))
    sections, listed = _in_order(wanted, written), inputs.worst
    included, needs = [section.name for section in sections], {name: SECTIONS[name].needs for name in wanted}
    if "sites" in wanted and brief.rank_by not in rankings_for(selection):
        needs["sites"] = f"records that can be ranked by {brief.listing.ranking.label.lower()}"
    left_out = [f"“{SECTIONS[name].title}” needs {needs[name]}." for name in wanted if not written.get(name)]
    made_from = scope.made_from(sections=list(filter(written.get, wanted)), sites=listed and _listing(listed))
    return Report(
        title=brief.title.strip() or f"Road safety briefing: {place_name(selection)}",
        subtitle=scope.subtitle(period(scope.selection), selection.version.manifest.credit, _lacking(selection)),
        marking=scope.marking(),
        sections=(
            summary_section(scope, sections, brief.notes),
            *sections,
            closing_section(scope, included, left_out, made_from),
        ),
        made_from=made_from,
    )


def _in_order(names: list[str], written: dict[str, list[Section]]) -> list[Section]:
    """The sections in reading order, with the sites' own pages after them as an appendix."""
    return sorted((section for name in names for section in written.get(name, ())), key=lambda own: own.own_page)


def _lacking(selection: Selection) -> str:
    lacks = [what for key, what in (("year", "dates"), ("longitude", "coordinates")) if not selection.version.has(key)]
    return f"These records have no {' or '.join(lacks)}" if lacks else ""


def _listing(worst: "WorstSites") -> str:
    found, listing = worst.spot_list, worst.listing
    parts = (
        period(found.selection),
        f"method: {METHODS[found.method].label.lower()}",
        f"radius {found.radius_m:g} m" if found.method == "coverage" else "",
        f"top {found.top}",
        "" if listing.rank_by == DEFAULT_RANKING else f"ranked by {listing.ranking.label.lower()}",
    )
    return "; ".join(filter(None, parts))
