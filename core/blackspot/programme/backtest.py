"""The back-test of a programme: chosen on earlier years, how much later harm does it address, against a list of counts?

A scheme addresses each later crash at its site by the share that its measures' factors would remove. So a cheap measure
that does little earns little, however many crashes its site has.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from blackspot.appraisal.arithmetic import combined
from blackspot.appraisal.forecast import years_of
from blackspot.appraisal.measures import ALL, Measure, Measures, Severity
from blackspot.appraisal.values import Valuation
from blackspot.errors import MissingDataError
from blackspot.phrasing.quantities import some
from blackspot.phrasing.years import first_held_back
from blackspot.programme.candidates import candidates_for
from blackspot.programme.offers import Offers, Scheme
from blackspot.programme.result import Programme, rounded
from blackspot.records.selection import Selection
from blackspot.sites.counts import counted
from blackspot.sites.kinds import KindTable
from blackspot.stats.shrunk_shares import Floats
from blackspot.store import casualties
from blackspot.store.queries.arrays import coded_table
from blackspot.trends.period import period, years_covered

TERMS = (
    "Harm addressed is the value of the later crashes at the sites, each times the share that the scheme's measures "
    "would remove. The list of counts has the same sites, measures and money. It takes sites in order of their "
    "crashes, and builds at each the scheme that its appraisal ranks first, by net benefit, of those that still fit. "
    "The thrifty list builds the one with the best benefit-cost ratio instead. This tests the choice of schemes, and "
    "not the measures' effects or lives. Kept sites and your decisions play no part."
)
_RULES: dict[str, Callable[[Scheme], float]] = {
    "list of counts": lambda scheme: scheme.option.net_benefit,
    "thrifty list": lambda scheme: scheme.option.benefit_cost_ratio.central,
}


@dataclass(frozen=True)
class Tried:
    """One way of choosing, with the later crashes at its sites, their value, and the part of that value `addressed`.

    `forecast` is what the earlier years said that it would address. A list has the `ratio` of the programme's harm
    addressed to its own, with a 95% `interval`, if there were later crashes enough.
    """

    method: str
    schemes: int
    cost: float
    later_crashes: int
    later_harm: float
    forecast: float
    addressed: float
    ratio: float | None = None
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class ProgrammeBacktest:
    """The `programme` against two `lists`: the list of counts, and then the thrifty one."""

    chosen_on: str
    tested_on: str
    values: Valuation
    programme: Tried
    lists: tuple[Tried, ...]

    @property
    def finding(self) -> str:
        plain, thrifty = self.lists
        own, other = (self.values.money(rounded(each.addressed)) for each in (self.programme, plain))
        said = (
            f"Chosen on {self.chosen_on}, a programme of {some(self.programme.schemes, 'scheme')} would have "
            f"addressed {own} of the harm of {self.tested_on}, against {other} by working down the list of counts"
        )
        if not plain.ratio:
            return f"{said}. There were too few later crashes to compare them."
        also = f" Against the thrifty list: {_compared(thrifty)}." if thrifty.ratio else ""
        return f"{said}: {_compared(plain)}.{also}"


def _compared(listed: Tried) -> str:
    low, high = listed.interval or (0, np.inf)
    verdict = "" if low > 1 else ", so the list did better" if high < 1 else ", which shows no clear gain"
    return f"{listed.ratio:.2f} times as much (95% interval {low:.2f} to {high:.2f}){verdict}"


def backtest_programme(programme: Programme) -> ProgrammeBacktest:
    """Hold back the latest third of the years, and choose again for the same budget without them."""
    own = programme.candidates
    return backtest_of(
        programme.selection, programme.budget, own.measures, programme.values, own.top, programme.offers.without
    )


def backtest_of(
    selection: Selection, budget: float, measures: Measures, values: Valuation, top: int, without: Sequence[str] = ()
) -> ProgrammeBacktest:
    years = years_covered(selection)
    if (first := first_held_back(years)) is None:
        raise MissingDataError("These records have too few years to hold any back for a back-test. Select more years.")
    offers = Offers(
        candidates_for(selection.during(years[0], first - 1), measures, values, (), (), (), top), (), without
    )
    earlier = offers.candidates.appraisal.selection
    later = LaterCrashes(earlier.during(first, years[-1]), measures, values)
    programme, addressed = later.tried("programme", offers.best(budget))
    lists = []
    for name, rule in _RULES.items():
        listed, its_own = later.tried(name, down_the_list(offers, budget, rule))
        ratio, interval = ratio_of(addressed, its_own)
        lists.append(replace(listed, ratio=ratio, interval=interval))
    return ProgrammeBacktest(period(earlier), period(later.selection), values, programme, tuple(lists))


def down_the_list(offers: Offers, budget: float, rule: Callable[[Scheme], float]) -> list[Scheme]:
    """Take the sites with most crashes first, and give each its best scheme, by the rule, that pays and still fits."""
    at_site: dict[int, list[Scheme]] = {}
    for scheme in offers.schemes:
        at_site.setdefault(scheme.row, []).append(scheme)
    spots, clashes = [site.spot for site in offers.candidates.appraisal.sites], set(offers.candidates.clashes)
    chosen: list[Scheme] = []
    for row in sorted(at_site, key=lambda row: (-spots[row].crashes, -spots[row].ksi)):
        fitting = [own for own in at_site[row] if own.option.net_benefit >= 0 and own.option.cost <= budget]
        if fitting and not any((min(row, own.row), max(row, own.row)) in clashes for own in chosen):
            chosen.append(max(fitting, key=rule))
            budget -= chosen[-1].option.cost
    return chosen


class LaterCrashes:
    """The held-back crashes, each with its kinds, severity and value."""

    def __init__(self, selection: Selection, measures: Measures, values: Valuation) -> None:
        self.selection, kinds, table = (
            selection,
            KindTable(selection, measures.kinds),
            coded_table(selection, ["severity"]),
        )
        self._crashes, self._severity = table.crashes, np.array(table.states[0])[table.codes[:, 0]]
        self._of_kind = {ALL: np.ones(len(table), bool)}
        for kind, members in zip(kinds.kinds, kinds.tested(np.arange(len(table)))[0].T, strict=True):
            self._of_kind[kind.key] = self._of_kind.get(kind.key, False) | members
        self._value = _priced(values.per_crash, self._severity.tolist())
        hurt = np.zeros((len(table), len(casualties.HURT)))
        if casualties.records_casualties(selection.version):
            hurt = (
                casualties.per_crash(selection).reindex(table.crashes, fill_value=0)[list(casualties.HURT)].to_numpy()
            )
        hurt = np.where(hurt.any(axis=1, keepdims=True), hurt, self._severity[:, None] == np.array(casualties.HURT))
        self._value += hurt @ _priced(values.per_casualty, casualties.HURT)
        # Whether a severe crash kills is largely chance, and one death would otherwise decide the comparison.
        if (severe := np.isin(self._severity, ["fatal", "serious"])).any():
            self._value[severe] = self._value[severe].mean()

    def tried(self, method: str, schemes: Sequence[Scheme]) -> tuple[Tried, Floats]:
        """The totals, and the value addressed of each later crash."""
        removed, held = np.zeros(len(self._crashes)), np.zeros(len(self._crashes), bool)
        for scheme, spot in zip(schemes, counted(self.selection, [own.site.parts for own in schemes]), strict=True):
            rows = self._crashes.searchsorted(spot.members)
            rows, measures, share = rows[~held[rows]], scheme.option.measures, scheme.appraised.layout.share
            anywhere = [own for own in measures if not own.forms]  # the others act only on the junction or section
            removed[rows] = 1 - share * self._factors(measures, rows) - (1 - share) * self._factors(anywhere, rows)
            held[rows] = True
        cost, addressed = sum(own.option.cost for own in schemes), removed * self._value
        harm = float(self._value[held].sum())
        forecast = years_of(self.selection) * sum(own.option.first_year_benefit.central for own in schemes)
        return Tried(method, len(schemes), cost, int(held.sum()), harm, forecast, float(addressed.sum())), addressed

    def _factors(self, measures: Sequence[Measure], rows: np.ndarray) -> Floats:
        factors = np.ones((len(measures) or 1, len(rows)))
        for own, measure in zip(factors, measures, strict=False):
            for effect in (effect for effect in measure.effects if effect.kind in self._of_kind):
                is_as_severe = np.isin(self._severity[rows], effect.severities) | (not effect.severities)
                own[self._of_kind[effect.kind][rows] & is_as_severe] = effect.factor
        found: Floats = reduce(combined, factors)
        return found


def _priced(table: dict[Severity, float], severities: Iterable[str]) -> Floats:
    prices: dict[str, float] = {"injury": table.get("slight", 0), **{str(key): own for key, own in table.items()}}
    return np.array([prices.get(own, 0) for own in severities], float)


def ratio_of(own: Floats, other: Floats) -> tuple[float | None, tuple[float, float] | None]:
    """The ratio of two sums over the same Poisson crashes, with its interval by the delta method on its logarithm."""
    if own.sum() <= 0 or other.sum() <= 0:
        return None, None
    ratio = float(own.sum() / other.sum())
    spread = float(np.exp(1.96 * np.linalg.norm(own / own.sum() - other / other.sum())))
    return ratio, (ratio / spread, ratio * spread)
