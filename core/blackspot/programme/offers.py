"""The schemes that are on offer once the engineer's decisions are applied, and the best of them for a budget."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from blackspot.appraisal.decisions import Decision
from blackspot.appraisal.options import Option, SiteAppraisal
from blackspot.errors import ChoiceError
from blackspot.programme.candidates import Candidates
from blackspot.programme.knapsack import Knapsack
from blackspot.sites.site import Site
from blackspot.store.results import always_cached

# Sites with few crashes often have equal savings. A kept one wins the tie, or adopting a programme could change it.
_TIE_BREAK = 1e-7


@dataclass(frozen=True, eq=False)
class Scheme:
    """An option at a site, which is this `row` of the candidates. A site that is not kept has the `number` 0."""

    row: int
    site: Site
    appraised: SiteAppraisal = field(repr=False)
    option: Option
    area: str | None
    is_required: bool


class Offers:
    """Every scheme that may be chosen. `decisions` are by the candidates' rows, and `notes` say which have lapsed.

    The measures that it does `without` are offered only where a decision requires them by name.
    """

    def __init__(self, candidates: Candidates, decisions: Sequence[Decision] = (), without: Sequence[str] = ()) -> None:
        self.without = tuple(candidates.measures.named(key).key for key in without)
        self.candidates, currency = candidates, candidates.appraisal.currency
        self.decisions = {row: own for own in decisions if (row := candidates.row_of(own.site)) is not None}
        names = "; ".join(candidates.measures.named(key).name for key in without)
        self.notes = [f"Left out, as you asked: {names}."] if without else []
        self.schemes: list[Scheme] = []
        for row, (site, appraised) in enumerate(zip(candidates.sites, candidates.appraisal.sites, strict=True)):
            options, is_required, decision = appraised.options, False, self.decisions.get(row)
            if decision:
                options = tuple(filter(decision.allows, decision.priced(appraised, currency)))
            if without and not (decision and decision.measures):
                options = tuple(own for own in options if set(without).isdisjoint(own.keys))
            if decision:
                if (is_required := decision.ruling == "required") and not options:
                    lack = "that scheme is not" if decision.measures else "no scheme is"
                    raise ChoiceError(
                        f"“{site.name}” is required, but {lack} proposed there on these records. "
                        "Undo that decision, or change the filter or the measures."
                    )
                if {own[0] for own in decision.costs} - {own[0] for own in decision.costs if own[1] == currency}:
                    self.notes.append(f"Your cost for “{site.name}” is not in {currency}, so it is not used.")
            self.schemes += [Scheme(row, site, appraised, own, candidates.areas[row], is_required) for own in options]
        self.notes += [
            f"“{own.site.name}” is required, but is left out with the kept site that it overlaps."
            for own in decisions
            if own.ruling == "required" and candidates.row_of(own.site) is None and not candidates.is_closed(own.site)
        ]
        self._required = {own.row for own in self.schemes if own.is_required}
        for pair in candidates.clashes:
            if self._required.issuperset(pair):
                first, second = (candidates.sites[row].name for row in pair)
                raise ChoiceError(
                    f"“{first}” and “{second}” overlap, so they would save the same crashes. Require one."
                )
        self._site = np.array([own.row for own in self.schemes], np.intp)
        self._cents = np.rint([100 * own.option.cost for own in self.schemes])  # whole, so that their sums are exact
        favour = np.array([1 + _TIE_BREAK * bool(own.site.number) for own in self.schemes])[:, None]
        self._benefit = 100 * favour * np.array([own.option.benefit for own in self.schemes]).reshape(-1, 3)

    def best(self, budget: float, case: Literal["low", "central", "high"] = "central") -> tuple[Scheme, ...]:
        """The schemes with the most benefit in that case, the greatest first."""
        least = sum(self._cents[self._site == row].min() for row in self._required)
        if least > (cents := round(100 * budget)):
            money = self.candidates.appraisal.values.money
            raise ChoiceError(
                f"The required schemes cost {money(least / 100)}, which is over the budget of {money(budget)}. "
                "Raise the budget, or require fewer."
            )
        benefit = self._benefit[:, ("low", "central", "high").index(case)]
        columns = self._site.tobytes(), self._cents.tobytes(), bytes(benefit.tobytes())
        rows = _best(*columns, frozenset(self._required), self.candidates.clashes, cents)
        return tuple(self.schemes[row] for row in rows[np.argsort(-benefit[rows], kind="stable")])


@always_cached
def _best(
    site: bytes,
    cost: bytes,
    benefit: bytes,
    required: frozenset[int],
    clashes: tuple[tuple[int, int], ...],
    budget: int,
) -> NDArray[np.intp]:
    """The arrays come as bytes, so that the cache knows a knapsack by its content."""
    arrays = np.frombuffer(site, np.intp), np.frombuffer(cost), np.frombuffer(benefit)
    return Knapsack(*arrays, required, clashes).best(budget)
