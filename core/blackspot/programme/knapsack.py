"""The exact choice of options for a budget: a multiple-choice knapsack, in which some pairs of sites clash."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Knapsack:
    """Options, each with its `site`, `cost` and `benefit`. A site takes at most one, and a `required` site exactly one.

    No two sites that are a pair in `clashes` are both chosen. The required sites must not clash with each other, and
    the budget must pay for their cheapest options.
    """

    site: NDArray[np.intp]
    cost: NDArray[np.float64]
    benefit: NDArray[np.float64]
    required: Collection[int] = ()
    clashes: Collection[tuple[int, int]] = ()

    def best(self, budget: float) -> NDArray[np.intp]:
        """The options with the most benefit in all, ascending. Only a required site's may cost more than it saves."""
        is_required = np.isin(self.site, list(self.required))
        blocked = [b for pair in self.clashes for a, b in (pair, pair[::-1]) if a in self.required]
        pays = (self.benefit >= self.cost) & (self.benefit > 0) & ~np.isin(self.site, blocked)
        rows = self._undominated(np.flatnonzero((pays | is_required) & (self.cost <= budget)))
        return self._solved(self._promising(rows, budget), budget) if len(rows) else rows

    def _undominated(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """The options that save more than every cheaper one at their site, in order of site and cost."""
        rows = rows[np.lexsort((-self.benefit[rows], self.cost[rows], self.site[rows]))]
        rising = self.site[rows] * len(rows) + np.unique(self.benefit[rows], return_inverse=True)[1]
        return rows[np.diff(np.maximum.accumulate(rising), prepend=-1) > 0]

    def _promising(self, rows: NDArray[np.intp], budget: float) -> NDArray[np.intp]:
        """Drop options that cannot be in the best choice (reduced-cost fixing), which leaves the solver few.

        At any price on money, no choice beats the budget's worth plus each site's best surplus. An option that falls
        short of its site's best by more than that bound exceeds a choice already known cannot improve on it.
        """
        sites, site = np.unique(self.site[rows], return_inverse=True)
        cost, benefit = self.cost[rows], self.benefit[rows]
        starts, is_required = np.flatnonzero(np.diff(site, prepend=-1)), np.isin(sites, list(self.required))

        def best_at(price: float) -> tuple[NDArray[np.float64], float]:
            surplus = np.maximum.reduceat(benefit - price * cost, starts)
            surplus = np.where(is_required, surplus, surplus.clip(min=0))
            return surplus, price * budget + surplus.sum()

        low, high = 0.0, float(np.max(benefit / cost.clip(min=1), initial=1))
        for _ in range(40):  # the bound is convex in the price
            third = (high - low) / 3
            falls = best_at(low + third)[1] > best_at(high - third)[1]
            low, high = (low + third, high) if falls else (low, high - third)
        surplus, bound = best_at(high)
        shortfall = surplus[site] - (benefit - high * cost)
        known = self._greedy(
            rows[np.lexsort((-benefit / cost.clip(min=1), shortfall))], rows[starts[is_required]], budget
        )
        return rows[shortfall <= bound - known + _ROUNDING * abs(bound)]

    def _greedy(self, order: NDArray[np.intp], cheapest: NDArray[np.intp], budget: float) -> float:
        """The benefit of a feasible choice: the required sites' `cheapest`, then whatever adds benefit and fits."""
        rivals: dict[int, set[int]] = {}
        for a, b in self.clashes:
            rivals.setdefault(a, set()).add(b)
            rivals.setdefault(b, set()).add(a)
        held = {int(self.site[row]): (float(self.cost[row]), float(self.benefit[row])) for row in cheapest}
        left = budget - sum(cost for cost, _ in held.values())
        for site, cost, benefit in zip(*(a[order].tolist() for a in (self.site, self.cost, self.benefit)), strict=True):
            paid, saved = held.get(site, (0, 0))
            if benefit > saved and cost - paid <= left and not any(own in held for own in rivals.get(site, ())):
                held[site], left = (cost, benefit), left - (cost - paid)
        return sum(benefit for _, benefit in held.values())

    def _solved(self, rows: NDArray[np.intp], budget: float) -> NDArray[np.intp]:
        from scipy.optimize import Bounds, LinearConstraint, milp
        from scipy.sparse import csr_array

        sites, site = np.unique(self.site[rows], return_inverse=True)
        at_site = csr_array((np.ones(len(rows)), (site, np.arange(len(rows)))))
        rules = [
            LinearConstraint(self.cost[rows], ub=budget),
            LinearConstraint(at_site, np.isin(sites, list(self.required)), 1),
        ]
        pairs = np.array(list(self.clashes), np.intp).reshape(-1, 2)
        if len(pairs := sites.searchsorted(pairs[np.isin(pairs, sites).all(axis=1)])):
            rules.append(LinearConstraint(at_site[pairs[:, 0]] + at_site[pairs[:, 1]], ub=1))
        while True:
            found = milp(
                -self.benefit[rows],
                constraints=rules,
                integrality=np.ones(len(rows)),
                bounds=Bounds(0, 1),
                options={"mip_rel_gap": 0, "presolve": False},
            )
            assert found.success, found.message
            chosen = found.x > 0.5
            if self.cost[rows[chosen]].sum() <= budget:
                return np.sort(rows[chosen])
            rules.append(LinearConstraint(chosen, ub=chosen.sum() - 1))  # it was over budget, within HiGHS's tolerance
