"""The crashes inside each kept site. Every page, command and export counts through `counted`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from blackspot.errors import ChoiceError
from blackspot.phrasing.quantities import some
from blackspot.records.selection import Selection
from blackspot.sites.geometry import centre, described, outline
from blackspot.sites.site import Part, Site
from blackspot.spots.extents import Whereabouts
from blackspot.spots.find import Spot
from blackspot.spots.hurt import hurt_columns, hurt_headings
from blackspot.store.export import about, exporting, writers
from blackspot.store.export.spreadsheets import rows_of_frame
from blackspot.store.queries.arrays import severe_crashes
from blackspot.store.workspace import Workspace

COLUMNS = ("name", "status", "scheme_date", "crashes", "ksi", "shape", "longitude", "latitude")
FORMATS = ("csv", "xlsx", "geojson")
SiteGeometry = tuple[Part, ...]


@dataclass(frozen=True)
class Total:
    """The crashes of several sites together. Each counts once, and `shared` of them lie in more than one site."""

    crashes: int
    ksi: int
    shared: int

    @property
    def sentence(self) -> str:
        overlap = f" That counts once the {self.shared:,} in more than one site." if self.shared else ""
        return f"Together the sites have {some(self.crashes, 'crash')}.{overlap}"


def counted(selection: Selection, geometries: Sequence[SiteGeometry]) -> tuple[Spot, ...]:
    """Each site as one Spot with all the selected crashes inside it, whatever other sites overlap it."""
    if not geometries:
        return ()
    version, where = selection.version, Whereabouts(selection)
    severe = set(severe_crashes(selection).tolist())
    held = ([part.extent_on(version).holds(where) for part in parts] for parts in geometries)
    own = (tuple(np.unique(np.concatenate(pieces)).tolist()) for pieces in held)
    return tuple(
        replace(parts[0].spot(version), crashes=len(crashes), ksi=len(severe.intersection(crashes)), members=crashes)
        for parts, crashes in zip(geometries, own, strict=True)
    )


def total_of(selection: Selection, sites: Sequence[Site]) -> Total:
    """Count the crashes of several sites, each once. Adding up the sites' counts would count an overlap twice."""
    members = [crash for spot in counted(selection, [site.parts for site in sites]) for crash in spot.members]
    crashes, times = np.unique(np.array(members, dtype=np.int32), return_counts=True)
    return Total(len(crashes), int(np.isin(crashes, severe_crashes(selection)).sum()), int((times > 1).sum()))


def about_sites(selection: Selection, sites: Sequence[Site]) -> dict[str, object]:
    """What a download of sites says about itself, with the total that its rows may not add up to."""
    return about(selection, crashes_in_all_sites=total_of(selection, sites).crashes)


def site_rows(selection: Selection, sites: Sequence[Site]) -> list[dict[str, object]]:
    """A row for each of all the dataset's `sites`, with the most crashes first."""
    spots = counted(selection, [site.parts for site in sites])
    pairs = sorted(zip(sites, spots, strict=True), key=lambda pair: -pair[1].crashes)
    values = (
        (
            *(
                site.name,
                site.status,
                site.scheme_date,
                spot.crashes,
                spot.ksi,
                described(site.parts, selection.version),
            ),
            *(centre(site.parts) or (None, None)),
        )
        for site, spot in pairs
    )
    hurt = hurt_columns(selection, [spot for _, spot in pairs])
    return [{**dict(zip(COLUMNS, row, strict=True)), **own} for row, own in zip(values, hurt, strict=True)]


def site_frame(selection: Selection, sites: Sequence[Site]) -> pd.DataFrame:
    return pd.DataFrame(site_rows(selection, sites), columns=[*COLUMNS, *hurt_headings(selection)])


def outlines_geojson(selection: Selection, sites: Sequence[Site]) -> bytes:
    """The sites' outlines as GeoJSON. A disc is drawn as a polygon of 64 sides."""
    shapes = {site.name: shapely.orient_polygons(outline(site.parts)) for site in sites}
    features = [
        {
            "type": "Feature",
            "geometry": None if (shape := shapes[str(row["name"])]).is_empty else shape.__geo_interface__,
            "properties": row,
        }
        for row in site_rows(selection, sites)
    ]
    document = {"type": "FeatureCollection", "blackspot": about_sites(selection, sites), "features": features}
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
            write = writers(Workspace.of(selection.version))[kind]
            write(rows_of_frame(site_frame(selection, sites)), sink, about_sites(selection, sites))
