"""Words for groups of a map's records, which may include where they lie, such as "east of the centre"."""

import math

import numpy as np
from numpy.typing import NDArray

from blackspot.geo.compass import COMPASS
from blackspot.phrasing.group_names import LEAST_GAP, LEAST_SHARE, Trait, describe_groups
from blackspot.som.fit import Fit


def describe(fit: Fit, groups: NDArray[np.intp]) -> list[str]:
    """Describe each group in words. `groups` numbers each record's group, from 0 with no gaps."""
    if not fit.encoding.ground or fit.places is None:
        return describe_groups(fit.table, groups)
    located = np.isfinite(fit.places[:, 0])
    points = fit.encoding.ground.points(fit.places[located])
    return describe_groups(fit.table, groups, _of_the_place(points, groups[located], int(groups.max()) + 1))


def _of_the_place(points: NDArray[np.float32], groups: NDArray[np.intp], count: int) -> list[tuple[int, Trait]]:
    reach = np.hypot(points[:, 0], points[:, 1])
    bearing = np.arctan2(points[:, 0], points[:, 1])
    zones = {"near the centre": reach < np.median(reach), "far from the centre": reach > np.median(reach)}
    towards = {f"{way} of the centre": np.cos(bearing - i * math.tau / 8) for i, way in enumerate(COMPASS)}
    zones |= {words: cosines > 0.5 for words, cosines in towards.items()}
    sizes = np.bincount(groups, minlength=count)
    inside = np.array([np.bincount(groups[zone], minlength=count) for zone in zones.values()])
    here = inside / np.maximum(sizes, 1)
    gaps = (here - (inside.sum(axis=1, keepdims=True) - inside) / np.maximum(sizes.sum() - sizes, 1)) * (
        here >= LEAST_SHARE
    )
    # Sectors overlap, so a group often lies in two. The one whose middle is nearer then wins.
    gaps[-len(towards) :] += [0.01 * np.bincount(groups, c, count) / np.maximum(sizes, 1) for c in towards.values()]
    names = list(zones)
    return [
        (group, Trait(names[zone], float(here[zone, group]), float(gaps[zone, group])))
        for group, zone in enumerate(gaps.argmax(axis=0))
        if gaps[zone, group] >= LEAST_GAP
    ]


def node_words(fit: Fit, node: int) -> str:
    on_node = fit.nodes == node
    return "empty" if not on_node.any() else describe(fit, (~on_node).astype(np.intp))[0]
