"""The demo's paper map and traffic simulation, in the formats that the Nicosia study had."""

from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
import shapely

from blackspot.workflows.demo.recipe import Recipe
from blackspot.workflows.demo.town import Town, square_names, to_degrees


def write_squares(path: Path, recipe: Recipe, town: Town) -> None:
    """KML with a folder for each column of the map, and two opposite corners of each square as placemarks."""
    side = recipe.traffic.square_m
    middles = shapely.get_coordinates(shapely.line_interpolate_point(town.lines, 0.5, normalized=True))
    squares = np.unique(middles // side, axis=0)
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<kml xmlns="http://www.opengis.net/kml/2.2"><Document>']
    for column, own in groupby(zip(square_names(squares), squares, strict=True), key=lambda pair: pair[0][0]):
        lines.append(f"<Folder><name>Column {column}</name>")
        for name, square in own:
            for corner, offset in (("NW", (0, 1)), ("SE", (1, 0))):
                longitude, latitude = to_degrees(recipe, (square + offset) * side)
                point = f"<Point><coordinates>{longitude},{latitude}</coordinates></Point>"
                lines.append(f"<Placemark><name>{name} {corner}</name>{point}</Placemark>")
        lines.append("</Folder>")
    path.write_text("\n".join([*lines, "</Document></kml>\n"]), encoding="utf-8", newline="\n")


def write_simulation(path: Path, recipe: Recipe, town: Town) -> None:
    """A shapefile of the links, with a column of flows for each hour."""
    import pyogrio  # takes a quarter of a second, which building the ordinary demo need not pay

    about = {"link": "map_code", "name": "road_name", "class": "road_class", "capacity": "road_capacity"}
    columns = {header: town.features[name].to_arrow() for header, name in about.items()}
    columns |= {f"flow_{hour:02}": flows for hour, flows in enumerate(town.flows.T)}
    lines = shapely.to_wkb(shapely.transform(town.lines, lambda metres: to_degrees(recipe, metres)))
    table = pa.table(columns | {"shape": lines})
    pyogrio.write_arrow(table, path, geometry_name="shape", geometry_type="LineString", crs="EPSG:4326")
