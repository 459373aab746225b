"""A list of black spots as the page, the command and the downloads all give it."""

from collections import Counter
from collections.abc import Sequence

from blackspot.disclosure import FEWEST
from blackspot.spots.extents import Reach, StreetPlace, Whereabouts
from blackspot.spots.find import SpotList, find_spots
from blackspot.spots.hurt import hurt_at, hurt_columns
from blackspot.spots.patterns import Pattern
from blackspot.store.casualties import by_severity
from blackspot.store.counts import worst_crashes

_NONE = {
    "dbscan": "No three crashes are close enough to make a cluster",
    "cells": "No two crashes lie in one cell",
    "squares": "No two crashes lie in one map square",
    "links": "No two crashes lie on one stretch of road",
    "junctions": "No two crashes lie at one junction",
    "sections": "No two crashes lie on one section",
    "posts": "No two crashes lie on one stretch of road",
}


def spot_rows(spot_list: SpotList, patterns: Sequence[Pattern] | None = None) -> list[dict[str, object]]:
    found = Counter(pattern.spot for pattern in patterns or () if not pattern.echo)
    return [
        {
            "rank": spot.rank,
            "name": spot.name,
            **({"id": spot.extent.place_id} if isinstance(spot.extent, StreetPlace) else {}),
            "roads": list(spot.roads),
            "crashes": spot.crashes,
            "ksi": spot.ksi,
            **hurt,
            "score": round(spot.score, 2),
            **({} if patterns is None else {"patterns": found[spot.rank]}),
            **spot.centre,
            "radius_m": spot.radius_m,
            **({"length_m": spot.length_m} if spot.length_m else {}),
            **({"outline": spot.outline} if spot.outline else {}),
        }
        for spot, hurt in zip(spot_list.spots, hurt_columns(spot_list.selection, spot_list.spots), strict=True)
    ]


def coverage_sentence(spot_list: SpotList) -> str:
    """Say what share of the crashes the spots hold, since they are never the whole problem."""
    if not spot_list.spots:
        none = _NONE.get(spot_list.method, "No two crashes lie in one disc of {radius_m:g} m")
        wider = "" if spot_list.method == "squares" or spot_list.is_of_streets else ", or a larger radius"
        return f"{none.format(radius_m=spot_list.radius_m)}. Choose more years{wider}.{left_out(spot_list)}"
    count = len(spot_list.spots)
    kind = spot_list.method if spot_list.is_of_streets else "black spots"
    subject = f"This {kind[:-1]} holds" if count == 1 else f"These {count:,} {kind} hold"
    text = (
        f"{subject} {spot_list.crashes_in_spots:,} of {spot_list.crashes:,} crashes ({spot_list.share_of_crashes:.1%})"
    )
    if spot_list.share_of_ksi is not None and spot_list.ksi < spot_list.crashes:
        worst = (worst_crashes(spot_list.selection) or "").lower()
        text += f", and {spot_list.ksi_in_spots:,} of {spot_list.ksi:,} {worst} ones"
        text += f" ({spot_list.share_of_ksi:.1%})"
    if spot_list.selection.counts_casualties:
        held = sum(hurt.casualties for hurt in hurt_at(spot_list.selection, spot_list.spots))
        text += f". Those crashes had {held:,} of the {sum(by_severity(spot_list.selection).values()):,} casualties"
    if isinstance(reach := spot_list.spots[0].extent, Reach):
        text += f". A cluster grows from each crash that has {reach.core_crashes - 1} others within {reach.reach_m:g} m"
    if spot_list.method == "som" and not all(spot.crashes for spot in spot_list.spots):
        text += ". A node gathers crashes from a wide area, so the disc at its centre may hold none"
    return f"{text}.{left_out(spot_list)}"


def missed_sentence(spot_list: SpotList, *, advice: bool = True) -> str:
    """Warn if a place beyond the streets has crashes enough to be in a list of junctions or sections; else ""."""
    if not spot_list.beyond_streets:
        return ""
    beyond = Whereabouts(spot_list.selection).beyond_streets()
    worst = find_spots(spot_list.selection.among(beyond), top=1, method="coverage").spots if len(beyond) else ()
    least = min((spot.crashes for spot in spot_list.spots), default=0)
    if not worst or worst[0].crashes < max(least, FEWEST):
        return ""
    return (
        f"The worst place beyond the streets, {worst[0].name}, had {worst[0].crashes:,} crashes within "
        f"{worst[0].radius_m:g} m.{' Circles (the coverage method) include it.' * advice}"
    )


def left_out(spot_list: SpotList) -> str:
    """Say how many crashes the method could not use. Each sentence starts with a space."""
    crashes, located, coarse, placed = spot_list.crashes, spot_list.located, spot_list.coarse, spot_list.placed
    reasons = {
        "posts": {"Crashes with no road or kilometre post": crashes - placed},
        "squares": {"Crashes with no map square": crashes - placed},
    }.get(spot_list.method) or {
        "Crashes with no location": crashes - located,
        "Left out because they are known only to a map square": coarse,
        "Matched to no road": 0 if spot_list.is_of_streets else located - coarse - placed,
        "Beyond the streets, and so not ranked": spot_list.beyond_streets,
    }
    return "".join(f" {reason}: {count:,}." for reason, count in reasons.items() if count > 0)
