"""The demo's road network with its fixed features, flows and black spots. Only the recipe's own seed shapes it."""

from collections import Counter
from dataclasses import dataclass
from functools import cache

import numpy as np
import shapely
from numpy.typing import ArrayLike

from blackspot.geo.distance import metres_a_degree
from blackspot.workflows.demo.draws import Column, flag
from blackspot.workflows.demo.recipe import Place, Recipe, Spot, load_recipe
from blackspot.workflows.demo.streets import lay_out

NO_JUNCTION = "No junction"
NO_CONTROL = "No control"


@dataclass(frozen=True)
class Town:
    lines: np.ndarray
    features: dict[str, Column]  # a row a link, by field name
    lit: np.ndarray
    flows: np.ndarray  # links × hours
    ends: np.ndarray  # links × 2, as rows of `nodes`
    nodes: np.ndarray  # nodes × 2, in metres
    junctions: dict[str, Column]  # a row a node, and a last row for the open road
    spot_nodes: np.ndarray
    cut_back_m: np.ndarray  # links × 2: how much of each end a roundabout or a bridge takes up


@dataclass(frozen=True)
class PlantedSpot:
    spot: Spot
    longitude: float
    latitude: float


def planted_spots() -> tuple[PlantedSpot, ...]:
    """The recipe's black spots, each with the position of its junction or bend."""
    recipe = load_recipe()
    town = build_town(recipe)
    places = to_degrees(recipe, town.nodes[town.spot_nodes]).tolist()
    return tuple(PlantedSpot(spot, *place) for spot, place in zip(recipe.spots, places, strict=True))


def to_degrees(recipe: Recipe, metres: np.ndarray) -> np.ndarray:
    return np.round(recipe.centre + metres / metres_a_degree(recipe.centre[1]).round(), 6)


@cache
def build_town(recipe: Recipe) -> Town:
    rng = np.random.default_rng(recipe.seed)
    links = lay_out(recipe, rng)
    lines, count = np.array([line for line, _ in links]), len(links)
    classes = [recipe.road_classes[road.road_class] for _, road in links]
    tips = np.stack([shapely.get_coordinates(shapely.get_point(lines, end)) for end in (0, -1)], axis=1)
    nodes, ends = np.unique(tips.reshape(-1, 2).round(2), axis=0, return_inverse=True)
    ends = ends.reshape(-1, 2)
    middles = shapely.get_coordinates(shapely.line_interpolate_point(lines, 0.5, normalized=True))
    curved = shapely.length(lines) > 1.001 * np.linalg.norm(tips[:, 0] - tips[:, 1], axis=1)
    # The land rises away from the sea, which lies to the south.
    sloping = middles[:, 1] > rng.normal(900, 500, count)
    features: dict[str, ArrayLike] = {
        "road_name": [road.name for _, road in links],
        "map_code": _map_codes(middles, recipe.traffic.square_m),
        "road_class": [road.road_class for _, road in links],
        "speed_limit": [kind.speed_limit for kind in classes],
        "road_width": np.round([kind.width_m for kind in classes] * rng.uniform(0.85, 1.15, count), 1),
        "road_shape": np.select([curved, sloping], ["Curved", "Straight, not flat"], "Straight and flat"),
        "barrier": [kind.barriers[rng.integers(len(kind.barriers))] for kind in classes],
        "road_capacity": [kind.capacity for kind in classes],
    }
    columns = {name: Column.of(values) for name, values in features.items()}
    columns["bus_stop"] = flag(rng.random(count) < [kind.bus_stops for kind in classes])
    peaks = [kind.peak_flow for kind in classes] * rng.uniform(0.8, 1.2, count)
    flyover = nearest_node(nodes, recipe.flyover.at)
    junctions = _junctions(ends, shapely.length(lines), columns["road_class"].values, flyover, rng)
    on_bridge = (ends == flyover) & columns["road_name"].among(recipe.flyover.road)[:, None]
    at_roundabout = junctions["junction"].among("Roundabout")[ends]
    return Town(
        lines=lines,
        features=columns,
        lit=np.array([kind.lit for kind in classes]),
        flows=np.outer(peaks, recipe.traffic.by_hour).round().astype(int),
        ends=ends,
        nodes=nodes,
        junctions=junctions,
        spot_nodes=np.array([nearest_node(nodes, spot.at) for spot in recipe.spots]),
        cut_back_m=at_roundabout * recipe.traffic.roundabout_m + on_bridge * recipe.traffic.bridge_m / 2,
    )


def nearest_node(nodes: np.ndarray, place: Place) -> int:
    return int(np.linalg.norm(nodes - place, axis=1).argmin())


def square_names(squares: np.ndarray) -> list[str]:
    """Name map squares from each one's column and row, counted from any origin."""
    counted = (squares - squares.min(axis=0)).astype(int).tolist()
    return [f"{chr(ord('A') + column)}{row + 1:02}" for column, row in counted]


def _map_codes(middles: np.ndarray, square_m: float) -> list[str]:
    """Like M1201: column M, row 12, and the first of the links whose middle is in that square."""
    seen: Counter[str] = Counter()
    codes = []
    for square in square_names(middles // square_m):
        seen[square] += 1
        codes.append(f"{square}{seen[square]:02}")
    return codes


def _junctions(
    ends: np.ndarray, lengths: np.ndarray, road_class: np.ndarray, flyover: int, rng: np.random.Generator
) -> dict[str, Column]:
    def arms(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(ends[chosen].ravel(), minlength=ends.max() + 1)

    every, major, bypass = arms(lengths > 0), arms(road_class != "Street"), arms(road_class == "Bypass")
    uniform = rng.random(len(every))
    kinds = [
        ((every < 3) | (np.arange(len(every)) == flyover), NO_JUNCTION, NO_CONTROL),
        ((bypass > 0) & (major > 2), "Roundabout", "Roundabout"),
        (bypass > 0, "Slip road", "Give way"),
        ((major > 2) & (every > 3), "Crossroads", "Traffic signals"),
        (major > 2, "T junction", "Traffic signals"),
        (arms(lengths < 40) > 0, "Staggered junction", "Give way"),
        (uniform < 0.03, "Other junction", NO_CONTROL),
        (every > 3, "Crossroads", "Stop sign"),
        (uniform < 0.15, "Y junction", "Give way"),
        (major > 0, "T junction", "Stop sign"),
        (every == 3, "T junction", NO_CONTROL),
    ]
    tests, junctions, controls = zip(*kinds, strict=True)
    return {
        "junction": Column.of([*np.select(tests, junctions, ""), NO_JUNCTION]),
        "traffic_control": Column.of([*np.select(tests, controls, ""), NO_CONTROL]),
    }
