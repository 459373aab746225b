"""Building a street network from a layer of roads."""

import numpy as np

from blackspot.store.queries.layers import Landmarks, Roads
from blackspot.streets import bulk
from blackspot.streets.chains import chains_of
from blackspot.streets.ends import ends_of
from blackspot.streets.junctions import lay_out
from blackspot.streets.naming import Namer
from blackspot.streets.noding import street_vertices
from blackspot.streets.parts import NONE, Arms, Junctions, Sections, StreetNetwork
from blackspot.streets.sections import cut, section_lines


def build_network(roads: Roads, landmarks: Landmarks | None = None) -> StreetNetwork:
    """The junctions and sections of the streets among `roads`. Landmarks give signals and neighbourhoods' names."""
    chains = chains_of(street_vertices(roads))
    ends = ends_of(roads, chains)
    layout = lay_out(roads, landmarks, chains, ends)
    cuts, edges, node_junction = cut(roads, chains, layout)
    namer = Namer(roads, landmarks, cuts)

    names, streets, link = namer.junctions(chains, ends, layout)
    nodes = np.flatnonzero(layout.node_junction != NONE)
    westernmost = nodes[np.unique(layout.node_junction[nodes], return_index=True)[1]]
    ids = bulk.identifiers("J", bulk.place_keys(chains.node_place[westernmost]))
    longitude, latitude = layout.centre.real.copy(), layout.centre.imag.copy()
    junctions = Junctions(
        ids, names, streets, longitude, latitude, layout.radius_m, link, layout.form, layout.has_signals
    )

    leaving = np.flatnonzero(layout.end_arm != NONE)
    chief = leaving[bulk.best_rows(layout.end_arm[leaving], len(layout.arm_junction), namer.order[ends.link[leaving]])]
    arms = Arms(layout.arm_junction, bulk.bearings(layout.arm_heading), ends.link[chief], cuts.end_section[chief])

    count, own = len(cuts.ids), edges.section != NONE
    names, streets = namer.sections(chains, layout, edges)
    lines = section_lines(edges, count)
    length_m = np.bincount(edges.section[own], edges.length_m[own], count).astype(float)
    sections = Sections(cuts.ids, names, streets, lines, length_m, cuts.link, cuts.start_junction, cuts.stop_junction)
    return StreetNetwork(roads, edges, junctions, arms, sections, node_junction)
