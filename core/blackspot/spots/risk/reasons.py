"""What makes a length of street risky: facts of that place, in the order of what each adds to its forecast."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import cKDTree

from blackspot.phrasing.quantities import some
from blackspot.spots.risk.counts import summed
from blackspot.spots.risk.features import LANDMARK_REACH_M
from blackspot.spots.risk.forecast import Forecast
from blackspot.spots.risk.model import flows_of
from blackspot.spots.risk.sections import Joined
from blackspot.store.counts import worst_crashes
from blackspot.streets import bulk
from blackspot.streets.classes import LOCAL, ranks

_MOST, _ALONG_M, _AROUND_M = 3, 1000, 300
_THROUGH_ROUTES, _MANY_LANES = 0.8, 3
_CLASSES = ("a motorway", "a trunk road", "a main road", "a secondary road", "a distributor road")


def _counts(*kernels: str) -> tuple[str, ...]:
    return tuple(f"{kernel} {kind}" for kernel in kernels for kind in ("all", "chosen", "serious"))


# The features behind each kind of reason, by how their names begin.
_FEATURES = {
    "here": _counts("along 10", "along 50", "along 200", "around 40"),
    "street": _counts("along 1000", "along 4000"),
    "area": _counts("around 150", "around 600"),
    "class": ("rank",),
    "through": ("centrality", "street length"),
    **{name: (name,) for name in ("junction", "flow", "lanes", *LANDMARK_REACH_M)},
}


def reasons(found: Forecast, sections: Joined) -> Iterator[tuple[str, ...]]:
    """Up to three for each section. Where the counts are used, its own crashes are the only one."""
    history, pieces = found.history, found.history.pieces
    strokes, network, placed = sections.spans, pieces.strokes.network, history.placed
    at_m = np.sort(placed.at_m[history.chosen])
    crashes, ksi = (
        sections.totals(summed(pieces.strokes, placed.at_m, own)).astype(int)
        for own in (history.chosen, history.counted)
    )
    tree, middles = cKDTree(bulk.in_space(strokes.place_at(at_m))), bulk.in_space(strokes.middles)
    nearby = tree.query_ball_point(middles, _AROUND_M, return_length=True)
    worst = (worst_crashes(history.selection) or "serious").lower()
    adds = {
        kind: sections.totals(
            found.expected * sum(own for name, own in found.effects.items() if name.startswith(starts))
        )
        for kind, starts in _FEATURES.items()
    }
    rank, flows = ranks(network.roads.classes), flows_of(history, np.ones(len(history.year), bool))
    central = np.quantile(pieces.features["centrality"], _THROUGH_ROUTES)

    for row, around in enumerate(nearby.tolist()):
        own = slice(*pieces.at_m.searchsorted(strokes.start_m[row] + np.array([0, strokes.length_m[row]])))
        start_m, links, facts = strokes.start_m[row], pieces.link[own], {}
        if crashes[row]:
            facts["here"] = f"{some(crashes[row], 'crash')} here" + f" ({ksi[row]:,} {worst})" * bool(
                history.severe and ksi[row]
            )
        along = np.diff(at_m.searchsorted([start_m - _ALONG_M, start_m + strokes.length_m[row] + _ALONG_M]))[0]
        if (more := int(along - crashes[row])) > 1:
            facts["street"] = f"{some(more, 'crash')} on the next kilometre each way"
        if around - crashes[row] > 1:
            facts["area"] = f"{some(around, 'crash')} within {_AROUND_M} m"
        if (main := int(np.sort(rank[links])[len(links) // 2])) < LOCAL:
            facts["class"] = _CLASSES[main]
        if np.median(pieces.features["centrality"][own]) > central:
            facts["through"] = "a through route"
        if len(junctions := strokes.junctions_of(row)):
            signals = int(network.junctions.has_signals[junctions].sum())
            many = f"{len(junctions):,} junctions" + f" ({signals} with signals)" * bool(signals)
            facts["junction"] = many if len(junctions) > 1 else "a junction" + " with signals" * signals
        if (flow := np.median(flows[own])) > 0:
            facts["flow"] = f"about {float(f'{flow:.2g}'):,.0f} vehicles a day"
        if (lanes := np.median(network.roads.lanes[links])) >= _MANY_LANES:
            facts["lanes"] = f"{int(lanes)} lanes"
        for kind, reach_m in LANDMARK_REACH_M.items():
            if kind in pieces.features and pieces.features[kind][own].max() > np.exp(-1):
                facts[kind] = f"a {kind} within {reach_m} m"
        chief = sorted((kind for kind in facts if adds[kind][row] > 0), key=lambda kind: -adds[kind][row])
        yield tuple(facts[kind] for kind in chief[:_MOST] or [kind for kind in facts if kind == "here"])
