"""Ranking by crash rate: each spot's exposure to traffic, its rate, and its critical rate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blackspot.errors import MissingDataError
from blackspot.geo.distance import degree_lengths_m
from blackspot.layers.street_flows import street_flows
from blackspot.records.selection import Selection
from blackspot.spots.find import Spot
from blackspot.spots.screening.candidates import Candidates, Measure
from blackspot.spots.street_places import StreetPlaces, covered_places
from blackspot.stats.significance import Z_ONE_SIDED_95
from blackspot.store.queries.arrays import marks
from blackspot.store.queries.layers import daily_flows, roads
from blackspot.streets.classes import LOCAL, ranks
from blackspot.trends.coverage import covered_months
from blackspot.trends.period import years_covered

_VERGE_M = 5  # around a stretch that is only a line
_NO_RATE = "A rate needs dates, road links and traffic flows. Add the layers on the Import page."


def exposure(daily_flow: ArrayLike, years: float) -> NDArray[np.float64]:
    """Millions of vehicles."""
    return np.asarray(daily_flow) * 365 * years / 1e6


def critical_rate(average: ArrayLike, millions: ArrayLike) -> NDArray[np.float64]:
    """The rate that a site with the `average` rate exceeds by chance one time in twenty (rate quality control)."""
    return np.asarray(average) + Z_ONE_SIDED_95 * np.sqrt(np.divide(average, millions)) + 0.5 / np.asarray(millions)


@dataclass(frozen=True, eq=False)
class Traffic:
    """The links that have a flow, the `crashes` matched to them, and how the candidates lie on them.

    Piece i is `piece_km[i]` of link `piece_link[i]` in spot `piece_spot[i]`, whose edge it crosses `crossings[i]`
    times. `on_links` of a spot's crashes are matched to such links, and it is `covered` if most of them are.
    """

    years: float
    flow: NDArray[np.float64]
    km: NDArray[np.float64]
    lines: NDArray[np.object_]
    crashes: NDArray[np.int32]
    crash_link: NDArray[np.intp]
    piece_spot: NDArray[np.intp]
    piece_link: NDArray[np.intp]
    piece_km: NDArray[np.float64]
    crossings: NDArray[np.intp]
    on_links: NDArray[np.float64]
    covered: NDArray[np.bool_]

    def by_spot(self, of_pieces: NDArray) -> NDArray[np.float64]:
        return np.bincount(self.piece_spot, of_pieces, len(self.covered)).astype(float)


def traffic_at(candidates: Candidates) -> Traffic | None:
    """Match the candidates to road links with known flows. None without roads, flows or dates."""
    import shapely

    selection, version = candidates.selection, candidates.selection.version
    if not version.manifest.years or (network := roads(version)) is None:
        return None
    months = covered_months(selection)
    flows = daily_flows(version, sorted(set(months[months > 0].index.year))) if months.any() else None
    if flows is None or not (known := (flows > 0) & (network.length_m > 0)).any():
        return None
    lines, km = network.lines[known], network.length_m[known] / 1000
    numbers = {link: number for number, link in enumerate(np.asarray(network.ids)[known].tolist())}
    matched = marks(selection.in_place(None), "link")  # the whole network's traffic needs the whole network's crashes
    link = np.array([numbers.get(name, -1) for name in matched.names], dtype=np.intp)[matched.on]
    on_links = candidates.sums(matched.crashes, link >= 0)

    shapes = np.array([_footprint(spot) for spot in candidates.spots], dtype=object)
    spot, near = shapely.STRtree(lines).query(shapes, predicate="intersects")
    share = shapely.length(shapely.intersection(shapes[spot], lines[near])) / shapely.length(lines[near])
    crossings = shapely.get_num_coordinates(shapely.intersection(shapely.boundary(shapes[spot]), lines[near]))
    covered = (2 * on_links > candidates.crashes) & (np.bincount(spot, crossings, len(shapes)) > 0)
    links = (flows[known], km, lines, matched.crashes[link >= 0], link[link >= 0])
    return Traffic(float(months.sum()) / 12, *links, spot, near, share * km[near], crossings, on_links, covered)


def has_flows(selection: Selection) -> bool:
    years = selection.version.manifest.years
    return bool(years) and daily_flows(selection.version, years) is not None


def by_rate(candidates: Candidates) -> Measure:
    """Ranked by rate over critical rate. The average is that of the same length of road anywhere on the network."""
    if candidates.found.is_of_streets:
        return _by_rate_at_street_places(candidates)
    if (traffic := traffic_at(candidates)) is None:
        raise MissingDataError(_NO_RATE)
    flow = traffic.flow[traffic.piece_link]
    # Each vehicle crosses the edge twice, so at a junction this is the sum of the flows that enter.
    passing = np.where(traffic.covered, traffic.by_spot(flow * traffic.crossings) / 2, np.nan)
    millions = exposure(passing, traffic.years)
    a_vehicle_km = len(traffic.crashes) / exposure(traffic.flow @ traffic.km, traffic.years)
    average = a_vehicle_km * traffic.by_spot(flow * traffic.piece_km) / passing
    rate, critical = traffic.on_links / millions, critical_rate(average, millions)
    note = f"Of the {len(rate):,} spots with most crashes, {traffic.covered.sum():,} are on roads with a known flow."
    columns = {"daily_flow": passing.round(), "rate": rate.round(3), "critical_rate": critical.round(3)}
    ratio = rate / critical
    return Measure(ratio, ratio / np.sqrt(traffic.on_links.clip(min=1)), traffic.on_links, columns, note)


def flows_at(selection: Selection, places: StreetPlaces) -> NDArray[np.float64]:
    """Vehicles a day that enter each junction, or pass along each section, in the selected years; NaN if not known.

    Side streets are seldom counted, so a junction needs a flow only on every arm of its most important class.
    """
    flows = street_flows(selection.version, years_covered(selection)) if selection.version.layer("flows") else None
    if flows is None or places.kind == "sections":
        return flows.sections if flows else np.full(len(places), np.nan)
    arms = places.network.arms
    rank, best = ranks(places.network.roads.classes[arms.link]), np.full(len(places), LOCAL)
    np.minimum.at(best, arms.junction, rank)
    uncounted = (rank == best[arms.junction]) & np.isnan(np.append(flows.sections, np.nan)[arms.section])
    return np.where(np.bincount(arms.junction, uncounted, len(places)) > 0, flows.entering, flows.entering_counted)


def rates_at(selection: Selection, places: StreetPlaces) -> NDArray[np.float64]:
    """Each place's daily flow, rate and critical rate, as three rows. NaN where the flow is not known.

    The average is over all covered places with a flow, with or without crashes, and for a section goes with its length.
    """
    flow = flows_at(selection, places)
    if not selection.version.manifest.years or not (flow > 0).any():
        raise MissingDataError(_NO_RATE)
    counts = places.counts(selection)
    known = (flow > 0) & (covered_places(selection, places.kind) | (counts > 0))
    millions = exposure(np.where(known, flow, np.nan), float(covered_months(selection).sum()) / 12)
    size = places.open_road_m if places.kind == "sections" else np.ones(len(places))
    average = size * counts[known].sum() / ((millions * size)[known].sum() or np.nan)
    return np.array([flow, counts / millions, critical_rate(average, millions)])


def _by_rate_at_street_places(candidates: Candidates) -> Measure:
    figures, places = rates_at(candidates.selection, candidates.places), candidates.places
    (flow, rate, critical), known = figures[:, candidates.rows], ~np.isnan(figures[1])
    counts = places.counts(candidates.selection)
    note = f"A flow is known for {known.sum():,} {places.kind}, with {counts[known].sum():,} of the {counts.sum():,} "
    note += f"crashes at {places.kind}." + " Side streets with no count add no traffic." * (places.kind == "junctions")
    columns = {"daily_flow": flow.round(), "rate": rate.round(3), "critical_rate": critical.round(3)}
    ratio, events = rate / critical, candidates.crashes
    return Measure(ratio, ratio / np.sqrt(events), events, columns, note)


def _footprint(spot: Spot) -> object:
    import shapely

    if not spot.is_located:
        return None
    metres = np.array(degree_lengths_m(spot.latitude))
    shape = shapely.from_wkt(spot.outline) if spot.outline else shapely.Point(spot.longitude, spot.latitude)
    if shape.area:
        return shape
    widened = shapely.transform(shape, lambda xy: xy * metres).buffer(_VERGE_M if spot.outline else spot.radius_m)
    return shapely.transform(widened, lambda xy: xy / metres)
