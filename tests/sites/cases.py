"""A small town on a metre grid. PROJ's geodesics place its crashes, so no distance comes from the code under test."""

import pandas as pd
from pyproj import Geod

from blackspot.ingest.importer import Options, import_files
from blackspot.ingest.mapping.profile import Profile, Table
from blackspot.ingest.reading.archives import File
from blackspot.records.selection import Selection

ORIGIN = (-1.5, 53.8)
_EARTH = Geod(ellps="WGS84")


def place(east_m, north_m):
    longitude, latitude, _ = _EARTH.fwd(*ORIGIN, 0, north_m)
    return _EARTH.fwd(longitude, latitude, 90, east_m)[:2]


def typed(*points):
    return "\n".join("{1:.7f}, {0:.7f}".format(*place(*point)) for point in points)


def crashes(count, east_m, north_m=0, **fields):
    longitude, latitude = place(east_m, north_m)
    row = {"longitude": round(longitude, 7), "latitude": round(latitude, 7), "date": "2020-06-15", "severity": "slight"}
    return [row | fields] * count


def collision_town(workspace, described, side="left"):
    """Crashes at one spot. Each is described by its vehicles' origins and manoeuvres, and by its own fields."""
    rows = {
        "crash": [
            {"crash_id": f"c{i}"} | crashes(1, i % 20, i // 20, **own)[0] for i, (_, own) in enumerate(described)
        ],
        "vehicle": [
            {"crash_id": f"c{i}", "vehicle_ref": ref, "direction_from": origin, "manoeuvre": doing}
            for i, (vehicles, _) in enumerate(described)
            for ref, (origin, doing) in enumerate(vehicles, start=1)
        ],
    }
    frames = {level: pd.DataFrame(own) for level, own in rows.items()}
    tables = tuple(Table(rows=level, needs=tuple(own), columns={n: n for n in own}) for level, own in frames.items())
    files = [File(f"{level}.csv", own.to_csv(index=False).encode()) for level, own in frames.items()]
    profile = Profile(tables=tables, axes="as-given", traffic_side=side)
    return Selection(import_files(workspace, files, side, Options(profile=profile)))
