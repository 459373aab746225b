"""Reading the roads and landmarks among Geofabrik's free shapefiles of OpenStreetMap."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import shapely

from blackspot.errors import FileError
from blackspot.ingest import columns
from blackspot.ingest.reading.archives import File
from blackspot.ingest.reading.features import SHAPEFILE_PARTS, check_shapefile
from blackspot.layers.area import Area
from blackspot.layers.features import Features
from blackspot.layers.osm import tags
from blackspot.layers.osm.extracts import MOST_WAYS, far_away, too_many_roads

_MEMBER = re.compile(r"(?i)(.*?)/?gis[_.]osm_([a-z]+)(_a)?_free_\d+\.\w+$")
_WITH_LANDMARKS = ("traffic", "pois", "transport", "places")
_COLUMNS = ("osm_id", "fclass", "name", "ref", "oneway", "maxspeed", "layer", "bridge", "tunnel")


def members(files: Sequence[File]) -> list[File]:
    """The files of a set that has roads or landmarks, with the README that comes with them."""
    own = [file for file in files if _MEMBER.match(file.name)]
    if not any(_theme(file) in ("roads", *_WITH_LANDMARKS) and file.suffix == ".shp" for file in own):
        return []
    return own + [file for file in files if Path(file.name).stem.upper() == "README"]


def read_set(files: Sequence[File], area: Area | None) -> list[Features]:
    """Buildings, water and the other themes are passed over. A large theme comes in several numbered files."""
    found = []
    for kind, themes, classes in (("roads", ("roads",), tags.ROADS), ("landmarks", _WITH_LANDMARKS, tags.CLASSES)):
        if not (chosen := [file for file in files if file.suffix == ".shp" and _theme(file) in themes]):
            continue
        name = chosen[0].name.partition("/")[0]
        tables = [_read(file, files, tuple(classes), area) for file in chosen]
        table = pa.concat_tables(tables, promote_options="permissive")
        shapes = shapely.from_wkb(table["wkb_geometry"].to_numpy(), on_invalid="ignore")
        kept = area.touches(shapes) if area else np.ones(len(shapes), bool)
        if kind == "roads" and not kept.any():
            raise far_away(name)
        table = table.filter(kept)
        cells = {
            key: columns.text_column(table[key].cast(pa.string())) for key in _COLUMNS if key in table.schema.names
        }
        found.append(Features(name, cells, shapes[kept], "EPSG:4326", kind="roads" if kind == "roads" else "landmarks"))
    return found


def _theme(file: File) -> str:
    return found[2].lower() if (found := _MEMBER.match(file.name)) else ""


def _read(shapefile: File, files: Sequence[File], classes: tuple[str, ...], area: Area | None) -> pa.Table:
    import pyogrio  # takes a quarter of a second, which other formats need not pay

    parts = {f.suffix: f for f in files if f.stem == shapefile.stem and f.suffix in (".shp", *SHAPEFILE_PARTS)}
    check_shapefile(shapefile.name, parts)
    within = shapely.union_all(shapely.box(*area.boxes.T)) if area else None
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        paths = {suffix: part.copy_to(Path(folder) / f"layer{suffix}") for suffix, part in parts.items()}
        try:
            with pyogrio.open_arrow(
                paths[".shp"], encoding="UTF-8", where=f"fclass IN {classes}", mask=within, use_pyarrow=True
            ) as (_, reader):
                batches = []
                for batch in reader:
                    batches.append(batch)
                    if sum(map(len, batches)) > MOST_WAYS:
                        raise too_many_roads(shapefile.name)
                table = pa.Table.from_batches(batches, reader.schema)
            table.validate(full=True)
        except (RuntimeError, ValueError, OSError) as error:
            raise FileError(f"{shapefile.name} is damaged, or not as Geofabrik wrote it. Download it again.") from error
    return table
