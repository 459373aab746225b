"""A site's collision diagram as a figure: the plan under it, and where on the paper each group stands."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import shapely
from numpy.typing import NDArray

from blackspot.geo.distance import Flat
from blackspot.layers.map_labels import text_px
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.report.figures import (
    KEY_MM,
    KINDS_MM,
    MARKS_A_ROW,
    PX_A_MM,
    ROW_MM,
    SYMBOL_MM,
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

WIDTH_MM, PLAN_MM = 174, 124
_REACH_M, _MOST_IN_DETAIL, _MOST_GROUPS, _GAP_MM = 30, 14, 36, 0.8
_NAME_SCALE = 1.25  # an arm's name is this much larger than a map's


def collision_diagram(sheet: SiteSheet) -> CollisionDiagram:
    """The site's collision diagram, 174 mm wide. It shows single crashes, so it is for analysts only."""
    places = tuple(zip(*(sheet.records[axis].to_pylist() for axis in ("longitude", "latitude")), strict=True))
    return _diagram(sheet.selection, sheet.site.parts, sheet.spot.members, places)


@always_cached
def _diagram(
    selection: Selection, parts: tuple[Part, ...], members: tuple[int, ...], places: tuple
) -> CollisionDiagram:
    found = collisions(selection, parts, members, places)
    if sum(own.node is not None for own in found.groups) > _MOST_IN_DETAIL:
        found = found.simplified()
    nodes = Counter(own.node for own in found.groups if own.node for _ in own.crashes)
    plan, centres = _plan(selection.version, parts, list(nodes))
    names = _arm_names(nodes.most_common(1)[0][0], centres) if nodes else ()
    return laid_out(found, plan, centres, names, on_leaders=is_long(parts))


def _plan(version: Version, parts: tuple[Part, ...], nodes: list[Node]) -> tuple[Map | None, dict[Node, NDArray]]:
    """The street plan, and each node's place on the paper with its radius. A schematic has no plan."""
    middle = geometry.centre(parts)
    schematic = None, {COMPASS_ROSE: np.array([WIDTH_MM / 2, (PLAN_MM + KEY_MM) / 2, 0])}
    if middle is None or nodes == [COMPASS_ROSE]:
        return schematic
    flat, long = Flat(*middle), is_long(parts)
    if long or not nodes:
        frame = geometry.frame(
            parts, 5 + long * 0.1 * shapely.minimum_bounding_radius(flat.in_metres(geometry.outline(parts)))
        )
    else:
        ends = np.array([np.add(own.at, side * (own.radius_m + _REACH_M)) for own in nodes for side in (-1, 1)])
        frame = tuple(flat.degrees(np.array([ends.min(axis=0), ends.max(axis=0)])).ravel().tolist())
    plan = with_streets(Map("", frame, (WIDTH_MM, PLAN_MM if nodes else 80)), version)
    if not (plan.streets or nodes):
        return None, {}
    if long or not nodes:
        plan = replace(plan, outline=lines_of(geometry.outline(parts)))
    view = plan.view
    at = view.pixels(flat.degrees(np.array([own.at for own in nodes]).reshape(-1, 2))) / PX_A_MM + (0, KEY_MM)
    return plan, {
        own: np.append(xy, own.radius_m / view.metres_a_px / PX_A_MM) for own, xy in zip(nodes, at, strict=True)
    }


def heading(bearing: float) -> NDArray[np.float64]:
    """A step of one millimetre along a bearing."""
    return np.array([math.sin(math.radians(bearing)), math.cos(math.radians(bearing))])


def _arm_names(node: Node, centres: dict[Node, NDArray]) -> tuple[StreetName, ...]:
    """The names of the chief junction's arms, each as far out along its arm as the paper allows."""
    names = []
    for bearing, text in zip(node.arms, node.names, strict=False):
        step, length = heading(bearing), _NAME_SCALE * text_px(text) / PX_A_MM
        size = np.array([length + 2, 4])
        along = centres[node][:2] + np.arange(10, WIDTH_MM)[:, None] * step
        taken = np.array([*_FURNITURE, *(own.box for own in names)])
        if text and (free := _are_free(along, size, taken)).any():
            x, y = along[free][-1].tolist()
            names.append(StreetName(text, (x, y, *size.tolist())))
    return tuple(names)


# The scale bar and the credit, as middles and sizes.
_FURNITURE = ((27, KEY_MM + 4.5, 54, 9), (WIDTH_MM - 30, KEY_MM + 1.5, 60, 3))


def _are_free(middles: NDArray, size: NDArray, taken: NDArray) -> NDArray[np.bool_]:
    on_paper = ((middles - size / 2 >= (1, KEY_MM + 1)) & (middles + size / 2 <= (WIDTH_MM - 1, PLAN_MM - 1))).all(
        axis=1
    )
    apart = abs(middles[:, None] - taken[:, :2]) >= (size + taken[:, 2:]) / 2 + _GAP_MM
    return on_paper & apart.any(axis=2).all(axis=1)


def _size(group: Group) -> NDArray[np.float64]:
    rows = math.ceil(sum(map(bool, group.marks)) / MARKS_A_ROW)
    return np.array([SYMBOL_MM + 2 * (max(group.marks) > 9), SYMBOL_MM + ROW_MM * rows])


def laid_out(
    found: Collisions,
    plan: Map | None,
    centres: dict[Node, NDArray],
    names: tuple[StreetName, ...] = (),
    *,
    on_leaders: bool = False,
) -> CollisionDiagram:
    """Give each group, largest first, the free place nearest to the mouth of its arm, on its own side of the road.

    A group that finds none joins the row of kinds above the plan. With `on_leaders`, groups stand off the road.
    """
    taken, placed, crowded_out = [*_FURNITURE, *(own.box for own in names)], [], []
    taken += [(x, y, 3, 3) for x, y, _ in centres.values() if on_leaders]
    out, across = (grid.ravel() for grid in np.meshgrid(np.arange(-40 * on_leaders, 80, 1.5), np.arange(0, 50, 1.5)))
    for group in found.groups:
        if not group.node:
            continue
        centre, arm, size = centres[group.node], group.moves[0].arm, _size(group)
        # Seen from the junction, traffic that keeps left comes in on the right.
        along, aside = heading(arm), heading(arm + (90 if found.keeps_left else -90))
        mouth = centre[:2] + (0 if on_leaders else centre[2] + 13) * along
        middles = mouth + out[:, None] * along + (across[:, None] + 8 + 4 * on_leaders) * aside
        cost = np.hypot(out, across) if on_leaders else out + 3 * across
        free = np.flatnonzero(_are_free(middles, size, np.array(taken)) & (on_leaders | (across < 20 + out / 4)))
        if not len(free) or len(placed) == _MOST_GROUPS:
            crowded_out.append(group)
            continue
        best = free[cost[free].argmin()]
        taken.append((*middles[best].tolist(), *size.tolist()))
        anchor = centre[:2] if on_leaders else mouth + out[best] * along + 3 * aside
        placed.append(Placed(group, taken[-1], tuple(anchor.tolist()) if on_leaders or across[best] > 8 else None))
    found = found.thinned(crowded_out)
    kinds = [own for own in found.groups if not own.node]
    floor = (plan.size_mm[1] if plan else PLAN_MM if placed else 0) + 0.0
    step = min(28, WIDTH_MM / max(len(kinds), 1))
    for i, own in enumerate(kinds):
        wide, high = _size(own).tolist()
        placed.append(Placed(own, ((i + 0.5) * step, floor + KINDS_MM - 5.5 - high / 2, wide, high)))
    top = floor + KINDS_MM * bool(kinds) + (22.5 if found.groups and found.groups != tuple(kinds) else 11.5)
    return CollisionDiagram(
        f"Collision diagram. {found.sentence}", (WIDTH_MM, round(top)), found, plan, tuple(placed), names, floor
    )
