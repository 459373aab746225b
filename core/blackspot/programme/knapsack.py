"""The exact choice of options for a budget: a multiple-choice knapsack, in which some pairs of sites clash."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blackspot.errors import ChoiceError
from blackspot.programme.hushing import solver_hushed

_OUT_OF_TIME, _INFEASIBLE = 1, 2  # statuses of milp
_CORE, _PATIENCE_S = 24, 30
_ROUNDING, _SCALE = 1e-9, 1e4  # the solver is given the dearest option's cost as _SCALE
_WHOLE = 1e-6
# Among so few options, HiGHS's heuristics, cuts and trial branches take longer than finding and proving the best.
_HEURISTICS = ("feasibility_jump", "rins", "rens", "root_reduced_cost")
_OPTIONS = {"mip_rel_gap": 0, "presolve": False, "mip_pool_soft_limit": 1, "mip_pscost_minreliable": 0}
_OPTIONS |= {f"mip_heuristic_run_{name}": False for name in _HEURISTICS}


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
        return self._by_cores(rows, budget) if len(rows) else rows

    def _undominated(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """The options that save more than every cheaper one at their site, in order of site and cost."""
        rows = rows[np.lexsort((-self.benefit[rows], self.cost[rows], self.site[rows]))]
        rising = self.site[rows] * len(rows) + np.unique(self.benefit[rows], return_inverse=True)[1]
        return rows[np.diff(np.maximum.accumulate(rising), prepend=-1) > 0]

    def _by_cores(self, rows: NDArray[np.intp], budget: float) -> NDArray[np.intp]:
        """Solve among the options nearest the margin, then among all that could beat that (reduced-cost fixing).

        At any price on money, no choice beats the budget's worth plus each site's best surplus. An option that falls
        short of its site's best by more than that bound exceeds a known choice cannot improve on it. Nor can leaving
        out a site whose surplus is as large.
        """
        sites, site = np.unique(self.site[rows], return_inverse=True)
        cost, benefit = self.cost[rows], self.benefit[rows]
        starts, is_required = np.flatnonzero(np.diff(site, prepend=-1)), np.isin(sites, list(self.required))

        def surplus_at(price: float) -> NDArray[np.float64]:
            surplus = np.maximum.reduceat(benefit - price * cost, starts)
            return np.where(is_required, surplus, surplus.clip(min=0))

        low, price = 0.0, float(np.max(benefit / cost.clip(min=1), initial=1))
        for _ in range(50):  # the bound is convex in the price
            third = (price - low) / 3
            falls = surplus_at(low + third).sum() > surplus_at(price - third).sum() + third * budget
            low, price = (low + third, price) if falls else (low, price - third)
        surplus = surplus_at(price)
        bound, shortfall = price * budget + surplus.sum(), surplus[site] - (benefit - price * cost)
        margins = np.sort(np.r_[shortfall[shortfall > 0], surplus[~is_required & (surplus > 0)], np.inf])
        size, slack = _CORE, margins[:_CORE][-1]
        while True:
            chosen = self._solved(rows[shortfall <= slack], sites[is_required | (surplus > slack)], budget)
            gap = np.inf if chosen is None else bound - self.benefit[chosen].sum() + _ROUNDING * abs(bound)
            if chosen is not None and margins[margins > slack].min(initial=np.inf) > gap:
                return chosen
            assert slack < np.inf, "the budget does not pay for the required sites"
            size *= 4
            slack = min(gap, margins[:size][-1])

    def _solved(self, rows: NDArray[np.intp], taken: NDArray[np.intp], budget: float) -> NDArray[np.intp] | None:
        """The best of these options that gives each `taken` site one, or None if there is no such choice.

        Many options cost the same, and the solver would try every swap of them. So it branches on how many are chosen
        that cost at least each amount. Given those, the rest is an assignment of sites to costs, whose best answer is
        in whole options by itself, unless clashes or ties come into it.
        """
        from scipy.optimize import Bounds, LinearConstraint, milp
        from scipy.sparse import csr_array, eye_array, hstack

        clashing = np.isin(self.site[rows], list(self.clashes))
        is_fixed = np.isin(self.site[rows], taken) & (np.bincount(self.site[rows])[self.site[rows]] == 1) & ~clashing
        fixed, rows = rows[is_fixed], rows[~is_fixed]
        if (left := budget - self.cost[fixed].sum()) < 0 or not len(rows):
            return None if left < 0 else fixed
        sites, site = np.unique(self.site[rows], return_inverse=True)
        costs, of_cost, alike = np.unique(self.cost[rows], return_inverse=True, return_counts=True)
        count, unit = len(rows), max(costs[-1], 1) / _SCALE
        width, each = count + len(costs), np.arange(count)
        at_site = csr_array((np.ones(count), (site, each)), shape=(len(sites), width))
        steps = eye_array(len(costs), k=1) - eye_array(len(costs))
        counting = hstack([csr_array((np.ones(count), (of_cost, each))), steps])
        rules = [
            LinearConstraint(np.r_[np.zeros(count), np.diff(costs, prepend=0) / unit], ub=left / unit),
            LinearConstraint(counting, 0, 0),
            LinearConstraint(at_site, np.isin(sites, taken), 1),
        ]
        pairs = np.array(list(self.clashes), np.intp).reshape(-1, 2)
        if len(pairs := sites.searchsorted(pairs[np.isin(pairs, sites).all(axis=1)])):
            rules.append(LinearConstraint(at_site[pairs[:, 0]] + at_site[pairs[:, 1]], ub=1))
        is_whole = np.arange(width) >= count
        while True:
            with solver_hushed():
                found = milp(
                    np.r_[-self.benefit[rows] / unit, np.zeros(len(costs))],
                    constraints=rules,
                    integrality=is_whole,
                    bounds=Bounds(0, np.r_[np.ones(count), alike[::-1].cumsum()[::-1]]),
                    options=_OPTIONS | {"time_limit": _PATIENCE_S},
                )
            if found.status == _INFEASIBLE:
                return None
            if found.status == _OUT_OF_TIME:
                raise ChoiceError(
                    f"The best programme was not proved within {_PATIENCE_S} s. Try another budget or fewer sites."
                )
            assert found.success, found.message
            chosen = found.x[:count] > 0.5
            if not is_whole.all() and np.abs(found.x[:count] - chosen).max() > _WHOLE:
                is_whole[:] = True
                continue
            if self.cost[rows[chosen]].sum() <= left:
                return np.sort(np.r_[fixed, rows[chosen]])
            over = np.r_[chosen, np.zeros(len(costs))]  # it was over budget, within HiGHS's tolerance
            rules.append(LinearConstraint(over, ub=chosen.sum() - 1))
