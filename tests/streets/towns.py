"""Small synthetic street networks, drawn in metres east and north of ORIGIN."""

import numpy as np
import shapely

from blackspot.geo.distance import Flat
from blackspot.store.queries.layers import Landmarks, Roads

ORIGIN = Flat(-1.55, 53.8)


def at(east, north):
    """Longitude and latitude."""
    return tuple(ORIGIN.degrees(np.array([east, north], float)).round(7).tolist())


def way(name, *points, kind="residential", number="", one_way=0, roundabout=0, level=0, limit_kmh=np.nan):
    about = {"name": name, "points": points, "kind": kind, "number": number, "one_way": one_way}
    return about | {"roundabout": roundabout, "level": level, "limit_kmh": limit_kmh}


def roads_of(ways):
    def column(key, kind=object):
        return np.array([each[key] for each in ways], dtype=kind)

    return Roads(
        ids=np.array([str(number) for number in range(len(ways))], dtype=object),
        names=column("name"),
        classes=column("kind"),
        lines=np.array([shapely.LineString([at(*point) for point in each["points"]]) for each in ways], dtype=object),
        length_m=np.array([shapely.LineString(each["points"]).length for each in ways]),
        numbers=column("number"),
        lanes=np.full(len(ways), np.nan),
        **{key: column(key, float) for key in ("limit_kmh", "one_way", "roundabout", "level")},
    )


def landmarks_of(*marks):
    """Each mark is (kind, name, east, north)."""
    kinds, names = (np.array([mark[field] for mark in marks], dtype=object) for field in (0, 1))
    return Landmarks(kinds, names, shapely.points([at(*mark[2:]) for mark in marks]))


def ring(east, north, radius, name="", **about):
    """A roundabout of 16 sides, with vertices due north, east, south and west of its centre."""
    turns = np.radians(np.arange(17) % 16 * -22.5)
    points = np.column_stack([east + radius * np.cos(turns), north + radius * np.sin(turns)]).round(6)
    return way(name, *map(tuple, points), **{"one_way": 1, "roundabout": 1} | about)


def town():
    """High Street (A1) runs east along north = 0, through four junctions:

    a crossroads with Mill Lane at east = 0, a T with Church Road at 300, Market Circus (a roundabout) at 600, and a
    crossing with the dual Ring Road (A2) at 1000. The M9 flies over it at 150, and a drive leaves it at -100.
    """
    high, dual = {"kind": "primary", "number": "A1"}, {"kind": "trunk", "number": "A2", "one_way": 1}
    return [
        way("High Street", (-300, 0), (-100, 0), (0, 0), (300, 0), (580, 0), **high),
        way("Mill Lane", (0, -200), (0, 0), (0, 200)),
        way("Church Road", (300, 0), (300, 250)),
        ring(600, 0, 20, "Market Circus", kind="primary"),
        way("Station Road", (600, 20), (600, 300), kind="secondary", number="B3"),
        way("High Street", (620, 0), (990, 0), (1010, 0), (1300, 0), **high),
        way("Ring Road", (990, -300), (990, 0), (990, 300), **dual),
        way("Ring Road", (1010, 300), (1010, 0), (1010, -300), **dual),
        way("", (150, -350), (150, 350), kind="motorway", number="M9", one_way=1, level=1),
        way("", (-100, 0), (-100, 40), kind="service"),
    ]


def town_landmarks():
    return landmarks_of(
        ("signals", "", -10, 0), ("neighbourhood", "Old Town", 0, 100), ("school", "Hill School", 320, 90)
    )
