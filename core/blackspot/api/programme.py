"""The programme of schemes that saves the most for a budget."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from blackspot.api.results import PlacesResult, Result
from blackspot.api.selected import Selected
from blackspot.errors import system_faults

if TYPE_CHECKING:
    from blackspot.programme.result import Programme


class ProgrammeResult(PlacesResult):
    """A programme, with a row for each scheme. Savings are a year, and `benefit` is a present value."""

    def __init__(self, programme: "Programme") -> None:
        from blackspot.programme.tables import scheme_frame

        self._programme = programme
        super().__init__(programme.selection, scheme_frame(programme), programme.finding, programme.notes)

    @property
    def cost(self) -> float:
        """What the schemes cost to build."""
        return self._programme.cost

    @property
    def benefit(self) -> float:
        """The present value of what they save over their lives, less upkeep."""
        return self._programme.benefit.central

    @property
    def currency(self) -> str:
        """The currency of every sum, such as "GBP"."""
        return self._programme.currency

    def with_a_tenth_more(self) -> "ProgrammeResult":
        """The programme for a budget that is a tenth larger."""
        return ProgrammeResult(self._programme.with_a_tenth_more)

    def by_area(self) -> pd.DataFrame:
        """Each area's share of the cost, beside its share of the fatal and serious crashes."""
        from blackspot.programme.shares import by_area

        return by_area(self._programme)

    def by_road_user(self) -> pd.DataFrame:
        """Each road user's share of the cost, beside their share of the people killed or seriously injured."""
        from blackspot.programme.shares import by_road_user

        return by_road_user(self._programme)

    def backtest(self) -> Result:
        """Choose again without the latest years, and compare the harm addressed in them with a list of counts."""
        from blackspot.programme.backtest import TERMS, backtest_programme

        trial = backtest_programme(self._programme)
        table = pd.DataFrame(map(asdict, (trial.programme, *trial.lists)))
        return Result(self._selection, table, trial.finding, [TERMS])

    def save(self, path: str | Path) -> None:
        """Write the schemes as a .csv, .xlsx or .geojson file."""
        from blackspot.programme.tables import write_schemes

        with system_faults():
            write_schemes(self._programme, Path(path))


class Programmes(Selected):
    """The Dataset's programme of schemes."""

    def programme(
        self,
        budget: float,
        values: str,
        *,
        require: str | Sequence[str] = (),
        exclude: str | Sequence[str] = (),
        costs: Mapping[str, float] | None = None,
        without: str | Sequence[str] = (),
        top: int = 500,
        saved: bool = True,
    ) -> ProgrammeResult:
        """Choose the sites and measures that save the most for a `budget`, at `values` such as "gb" or "usa".

        To `require`, `exclude` or give `costs`, name a site, or some measures there, as in "Mill Road=humps+lighting".
        These add to the decisions `saved` on the Programme page. It chooses among `top` found sites and the kept ones,
        and uses none of the measures that it is to do `without`.
        """
        from blackspot.programme.asking import asked_programme

        require, exclude, without = ([own] if isinstance(own, str) else own for own in (require, exclude, without))
        return ProgrammeResult(
            asked_programme(
                self._selection, budget, values, require, exclude, costs, without=without, top=top, saved=saved
            )
        )
