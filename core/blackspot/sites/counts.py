"""Which crashes belong to which kept site. Every page, command and export counts through `counted`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from blackspot.errors import ChoiceError
from blackspot.records.selection import Selection
from blackspot.sites.ground import area_m2, centre, described, outline
from blackspot.sites.site import Part, Site
from blackspot.spots.find import Spot
from blackspot.spots.members import crashes_in
from blackspot.store.arrays import severe_crashes
from blackspot.store.export import WRITERS, about, exporting
from blackspot.store.spreadsheets import rows_of_frame

COLUMNS = ("name", "status", "scheme_date", "crashes", "ksi", "shape", "longitude", "latitude")
FORMATS = ("csv", "xlsx", "geojson")
Ground = tuple[Part, ...]


def counted(selection: Selection, grounds: Sequence[Ground]) -> tuple[Spot, ...]:
    """The parts of each of a dataset's sites, in the order kept, as one Spot that has the site's selected crashes.

    A crash inside several counts at the smallest, so a junction keeps its crashes from a corridor that runs through
    it. Of two that are equal, it counts at the one kept last.
    """
    if not grounds:
        return ()
    version = selection.version
    order = sorted(range(len(grounds)), key=lambda i: (area_m2(grounds[i]), -i))
    held = iter(crashes_in(selection, [part.spot(version) for i in order for part in grounds[i]]))
    members = {i: np.sort(np.concatenate([next(held) for _ in grounds[i]])) for i in order}
    severe = set(severe_crashes(selection).tolist())
    own = (tuple(members[i].tolist()) for i in range(len(grounds)))
    return tuple(
        replace(parts[0].spot(version), crashes=len(crashes), ksi=len(severe.intersection(crashes)), members=crashes)
        for parts, crashes in zip(grounds, own, strict=True)
    )


def site_rows(selection: Selection, sites: Sequence[Site]) -> list[dict[str, object]]:
    """A row for each of all the dataset's `sites`, with the most crashes first."""
    pairs = zip(sites, counted(selection, [site.parts for site in sites]), strict=True)
    values = (
        (
            *(site.name, site.status, site.scheme_date, spot.crashes, spot.ksi, described(site.parts)),
            *(centre(site.parts) or (None, None)),
        )
        for site, spot in sorted(pairs, key=lambda pair: -pair[1].crashes)
    )
    return [dict(zip(COLUMNS, row, strict=True)) for row in values]


def site_frame(selection: Selection, sites: Sequence[Site]) -> pd.DataFrame:
    return pd.DataFrame(site_rows(selection, sites), columns=list(COLUMNS))


def outlines_geojson(selection: Selection, sites: Sequence[Site]) -> bytes:
    """A disc is drawn as a polygon of 64 sides."""
    shapes = {site.name: shapely.orient_polygons(outline(site.parts)) for site in sites}
    features = [
        {
            "type": "Feature",
            "geometry": None if (shape := shapes[str(row["name"])]).is_empty else shape.__geo_interface__,
            "properties": row,
        }
        for row in site_rows(selection, sites)
    ]
    document = {"type": "FeatureCollection", "blackspot": about(selection), "features": features}
    return json.dumps(document, default=date.isoformat).encode()


def format_of(path: Path) -> str:
    if (kind := path.suffix.lower().lstrip(".")) not in FORMATS:
        raise ChoiceError(
            f"{path.name} is not a format that sites can be written in. End it in .{', .'.join(FORMATS)}."
        )
    return kind


def write_sites(selection: Selection, sites: Sequence[Site], path: Path) -> None:
    kind = format_of(path)
    with exporting(selection.version, path, "sites") as sink:
        if kind == "geojson":
            sink.write(outlines_geojson(selection, sites))
        else:
            WRITERS[kind](rows_of_frame(site_frame(selection, sites)), sink, about(selection))
