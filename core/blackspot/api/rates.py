"""Areas compared per head or per vehicle-km."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from blackspot.api.results import Result
from blackspot.api.selected import Selected
from blackspot.errors import system_faults

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from blackspot.rates.comparing import Rates


class RatesResult(Result):
    """A row for each area, with the highest shrunken rate first."""

    def __init__(self, rates: "Rates") -> None:
        super().__init__(rates.selection, rates.areas, rates.finding, rates.notes)
        self._rates = rates

    @property
    def unit(self) -> str:
        """What the rates are, such as "crashes per 100,000 people a year"."""
        return self._rates.unit

    @property
    def unmatched(self) -> pd.DataFrame:
        """The areas of the records and of the table that were left out, and why."""
        return self._rates.unmatched.copy()

    def figure(self) -> "Figure":
        """The funnel plot: each area's rate, with the limits that chance allows."""
        from blackspot.charts.rates import funnel_plot

        return funnel_plot(self._rates)


class RateAnalyses(Selected):
    def add_exposure(self, file: str | Path, *, figures: str | None = None, unit: str | None = None) -> None:
        """Save a table of population or distance travelled with the dataset, in place of any other of its kind.

        If the table leaves it open, `figures` names the column and `unit` its unit, such as "vehicle-miles".
        """
        from blackspot.rates.adding import add_table

        with system_faults():
            add_table(self._selection.version, file, figures, unit)

    def rates(self, per: str | None = None) -> RatesResult:
        """Compare areas per head of "population", or per vehicle-km of "travel", by the dataset's saved table."""
        from blackspot.rates.comparing import compare_areas
        from blackspot.rates.exposure import saved_table

        table = saved_table(self._workspace, self._selection.version.dataset, per)
        return RatesResult(compare_areas(self._selection, table))
