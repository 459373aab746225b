"""The daily traffic of a street network's junctions and sections, from that of their links."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blackspot.records.version import Version
from blackspot.store.queries.layers import daily_flows
from blackspot.streets.network import network_of
from blackspot.streets.parts import NONE, StreetNetwork

_KNOWN_SHARE = 0.5  # of a section's length, for its flow to be known


@dataclass(frozen=True, eq=False)
class StreetFlows:
    """Vehicles a day, by the network's rows, and NaN where unknown.

    `sections` is in both directions. `entering` needs a flow on every way into the junction. Side streets are seldom
    counted, so `entering_counted` adds up those ways that have one: it is a lower bound.
    """

    sections: NDArray[np.float64]
    entering: NDArray[np.float64]
    entering_counted: NDArray[np.float64]


def street_flows(version: Version, years: Sequence[int]) -> StreetFlows | None:
    """The mean flows over those of `years` that have one, or None without both roads and flows."""
    network, on_links = network_of(version), daily_flows(version, years)
    return None if network is None or on_links is None else flows_of(network, on_links)


def flows_of(network: StreetNetwork, on_links: NDArray[np.float64]) -> StreetFlows:
    edges, count = network.edges, len(network.sections)
    own = np.flatnonzero(edges.section != NONE)
    section, length_m, flow = edges.section[own], edges.length_m[own], on_links[edges.link[own]]
    whole_m, known_m, driven_m = (
        np.bincount(section, each, count)
        for each in (length_m, length_m * np.isfinite(flow), length_m * np.nan_to_num(flow))
    )
    # A section of two carriageways has twice its own length of edges, each with half of the traffic.
    carriageways = np.maximum((whole_m / np.maximum(network.sections.length_m, 1e-9)).round(), 1)
    sections = carriageways * driven_m / np.where((known_m > 0) & (known_m >= _KNOWN_SHARE * whole_m), known_m, np.nan)

    one_way = np.nan_to_num(network.roads.one_way[edges.link[own]])
    junction = network.node_junction[np.r_[edges.start_node[own], edges.stop_node[own]]]
    inwards = np.r_[1 - one_way, 1 + one_way] / 2
    ways = (junction != NONE) & (inwards > 0)
    junction, arriving, count = junction[ways], (np.tile(flow, 2) * inwards)[ways], len(network.junctions)
    counted = np.bincount(junction, np.nan_to_num(arriving), count).astype(float)
    counted[np.bincount(junction[np.isfinite(arriving)], minlength=count) == 0] = np.nan
    is_whole = np.bincount(junction[np.isnan(arriving)], minlength=count) == 0
    return StreetFlows(sections, np.where(is_whole, counted, np.nan), counted)
