"""The ways of finding black spots, and which of them a dataset allows."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from blackspot.errors import MissingDataError
from blackspot.records.selection import Selection
from blackspot.records.spelling import not_on_offer
from blackspot.records.version import Version
from blackspot.spots.cells import cell_shapes, square_shapes
from blackspot.spots.coverage import coverage_discs
from blackspot.spots.dbscan import dbscan_shapes
from blackspot.spots.disc import Disc
from blackspot.spots.extents import STREET_COLUMNS, Circle, Whereabouts
from blackspot.spots.links import link_shapes
from blackspot.spots.posts import post_shapes
from blackspot.spots.shapes import Shape
from blackspot.spots.som_nodes import som_discs
from blackspot.spots.squares import square_outlines
from blackspot.spots.street_places import street_shapes
from blackspot.store.queries import layers
from blackspot.store.queries.arrays import count_marks, placing, require_places
from blackspot.store.results import always_cached


class Method(NamedTuple):
    """A way of finding black spots. From the crashes, a radius and a seed, `find` gives spots, best first."""

    label: str
    explanation: str
    find: Callable[[Whereabouts, float, int], Iterable[Shape]]


def _circles(discs: Iterable[Disc], radius_m: float) -> Iterator[Shape]:
    for longitude, latitude, score, _ in discs:
        yield Shape(Circle(longitude, latitude, radius_m), score, longitude, latitude, radius_m)


METHODS = {
    "coverage": Method(
        "Coverage",
        "Discs are placed to cover as much as they can of a smoothed density of crashes. They never overlap.",
        lambda where, radius_m, _: _circles(coverage_discs(where.places, radius_m), radius_m),
    ),
    "junctions": Method(
        "Junctions",
        "The street network's junctions, which no filter moves. The score is their crashes, less for a very large one.",
        lambda where, _radius_m, _: street_shapes(where.selection, "junctions"),
    ),
    "sections": Method(
        "Sections",
        "The lengths of street between junctions, without the junctions' crashes. No filter or ranking moves them.",
        lambda where, _radius_m, _: street_shapes(where.selection, "sections"),
    ),
    "dbscan": Method(
        "DBSCAN clusters",
        "Crowded crashes, linked by steps of up to half the radius, make one spot of any shape, up to ten radii long.",
        lambda where, radius_m, _: dbscan_shapes(where, radius_m),
    ),
    "cells": Method(
        "Grid cells",
        "The fullest cells of a fixed grid. Each has the area of a disc, and its edge may cut a junction in two.",
        lambda where, radius_m, _: cell_shapes(where, radius_m),
    ),
    "links": Method(
        "Stretches of road",
        "A window, twice the radius long, slides along each road and stops where it holds most crashes.",
        lambda where, radius_m, _: link_shapes(where, radius_m),
    ),
    "squares": Method(
        "Map squares",
        "The fullest squares of the paper map, or of those that places were rounded to. The radius plays no part.",
        lambda where, _radius_m, _: square_shapes(where),
    ),
    "posts": Method(
        "Kilometre posts",
        "A window slides along each road's posts. It is twice the radius long, or the step between posts if more.",
        lambda where, radius_m, _: post_shapes(where, radius_m),
    ),
    "som": Method(
        "Self-organizing map",
        "Discs around the map's nodes with most hits, as in the Nicosia study. They catch few later crashes.",
        lambda where, radius_m, seed: _circles(som_discs(where, radius_m, seed), radius_m),
    ),
}


def methods_for(selection: Selection) -> dict[str, str]:
    """The name and label of each method that the dataset allows, whatever the filter."""
    return {name: method.label for name, method in METHODS.items() if not _lack(selection.version, name)}


def usual_method(selection: Selection) -> str:
    """The default method: coverage, unless most located crashes are known only to a square, or none is located.

    The filter plays no part, so that one dataset's lists can be compared.
    """
    version, allowed = selection.version, methods_for(selection)
    located, coarse = _located_and_coarse(version)
    if 2 * coarse > located and "squares" in allowed:
        return "squares"
    return "posts" if not located and "posts" in allowed else "coverage"


def opening_method(selection: Selection) -> str:
    """What pages and the briefing open on: junctions, if most of the dataset's crashes are on its streets."""
    return "junctions" if _is_mostly_on_streets(selection.version) else usual_method(selection)


@always_cached
def _is_mostly_on_streets(version: Version) -> bool:
    whole = Selection(version)
    return not _lack(version, "junctions") and 2 * on_streets(whole) > placing(whole).crashes


def on_streets(selection: Selection) -> int:
    """How many crashes are at a junction or on a section."""
    return sum(count_marks(selection, column, precise=True) for column in STREET_COLUMNS.values())


def checked_method(selection: Selection, name: str | None) -> str:
    name = usual_method(selection) if name is None else name
    if name not in METHODS:
        raise not_on_offer("method", name, METHODS)
    if lack := _lack(selection.version, name):
        if not (allowed := methods_for(selection)):
            require_places(selection)
        others = f" Choose another method: {', '.join(allowed)}." if allowed else ""
        raise MissingDataError(f"The method “{name}” needs {lack}, and “{selection.version.dataset}” has none.{others}")
    return name


def _lack(version: Version, name: str) -> str:
    """What the method needs and the dataset does not have."""
    if name == "posts":
        has, need = version.has("road_name") and version.has("kilometre_post"), "roads with kilometre posts"
    elif name == "squares":
        has, need = bool(square_outlines(version)), "rounded places, or map codes and a layer of their squares"
    elif name in STREET_COLUMNS:
        has, need = _is_matched_to(version, name), f"a layer of streets with crashes matched to its {name}"
    elif name == "links":
        has = version.has("link_position_m") and layers.roads(version) is not None
        need = "crashes placed along a layer of road links"
    else:
        located, coarse = _located_and_coarse(version)
        has, need = located > coarse, "crashes with exact coordinates of their own"
    return "" if has else need


@always_cached
def _is_matched_to(version: Version, kind: str) -> bool:
    """It asks the crashes, so that other methods need not wait for the network to be built."""
    return bool(version.layer("roads")) and count_marks(Selection(version), STREET_COLUMNS[kind], precise=True) > 0


@always_cached
def _located_and_coarse(version: Version) -> tuple[int, int]:
    return placing(Selection(version))[2:]
