"""The clusters of a Selection's records, named in words."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.phrasing.group_names import MOST_CLUSTERS, describe_groups, lettered
from blackspot.records.grouping import Grouping
from blackspot.records.selection import Selection
from blackspot.records.spelling import not_on_offer
from blackspot.stats.coded_table import CodedTable
from blackspot.stats.contingency import coarsened
from blackspot.store.queries.arrays import coded_table

if TYPE_CHECKING:
    from blackspot.cluster.hierarchy import Hierarchical
    from blackspot.cluster.kmodes import KModes

Method = Literal["kmodes", "agglomerative", "divisive"]
METHODS: dict[Method, str] = {"kmodes": "k-modes", "agglomerative": "Agglomerative", "divisive": "Divisive"}
MOST_VALUES = 50


@dataclass(frozen=True, eq=False)
class Records:
    """The table to cluster, as read under `grouping`. `codes_of[j]` gives the code of each value of variable j."""

    selection: Selection
    grouping: Grouping | None
    table: CodedTable
    codes_of: tuple[dict[str, int], ...]


@dataclass(frozen=True, eq=False)
class Clusters:
    """Fitted clusters, numbered from the largest. `labels` has each record's; `of_fitted` renumbers the model's."""

    records: Records
    method: Method
    model: "KModes | Hierarchical"
    of_fitted: NDArray[np.intp]
    labels: NDArray[np.intp]
    names: tuple[str, ...]
    sizes: tuple[int, ...]

    @property
    def sampled(self) -> int | None:
        """How many records the tree was grown on, if not on all."""
        return None if self.method == "kmodes" else self.model.sampled_


def records_of(selection: Selection, variables: tuple[str, ...], grouping: Grouping | None = None) -> Records:
    """Read the records to cluster. `grouping` replaces the Selection's for the variables, but not for the filter."""
    if not variables:
        raise ChoiceError("Clusters need something to be made from. Choose at least one variable.")
    grouped = replace(selection, grouping=grouping or selection.grouping)
    read = coded_table(grouped, grouped.countable_names(variables, "a variable of clusters"))
    if not len(read):
        raise MissingDataError(f"No {selection.unit} match the filter, so there is nothing to cluster.")
    table, codes_of = coarsened(read, MOST_VALUES), []
    for column, states in enumerate(read.states):
        codes = np.empty(len(states), np.intp)
        codes[read.codes[:, column]] = table.codes[:, column]
        codes_of.append(dict(zip(states, codes.tolist(), strict=True)))
    return Records(selection, grouped.grouping, table, tuple(codes_of))


def estimator(method: Method, count: int, seed: int = 0) -> "KModes | Hierarchical":
    # Imported late, as scikit-learn takes a second to load.
    from blackspot.cluster.hierarchy import Hierarchical
    from blackspot.cluster.kmodes import KModes

    if method not in METHODS:
        raise not_on_offer("clustering method", method, METHODS)
    if method == "kmodes":
        return KModes(count, random_state=seed)
    return Hierarchical(count, divisive=method == "divisive", random_state=seed)


def find_clusters(records: Records, method: Method = "kmodes", count: int = 9) -> Clusters:
    """Cluster the records. Every cluster has some, so there may be fewer than `count`."""
    if not 1 <= count <= MOST_CLUSTERS:
        raise ChoiceError(f"There cannot be {count} clusters. Choose from 1 to {MOST_CLUSTERS}.")
    model = estimator(method, count).fit(records.table.codes)
    sizes = np.bincount(model.labels_)
    order = np.argsort(-sizes, kind="stable")
    of_fitted = np.argsort(order)
    labels = of_fitted[model.labels_]
    names = lettered(describe_groups(records.table, labels, unit=records.selection.unit))
    return Clusters(records, method, model, of_fitted, labels, names, tuple(sizes[order].tolist()))
