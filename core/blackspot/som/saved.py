"""A clustering kept as plain data, which labels the crashes of any later version without training again."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from blackspot.errors import ChoiceError
from blackspot.records.documents import Document
from blackspot.records.grouping import Grouping
from blackspot.records.selection import Condition, Filter, Selection
from blackspot.records.version import Version
from blackspot.som.clusters import Clusters
from blackspot.som.encoding import Encoder, Encoding
from blackspot.som.fit import Som, match_rows
from blackspot.som.settings import SomSettings
from blackspot.store.arrays import coded_table, coordinates


class SavedClustering(Document):
    """It labels crashes of any year that meet the `conditions` that it was trained under. `made_from` is a record."""

    made_from: dict[str, object]
    settings: SomSettings
    grouping: Grouping | None
    conditions: tuple[tuple[str, tuple[str, ...]], ...]
    encoding: Encoding
    weights: tuple[tuple[float, ...], ...]
    of_node: tuple[int, ...]
    names: tuple[str, ...]

    def label(self, version: Version) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
        """The numbers of the crashes that it applies to, and the cluster of each."""
        whole = Selection(version, grouping=self.grouping)
        conditions = tuple(Condition(whole.filter_variable(name), values) for name, values in self.conditions)
        selection = replace(whole, filter=Filter(conditions=conditions))
        table = coded_table(selection, self.settings.variables)
        places = coordinates(selection) if self.encoding.ground else None
        rows = (
            np.arange(len(table))
            if self.encoding.scales or places is None
            else np.flatnonzero(np.isfinite(places[:, 0]))
        )
        nodes = match_rows(Encoder(self.encoding, table, places), rows, np.array(self.weights, dtype=np.float32)).nodes
        return table.crashes[rows], np.array(self.of_node)[nodes]


def saved_clustering(som: Som, clusters: Clusters) -> SavedClustering:
    selection, fit = som.selection, som.fit
    if selection.level != "crash":
        raise ChoiceError("Only a map of crashes can be saved as a field. Use the crash level.")
    if any(field.saved for field in (*fit.table.fields, *(c.variable.field for c in selection.filter.conditions))):
        raise ChoiceError(
            "A clustering that rests on another saved one cannot be saved. "
            "Take that one out of the filter and variables."
        )
    return SavedClustering(
        made_from=selection.recipe(),
        settings=fit.settings,
        grouping=selection.grouping,
        conditions=tuple(
            (c.variable.name, c.values) for c in selection.filter.conditions if c.variable.column != "year"
        ),
        encoding=fit.encoding,
        weights=tuple(map(tuple, fit.weights.tolist())),
        of_node=tuple(clusters.of_node.tolist()),
        names=clusters.names,
    )
