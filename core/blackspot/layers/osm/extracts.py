"""Reading the roads and landmarks of an OpenStreetMap extract (.osm.pbf or .osm), as a stream."""

import re
import struct
import tempfile
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import osmium
import shapely

from blackspot.errors import FileError
from blackspot.ingest import columns
from blackspot.ingest.reading.archives import File
from blackspot.layers.area import CELL, MARGIN_KM, Area
from blackspot.layers.features import Features
from blackspot.layers.osm import tags
from blackspot.records.layers import Kind

MOST_BYTES = 2500 * 10**6
MOST_WAYS = MOST_LANDMARKS = 1_000_000
# The positions of a larger file's nodes are kept on the disk. They take about twice the size of a .pbf file.
_MOST_BYTES_IN_MEMORY = 100 * 10**6
_LANDMARK_HEADERS = ("osm_id", "name", *tags.LANDMARK_KEYS)
_XML = rb"(?s)(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?(?:<!--(?:(?!-->).)*-->\s*)*<(?:!DOCTYPE\s+)?osm[\s>\[]"
Row = tuple[Any, ...]  # a shape as WKB, an id, and the values of some tags


def is_extract(file: File) -> bool:
    return file.suffix in (".pbf", ".osm") or _format(file) is not None


def _format(file: File) -> str | None:
    head = file.head
    return "pbf" if head[4:15] == b"\n\tOSMHeader" else "osm" if re.match(_XML, head) else None


def read_extract(file: File, area: Area | None) -> list[Features]:
    """The roads and the landmarks that touch the area. A road is never cut short at its edge."""
    if file.size > MOST_BYTES:
        raise FileError(
            f"{file.name} holds {file.size // 10**6:,} MB, and the limit for an extract is {MOST_BYTES // 10**6:,} MB. "
            "Use the extract of a smaller region."
        )
    if (form := _format(file)) is None:
        fault = "is not OpenStreetMap data" if file.size else "is empty"
        raise FileError(f"{file.name} {fault}. Download the extract again, as .osm.pbf or .osm.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = file.content if isinstance(file.content, Path) else file.copy_to(Path(folder) / "extract")
        if form == "osm":
            _check_remark(file.name, path)
        index = f"sparse_file_array,{Path(folder) / 'nodes'}" if file.size > _MOST_BYTES_IN_MEMORY else "flex_mem"
        try:
            reader = _Reader(file.name, osmium.io.File(str(path.resolve()), form), index, area)
            reader.read()
        except (RuntimeError, ValueError, IndexError, osmium.InvalidLocationError) as error:
            raise FileError(
                f"{file.name} is damaged, cut short or not a plain extract ({error}). Download it again."
            ) from error
    roads = _features(file.name, "roads", ("osm_id", *tags.ROAD_KEYS), reader.roads, area)
    if not reader.has_roads:
        raise FileError(f"{file.name} holds no roads with their positions. Use a whole extract of the crashes' region.")
    if not len(roads):
        raise far_away(file.name)
    useful = [row for row in reader.landmarks if any(row[2:-1])]  # a neighbourhood is nothing without its name
    return [roads, _features(file.name, "landmarks", _LANDMARK_HEADERS, useful, area)]


def _check_remark(name: str, path: Path) -> None:
    """An Overpass server that runs out of time or memory ends its XML in good order, after a remark."""
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - 4096, 0))
        remark = re.search(rb"<remark>\s*([^<]*?(?:error|timed out)[^<]{0,200})", stream.read())
    if remark:
        raise FileError(
            f"{name} is incomplete: the server stopped with “{remark[1].decode(errors='replace').strip()}”. "
            "Try again later, or use an .osm.pbf extract of the region."
        )


def far_away(name: str) -> FileError:
    return FileError(
        f"{name} has no road within {MARGIN_KM} km of the crashes' area, so it was not added. "
        "Use an extract of their region."
    )


def too_many_roads(name: str) -> FileError:
    return FileError(f"{name} has over {MOST_WAYS:,} roads around the crashes. Use the extract of a smaller region.")


def _features(name: str, kind: Kind, headers: tuple[str, ...], rows: list[Row], area: Area | None) -> Features:
    shapes = shapely.from_wkb(np.array([row[0] for row in rows], object))
    kept = area.touches(shapes) if area else np.ones(len(rows), bool)
    rows = [row for row, is_kept in zip(rows, kept, strict=True) if is_kept]
    cells = {header: columns.text_column([row[at] for row in rows]) for at, header in enumerate(headers, 1)}
    return Features(name, cells, shapes[kept], "EPSG:4326", kind=kind)


class _Reader:
    """Reads nodes before ways, in passes of their own, since files exported from a query may list the ways first."""

    def __init__(self, name: str, file: osmium.io.File, index: str, area: Area | None) -> None:
        self.roads: list[Row] = []
        self.landmarks: list[Row] = []
        self.has_roads = False
        self._name, self._file, self._cells = name, file, area.cells_around() if area else None
        self._positions = osmium.NodeLocationsForWays(osmium.index.create_map(index))
        self._positions.ignore_errors()
        self._wkb = osmium.geom.WKBFactory()

    def read(self) -> None:
        outlines = []
        for found in self._pass(osmium.osm.NODE | osmium.osm.RELATION, osmium.filter.TagFilter(*tags.LANDMARKS)):
            if found.is_relation():
                ways = [member.ref for member in found.members if member.type == "w"]
                outlines.append((ways, _described(found, _LANDMARK_HEADERS[1:])))
            elif self._is_near(found.lon, found.lat):
                self._add_point((self._wkb.create_point(found), *_described(found, _LANDMARK_HEADERS[1:])))
        self._read_ways()
        if members := {way for ways, _ in outlines for way in ways if way > 0}:
            lines = {way.id: self._line(way) for way in self._pass(osmium.osm.WAY, osmium.filter.IdFilter(members))}
            for ways, described in outlines:
                self._add_outline([line for way in ways if (line := lines.get(way))], described)

    def _read_ways(self) -> None:
        roads = frozenset(tags.ROADS)
        outlined = [tag for tag in tags.LANDMARKS if tag[0] != "highway"]
        for way in self._pass(osmium.osm.WAY, osmium.filter.TagFilter(*(("highway", v) for v in roads), *outlined)):
            if (line := self._line(way)) is None:
                continue
            if way.tags.get("highway") not in roads:
                self._add_outline([line], _described(way, _LANDMARK_HEADERS[1:]))
                continue
            self.has_roads = True
            first_point = struct.unpack_from("<dd", line, 9 if line[1] == 2 else 18)  # of one line, or of several
            if self._is_near(*first_point) and way.tags.get("area") != "yes":
                self.roads.append((line, *_described(way, tags.ROAD_KEYS)))
                if len(self.roads) > MOST_WAYS:
                    raise too_many_roads(self._name)

    def _pass(self, entities: Any, wanted: Any) -> Iterator[Any]:
        with osmium.io.Reader(self._file, entities) as reader:
            if reader.header().has_multiple_object_versions:
                raise ValueError("it holds the map's history")
            # Every node's position is stored, but only the wanted ways look theirs up.
            steps = (wanted, self._positions) if entities == osmium.osm.WAY else (self._positions, wanted)
            yield from osmium.OsmFileIterator(reader, *steps)

    def _is_near(self, longitude: float, latitude: float) -> bool:
        return self._cells is None or (longitude // CELL, latitude // CELL) in self._cells

    def _line(self, way: Any) -> bytes | None:
        """A way as WKB. Where the extract lacks some of its nodes it has a gap, and not a false straight line."""
        try:
            return bytes.fromhex(self._wkb.create_linestring(way))
        except (osmium.InvalidLocationError, RuntimeError):  # the second is for a way of one point
            runs = groupby(way.nodes, lambda node: node.location.valid())
            parts = [part for known, run in runs if known and len(part := [(n.lon, n.lat) for n in run]) > 1]
            return shapely.MultiLineString(parts).wkb if parts else None

    def _add_outline(self, lines: list[bytes], described: Row) -> None:
        """An outline that does not close, as at the edge of an extract, is kept as a point."""
        if lines:
            edges = shapely.geometrycollections(shapely.from_wkb(lines))
            outline = shapely.build_area(edges)
            self.landmarks.append(((edges.centroid if outline.is_empty else outline).wkb, *described))

    def _add_point(self, row: Row) -> None:
        self.landmarks.append(row)
        if len(self.landmarks) > MOST_LANDMARKS:
            raise FileError(
                f"{self._name} has over {MOST_LANDMARKS:,} landmarks around the crashes. "
                "Use the extract of a smaller region."
            )


def _described(found: Any, keys: tuple[str, ...]) -> Row:
    return (str(found.id), *map(found.tags.get, keys))
