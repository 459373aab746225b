"""The shapes of the demo's roads and districts, in metres from the town's centre."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np
import shapely
from shapely import LineString, Point, Polygon
from shapely.ops import substring

from blackspot.workflows.demo.recipe import Block, Place, Recipe, Road


def lay_out(recipe: Recipe, rng: np.random.Generator) -> list[tuple[LineString, Road]]:
    """The links of one connected network, each with the road that it is part of."""
    roads, lines = list(recipe.roads), [_curve(road.through) for road in recipe.roads]
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(shapely.union_all(lines))))
    names = [f"{name} {ending}" for ending, name in product(recipe.streets.endings, recipe.streets.names)]
    for block in recipe.streets.blocks:
        # Streets overshoot their block a little, so that they surely cross the roads around it.
        face = faces[shapely.contains_xy(faces, *block.around)][0].buffer(0.5)
        for street in _grid(block, face, rng):
            lines.append(street)
            roads.append(Road(name=names.pop(rng.integers(len(names))), road_class="Street", through=()))
    links = shapely.get_parts(shapely.union_all(lines))
    middles = shapely.line_interpolate_point(links, 0.5, normalized=True)
    road_of = shapely.STRtree(lines).nearest(middles)
    meeting = Counter(end for link in links for end in (link.coords[0], link.coords[-1]))
    overshoot = np.array([min(meeting[link.coords[0]], meeting[link.coords[-1]]) == 1 for link in links])
    kept = (road_of < len(recipe.roads)) | (~overshoot & (rng.random(len(links)) > recipe.streets.left_out))
    kept[kept] = _joined_to_first(links[kept])
    return [
        (piece, roads[road])
        for link, road in zip(links[kept], road_of[kept], strict=True)
        for piece in _pieces(link, recipe.traffic.longest_link_m)
    ]


def districts(recipe: Recipe) -> dict[str, Polygon]:
    """The land, with each place given to the nearest district centre."""
    shore = _curve(recipe.roads[0].through).coords
    (_, west), (_, east), far = shore[0], shore[-1], 20_000
    sea = Polygon([(-far, west), *shore, (far, east), (far, -far), (-far, -far)]).buffer(-130)
    land = shapely.MultiPoint([place for road in recipe.roads for place in road.through]).convex_hull.buffer(250) - sea
    cells = shapely.voronoi_polygons(shapely.MultiPoint(list(recipe.districts.values())), extend_to=land, ordered=True)
    return {name: cell & land for name, cell in zip(recipe.districts, cells.geoms, strict=True)}


def _curve(through: tuple[Place, ...]) -> LineString:
    """A Catmull-Rom spline. It holds each given point exactly, so roads that share one meet there."""
    points = np.array(through)
    slopes = np.gradient(points, axis=0)
    t = np.linspace(0, 1, 10, endpoint=False)[:, None, None]
    rise = t * t * (3 - 2 * t)
    spans = points[:-1] + rise * np.diff(points, axis=0) + t * (1 - t) * ((1 - t) * slopes[:-1] - t * slopes[1:])
    return LineString([*spans.swapaxes(0, 1).reshape(-1, 2), points[-1]])


def _grid(block: Block, face: Polygon, rng: np.random.Generator) -> Iterator[LineString]:
    reach = Point(block.around).hausdorff_distance(face.exterior) + 100
    along = np.arange(-reach, reach, 50)
    for spacing, degrees in zip(block.spacing_m, (block.turn_degrees + 90, block.turn_degrees), strict=True):
        for step in range(-int(reach / spacing), int(reach / spacing) + 1):
            bend = block.bend_m * np.sin(along / rng.uniform(180, 420) + rng.uniform(0, 2 * np.pi))
            across = (step + rng.uniform(-0.15, 0.15) * bool(step)) * spacing + bend
            path = complex(*block.around) + (along + 1j * across) * np.exp(1j * np.radians(degrees))
            inside = LineString(np.column_stack([path.real, path.imag])) & face
            if inside.length > 200:
                yield inside


def _joined_to_first(links: np.ndarray) -> np.ndarray:
    one, other = shapely.STRtree(links).query(links, predicate="intersects")
    reached = np.arange(len(links)) == 0
    while not reached[other[reached[one]]].all():
        reached[other[reached[one]]] = True
    return reached


def _pieces(link: LineString, longest_m: float) -> list[LineString]:
    if link.length <= longest_m:
        return [link]
    cuts = np.linspace(0, link.length, int(np.ceil(link.length / longest_m)) + 1)
    return [substring(link, start, end) for start, end in pairwise(cuts)]
