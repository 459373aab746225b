"""A site's collision diagram as a figure: the plan under it, and where on the paper each group stands."""

import math
from collections import Counter

import numpy as np
import shapely
from numpy.typing import NDArray

from blackspot.geo.distance import Flat
from blackspot.layers.map_labels import text_px
from blackspot.records.version import Version
from blackspot.report.figures import (
    KEY_MM,
    KINDS_MM,
    MARKS_A_ROW,
    PX_A_MM,
    ROW_MM,
    SYMBOL_MM,
    Box,
    CollisionDiagram,
    Map,
    Placed,
    StreetName,
)
from blackspot.report.maps import lines_of, with_streets
from blackspot.sites import geometry
from blackspot.sites.approaches import COMPASS_ROSE, Node, is_long
from blackspot.sites.collisions import Collisions, Group, collisions
from blackspot.sites.sheet import SiteSheet
from blackspot.sites.site import Part
from blackspot.store.results import always_cached

_WIDTH_MM, _PLAN_MM, _SMALL_PLAN_MM = 174, 124, 100
_MOST_ON_A_SMALL_PLAN, _MOST_IN_DETAIL, _MOST_GROUPS = 7, 14, 22
_REACH_M, _GAP_MM, _MOUTH_MM, _WIDEST_CORE_MM, _LANE_MM = 30, 1.2, 13, 14, 8
_ELSEWHERE_MM = 90  # the cost of standing across the road or beyond the junction, as a distance along the arm
_NAME_SCALE = 1.25  # an arm's name is this much larger than a map's
_FURNITURE = ((27, KEY_MM + 4.5, 54, 9), (_WIDTH_MM - 30, KEY_MM + 1.5, 60, 3))  # the scale bar and the credit
Centres = dict[Node, NDArray[np.float64]]  # where each node is on the paper, and its radius there


def collision_diagram(sheet: SiteSheet) -> CollisionDiagram:
    """The site's collision diagram, 174 mm wide. It shows single crashes, so it is for analysts only."""
    places = tuple(zip(*(sheet.records[axis].to_pylist() for axis in ("longitude", "latitude")), strict=True))
    return _diagram(sheet.selection.version, sheet.site.parts, sheet.spot.members, places)


@always_cached
def _diagram(version: Version, parts: tuple[Part, ...], members: tuple[int, ...], at: tuple) -> CollisionDiagram:
    found = collisions(version, parts, members, at)
    if len(found.tied) > _MOST_IN_DETAIL:
        found = found.simplified()
    found = found.thinned(found.tied[_MOST_GROUPS:])
    nodes = Counter(own.node for own in found.groups if own.node for _ in own.crashes)
    high_mm = _PLAN_MM if len(found.tied) > _MOST_ON_A_SMALL_PLAN else _SMALL_PLAN_MM
    plan, centres = _plan(version, parts, list(nodes), high_mm) if nodes else (None, {})
    names = _arm_names(plan, nodes.most_common(1)[0][0], centres) if plan else ()
    floor = high_mm if nodes else 0
    placed = _on_arms(found, centres, [own.box for own in names], floor, on_leaders=is_long(parts))
    found = found.thinned(set(found.tied) - {own.group for own in placed})
    kinds = [own for own in found.groups if not own.node] + [found.undrawn] * bool(found.undrawn.crashes)
    for i, own in enumerate(kinds):
        (wide, high), step = _size(own).tolist(), min(28, _WIDTH_MM / len(kinds))
        placed.append(Placed(own, ((i + 0.5) * step, floor + KINDS_MM - 5.5 - high / 2, wide, high)))
    size_mm = _WIDTH_MM, floor + KINDS_MM * bool(kinds) + (24 if found.tied else 11 if kinds else 5)
    return CollisionDiagram(f"Collision diagram. {found.sentence}", size_mm, found, plan, tuple(placed), names, floor)


def _plan(version: Version, parts: tuple[Part, ...], nodes: list[Node], high_mm: int) -> tuple[Map | None, Centres]:
    """The street plan, close on the nodes, or of the whole of a long site. A schematic has none."""
    if (middle := geometry.centre(parts)) is None or nodes == [COMPASS_ROSE]:
        return None, {COMPASS_ROSE: np.array([_WIDTH_MM / 2, (high_mm + KEY_MM) / 2, 0])}
    flat, outline, whole = Flat(*middle), geometry.outline(parts), is_long(parts)
    if whole:
        shown = flat.in_metres(outline)
        shown = shown.buffer(0.15 * shapely.minimum_bounding_radius(shown))
    else:
        shown = shapely.union_all([shapely.Point(own.at).buffer(max(own.radius_m + 12, _REACH_M)) for own in nodes])
    plan = Map("", flat.in_degrees(shown).bounds, (_WIDTH_MM, high_mm), outline=lines_of(outline) if whole else ())
    plan = with_streets(plan, version)
    mm_a_metre = 1 / plan.view.metres_a_px / PX_A_MM
    centres = {
        own: np.append(_on_paper(plan, flat.degrees(np.array(own.at))), own.radius_m * mm_a_metre) for own in nodes
    }
    return plan, centres


def _on_paper(plan: Map, degrees: NDArray) -> NDArray[np.float64]:
    return plan.view.pixels(degrees) / PX_A_MM + (0, KEY_MM)


def _heading(bearing: float) -> NDArray[np.float64]:
    return np.array([math.sin(math.radians(bearing)), math.cos(math.radians(bearing))])


def _arm_names(plan: Map, node: Node, centres: Centres) -> tuple[StreetName, ...]:
    """The names of a junction's arms, each on its street and as far out as the paper allows."""
    if not (streets := plan.streets):
        return ()
    names: list[StreetName] = []
    for bearing, text in zip(node.arms, node.names, strict=False):
        lines = streets.named_lines[[name.partition(" (")[0] == text for name in streets.names]]
        along = _on_paper(plan, shapely.get_coordinates(shapely.segmentize(lines, 1e-5)))
        away, size = along - centres[node][:2], np.array([_NAME_SCALE * text_px(text) / PX_A_MM + 2, 4])
        out = away @ _heading(bearing)
        free = _are_free(along, size, [own.box for own in names], plan.size_mm[1])
        if (free := free & (out > 0.8 * np.linalg.norm(away, axis=1))).any():
            x, y = along[free][out[free].argmax()].tolist()
            names.append(StreetName(text, (x, y, float(size[0]), float(size[1]))))
    return tuple(names)


def _are_free(middles: NDArray, size: NDArray, taken: list[Box], top_mm: float) -> NDArray[np.bool_]:
    free = (
        abs(middles - (_WIDTH_MM / 2, (top_mm + KEY_MM) / 2)) + size / 2
        <= (_WIDTH_MM / 2 - 1, (top_mm - KEY_MM) / 2 - 1)
    ).all(axis=1)
    (x, y), (wide, high) = middles.T.copy(), size / 2 + _GAP_MM
    for box in (*_FURNITURE, *taken):
        free &= (abs(x - box[0]) >= wide + box[2] / 2) | (abs(y - box[1]) >= high + box[3] / 2)
    return free


def _size(group: Group) -> NDArray[np.float64]:
    rows = math.ceil(sum(map(bool, group.marks)) / MARKS_A_ROW)
    return np.array([SYMBOL_MM + 2 * (max(group.marks) > 9), SYMBOL_MM + ROW_MM * rows])


def _on_arms(found: Collisions, centres: Centres, taken: list[Box], top_mm: float, *, on_leaders: bool) -> list[Placed]:
    """Give each group, largest first, the free place nearest to the mouth of its arm, on its own side of the road.

    One that has to stand away from its arm gets a leader. With `on_leaders`, all stand off the road and have one.
    """
    placed: list[Placed] = []
    taken = taken + [(x, y, 4, 4) for x, y, _ in centres.values()]
    out, across = (grid.ravel() for grid in np.meshgrid(np.arange(-60, 75, 1.5), np.arange(-60, 50, 1.5)))
    is_beside = (across >= 0) & (on_leaders | (out >= 0))
    cost = (np.hypot(out, across) if on_leaders else abs(out) + 2.5 * abs(across)) + _ELSEWHERE_MM * ~is_beside
    in_use = {node: {m.arm for own in found.tied if own.node == node for m in own.moves} for node in centres}
    for group in found.groups:
        if not group.node:
            continue
        centre, arm, size = centres[group.node], group.moves[0].arm, _size(group)
        # Seen from the junction, traffic that keeps left comes in on the right.
        along, aside = _heading(arm), _heading(arm + (90 if found.keeps_left else -90))
        mouth = centre[:2] + (0 if on_leaders else min(centre[2], _WIDEST_CORE_MM) + _MOUTH_MM) * along
        middles = mouth + out[:, None] * along + (across[:, None] + _LANE_MM + 6 * on_leaders) * aside
        if len(free := np.flatnonzero(_are_free(middles, size, taken, top_mm))):
            best = free[cost[free].argmin()]
            x, y = middles[best].tolist()
            taken.append((x, y, float(size[0]), float(size[1])))
            nearest_arm = max(in_use[group.node], key=lambda bearing: _heading(bearing) @ (middles[best] - centre[:2]))
            is_astray = on_leaders or not is_beside[best] or across[best] > _LANE_MM or nearest_arm != arm
            x, y = (mouth + (0 if on_leaders else max(out[best], 0)) * along).tolist()
            placed.append(Placed(group, taken[-1], (x, y) if is_astray else None))
    return placed
