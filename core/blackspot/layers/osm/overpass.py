"""Downloading the streets of a dataset's area from OpenStreetMap's Overpass API.

The public server is shared, and asks for modest use: so there is one query, for a limited area, and a busy server is
left alone for a while. It learns only a box on a coarse grid.
"""

import os
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date
from time import sleep
from urllib.parse import urlencode

import numpy as np

from blackspot.errors import ChoiceError, FileError, MissingDataError
from blackspot.ingest.fetching import Progress, StatusError, fetch
from blackspot.ingest.reading.archives import File
from blackspot.layers import adding
from blackspot.layers.area import KM_A_DEGREE, Area, area_of
from blackspot.layers.osm import extracts, tags
from blackspot.layers.source import Options
from blackspot.phrasing.quantities import some
from blackspot.records.version import Version
from blackspot.store.persistence.overlays import layers_of
from blackspot.store.workspace import Workspace

ADDRESS = "https://overpass-api.de/api/interpreter"
GRID = 0.05  # degrees
MOST_KM2 = 5000
MOST_BYTES = 500 * 10**6  # half of what the public server allows one user in a day
QUERY_TIME_S = 300
TRIES, USUAL_WAIT_S, LONGEST_WAIT_S = 3, 30, 120
_BUSY = (429, 503, 504)
# A group of crashes apart from the rest is stray if it has under this many of them, or under this share.
_FEWEST, _LEAST_SHARE = 5, 0.01
_USE_AN_EXTRACT = "add an .osm.pbf extract of the region as a map layer, such as one from download.geofabrik.de"


@dataclass(frozen=True)
class Request:
    """What would be asked for: a `box` of west, south, east and north, which leaves out some `strays`."""

    area: Area
    box: tuple[float, float, float, float]
    strays: int

    @property
    def km2(self) -> float:
        west, south, east, north = self.box
        return (east - west) * (north - south) * KM_A_DEGREE**2 * float(np.cos(np.radians((south + north) / 2)))

    @property
    def query(self) -> str:
        west, south, east, north = self.box
        box, values = f"({south},{west},{north},{east})", defaultdict(list)
        for key, value in tags.LANDMARKS:
            values["node" if key == "highway" else "nwr", key].append(value)
        values["way", "highway"] = list(tags.ROADS)
        wanted = "".join(f'{kind}["{key}"~"^({"|".join(own)})$"]{box};' for (kind, key), own in values.items())
        return f"[out:xml][timeout:{QUERY_TIME_S}];({wanted});(._;>;);out body;"


def request_for(version: Version) -> Request:
    """Work out what to ask for, and refuse if it cannot be downloaded. Nothing is sent."""
    if version.manifest.synthetic:
        raise ChoiceError(f"“{version.dataset}” is synthetic, so no real streets belong with it.")
    if (area := area_of(version)) is None:
        raise MissingDataError(
            f"The records of “{version.dataset}” have no coordinates, so their area is not known. "
            f"Instead, {_USE_AN_EXTRACT}."
        )
    request = Request(area, *_main_box(area))
    if request.km2 > MOST_KM2:  # a few crashes not far outside a large county must not bar its download
        request = Request(area, *_main_box(area_of(version, reach=0) or area))
    if request.km2 > MOST_KM2:
        raise ChoiceError(
            f"The crashes of “{version.dataset}” cover {request.km2:,.0f} km², and a download is limited to "
            f"{MOST_KM2:,} km². Instead, {_USE_AN_EXTRACT}."
        )
    return request


def _main_box(area: Area) -> tuple[tuple[float, float, float, float], int]:
    """The box on the grid that holds all but the stray crashes, and how many those are."""
    main = area.crashes >= min(max(_FEWEST, _LEAST_SHARE * area.crashes.sum()), area.crashes.max())
    corners = np.r_[np.floor(area.boxes[main, :2].min(axis=0) / GRID), np.ceil(area.boxes[main, 2:].max(axis=0) / GRID)]
    west, south, east, north = (corners * GRID).round(2).clip((-180, -90) * 2, (180, 90) * 2).tolist()
    return (west, south, east, north), int(area.crashes[~main].sum())


def server(mirror: str | None = None) -> str:
    return mirror or os.environ.get("BLACKSPOT_STREETS_URL") or ADDRESS


def download_streets(
    workspace: Workspace, dataset: str, *, mirror: str | None = None, progress: Progress = lambda share, doing: None
) -> Version:
    """Download roads and landmarks, and add them as layers. If anything fails, the dataset stays as it was."""
    request = request_for(workspace.version(dataset))
    reply = File(f"OpenStreetMap's data of {date.today()}", _ask(server(mirror), request.query, progress))
    progress(0.8, "Matching the crashes to the streets")
    roads, landmarks = extracts.read_extract(reply, request.area)
    if request.strays:
        left_out = some(request.strays, "crash")
        roads = replace(roads, notes=(f"No streets were asked for around {left_out} far from the rest.",))
    settings = layers_of(workspace, dataset)[1]
    prepared = adding.prepare(workspace, dataset, [each for each in (roads, landmarks) if each], Options(), settings)
    return adding.save(workspace, dataset, prepared, settings)


def _ask(url: str, query: str, progress: Progress, tries: int = TRIES) -> bytes:
    progress(0.05, "Waiting for OpenStreetMap's server, which may take a few minutes")
    try:
        return fetch(
            url,
            lambda received, _: progress(0.1 + 0.7 * received / MOST_BYTES, f"Received {received / 10**6:,.0f} MB"),
            form=urlencode({"data": query}).encode(),
            timeout_s=QUERY_TIME_S + 30,  # a query may first wait for a slot
            most_bytes=MOST_BYTES,
        )
    except StatusError as error:
        if error.status not in _BUSY:
            raise
        wait_s = USUAL_WAIT_S if error.retry_after_s is None else error.retry_after_s
        if tries == 1 or wait_s > LONGEST_WAIT_S:
            raise FileError(
                f"{url} is too busy (it answered {error.status}), so nothing was added. Try again in "
                f"{max(wait_s / 60, 5):,.0f} minutes, name a mirror, or {_USE_AN_EXTRACT}."
            ) from error
    progress(0.05, f"The server is busy. Asking again in {wait_s:.0f} seconds")
    sleep(wait_s)
    return _ask(url, query, progress, tries - 1)
