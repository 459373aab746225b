"""What is known of a site's layout, from its streets or else its records, and whether a measure can be built there."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from blackspot.appraisal.measures import Measure, RoadClass
from blackspot.geo.distance import Flat
from blackspot.records.fields import UNKNOWN
from blackspot.records.motorways import is_motorway
from blackspot.records.selection import Selection
from blackspot.spots.extents import STREET_COLUMNS, StreetPlace
from blackspot.spots.find import Spot
from blackspot.spots.patterns import rows_of
from blackspot.spots.street_places import StreetPlaces, street_places
from blackspot.store.queries import layers
from blackspot.store.queries.arrays import coded_table
from blackspot.streets.classes import ranks
from blackspot.streets.parts import Junctions

LARGEST_RADIUS_M = 300  # beyond it, a site that is no length of road is an area, which no one measure treats
_SHORTEST_WORKS_M, _SIGNALS_M = 100, 15
_URBAN_UNTIL_KMH, _RURAL_FROM_KMH = 50, 80
# What the records' words mean, by field. The first pattern that a value matches decides.
_READINGS: dict[str, tuple[tuple[str, str | bool], ...]] = {
    "junction": (
        (r"^not |^no |level crossing|private drive", "section"),
        (r"more than four", "multi_arm"),
        (r"roundabout", "roundabout"),
        (r"crossroads|four.way", "crossroads"),
        (r"^[ty]\b", "t_junction"),
        (r"slip", "slip_road"),
        (r"junction|intersection", "junction"),
    ),
    "traffic_control": ((r"give way|yield|stop|uncontrolled|unsignal|^no\b|^none", False), (r"signal|lights", True)),
    "urban_or_rural_area": ((r"^urban", "urban"), (r"^rural", "rural")),
}


@dataclass(frozen=True)
class Layout:
    """A site as an engineer would describe it. None is unknown, and meets no measure's condition.

    `form` is a junction's, "junction" for one of unknown form, or "section". It holds for a `share` of the site's
    crashes: a disc may hold a junction and some of the road beside it.
    """

    form: str | None = None
    signals: bool | None = None
    road_class: str | None = None
    limit_kmh: float | None = None
    setting: str | None = None
    length_m: float = _SHORTEST_WORKS_M
    share: float = 1.0
    is_area: bool = False

    @property
    def is_junction(self) -> bool:
        return self.form not in (None, "section")

    def suits(self, measure: Measure) -> bool:
        limit = self.limit_kmh or math.nan
        return (
            not self.is_area
            and (not measure.forms or self.form in measure.forms or (self.is_junction and "junction" in measure.forms))
            and measure.signals in (None, self.signals)
            and measure.setting in (None, self.setting)
            and (not measure.road_classes or self.road_class in measure.road_classes)
            and (measure.least_limit_kmh is None or limit >= measure.least_limit_kmh)
            and (measure.most_limit_kmh is None or limit <= measure.most_limit_kmh)
        )

    def units(self, measure: Measure, currency: str) -> float:
        """How many of a measure the site needs, or how many kilometres."""
        if measure.costs[currency].per_km:
            return self.length_m / 1000
        return math.ceil(self.length_m / measure.every_m) if measure.every_m and not self.is_junction else 1

    @property
    def words(self) -> str:
        """Such as "Crossroads, with signals, primary road, urban"."""
        forms = {None: "form unknown", "section": f"{self.length_m:,.0f} m of road", "t_junction": "T-junction"}
        forms |= {"multi_arm": "multi-arm junction", "staggered": "staggered junction", "slip_road": "slip road"}
        said = (
            forms.get(self.form, self.form),
            {True: "with signals", False: "no signals", None: "signals unknown"}[self.signals],
            self.road_class and self.road_class + " road" * (self.road_class != "motorway"),
            self.limit_kmh and f"limit {self.limit_kmh:.0f} km/h",
            self.setting,
        )
        text = ", ".join(part for part in said if part)
        return text[0].upper() + text[1:]


def layouts(selection: Selection, spots: Sequence[Spot]) -> list[Layout]:
    """Each spot's layout. One that is not a junction or section takes that of the place with most of its crashes."""
    held = selection.among(sorted({crash for spot in spots for crash in spot.members}))
    table = coded_table(held, [name for name in (*_READINGS, "road_class") if name in selection.countable])
    meanings = [
        [None if state == UNKNOWN else _meaning(field.name, field.word(state)) for state in states]
        for field, states in zip(table.fields, table.states, strict=True)
    ]
    streets = [places for kind in STREET_COLUMNS if (places := street_places(selection.version, kind))]
    place_of = {
        crash: (places, row)
        for places in streets
        for crash, row in zip(*(own.tolist() for own in places.placed(held)), strict=True)
    }
    signals, found = _Signals(selection), []
    for spot in spots:
        codes = table.codes[rows_of(table, spot)].T.tolist()
        said = {f.name: Counter(own[c] for c in cs) for f, own, cs in zip(table.fields, meanings, codes, strict=True)}
        layout = _from_records(spot, said)
        place, count = next(iter(Counter(map(place_of.get, spot.members)).most_common(1)), (None, 0))
        if (own := street_place_of(selection, spot)) or (place and 2 * count > spot.crashes and (own := place)):
            layout = _on_streets(replace(layout, share=count / spot.crashes if count else 1.0), *own, signals)
        found.append(layout)
    return found


def street_place_of(selection: Selection, spot: Spot) -> tuple[StreetPlaces, int] | None:
    """The junction or section that a spot is, as the network's places and a row of them."""
    if isinstance(own := spot.extent, StreetPlace) and own.is_in(selection.version):
        places = street_places(selection.version, own.kind)
        return (places, places.rows[own.place_id]) if places else None
    return None


def _meaning(name: str, text: str) -> str | bool | None:
    if name == "road_class":
        return "motorway" if is_motorway(text) else None
    return next((meaning for pattern, meaning in _READINGS[name] if re.search(pattern, text.lower())), None)


def _from_records(spot: Spot, said: dict[str, Counter]) -> Layout:
    def most(name: str) -> str | None:
        value, count = next(iter(said.get(name, Counter()).most_common(1)), (None, 0))
        return value if 2 * count > spot.crashes else None

    forms, control = said.get("junction", Counter()), said.get("traffic_control", Counter())
    at_junctions = spot.crashes - forms["section"] - forms[None] if forms else 0
    form = most("junction") or ("junction" if 2 * at_junctions > spot.crashes else None)
    if form != "section" and spot.length_m > 2 * _SHORTEST_WORKS_M:  # it may pass several junctions
        form = None
    signals = True if control[True] > control[False] / 2 else False if control[False] > 4 * control[True] else None
    return Layout(
        form=form,
        signals=signals if form != "section" else None,
        road_class=most("road_class"),
        setting=most("urban_or_rural_area"),
        length_m=max(spot.length_m or 2 * spot.radius_m, _SHORTEST_WORKS_M),
        share=(forms["section"] if form == "section" else at_junctions) / spot.crashes if form else 1.0,
        is_area=not spot.length_m and spot.radius_m > LARGEST_RADIUS_M and not isinstance(spot.extent, StreetPlace),
    )


class _Signals:
    """The layer's traffic signals. One that marks none says nothing of them."""

    def __init__(self, selection: Selection) -> None:
        import shapely

        marks = layers.landmarks(selection.version)
        self._tree = shapely.STRtree(marks.shapes[marks.kinds == "signals"] if marks else [])

    def at(self, places: StreetPlaces, row: int) -> bool | None:
        if not len(self._tree):
            return None
        if isinstance(parts := places.parts, Junctions):
            return bool(parts.has_signals[row])
        flat, line = Flat(*places.centres[row]), parts.lines[row]
        near = self._tree.geometries[self._tree.query(line, "dwithin", 0.001)]
        return any(flat.in_metres(own).distance(flat.in_metres(line)) <= _SIGNALS_M for own in near)


def _on_streets(recorded: Layout, places: StreetPlaces, row: int, signals: _Signals) -> Layout:
    parts, roads = places.parts, places.network.roads
    link, mapped = parts.link[row], signals.at(places, row)
    limit = float(roads.limit_kmh[link])
    by_limit = "urban" if limit <= _URBAN_UNTIL_KMH else "rural" if limit >= _RURAL_FROM_KMH else None
    road_class = get_args(RoadClass)[ranks(roads.classes[[link]])[0]] if roads.classes[link] else recorded.road_class
    return replace(
        recorded,
        form=parts.form[row] if isinstance(parts, Junctions) else "section",
        signals=recorded.signals if mapped is None else mapped or bool(recorded.signals),
        road_class=road_class,
        limit_kmh=None if np.isnan(limit) else limit,
        setting=recorded.setting or by_limit,
    )
