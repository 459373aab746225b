"""The fields that the road layer gives each crash: its link, and its junction or section."""

from functools import partial

import numpy as np
import shapely
from numpy.typing import NDArray

from blackspot.ingest import columns
from blackspot.layers.assigning import Rows, assign, links_and_roads_meeting, whole_sections
from blackspot.layers.codes import NONE, either, named
from blackspot.layers.crashes import Crashes
from blackspot.layers.geocoding import place_by_names
from blackspot.layers.junction_detail import AT, AWAY, UNSAID, offsets, said_of_junction, two_roads
from blackspot.layers.matching import AMBIGUOUS, GOOD, MATCHES, Matches, match_links
from blackspot.layers.road_names import road_names
from blackspot.phrasing.quantities import some
from blackspot.records.layers import Settings
from blackspot.store.queries.layers import Shapes
from blackspot.streets.parts import REACH_M, StreetNetwork

_FEWEST_CODES, _FEWEST_JUNCTIONS = 10, 100
_WHY_OFF = {
    "no_street": "within the layer but near no street of their kind",
    "service_road": "on a service road or path",
    "outside": "outside the layer",
    "coarse": "not placed finely enough",
    "no_position": "with no position",
}


def join_streets(
    crashes: Crashes, network: StreetNetwork, settings: Settings, areas: Shapes | None, squares: Shapes | None
) -> None:
    roads, names, (links, meeting) = network.roads, crashes.text("road_name"), links_and_roads_meeting(network)
    road, cross_street = two_roads(road_names(roads), names, crashes.text("cross_street"))
    said, offset_m = said_of_junction(crashes.text("junction")), offsets(crashes.text("junction_offset"))[0]
    said[(said == UNSAID) & np.isfinite(offset_m) & (offset_m > REACH_M)] = AWAY
    placed, placed_at = place_by_names(crashes, network, (road, cross_street), said, links, (areas, squares))
    matches = _match(crashes, network, settings)
    junction, section = assign(network, matches, said, cross_street, meeting)
    by_code = (matches.quality == GOOD) & np.isnan(matches.position_m) & (said != AT)
    section[by_code] = whole_sections(network)[matches.link[by_code]]
    placed_there = placed[placed_at != NONE]
    junction[placed_there], section[placed_there] = placed_at[placed_at != NONE], NONE

    # At a junction it does not matter which of its roads a crash is on, except for taking that road's name and flow.
    crashes.good_link = np.where(matches.quality == GOOD, matches.link, NONE)
    settled = links.has(junction, matches.rival) | meeting.has(junction, road)
    quality = np.where((matches.quality == AMBIGUOUS) & settled, GOOD, matches.quality)
    good, ambiguous, unmatched = map(crashes.total, MATCHES, np.bincount(quality, minlength=3))
    off = _why_off(crashes, network, matches, (junction == NONE) & (section == NONE))
    reasons = {why: crashes.total(f"off: {why}", (off == position).sum()) for position, why in enumerate(_WHY_OFF)}
    parts = {"at_junctions": junction, "on_sections": section}
    counts = {name: crashes.total(name, (part != NONE).sum()) for name, part in parts.items()}
    others = ", ".join(f"{count:,} {_WHY_OFF[why]}" for why, count in reasons.items() if count)
    sentences = [
        f"It has {some(len(network.junctions), 'junction')}, {some(len(network.sections), 'section')} and "
        f"{network.edges.length_m.sum() / 1000:,.1f} km of street.",
        f"{crashes.share(sum(counts.values()))} are on these streets: {counts['at_junctions']:,} at a junction and "
        f"{counts['on_sections']:,} on a section.",
        *([f"The others: {others}."] if others else []),
        *([f"For {ambiguous:,}, the road is in doubt."] if ambiguous else []),
        *([f"{len(placed):,} with no coordinates were placed by their two street names."] if len(placed) else []),
        *crashes.replace("link", named(roads.ids, matches.link)),
    ]
    crashes.put("link_match", named(np.array(MATCHES), quality))
    crashes.put("link_position_m", np.minimum(matches.position_m.round(1), roads.length_m[matches.link]))
    crashes.put("junction_id", named(network.junctions.ids, junction))
    crashes.put("section_id", named(network.sections.ids, section))
    crashes.put(
        "street_place", either(named(network.junctions.names, junction), named(network.sections.names, section))
    )
    crashes.put("off_street", named(np.array(list(_WHY_OFF)), off))
    crashes.put("placed_by", named(np.array(["street_names"]), np.bincount(placed, minlength=crashes.count) - 1))
    naming = ~columns.filled(names) & (crashes.good_link != NONE) & (roads.names != "")[crashes.good_link]
    renamed = crashes.total("named", naming.sum())
    if crashes.decide("names roads", renamed > 0):
        crashes.put("road_name", either(names, named(roads.names, np.where(naming, crashes.good_link, NONE))))
        sentences.append(f"{renamed:,} with no road name took that of their street.")
    counts |= {"good": good, "ambiguous": ambiguous, "unmatched": unmatched, "named": renamed}
    crashes.tell("roads", sentences, **counts, **reasons, placed_by_names=len(placed))


def _match(crashes: Crashes, network: StreetNetwork, settings: Settings) -> Matches:
    roads = network.roads
    match = partial(
        match_links,
        roads,
        crashes.longitude,
        crashes.latitude,
        names=crashes.text("road_name"),
        classes=crashes.text("road_class"),
        tolerance_m=settings.tolerance_m,
        preferred=np.bincount(network.edges.link, minlength=len(roads)) > 0,
    )
    matches = match(coded=(coded := crashes.coded(roads.ids)))
    borne_out = (matches.quality == GOOD)[(coded != NONE) & np.isfinite(crashes.longitude)]
    codes, right = crashes.total("codes", len(borne_out)), crashes.total("codes borne out", borne_out.sum())
    if crashes.decide("foreign codes", codes >= _FEWEST_CODES and 2 * right < codes):  # alike only by chance
        return match()
    return matches


def _why_off(crashes: Crashes, network: StreetNetwork, matches: Matches, is_off: NDArray[np.bool_]) -> Rows:
    """Why each crash is at no junction or section, as a place in _WHY_OFF."""
    is_exact, inside = np.isfinite(crashes.longitude), np.zeros(crashes.count, bool)
    if (asked := is_off & is_exact).any():
        inside[asked] = shapely.intersects_xy(_extent(network), crashes.longitude[asked], crashes.latitude[asked])
    on_link = np.isfinite(matches.position_m)
    is_coarse = np.isfinite(crashes.numbers("longitude")) | (crashes.square != NONE) | (matches.link != NONE)
    return np.select([~is_off, inside & ~on_link, on_link, is_exact, is_coarse], [NONE, 0, 1, 2, 3], 4)


def _extent(network: StreetNetwork) -> shapely.Geometry:
    """The convex hull of the junctions, since ways trail out of an extract's area; of the lines, if there are few."""
    corners = np.column_stack([network.junctions.longitude, network.junctions.latitude])
    if len(corners) < _FEWEST_JUNCTIONS:
        corners = shapely.get_coordinates(network.roads.lines)
    hull = shapely.convex_hull(shapely.linestrings(corners))
    shapely.prepare(hull)
    return hull
