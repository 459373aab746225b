"""Adding files to a dataset as layers: what kind each is, and whether it belongs with these crashes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import shapely
from numpy.typing import NDArray

from blackspot.errors import ChoiceError, DecisionNeededError, FileError, MissingDataError
from blackspot.geo.distance import distance_m
from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.importer import profile_of
from blackspot.ingest.reading.archives import File, as_files
from blackspot.ingest.spill import Spill
from blackspot.layers import landmarks
from blackspot.layers.area import area_of
from blackspot.layers.codes import NONE, positions, square_positions
from blackspot.layers.features import Features
from blackspot.layers.flow_tables import flow_table, has_flows
from blackspot.layers.overlay import overlaid, with_layers
from blackspot.layers.reading import read_features
from blackspot.layers.shapes import area_table, road_table, square_header, square_table
from blackspot.layers.source import Options, Source, no_text, texts
from blackspot.records.layers import KINDS, TITLES, Kind, Layer, Settings
from blackspot.records.spelling import not_on_offer
from blackspot.records.version import Version
from blackspot.store.persistence import overlays
from blackspot.store.queries import layers
from blackspot.store.workspace import Workspace

FURTHEST_KM = 20
_PLACES_TRIED = 5000


@dataclass(frozen=True)
class Prepared:
    """A layer that has been read and checked, and is not yet saved. `replaces` names the files that it displaces."""

    layer: Layer
    data: bytes
    replaces: str


def add_layers(
    workspace: Workspace,
    dataset: str,
    files: Iterable[str | Path | File],
    options: Options | None = None,
    settings: Settings | None = None,
) -> Version:
    """Add files as layers. If one is refused, nothing changes.

    Each replaces the dataset's layer of its kind, but landmarks replace only those of their own kinds, such as schools.
    """
    settings = settings or overlays.layers_of(workspace, dataset)[1]
    prepared = prepare(workspace, dataset, read_for(workspace, dataset, files), options or Options(), settings)
    return save(workspace, dataset, prepared, settings)


def read_for(workspace: Workspace, dataset: str, files: Iterable[str | Path | File]) -> list[Features]:
    """Read files for a dataset. Extracts of OpenStreetMap are cut to the area of its crashes."""
    return read_features(as_files(files), cache(lambda: area_of(workspace.version(dataset))), Spill(workspace))


def save(workspace: Workspace, dataset: str, prepared: Sequence[Prepared], settings: Settings) -> Version:
    """Join layers and then save them, so that a layer that cannot be joined never keeps its dataset from opening."""
    version, kinds = workspace.version(dataset), {each.layer.kind: each.layer for each in prepared}
    kinds = {layer.kind: layer for layer in overlays.layers_of(workspace, dataset)[0]} | kinds
    for each in prepared:
        with overlays.atomic_create(workspace, version.table(each.layer.table)) as draft:
            draft.write_bytes(each.data)
    version = overlaid(workspace, version, tuple(kinds[kind] for kind in KINDS if kind in kinds), settings)
    overlays.save_layers(workspace, dataset, [(each.layer, each.data) for each in prepared], settings)
    return version


def remove_layers(workspace: Workspace, dataset: str, kinds: Sequence[str]) -> None:
    present = {str(layer.kind): layer.kind for layer in overlays.layers_of(workspace, dataset)[0]}
    if absent := [kind for kind in kinds if kind not in present]:
        raise not_on_offer("layer", absent[0], present)
    for kind in kinds:
        overlays.delete_layer(workspace, dataset, present[kind])


def prepare(
    workspace: Workspace, dataset: str, found: Sequence[Features], options: Options, settings: Settings
) -> list[Prepared]:
    version = with_layers(workspace, workspace.version(dataset))
    crashes = overlays.crash_columns(version.as_imported(), ("longitude", "latitude", "map_code", "link"))
    codes, crs = _text(crashes, "map_code"), profile_of(version).crs
    chosen: dict[Kind, Features] = {}
    marked = []
    # An extract has several kinds, among which the user may choose.
    for features in [each for each in found if each.kind in (None, options.kind)] or found if options.kind else found:
        source = Source(features, options, crs)
        kind = options.kind or features.kind or _kind(source, codes, settings)
        if kind == "landmarks":
            marked.append(source)
            continue
        if kind in chosen:
            raise ChoiceError(
                f"{chosen[kind].name} and {features.name} are both {TITLES[kind].lower()}, and a dataset has one layer "
                "of each kind. Give one of them, or merge them first."
            )
        chosen[kind] = features
    if "flows" in chosen and chosen["flows"].dimension == 1 and not version.layer("roads"):
        chosen.setdefault("roads", chosen["flows"])  # a simulator's network comes with its flows

    places, links = _places(version, crashes), roads.ids if (roads := layers.roads(version)) else None
    prepared = []
    for kind in (kind for kind in KINDS if kind in chosen):
        source = Source(chosen[kind], options, crs)
        table = _table(kind, source, codes, settings)
        if kind == "flows":
            shapes = _check_flows(source, table, links, crashes)
        else:
            shapes = shapely.from_wkb(table["shape"].to_numpy())
        _check_near(source.name, shapes, places)
        if kind == "squares" and not len(places):
            places = shapely.centroid(shapes)
        links = table["id"].to_numpy() if kind == "roads" else links
        data, digest = overlays.packed(table)
        count = len(table.group_by(["link", "longitude", "latitude"]).aggregate([]) if kind == "flows" else table)
        about = {"source": source.name, "columns": source.used, "notes": tuple(dict.fromkeys(source.notes))}
        layer = Layer.checked(kind=kind, digest=digest, features=count, credit=source.credit, **about)
        prepared.append(Prepared(layer, data, old.source if (old := version.layer(kind)) else ""))
    return [*prepared, _landmarks(version, marked, places)] if marked else prepared


def _landmarks(version: Version, sources: Sequence[Source], places: NDArray[np.object_]) -> Prepared:
    """The landmarks of these files, with those of other kinds that the dataset has already."""
    tables = [landmarks.landmark_table(source) for source in sources]
    for source, table in zip(sources, tables, strict=True):
        _check_near(source.name, shapely.from_wkb(table["shape"].to_numpy()), places)
    old = version.layer("landmarks")
    table, replaced = landmarks.merged(layers.read_table(version.table(old.table)) if old else None, tables)
    data, digest = overlays.packed(table)
    about = {name: ", ".join(filter(None, table[name].unique().to_pylist())) for name in ("source", "credit")}
    notes = tuple(note for source in sources for note in source.notes)
    layer = Layer.checked(
        kind="landmarks", digest=digest, features=len(table), columns=sources[-1].used, notes=notes, **about
    )
    return Prepared(layer, data, ", ".join(replaced))


def _kind(source: Source, codes: Text, settings: Settings) -> Kind:
    dimension = source.features.dimension
    if dimension != 2 and has_flows(source):
        return "flows"
    if dimension == 1:
        return "roads"
    if landmarks.are_landmarks(source):
        return "landmarks"
    has_corners = source.has_points() or bool(source.headers("x1"))
    if (dimension == 2 or has_corners) and (header := square_header(source, codes, settings.link_digits)):
        names = set(texts(source.features.columns[header]))
        placed = (square_positions(codes, names, settings.link_digits) != NONE).sum()
        if dimension != 2 or (_are_squares(source) and placed):
            return "squares"
        if placed >= columns.filled(codes).sum() / 2:
            question = f"The polygons of {source.name} are named by the crashes' map codes, but are not squares."
            raise DecisionNeededError(question, "kind", {kind: TITLES[kind] for kind in ("squares", "areas")})
    if dimension == 2:
        return "squares" if _are_squares(source) and len(codes.dictionary) else "areas"
    if source.has_points() and source.headers("place") and not _are_corners(source):
        return "landmarks"
    if has_corners and source.headers("square"):
        return "squares"
    raise FileError(
        f"{source.name} is no layer that Blackspot knows: it has no lines (roads), no polygons (areas), no corners "
        "named by map codes (squares), no named points (landmarks) and no column of flows. If it has flows, name "
        "their column with --column flow=HEADER, or for vehicles a day with --column daily=HEADER. A table of "
        "population or travel goes under Rates on the Progress page, or to “blackspot rates NAME --add FILE”."
    )


def _are_corners(source: Source) -> bool:
    """Whether its points are named as the corners of squares are: by codes, each with a digit."""
    return columns.share(source.features.columns[source.headers("place")[0]], re.compile(r"^\S*\d").match) > 0.8


def _are_squares(source: Source) -> bool:
    """Whether its polygons are rectangles of one size."""
    shapes = source.features.shapes[shapely.area(source.features.shapes) > 0]
    sizes = shapely.area(shapes)
    filling = sizes / shapely.area(shapely.oriented_envelope(shapes))
    return len(shapes) > 1 and bool(np.mean((filling > 0.98) & (np.abs(sizes / np.median(sizes) - 1) < 0.1)) > 0.8)


def _table(kind: Kind, source: Source, codes: Text, settings: Settings) -> pa.Table:
    if kind != "squares":
        return {"roads": road_table, "areas": area_table, "flows": flow_table}[kind](source)
    if not len(codes.dictionary):
        raise MissingDataError(
            f"{source.name} was read as map squares, but no crash has a map code. Import the records with their "
            "column of codes mapped to “Map code”."
        )
    return square_table(source, codes, settings.link_digits)


def _check_flows(source: Source, table: pa.Table, links: NDArray[np.object_] | None, crashes: pa.Table) -> NDArray:
    """The positions of the flows, if they have any and need them."""
    own = columns.text_column(table["link"])
    codes = [code for name in ("link", "map_code") for code in _text(crashes, name).dictionary.to_pylist()]
    places = np.column_stack([table[axis].to_numpy() for axis in ("longitude", "latitude")])
    places = shapely.points(np.unique(places[np.isfinite(places[:, 0])], axis=0))
    if (positions(own, set(codes) if links is None else links) != NONE).any() or (len(places) and links is not None):
        return places
    if links is None:
        raise MissingDataError(f"The flows of {source.name} need road links to go on. Add the roads too, or first.")
    raise FileError(
        f"No link of {source.name} (such as {', '.join(columns.commonest(own, 2))}) is among the road links (such as "
        f"{', '.join(links[:2])}). Name the column of their shared codes with --column link=HEADER."
    )


def _places(version: Version, crashes: pa.Table) -> NDArray[np.object_]:
    """Some of the crashes' positions, or else the middles of their squares."""
    if "longitude" not in crashes.column_names:
        return shapely.centroid(squares.shapes) if (squares := layers.squares(version)) else np.empty(0, object)
    located = crashes.select(["longitude", "latitude"]).drop_null()
    return shapely.points(*(axis.to_numpy()[:: 1 + len(located) // _PLACES_TRIED] for axis in located.columns))


def _check_near(name: str, shapes: NDArray[np.object_], places: NDArray[np.object_]) -> None:
    if not len(shapes) or not len(places):
        return
    boxes = shapely.envelope(shapes)
    tree = shapely.STRtree(boxes)
    if tree.query(places[:100]).size:
        return
    ends = shapely.get_coordinates(shapely.shortest_line(places, boxes[tree.nearest(places)]))
    if (km := distance_m(*ends[::2].T, *ends[1::2].T).min() / 1000) > FURTHEST_KM:
        raise FileError(
            f"{name} lies about {km:,.0f} km from the nearest crash, so it was not added. Check that it is for this "
            "dataset and that longitude comes before latitude, or name its true coordinate system with --crs."
        )


def _text(crashes: pa.Table, name: str) -> Text:
    return columns.text_column(crashes[name]) if name in crashes.column_names else no_text(len(crashes))
