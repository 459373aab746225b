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

    def save(self, path: str | Path, *, title: str = "") -> None:
        """Write the committee's paper as a .docx, .pdf or .html file, or the schemes as .csv, .xlsx or .geojson."""
        from blackspot.report.programme_paper import write_programme

        with system_faults():
            write_programme(self._programme, Path(path), title)

    def adopt(self) -> Result:
        """Keep its sites with their measures and forecasts, in place of any programme of the same name.

        It lists the sites that changed, which are none if it was adopted already.
        """
        from blackspot.programme.adopting import adopt

        with system_faults():
            done = adopt(self._programme)
        table = pd.DataFrame([(site.name, site.status) for site in done.changed], columns=["site", "status"])
        return Result(self._selection, table, done.sentence)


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
        signals: Mapping[str, bool] | None = None,
        without: str | Sequence[str] = (),
        top: int = 500,
        saved: bool = True,
        name: str = "",
    ) -> ProgrammeResult:
        """Choose the sites and measures that save the most for a `budget`, at `values` such as "gb" or "usa".

        To `require`, `exclude` or give `costs`, name a site, or some measures there, as in "Mill Road=humps+lighting".
        `signals` says which sites have traffic signals, as in {"Mill Road": True}. These add to the decisions `saved`
        on the Programme page. It chooses among `top` found sites and the kept ones, and uses none of the measures that
        it is to do `without`. Its `name` is this year's, unless one is given.
        """
        from blackspot.programme.asking import asked_programme

        require, exclude, without = ([own] if isinstance(own, str) else own for own in (require, exclude, without))
        return ProgrammeResult(
            asked_programme(
                self._selection,
                budget,
                values,
                require,
                exclude,
                costs,
                signals=signals,
                without=without,
                top=top,
                saved=saved,
                name=name,
            )
        )

    def outcomes(self) -> Result:
        """Compare each adopted scheme's crashes with its forecast. The finding pools each programme's schemes."""
        from blackspot.sites.kept import kept_sites
        from blackspot.sites.outcomes import NONE_ADOPTED, TERMS, outcome_frame, programme_outcomes

        found = programme_outcomes(self._selection, kept_sites(self._workspace, self._selection.version.dataset))
        finding = " ".join(f"{own.name}: {own.sentence}" for own in found) or NONE_ADOPTED
        return Result(self._selection.unfiltered(), outcome_frame(found), finding, [TERMS] if found else [])
