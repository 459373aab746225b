"""The crashes on a map's nodes and in its clusters, and what else is unusual about them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blackspot.records.selection import Selection
from blackspot.som.clusters import Clusters
from blackspot.som.fit import Som
from blackspot.spots.patterns import Pattern, default_variables, patterns_in
from blackspot.store.arrays import are_severe, coded_table


def _groups(som: Som, clusters: Clusters | None) -> NDArray[np.integer]:
    return som.fit.nodes if clusters is None else clusters.of_node[som.fit.nodes]


def crashes_of(som: Som, clusters: Clusters | None, group: int) -> Selection:
    """`group` is a cluster, or with no `clusters`, a node."""
    return som.selection.among(som.fit.table.crashes[_groups(som, clusters) == group])


def group_patterns(som: Som, clusters: Clusters | None) -> tuple[Pattern, ...]:
    """For every cluster, or every node, with `spot` one more than its number.

    The map's own variables are not tested: it was built to set the groups apart by them.
    """
    used = {field.family for field in som.fit.table.fields}
    names = [n for n in default_variables(som.selection) if som.selection.variables[n].field.family not in used]
    if not names:
        return ()
    groups = _groups(som, clusters)
    rows = np.split(np.argsort(groups, kind="stable"), np.bincount(groups).cumsum()[:-1])
    return patterns_in(coded_table(som.selection, names), rows)


def cluster_table(som: Som, clusters: Clusters) -> pd.DataFrame:
    severe = np.bincount(_groups(som, clusters), are_severe(som.selection)).astype(int)
    frame = pd.DataFrame({"cluster": clusters.names, "crashes": clusters.sizes, "ksi": severe})
    return frame.assign(ksi_share=frame["ksi"] / frame["crashes"])


def cluster_finding(som: Som, table: pd.DataFrame, worst: str | None) -> str:
    """`worst` is what fatal and serious crashes are called in this dataset."""
    crashes, largest = int(table["crashes"].sum()), table.iloc[0]
    if len(table) == 1:
        return f"The selected crashes ({crashes:,}) make a single cluster."
    opening = f"The {crashes:,} crashes fall into {len(table)} clusters."
    # With severity among the variables, a cluster of severe crashes is the map's own doing.
    if not worst or not table["ksi"].any() or any(field.family == "severity" for field in som.fit.table.fields):
        return f"{opening} The largest, with {largest.crashes / crashes:.0%} of them, is “{largest.cluster}”."
    severest = table.loc[table["ksi_share"].idxmax()]
    return (
        f"{opening} In “{severest.cluster}”, {severest.ksi_share:.0%} are {worst.lower()}, "
        f"against {table['ksi'].sum() / crashes:.0%} of all."
    )
