"""A network's probabilities, and exact inference from them. Nodes and states are numbers, whatever the labels.

pgmpy gives the same answers, and is the tests' reference, but importing it takes longer than learning the network.
"""

import itertools
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blackspot.errors import ChoiceError
from blackspot.network.knowledge import Arcs
from blackspot.network.learning import Network
from blackspot.network.scores import Scorer, parents_in
from blackspot.store.results import always_cached

# Column -> the codes that it may have, in the sample's `named` table.
Given = Mapping[int, Sequence[int]]
# A table, and the column of each of its axes.
Factor = tuple[NDArray[np.float64], tuple[int, ...]]
MOST_ANSWERS, MOST_CELLS_IN_A_STEP = 100_000, 20_000_000
_CELLS_WORTH_A_PLAN = 20_000


def factors_of(scorer: Scorer, arcs: Arcs) -> list[Factor]:
    """Each variable's conditional table, with an axis for each parent and the last for the variable."""
    families = [(*parents_in(arcs, child), child) for child in range(len(scorer.sizes))]
    return [
        (scorer.probabilities(family[-1], family[:-1]).reshape([scorer.sizes[column] for column in family]), family)
        for family in families
    ]


@always_cached
def _factors(network: Network) -> list[Factor]:
    return factors_of(network.sample.scorer, network.arcs)


def with_ancestors(factors: Sequence[Factor], columns: Iterable[int]) -> set[int]:
    found = set(columns)
    while more := {parent for child in found for parent in factors[child][1]} - found:
        found |= more
    return found


class Inference:
    """Exact answers under one body of evidence, by variable elimination."""

    def __init__(self, network: Network, given: Given) -> None:
        self.sizes = [len(states) for states in network.sample.table.states]
        self._factors, self._fixed = _factors(network), dict[int, int]()
        self._likelihoods: list[Factor] = []  # of the variables that have one of several values
        self._pools, self._shares = network.sample.pools, list(network.sample.shares_of_pool)
        observed = []
        for column, codes in sorted(given.items()):
            pools = self._pools[column]
            if (allowed := np.isin(np.arange(len(pools)), codes)).all():
                continue
            observed.append(column)
            shares = self._shares[column] * allowed
            likelihoods = np.bincount(pools, shares).clip(max=1)
            self._shares[column] = shares / np.where(allowed, likelihoods[pools], 1)
            if len(codes) == 1:
                self._fixed[column] = int(pools[codes[0]])
            else:
                self._likelihoods.append((likelihoods, (column,)))
        self._behind_evidence = with_ancestors(self._factors, observed)

    def joint(self, columns: Sequence[int]) -> NDArray[np.float64]:
        """The joint distribution, with an axis for each column. None may be fixed by the evidence."""
        needed = with_ancestors(self._factors, columns) | self._behind_evidence  # the other tables sum to 1
        factors = [*(self._reduced(*self._factors[child]) for child in sorted(needed)), *self._likelihoods]
        steps = list(_steps([set(scope) for _, scope in factors], columns, self.sizes))
        if math.prod(self.sizes[column] for column in columns) > MOST_ANSWERS or any(
            cells > MOST_CELLS_IN_A_STEP for cells, _, _ in steps
        ):
            raise ChoiceError(
                "That question has too many combinations to work out. "
                "Ask about fewer variables, or ones with fewer values."
            )
        for cells, column, left in steps:
            summed = _product([factor for factor in factors if column in factor[1]], sorted(left), cells)
            factors = [*(factor for factor in factors if column not in factor[1]), summed]
        return _product(factors, columns, 0)[0]

    def _reduced(self, table: NDArray[np.float64], family: tuple[int, ...]) -> Factor:
        places = tuple(self._fixed.get(column, slice(None)) for column in family)
        return table[places], tuple(column for column in family if column not in self._fixed)

    def named_joint(self, columns: Sequence[int]) -> NDArray[np.float64]:
        """`joint`, with each pool's probability shared among its labels as its records are."""
        found = self.joint(columns)[np.ix_(*(self._pools[column] for column in columns))]
        return found * math.prod(np.ix_(*(self._shares[column] for column in columns)))

    def marginal(self, column: int) -> NDArray[np.float64]:
        if column in self._fixed:
            return np.eye(self.sizes[column])[self._fixed[column]]
        return self.joint([column])

    def bears_on(self, columns: Sequence[int]) -> bool:
        """Two sets of variables with no ancestor in common are independent."""
        return bool(with_ancestors(self._factors, columns) & self._behind_evidence)


def _product(factors: Sequence[Factor], kept: Sequence[int], cells: int) -> Factor:
    """The factors multiplied, summed over all but the `kept` columns, and scaled to a total of 1."""
    operands: list[Any] = [part for table, scope in factors for part in (table, list(scope))]
    table = np.einsum(*operands, list(kept), optimize=cells > _CELLS_WORTH_A_PLAN)
    return table / table.sum(), tuple(kept)


def _steps(scopes: list[set[int]], kept: Collection[int], sizes: Sequence[int]) -> Iterator[tuple[int, int, set[int]]]:
    """Summing all but the `kept` variables out of tables of these scopes, cheapest first. For each step: the cells of
    its table, the variable that goes, and those that are left."""
    free = set().union(*scopes) - {*kept}
    while free:
        merged = {column: set().union(*(s for s in scopes if column in s)) for column in free}
        cells, column = min((math.prod(sizes[i] for i in scope), column) for column, scope in merged.items())
        scopes, free = [*(s for s in scopes if column not in s), merged[column] - {column}], free - {column}
        yield cells, column, scopes[-1]


def largest_step(scopes: list[set[int]], sizes: Sequence[int]) -> int:
    """The largest table made in summing every variable out of tables of these scopes."""
    return max((cells for cells, _, _ in _steps(scopes, (), sizes)), default=0)


def conditional_table(network: Network, name: str) -> pd.DataFrame:
    """A variable's conditional probability table: a row for each combination of its parents, with its record count."""
    table = network.sample.table
    column = [field.name for field in table.fields].index(name)
    parents = parents_in(network.arcs, column)

    def words(column: int) -> list[str]:
        return [table.fields[column].word(state) for state in table.states[column]]

    frame = pd.DataFrame(network.sample.scorer.probabilities(column, parents), columns=words(column))
    frame.insert(0, "(records)", network.sample.scorer.counts(column, parents).sum(axis=1).astype(int))
    labels = [" · ".join(combination) for combination in itertools.product(*map(words, parents))]
    return frame.set_axis(
        pd.Index(
            labels if parents else ["All"], name=" · ".join(table.fields[p].label for p in parents) or "No parents"
        )
    )
