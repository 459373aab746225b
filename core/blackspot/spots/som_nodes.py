"""Black spots as the Nicosia study chose them: the nodes of a self-organizing map that have the most hits.

A node gathers crashes from a wide area, and its centre may not even be on a road, so these catch few later crashes.
"""

from collections.abc import Iterator

import numpy as np

from blackspot.geo.distance import distance_m
from blackspot.spots.disc import Disc, disc_at
from blackspot.spots.extents import Whereabouts


def som_discs(where: Whereabouts, radius_m: float, seed: int) -> Iterator[Disc]:
    from blackspot.som.fit import train_som
    from blackspot.som.settings import SomSettings

    selection, places = where.selection, where.places
    if not len(places):
        return
    if selection.version.has("location_precision_m"):
        selection = selection.among(where.points.crashes)
    variables = ("severity",) if "severity" in selection.variables else ()
    fit = train_som(selection, SomSettings.checked(variables=variables, seed=seed)).fit
    assert fit.encoding.ground and fit.places is not None
    hits = np.bincount(fit.nodes[np.isfinite(fit.places[:, 0])], minlength=len(fit.hits))
    centres = fit.encoding.ground.places(fit.weights[:, -2:])
    taken: list[int] = []
    for node in np.argsort(-hits, kind="stable")[: np.count_nonzero(hits)]:
        if not taken or distance_m(*centres[node], *centres[taken].T).min() > 2 * radius_m + 1:
            taken.append(node)
            yield disc_at(places, centres[node, 0], centres[node, 1], radius_m, float(hits[node]))
