"""Progress over time: one period against another, and targets."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

import pandas as pd

from blackspot.api.filters import Names, names_of
from blackspot.api.results import Result
from blackspot.api.selected import Selected
from blackspot.errors import ChoiceError, system_faults
from blackspot.records.selection import Selection
from blackspot.records.spelling import not_on_offer
from blackspot.store.selecting import Dates, Years, span_of_dates, span_of_years

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from blackspot.api.places import SpotsResult
    from blackspot.targets.target import Target


class TargetResult(Result):
    """Progress towards a target: a row for the whole area, each district and each group, told apart by `kind`."""

    def __init__(self, selection: Selection, target: "Target") -> None:
        from blackspot.targets import progress

        self._found = progress.progress(selection, target)
        parts = {"all": {"All": self._found}, "district": progress.by_district(selection, target)}
        parts["group"] = progress.by_group(selection, target)
        rows = [{"kind": kind, "name": name, **own.figures()} for kind in parts for name, own in parts[kind].items()]
        notes = [f"The goal is {target.goal_words}."]
        super().__init__(progress.over_all_years(selection), pd.DataFrame(rows), self._found.sentence, notes)

    def figure(self) -> "Figure":
        """A chart of the twelve-month figure against the path, with the forecast."""
        from blackspot.charts.targets import progress_chart

        return progress_chart(self._found)


class Progress(Selected):
    """The Dataset's comparisons over time."""

    def against(
        self,
        years: Years | None = None,
        *,
        dates: Dates | None = None,
        by: Names | None = None,
        at: "SpotsResult | Literal['sites'] | None" = None,
    ) -> Result:
        """Set the selected period against other `years` or `dates`, or with neither, against the period before.

        The rows are the headline figures, the values of the fields `by`, or the places `at`: a result of `spots`, or
        "sites" for the kept ones.
        """
        from blackspot.api.places import SpotsResult
        from blackspot.sites.against import site_changes, spot_changes
        from blackspot.sites.kept import kept_sites
        from blackspot.trends.against import PREVIOUS, periods
        from blackspot.trends.against_tables import changes_by, headline_changes

        if (years is not None and dates is not None) or (by is not None and at is not None):
            raise ChoiceError("Give years or dates, not both, and by or at, not both.")
        other = "{}..{}".format(*span_of_dates(dates)) if dates else PREVIOUS
        if years not in (None, PREVIOUS):
            other = "{}-{}".format(*span_of_years(years))
        compared = periods(self._selection, other)
        if isinstance(at, SpotsResult):
            found = spot_changes(compared, at._found)
        elif at == "sites":
            found = site_changes(compared, kept_sites(self._workspace, self._selection.version.dataset))
        elif at is not None:
            raise ChoiceError('at takes a result of spots(), or "sites".')
        else:
            found = changes_by(compared, *names) if (names := names_of(by)) else headline_changes(compared)
        return Result(self._selection, found.table, f"The {found.counted} of {found.title}.", found.notes)

    def targets(self) -> dict[str, TargetResult]:
        """Progress towards each saved target, by name. A target has its own years, so selected ones are ignored."""
        from blackspot.targets.target import saved_targets

        saved = saved_targets(self._workspace, self._selection.version.dataset)
        return {own.name: TargetResult(self._selection, own) for own in saved}

    def target(
        self,
        *,
        baseline: Years,
        by: int,
        measure: str = "ksi",
        reduction: float = 50,
        baseline_figure: float | None = None,
        baseline_of: Mapping[str, float] | None = None,
        save_as: str | None = None,
    ) -> TargetResult:
        """Judge a cut of `reduction` per cent by a year. With `save_as`, it is also saved with the dataset.

        `measure` is "ksi", "killed", "casualties", "ksi_crashes" or "crashes". `baseline_figure` is the yearly average
        in the baseline's years, where the records do not give it, and `baseline_of` has those of districts and groups.
        """
        from blackspot.targets.progress import set_target, with_part_figures
        from blackspot.targets.target import MEASURES, Target

        if measure not in MEASURES:
            raise not_on_offer("measure", measure, MEASURES)
        goal = {"measure": measure, "reduction": reduction, "by": by, "baseline_figure": baseline_figure}
        target = Target.checked(name=save_as or "", baseline=span_of_years(baseline), **goal)
        target = with_part_figures(self._selection, target, (baseline_of or {}).items())
        if save_as is not None:
            with system_faults():
                set_target(self._workspace, self._selection, target)
        return TargetResult(self._selection, target)

    def remove_target(self, name: str) -> None:
        """Remove a saved target."""
        from blackspot.targets.target import remove_target

        with system_faults():
            remove_target(self._workspace, self._selection.version.dataset, name)
