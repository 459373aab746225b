"""What is handed to others: the trend, a patrol plan, the briefing and the driver warnings."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from blackspot.api.filters import Names, names_of, require_one_of
from blackspot.api.places import Weights, weights_text
from blackspot.api.results import PlacesResult, Result
from blackspot.api.selected import Selected
from blackspot.errors import ChoiceError, system_faults
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.store.export import exporting

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from blackspot.patrol.plan import PatrolPlan
    from blackspot.report.bulletin import Bulletin
    from blackspot.report.document import Report
    from blackspot.trends.trend import Trend


class TrendResult(Result):
    """Crashes year by year. A year that the records cover only in part is not `complete`."""

    def __init__(self, selection: Selection, found: "Trend") -> None:
        self._found = found
        super().__init__(selection, found.years.rename_axis("year").reset_index(), found.finding, found.notes)

    def figure(self, *, ksi: bool = False) -> "Figure":
        """A bar chart of each year's crashes; with `ksi`, of the fatal and serious ones."""
        from blackspot.charts.counts import trend_chart

        return trend_chart(self._found.years, "ksi" if ksi else self._found.unit, self._found.breaks)


class PatrolResult(Result):
    """A patrol plan, with a row for each site, days and shift to staff."""

    def __init__(self, plan: "PatrolPlan") -> None:
        self._plan = plan
        super().__init__(
            plan.selection, plan.table(), plan.finding, [*filter(None, (plan.trial_words, plan.coverage_words))]
        )

    def save(self, path: str | Path) -> None:
        """Write the plan as a .pdf, .docx or .html sheet, to print, or its routes as .geojson."""
        from blackspot.patrol.route_lines import write_routes
        from blackspot.report.patrol_sheet import patrol_sheet
        from blackspot.store.export import exporting

        if Path(path).suffix.lower() == ".geojson":
            with exporting(self._selection.version, Path(path), "patrol plan") as sink:
                write_routes(self._plan, sink)
            return
        _write(self._selection, patrol_sheet(self._plan), Path(path), "patrol plan")


class ReportResult(Result):
    """A briefing, a site's sheet or a bulletin, whose table has each section's finding."""

    def __init__(self, selection: Selection, report: "Report", kind: str) -> None:
        self._report, self._kind = report, kind
        rows = [(section.title, section.finding) for section in report.sections]
        table = pd.DataFrame(rows, columns=["section", "finding"])
        super().__init__(selection, table, f"{report.title}. {report.subtitle}", [report.marking])

    def save(self, path: str | Path) -> None:
        """Write the whole document as a .pdf, .docx or .html file."""
        _write(self._selection, self._report, Path(path), self._kind)


class BulletinResult(ReportResult):
    """The monthly bulletin, whose table has each section's finding."""

    def __init__(self, selection: Selection, written: "Bulletin") -> None:
        self._written = written
        super().__init__(selection, written.report, "bulletin")

    def save(self, path: str | Path, *, draft: bool = False) -> None:
        """Write it as a .pdf, .docx or .html file. Unless it is a `draft`, the next bulletin starts at its end."""
        super().save(path)
        if not draft:
            self._written.issue()


def _write(selection: Selection, report: "Report", path: Path, kind: str) -> None:
    from blackspot.report.rendering import renderer_for

    content = renderer_for(path)(report)
    with system_faults(), exporting(selection.version, path, kind) as sink:
        sink.write(content)


class Documents(Selected):
    """The Dataset's trend, plans and documents."""

    def trend(self) -> TrendResult:
        """Say whether crashes, or casualties, are rising or falling, over the years that can be compared."""
        from blackspot.trends.trend import trend

        crashes = self._selection.at("crash")
        return TrendResult(crashes, trend(crashes))

    def patrol(
        self,
        slots: int | None = None,
        *,
        sites: Literal["routes", "areas", "spots"] | None = None,
        hours: int | None = None,
        shifts: str | Sequence[str] = (),
        days: str | Sequence[str] = (),
    ) -> PatrolResult:
        """Plan where and when to patrol, in at most `hours` a week, and in any `shifts` and `days` that are named."""
        from blackspot.patrol.plan import patrol_plan
        from blackspot.patrol.shifts import with_shifts

        if sites is not None:
            require_one_of("kind of site", sites, ("routes", "areas", "spots"))
        crashes = with_shifts(self._workspace, self._selection.at("crash"))
        shifts, days = ([own] if isinstance(own, str) else own for own in (shifts, days))
        return PatrolResult(patrol_plan(crashes, slots=slots, sites=sites, hours=hours, shifts=shifts, days=days))

    def report(
        self,
        *,
        title: str = "",
        notes: str = "",
        sections: Names | None = None,
        sheets: int = 5,
        weights: Weights | None = None,
        **spots: Any,
    ) -> ReportResult:
        """Make the briefing, with a page for each of the worst `sheets` sites. Other keywords are those of `spots`."""
        from blackspot.report.briefing import briefing
        from blackspot.workflows.shared_briefing import Brief

        given = spots | ({} if sections is None else {"sections": names_of(sections)})
        brief = Brief.checked(
            title=title, notes=notes, sheets=sheets, weights=weights_text(weights), **{"all_years": True} | given
        )
        crashes = self._selection.at("crash")
        return ReportResult(crashes, briefing(self._workspace, crashes, brief), "briefing")

    def site_sheet(self, site: int | str, *, title: str = "", notes: str = "", **spots: Any) -> ReportResult:
        """Make the sheet of a kept site, or of the black spot of this rank. Other keywords are those of `spots`."""
        from blackspot.report.public_sheet import report_on_site
        from blackspot.workflows.shared_briefing import Brief

        brief = Brief.checked(title=title, notes=notes, **spots | {"weights": weights_text(spots.get("weights"))})
        crashes = self._selection.at("crash")
        return ReportResult(crashes, report_on_site(self._workspace, crashes, brief, str(site)), "site sheet")

    def changes(self, since: int | None = None) -> Result:
        """List the crashes that are new, late, revised or withdrawn since a version, by default the one before.

        Deaths come first. It compares whole versions, whatever is selected.
        """
        from blackspot.quality.compare import SHOWN, compare

        version = self._selection.version
        if since is None:  # the one before may have been pruned
            numbers = (own.number for own in self._workspace.history(version.dataset))
            since = next((number for number in numbers if number < version.number), version.number)
        earlier = self._workspace.version(version.dataset, since)
        found = compare(earlier, version)
        table = pd.DataFrame(found.table(), columns=SHOWN)
        return Result(self._selection.unfiltered(), table, " ".join(found.sentences()))

    def bulletin(self, month: str | None = None, *, title: str = "", since: int | None = None) -> BulletinResult:
        """Make the bulletin for a month such as "2025-06", by default the latest whole one.

        That one tells all that changed since the last bulletin was issued, or since the version `since`.
        """
        from blackspot.report.bulletin import bulletin

        crashes = self._selection.at("crash")
        return BulletinResult(crashes, bulletin(crashes, month, title, since))

    def update(self, folder: str | Path, out: str | Path, *, title: str = "", **options: Any) -> Result:
        """Append a folder's new files, then write the selected records' bulletin to `out`, unless that is up to date.

        It lists what changed; load the dataset again to see it. Other keywords are `on_clash` and `date_order`.
        """
        from blackspot.ingest.importer import Options
        from blackspot.quality.compare import SHOWN
        from blackspot.report.routine import update

        def chosen(version: Version) -> Selection:
            return replace(self._choices, version=version, level="crash").selection()

        if self._choices.crashes is not None:
            raise ChoiceError("Crashes that were picked one by one cannot follow an append. Select by a filter.")
        name = self._selection.version.dataset
        with system_faults():
            done = update(self._workspace, name, Path(folder), Path(out), Options(**options), title, chosen)
        table = pd.DataFrame(done.changes.table() if done.changes else [], columns=SHOWN)
        finding = " ".join(done.changes.sentences()) if done.changes else "There is nothing new to add."
        return Result(Selection(done.version), table, finding, [*done.passed_over, *done.notes])

    def warnings(
        self, folder: str | Path | None = None, *, weights: Weights | None = None, **settings: Any
    ) -> PlacesResult:
        """List the places where drivers would be warned, and with a `folder`, write the site that warns them.

        It starts from the dataset's saved settings. Keywords such as `top`, `radius_m`, `title` and `weather` change
        them for this call only.
        """
        from blackspot.driver_warnings.publishing import publish
        from blackspot.driver_warnings.saved import saved_settings

        crashes = self._selection.at("crash")
        settings |= {} if weights is None else {"weights": weights_text(weights)}
        chosen = saved_settings(self._workspace, crashes.version.dataset).changed(**settings)
        with system_faults():
            plan = publish(self._workspace, crashes, chosen, None if folder is None else Path(folder)).plan
        rows = [(*spot.at, spot.radius_m, len(spot.rules)) for spot in plan.pack.spots]
        table = pd.DataFrame(rows, columns=["longitude", "latitude", "radius_m", "rules"])
        remarks = (f"{own.judged.claim.title}: {own.remark}" for own in plan.accounts if own.remark)
        finding = f"Places where drivers are warned: {len(rows):,}. {plan.settings.words}"
        return PlacesResult(crashes, table, finding, [*plan.notes, *remarks])
