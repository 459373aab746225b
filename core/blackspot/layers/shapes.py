"""Road links, areas and map squares from a file, each as the table that is kept."""

import re
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import shapely
from numpy.typing import NDArray

from blackspot.errors import FileError
from blackspot.geo.snapping import lengths_m
from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.layers.attributes import road_attributes
from blackspot.layers.codes import NONE, square_positions
from blackspot.layers.osm import tags
from blackspot.layers.source import Source, only, texts

Shapes = NDArray[np.object_]
PART = r" \(part \d+\)"  # after the id of a link that continues another
_CORNER = re.compile(
    r"(?i)(?:(?<=\d)|[\s_:/(.-]+)(?:corner\W*)?"
    r"(?:[ns][ew]|(?:north|south)\W?(?:east|west)|(?:top|bottom|upper|lower)\W?(?:left|right)|[tbul][lr]|[ab])\)?$"
    r"|[\s_:/(.-]+(?:corner\W*)?[1-4]\)?$"
)


def road_table(source: Source) -> pa.Table:
    """Read road links. Disjoint parts become a link each; all but the first get a number after the id."""
    if source.features.dimension != 1:
        raise FileError(f"{source.name} has no lines, so it cannot be road links.")
    shapes = source.shapes()
    unusable = (shapely.get_dimensions(shapes) != 1) | ~(shapely.length(shapes) > 0)
    source.leave_out(unusable, "has no line")
    if source.is_from_osm and len((classes := source.column("class")).dictionary):
        other = columns.matching(classes, tags.NOT_ROADS)
        if source.used["class"] == "highway" and "osm_id" in source.features.columns:
            other |= ~columns.filled(classes)  # an export of all lines has rivers and fences too
        source.leave_out((other & ~unusable) | (other | unusable).all(), "is a path or the like, and no road")
        unusable |= other
    shapes = only(shapes, ~unusable)
    several = shapely.get_type_id(shapes) > shapely.GeometryType.LINESTRING
    shapes[several] = shapely.line_merge(shapes[several], directed=True)
    lines, row = shapely.get_parts(shapes, return_index=True)
    given = texts(source.column("link"))
    ids = [given[each] or f"link {each + 1}" for each in row]
    # A table of flows repeats a link's line for each hour.
    shapes = shapely.to_wkb(lines)
    kept = list({pair: i for i, pair in enumerate(zip(ids, shapes, strict=True))}.values())
    lines, shapes, row, seen = lines[kept], shapes[kept], row[kept], Counter[str]()
    unique = []
    for name in (ids[i] for i in kept):
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} (part {seen[name]})")
    if repeats := len(unique) - len(seen):
        source.notes.append(f"Lines that share an id with another became links of their own: {repeats:,}.")
    names = np.full(len(source.features), "", dtype=object)
    for header in reversed(source.headers("road")):  # a road with no name may have a number
        own = texts(source.use("road", header))
        names = np.where(own == "", names, own)
    about = {"id": unique, "name": names[row], "class": texts(source.column("class"))[row]}
    about |= {name: values[row] for name, values in road_attributes(source, lines).items()}
    return pa.table(about | {"length_m": lengths_m(lines), "shape": shapes})


def area_table(source: Source) -> pa.Table:
    if source.features.dimension != 2:
        raise FileError(f"{source.name} has no polygons, so it cannot be areas.")
    names = texts(source.use("area", _area_header(source)))
    table = _polygons(source, names)
    codes: dict[str, set[str]] = defaultdict(set)
    # Official codes are kept, since tables of population often have no names.
    for header, column in source.features.columns.items():
        if re.search(r"(?i)cd$|cod|geoid|fips|insee|nuts|^ags", header) and len(column.dictionary) >= len(table):
            for name, code in zip(names, texts(column), strict=True):
                codes[name] |= {code} - {""}
    own = [sorted(codes[name]) for name in table["name"].to_pylist()]
    return table.append_column("codes", pa.array(own, pa.list_(pa.string())))


def square_table(source: Source, codes: Text, link_digits: int) -> pa.Table:
    """Read map squares from polygons, a table of corners, or points that mark opposite corners of each square."""
    if not (header := square_header(source, codes, link_digits)):
        examples = ", ".join(columns.commonest(codes, 2))
        raise source.needs("square", f"the squares that the crashes' map codes name, such as {examples}")
    names = _square_names(source, source.use("square", header))
    if source.features.dimension == 2:
        return _polygons(source, names)
    if all(source.headers(corner) for corner in ("x1", "y1", "x2", "y2")):
        corners, names = np.r_[source.points("x1", "y1"), source.points("x2", "y2")], np.r_[names, names]
    else:
        corners = source.shapes()
    grouped = _grouped(source, names, corners, shapely.is_missing(corners))
    bounds = np.array([shapely.total_bounds(each) for each in grouped.values()])
    flat = (bounds[:, 0] == bounds[:, 2]) | (bounds[:, 1] == bounds[:, 3])
    source.leave_out(flat, "lacks the opposite corner of its square")
    return pa.table({"name": list(grouped), "shape": shapely.to_wkb(shapely.box(*bounds.T))}).filter(~flat)


def square_header(source: Source, codes: Text, link_digits: int) -> str | None:
    """The column that names the squares of the most crashes, if any does."""
    usual = source.headers("square")
    headers = usual if "square" in source.options.columns else dict.fromkeys([*usual, *source.features.columns])

    def placed(header: str) -> int:
        names = set(_square_names(source, source.features.columns[header]))
        return int((square_positions(codes, names, link_digits) != NONE).sum()) if len(names) > 1 or usual else 0

    counts = {header: placed(header) for header in headers}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def _square_names(source: Source, column: Text) -> NDArray[np.object_]:
    """Placemarks called “M12 NW” and “M12 SE” are corners of M12."""
    names = texts(column)
    if source.features.dimension == 2 or not source.has_points() or columns.counts(column).min(initial=2) > 1:
        return names
    return np.array([_CORNER.sub("", name) for name in names], dtype=object)


def _area_header(source: Source) -> str:
    """A usual header, else the one column of names. Statistical offices end theirs in NM or NAME."""
    cells = source.features.columns
    if "area" in source.options.columns and source.headers("area"):
        return source.headers("area")[0]
    varied = [header for header, column in cells.items() if len(column.dictionary) > len(column) / 2]
    wordy = [header for header in varied if columns.share(cells[header], lambda v: not re.search(r"\d\d", v)) > 0.5]
    if usual := [header for header in source.headers("area") if header in wordy or header.lower() == "name"]:
        return usual[0]
    for candidates in ([h for h in wordy if re.search(r"(?i)nm$|nam|nom", h)], wordy, varied, list(cells)):
        if len(candidates) == 1:
            return candidates[0]
        if candidates:
            break
    raise source.needs("area", "the areas' names", candidates)


def _polygons(source: Source, names: NDArray[np.object_]) -> pa.Table:
    """Polygons of one name are one shape, and one that crosses itself is mended."""
    shapes = shapely.make_valid(source.shapes(), method="structure", keep_collapsed=False)
    grouped = _grouped(source, names, shapes, ~(shapely.area(shapes) > 0))
    whole = [parts[0] if len(parts) == 1 else shapely.union_all(parts) for parts in grouped.values()]
    return pa.table({"name": list(grouped), "shape": shapely.to_wkb(whole)})


def _grouped(
    source: Source, names: NDArray[np.object_], shapes: Shapes, unusable: NDArray[np.bool_]
) -> dict[str, list[shapely.Geometry]]:
    unusable = unusable | (names == "")
    source.leave_out(unusable, "has no name, or no shape of the right kind")
    grouped = defaultdict(list)
    for name, shape in zip(names[~unusable], shapes[~unusable], strict=True):
        grouped[name].append(shape)
    return grouped
