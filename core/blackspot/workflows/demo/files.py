"""Writing the demo as the ordinary files that a police force and a municipality would supply."""

import json
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from math import ceil, sqrt
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import shapely

from blackspot.errors import ChoiceError
from blackspot.geo.distance import metres_a_degree
from blackspot.workflows.demo.crashes import draw_crashes
from blackspot.workflows.demo.draws import Column
from blackspot.workflows.demo.movements import with_movements
from blackspot.workflows.demo.people import draw_people
from blackspot.workflows.demo.recipe import Recipe, load_recipe
from blackspot.workflows.demo.streets import districts
from blackspot.workflows.demo.study import write_simulation, write_squares
from blackspot.workflows.demo.survey import Survey, Tags, landmarks, survey
from blackspot.workflows.demo.town import Town, build_town, to_degrees

_CRASH_COLUMNS = (
    *("date", "time", "longitude", "latitude", "area", "road_name", "map_code", "road_class", "direction", "junction"),
    *("traffic_control", "speed_limit", "road_width", "road_shape", "barrier", "pavement", "bus_stop", "road_works"),
    *("speed", "traffic_flow", "road_capacity", "light", "weather", "surface", "collision_type", "cause"),
    *("factor_code", "vehicle_count"),
)
_FROM_LAYERS = ["longitude", "latitude", "area", "road_name", "traffic_flow", "road_capacity"]
_TOWN_PITCH_M = np.array([9000, 6000])


@dataclass(frozen=True)
class DemoFiles:
    tables: tuple[Path, ...]
    roads: Path
    areas: Path
    flows: Path
    landmarks: Path
    squares: Path | None = None


def write_demo(
    folder: Path, *, crashes: int | None = None, seed: int | None = None, codes_only: bool = False
) -> DemoFiles:
    """Write synthetic records and map layers into `folder`. The seed changes the crashes, never the town.

    Beyond the recipe's `crashes_per_town` the town repeats on a grid, and only one copy is in memory at a time.
    With `codes_only` the files are like those of the Nicosia study: crashes have a map code and no other place, the
    map's squares are KML, and the flows are a simulator's shapefile.
    """
    recipe = load_recipe()
    total, seed = recipe.crashes if crashes is None else crashes, recipe.seed if seed is None else seed
    if total < 1 or seed < 0:
        raise ChoiceError(f"The demo needs at least one crash and a seed of 0 or more, not {total} and {seed}.")
    if codes_only and total > recipe.crashes_per_town:
        raise ChoiceError(f"The paper map covers one town, which has at most {recipe.crashes_per_town:,} crashes.")
    folder.mkdir(parents=True, exist_ok=True)
    tables = tuple(folder / f"{name}.csv" for name in ("crashes", "vehicles", "people"))
    layers = (folder / name for name in ("roads.geojson", "areas.geojson", "flows.csv", "landmarks.geojson"))
    files = DemoFiles(tables, *layers)
    copies = ceil(total / recipe.crashes_per_town)
    across = ceil(sqrt(copies))
    origins = [_TOWN_PITCH_M * (copy % across, copy // across) for copy in range(copies)]
    towns, streets = [_renumbered(build_town(recipe), copy) for copy in range(copies)], survey(recipe)
    links = [[tags | {"link": tags["link"] + _suffix(copy)} for tags in streets.tags] for copy in range(copies)]

    with ExitStack() as stack:
        sinks = [stack.enter_context(path.open("wb")) for path in (*tables, *([] if codes_only else [files.flows]))]
        for copy, (town, origin) in enumerate(zip(towns, origins, strict=True)):
            numbers = np.arange(total * copy // copies, total * (copy + 1) // copies) + 1
            records = _records(recipe, town, origin, numbers, np.random.default_rng([seed, copy]))
            if codes_only:
                records = (records[0].drop_columns(_FROM_LAYERS), *records[1:])
            else:
                records = (*records, _flows(town, streets, links[copy]))
            for table, sink in zip(records, sinks, strict=True):
                pyarrow.csv.write_csv(table, sink, pyarrow.csv.WriteOptions(include_header=copy == 0))

    areas = districts(recipe)
    outlines, names = shapely.orient_polygons(list(areas.values())), [{"name": name} for name in areas]
    _write_layer(files.areas, recipe, ((outlines, origin, names) for origin in origins))
    _write_layer(files.roads, recipe, ((streets.lines, o, own) for own, o in zip(links, origins, strict=True)))
    points, tags = landmarks(recipe)
    _write_layer(files.landmarks, recipe, ((points, origin, tags) for origin in origins))
    if codes_only:
        write_squares(squares := folder / "squares.kml", recipe, towns[0])
        write_simulation(flows := folder / "flows.shp", recipe, towns[0])
        return replace(files, squares=squares, flows=flows)
    return files


def _suffix(copy: int) -> str:
    """Copies after the first add their number to each link's code, so that a code names one link."""
    return f"-{copy + 1}" if copy else ""


def _renumbered(town: Town, copy: int) -> Town:
    codes = town.features["map_code"]
    labels = np.char.add(codes.labels, _suffix(copy))
    return replace(town, features=town.features | {"map_code": Column(codes.codes, labels)})


def _records(
    recipe: Recipe, town: Town, origin_m: np.ndarray, numbers: np.ndarray, rng: np.random.Generator
) -> tuple[pa.Table, ...]:
    drawn, degrees = draw_crashes(recipe, town, len(numbers), origin_m, rng)
    ids = pc.binary_join_element_wise("DEMO", pc.utf8_lpad(pa.array(numbers).cast(pa.string()), 8, "0"), "-")
    columns = {"crash_id": ids, "longitude": degrees[:, 0], "latitude": degrees[:, 1]}
    for name in _CRASH_COLUMNS:
        if name not in columns:
            empty = rng.random(len(ids)) < recipe.missing[name] if name in recipe.missing else None
            columns[name] = drawn[name].to_arrow(empty)
    tables = draw_people(recipe, drawn, ids, rng)
    metres = (degrees - recipe.centre) * metres_a_degree(recipe.centre[1]).round() - origin_m
    [own_stream] = rng.spawn(1)  # so that movements change no other draw
    moved = with_movements(recipe, town, drawn, metres, tables, own_stream)
    return pa.table(columns).select(["crash_id", *_CRASH_COLUMNS]), *moved


def _flows(town: Town, streets: Survey, links: list[Tags]) -> pa.Table:
    flows = town.flows[streets.like]
    link, hour = np.indices(flows.shape).reshape(2, -1)
    codes = pa.array([tags["link"] for tags in links]).take(link)
    capacity = town.features["road_capacity"][streets.like[link]].to_arrow()
    return pa.table({"link": codes, "hour": hour, "flow": flows.ravel(), "capacity": capacity})


def _write_layer(
    path: Path, recipe: Recipe, copies: Iterable[tuple[np.ndarray, np.ndarray, Iterable[dict[str, str]]]]
) -> None:
    """Each of `copies` is shapes in metres, their origin, and their properties."""

    def features(shapes: np.ndarray, origin_m: np.ndarray, properties: Iterable[dict[str, str]]) -> str:
        placed = shapely.to_geojson(shapely.transform(shapes, lambda metres: to_degrees(recipe, metres + origin_m)))
        return ",\n".join(
            f'{{"type": "Feature", "properties": {json.dumps(values)}, "geometry": {shape}}}'
            for shape, values in zip(placed, properties, strict=True)
        )

    with path.open("w", encoding="utf-8", newline="\n") as sink:
        sink.write(f'{{"type": "FeatureCollection", "name": {json.dumps(f"{recipe.name} (synthetic)")}, "features": [')
        for number, copy in enumerate(copies):
            sink.write((",\n" if number else "\n") + features(*copy))
        sink.write("\n]}\n")
