"""What the street data say of a site's layout: its junctions, their arms, and its roads' limits and traffic."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

import numpy as np
import shapely

from blackspot.layers.attributes import KMH_A_MPH
from blackspot.phrasing.quantities import capitalised, in_series, some
from blackspot.records.selection import Selection
from blackspot.sites import geometry
from blackspot.sites.sheet import SiteSheet
from blackspot.store.queries.layers import Roads
from blackspot.store.queries.listing import first_records
from blackspot.streets.classes import is_street, ranks
from blackspot.streets.network import network_of
from blackspot.streets.parts import StreetNetwork

_MOST_JUNCTIONS, _MOST_ROADS = 2, 6
_SIDES = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_FORMS = {"t_junction": "T-junction", "staggered": "staggered junction", "multi_arm": "junction"}


@dataclass(frozen=True)
class Layout:
    """`roads` has the name, speed limit and lanes of each, the most important first, with "" for what is unknown."""

    junctions: tuple[str, ...]
    roads: tuple[tuple[str, str, str], ...]
    flow: str


def site_layout(sheet: SiteSheet) -> Layout | None:
    """None where there are no streets at the site. Its junctions are those with most of its selected crashes."""
    version, outline = sheet.selection.version, geometry.outline(sheet.site.parts)
    if not (network := network_of(version)):
        return None
    roads = network.roads
    near = np.flatnonzero(shapely.intersects(outline, roads.lines))
    if not len(near := near[is_street(roads.classes[near])]):
        return None
    names = [name for name in ("junction_id", "traffic_flow") if version.has(name)]
    members = sheet.spot.members
    crashes = first_records(Selection(version).among(members), len(members), names).to_pylist() if names else []
    at = Counter(crash["junction_id"] for crash in crashes if crash.get("junction_id")).most_common()
    told = [
        _junction(network, int(row), count, len(members))
        for own, count in at[:_MOST_JUNCTIONS]
        for row in np.flatnonzero(network.junctions.ids == own)
    ]
    if rest := at[_MOST_JUNCTIONS:]:
        told.append(f"{some(sum(n for _, n in rest), 'more crash')} at {some(len(rest), 'other junction')}.")
    if told and not network.junctions.has_signals.any():
        told.append("The street data do not say where signals are.")
    flows = [crash["traffic_flow"] for crash in crashes if crash.get("traffic_flow") is not None]
    flow = f"Traffic where the crashes were: a median of {median(flows):,.0f} vehicles an hour." if flows else ""
    return Layout(tuple(told), _roads(roads, near), flow)


def _junction(network: StreetNetwork, row: int, crashes: int, of: int) -> str:
    junctions, arms = network.junctions, np.flatnonzero(network.arms.junction == row)
    sides: dict[str, list[str]] = {}
    for arm in arms:
        side = _SIDES[round(network.arms.bearing[arm] / 45) % len(_SIDES)]
        sides.setdefault(_name(network.roads, network.arms.link[arm]), []).append(side)
    form = _FORMS.get(junctions.form[row], junctions.form[row].replace("_", " "))
    signals = ", with signals" if junctions.has_signals[row] else ", with no signals mapped"
    signals *= bool(junctions.has_signals.any())
    listed = "; ".join(f"{name} to the {in_series(list(dict.fromkeys(own)))}" for name, own in sides.items())
    share = f"{',' * bool(signals)} has {crashes:,} of the {of:,} crashes" if crashes < of else ""
    return f"A {form} of {some(len(arms), 'arm')}{signals}{share}: {listed}."


def _name(roads: Roads, link: int) -> str:
    return " ".join(filter(None, dict.fromkeys((roads.numbers[link], roads.names[link])))) or "an unnamed road"


def _roads(roads: Roads, links: np.ndarray) -> tuple[tuple[str, str, str], ...]:
    named: dict[str, list[int]] = {}
    for link in links[np.argsort(ranks(roads.classes[links]), kind="stable")]:
        named.setdefault(str(roads.names[link]) or _name(roads, link), []).append(link)

    def known(values: np.ndarray) -> list[float]:
        return np.unique(values[~np.isnan(values)]).tolist()

    return tuple(
        (
            capitalised(_name(roads, own[0])),
            ", ".join(map(limit_words, known(roads.limit_kmh[own]))),
            ", ".join(f"{lanes:g}" for lanes in known(roads.lanes[own])),
        )
        for own in list(named.values())[:_MOST_ROADS]
    )


def limit_words(kmh: float) -> str:
    """Limits are stored in km/h, so one that is no whole number was signed in miles."""
    return f"{kmh:.0f} km/h" if abs(kmh - round(kmh)) < 0.01 else f"{kmh / KMH_A_MPH:.0f} mph"
