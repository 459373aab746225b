"""What an analyst keeps and prints about a site: its dated notes, and its internal report."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from blackspot.api.appraisal import AppraisalResult
from blackspot.api.collision_diagrams import CollisionDiagramResult
from blackspot.api.documents import ReportResult
from blackspot.api.places import weights_text
from blackspot.api.results import Result
from blackspot.api.selected import Selected
from blackspot.phrasing.quantities import some

if TYPE_CHECKING:
    from blackspot.sites.site import Site
    from blackspot.spots.screening.ranking import Listing


class SiteReports(Selected):
    """A `site` is a kept site's name or a black spot's rank. Other keywords are those of `spots`."""

    def site_report(self, site: int | str | None = None, *, sheets: int = 20, **spots: Any) -> ReportResult:
        """Make a site's internal report, which lists its crashes. With no site, make those of the worst `sheets`."""
        from blackspot.report.internal import KIND, internal_report_on

        crashes, wanted = self._selection.at("crash"), None if site is None else str(site)
        report = internal_report_on(self._workspace, crashes, _listing(spots), wanted, sheets)
        return ReportResult(crashes, report, KIND)

    def appraise(self, site: int | str | None = None, *, values: str | None = None, **spots: Any) -> AppraisalResult:
        """Propose measures at a site, or at every black spot. `values` is as in `programme`, or the workspace's."""
        from blackspot.appraisal.proposals import appraise_listed

        listing, wanted = _listing(spots), None if site is None else str(site)
        return AppraisalResult(appraise_listed(self._selection.at("crash"), listing, wanted, values))

    def collision_diagram(self, site: int | str, **spots: Any) -> CollisionDiagramResult:
        """Draw a site's collision diagram: its crashes, grouped by conflict and by the arms that they used."""
        from blackspot.sites.naming import sheet_called

        crashes = self._selection.at("crash")
        return CollisionDiagramResult(sheet_called(self._workspace, crashes, _listing(spots), str(site)))

    def site_notes(self, site: int | str, **spots: Any) -> Result:
        """List a site's dated notes, oldest first."""
        from blackspot.sites.notes import site_notes

        found = self._site(site, spots)
        notes = site_notes(self._workspace, self._selection.version.dataset, found)
        rows = [(number, own.day, own.author, own.text) for number, own in enumerate(notes, start=1)]
        table = pd.DataFrame(rows, columns=["number", "day", "author", "text"])
        return Result(self._selection, table, f"“{found.name}” has {some(len(notes), 'note')}.")

    def add_site_note(self, site: int | str, text: str, **spots: Any) -> Result:
        """Add a note, dated today, and list the site's notes. A spot that is not kept is kept first."""
        from blackspot.sites.kept import add_note

        kept = add_note(self._workspace, self._selection.version.dataset, self._site(site, spots), text)
        return self.site_notes(kept.name)

    def delete_site_note(self, site: int | str, number: int, **spots: Any) -> Result:
        """Delete for good the note that `site_notes` gives this number, and list the rest."""
        from blackspot.sites.kept import delete_note
        from blackspot.sites.notes import numbered_note, site_notes

        found, dataset = self._site(site, spots), self._selection.version.dataset
        delete_note(self._workspace, dataset, found, numbered_note(site_notes(self._workspace, dataset, found), number))
        return self.site_notes(found.name)

    def _site(self, site: int | str, spots: dict[str, Any]) -> "Site":
        from blackspot.sites.naming import site_called

        return site_called(self._workspace, self._selection.at("crash"), _listing(spots), str(site))


def _listing(spots: dict[str, Any]) -> "Listing":
    from blackspot.spots.screening.ranking import Listing
    from blackspot.workflows.shared_briefing import Brief

    return Listing.of(vars(Brief.checked(**spots | {"weights": weights_text(spots.get("weights"))})))
