"""What is known of a site's layout, from its streets or else its records, and whether a measure can be built there."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from blackspot.appraisal.measures import Measure, RoadClass
from blackspot.geo.distance import Flat
from blackspot.records.fields import UNKNOWN
from blackspot.records.junction_words import layout_meaning
from blackspot.records.motorways import is_motorway
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.sites.layout import limit_words
from blackspot.spots.extents import StreetPlace, Whereabouts
from blackspot.spots.find import Spot
from blackspot.spots.members import commonest_at, rows_of_all
from blackspot.spots.street_places import StreetPlaces
from blackspot.stats.coded_table import CodedTable
from blackspot.store.queries import layers
from blackspot.store.queries.arrays import coded_table
from blackspot.store.results import always_cached
from blackspot.store.results.memo import Memo, digest
from blackspot.streets.classes import ranks
from blackspot.streets.parts import NONE, Junctions

LARGEST_RADIUS_M = 300  # beyond it, a site that is no length of road is an area, which no one measure treats
_SHORTEST_WORKS_M, _JUNCTION_WORKS_M, _LONG_M, _SIGNALS_M = 100, 200, 1000, 15
_SLOW_UNTIL_KMH, _URBAN_UNTIL_KMH, _FAST_FROM_KMH = 33, 50, 80
_MOST_KNOWN = 3000  # layouts, which take about 5 MB
_LEAST_UNLIT, _UNLIT_SHARE, _MAIN_PLACE_SHARE = 2, 0.4, 0.4
# What the records' words mean, by field. The first pattern that a value matches decides.
_CROSSINGS = ((r"^no\b", "none"), (r"signal|light|pelican|puffin", "signals"), (r"zebra|refuge", "crossing"))
_WORDED = ("junction", "traffic_control")  # these are read by data/junction-words.toml
_READINGS: dict[str, tuple[tuple[str, str], ...]] = {
    "urban_or_rural_area": ((r"^urban", "urban"), (r"^rural", "rural")),
    "road_class": (
        (r"expressway|(limited|controlled).access|voie rapide|kraftfahrstra|v.a expresa", "motorway"),  # as to measures
        *((r"^a$", "primary"), (r"^b$", "secondary"), (r"^c$", "tertiary")),
    ),
    "road_type": ((r"^dual", "dual"),),
    "speed_limit": ((r"^(5|10|15|20)$", "slow"), (r"^([7-9]\d|1\d\d)$", "fast")),  # so in miles or in kilometres
    "light": ((r"no street lights", "unlit"), (r"street lights on", "lit")),
    "pedestrian_crossing": _CROSSINGS,
    "pedestrian_crossing_physical_facilities": _CROSSINGS,
    "road_shape": ((r"^straight", "straight"),),
    "conflict": ((r"right.angle|turn", "junction"),),
    "cross_street": ((r".", "junction"),),
    "movement": ((r"turn|emerg", "junction"),),
}
_WORDS = {"unlit": "unlit", "crossing": "with a crossing", "dual": "dual carriageway"}


@dataclass(frozen=True)
class Layout:
    """A site as an engineer would describe it. None is unknown.

    `form` is a junction's, "junction" for one of unknown form, or "section". It holds for a `share` of the site's
    crashes: a disc may hold a junction and some of the road beside it. `others` are any further features it has.
    """

    form: str | None = None
    signals: bool | None = None
    road_class: str | None = None
    limit_kmh: float | None = None
    setting: str | None = None
    others: frozenset[str] = frozenset()
    length_m: float = _SHORTEST_WORKS_M
    share: float = 1.0
    is_area: bool = False

    @property
    def is_junction(self) -> bool:
        return self.form not in (None, "section")

    @cached_property
    def features(self) -> frozenset[str]:
        """All that is known of it, in the words of a measure's conditions."""
        limit = self.limit_kmh or math.nan
        control = {True: "signals", False: "no_signals", None: "signals_unknown"}[self.signals]
        flags = {"junction": self.is_junction, "slow": limit <= _SLOW_UNTIL_KMH, "fast": limit >= _FAST_FROM_KMH}
        flags["long"] = self.length_m >= _LONG_M and not self.is_junction
        named = filter(None, (self.form, control, self.road_class, self.setting))
        return self.others.union(named, (name for name, holds in flags.items() if holds))

    def suits(self, measure: Measure) -> bool:
        return (
            not self.is_area
            and not (measure.forms and self.features.isdisjoint(measure.forms))
            and self.features.issuperset(measure.only_where)
            and self.features.isdisjoint(measure.not_where)
        )

    def units(self, measure: Measure, currency: str) -> float:
        """How many of a measure the site needs, or how many kilometres. A junction's works run along its arms."""
        if measure.costs[currency].per_km:
            return max(self.length_m, _JUNCTION_WORKS_M * self.is_junction) / 1000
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
            self.limit_kmh and limit_words(self.limit_kmh),
            self.setting,
            *(words for name, words in _WORDS.items() if name in self.others),
        )
        text = ", ".join(part for part in said if part)
        return "An area, not one junction or road" if self.is_area else text[0].upper() + text[1:]


def layouts(selection: Selection, spots: Sequence[Spot]) -> list[Layout]:
    """Each spot's layout. One that is not a junction or section takes that of the place with most of its crashes."""
    whole = Selection(selection.version, grouping=selection.grouping)  # what is remembered must depend on no filter
    return _known(whole).each(spots, _ground_and_crashes, partial(_layouts, whole))


@always_cached
def _known(_: Selection) -> Memo[Layout]:
    """Another filter lists much the same sites, and they hold the same crashes unless it changes the period."""
    return Memo(_MOST_KNOWN)


def _ground_and_crashes(spot: Spot) -> Hashable:
    place = spot.extent if isinstance(spot.extent, StreetPlace) else None
    return place, spot.radius_m, spot.length_m, digest(spot.members)


def _layouts(selection: Selection, spots: Sequence[Spot]) -> list[Layout]:
    held = selection.among(sorted(set[int]().union(*(spot.members for spot in spots))))
    table = coded_table(held, [name for name in (*_WORDED, *_READINGS) if name in selection.countable])
    owners, rows = rows_of_all(table, spots)
    where, signals, found = Whereabouts(selection), _signals(selection.version), []
    streets = list(where.streets.values())
    place_of = np.full(len(table), NONE)  # each crash's place: its row and its kind, as one number
    for number, own_kind in enumerate(streets):
        crashes, places = own_kind.placed(held)
        place_of[table.crashes.searchsorted(crashes)] = places * len(streets) + number
    is_placed = place_of[rows] != NONE
    main, most = (own.tolist() for own in commonest_at(owners[is_placed], place_of[rows[is_placed]], len(spots)))
    for spot, said, place, there in zip(spots, _said(table, owners, rows, len(spots)), main, most, strict=True):
        layout = _from_records(spot, said)
        if own := street_place_of(where, spot):
            layout = _on_streets(layout, 1.0, *own, signals)
        elif there and (share := there / spot.crashes) >= _MAIN_PLACE_SHARE:
            row, number = divmod(place, len(streets))
            layout = _on_streets(layout, share, streets[number], row, signals)
        found.append(layout)
    return found


def street_place_of(where: Whereabouts, spot: Spot) -> tuple[StreetPlaces, int] | None:
    """The junction or section that a spot is, as the network's places and a row of them."""
    if isinstance(own := spot.extent, StreetPlace) and (row := own.row_in(where)) is not None:
        return where.streets[own.kind], row
    return None


def _said(table: CodedTable, owners: NDArray[np.intp], rows: NDArray[np.intp], spots: int) -> list[dict[str, Counter]]:
    """For each spot and field, how many of its crashes have each meaning. Those that have none are left out."""
    silent = {name: Counter[str]() for name in (*_WORDED, *_READINGS)}  # shared, and so never added to
    said = [silent.copy() for _ in range(spots)]
    for field, states, codes in zip(table.fields, table.states, table.codes.T, strict=True):
        meanings = [None if state == UNKNOWN else _meaning(field.name, field.word(state)) for state in states]
        for meaning in dict.fromkeys(filter(None, meanings)):
            times = np.bincount(owners[np.array([own == meaning for own in meanings])[codes[rows]]])
            for spot, count in zip(np.flatnonzero(times).tolist(), times[times > 0].tolist(), strict=True):
                if not said[spot][field.name]:
                    said[spot][field.name] = Counter()
                said[spot][field.name][meaning] = count
    return said


def _meaning(name: str, text: str) -> str | None:
    if name in _WORDED:
        return "section" if (meaning := layout_meaning(name, text)) == "entrance" else meaning
    if name == "road_class" and is_motorway(text):
        return "motorway"
    return next((meaning for pattern, meaning in _READINGS[name] if re.search(pattern, text.lower())), None)


def _from_records(spot: Spot, said: Mapping[str, Counter]) -> Layout:
    def most(name: str) -> str | None:
        for value, count in said[name].items():
            if 2 * count > spot.crashes:
                return str(value)
        return None

    # Where the records name no junctions, cross streets or crossing and turning vehicles show that there is one.
    turns = max(said["conflict"], said["movement"], said["cross_street"], key=lambda own: own["junction"])
    forms = said["junction"] if said["junction"] else turns
    at_junctions = forms.total() - forms["section"]
    form = most("junction") or ("junction" if at_junctions and 2 * at_junctions >= spot.crashes else None)
    if form != "section" and spot.length_m > _JUNCTION_WORKS_M:  # it may pass several junctions
        form = None
    control = said["traffic_control"]
    if form not in (None, "section") and 2 * control["roundabout"] > at_junctions:  # some forces record it as a control
        form = "roundabout"
    crossings, light = said["pedestrian_crossing"] + said["pedestrian_crossing_physical_facilities"], said["light"]
    if form == "section":
        with_signals, without = crossings["signals"], crossings["none"] + crossings["crossing"]
    else:
        with_signals, without = control["signals"], control["none"] + control["priority"] + control["roundabout"]
    others = {most("road_type"), most("speed_limit"), most("road_shape")}
    if form == "junction":  # of no one form, but measures that a roundabout or slip road rules out are still unsafe
        others.update(own for own in ("roundabout", "slip_road") if 3 * forms[own] >= at_junctions)
    if 4 * (crossings["signals"] + crossings["crossing"]) > spot.crashes:
        others.add("crossing")
    if light["unlit"] >= max(_LEAST_UNLIT, _UNLIT_SHARE * (light["unlit"] + light["lit"])):
        others.add("unlit")
    is_placed = form == "section" or (form and said["junction"])
    return Layout(
        form=form,
        signals=True if with_signals > without / 2 else False if without > 4 * with_signals else None,
        road_class=most("road_class"),
        setting=most("urban_or_rural_area"),
        others=frozenset(filter(None, others)),
        length_m=max(spot.length_m or 2 * spot.radius_m, _SHORTEST_WORKS_M),
        share=(forms["section"] if form == "section" else at_junctions) / spot.crashes if is_placed else 1.0,
        is_area=not spot.length_m and spot.radius_m > LARGEST_RADIUS_M and not isinstance(spot.extent, StreetPlace),
    )


class _Signals:
    """The layer's traffic signals. One that marks none says nothing of them."""

    def __init__(self, version: Version) -> None:
        import shapely

        marks = layers.landmarks(version)
        self._tree = shapely.STRtree(marks.shapes[marks.kinds == "signals"] if marks else [])
        self._on_sections: dict[int, bool] = {}

    def at(self, places: StreetPlaces, row: int) -> bool | None:
        if not len(self._tree):
            return None
        if isinstance(parts := places.parts, Junctions):
            return bool(parts.has_signals[row])
        if row not in self._on_sections:
            flat, line = Flat(*places.centres[row]), parts.lines[row]
            near = self._tree.geometries[self._tree.query(line, "dwithin", 0.001)]
            apart_m = (flat.in_metres(own).distance(flat.in_metres(line)) for own in near)
            self._on_sections[row] = any(own <= _SIGNALS_M for own in apart_m)
        return self._on_sections[row]


_signals = always_cached(_Signals)


@lru_cache
def _ranked(road_class: str) -> str:
    return str(get_args(RoadClass)[ranks(np.array([road_class], object))[0]])


def _on_streets(recorded: Layout, share: float, places: StreetPlaces, row: int, signals: _Signals) -> Layout:
    parts, roads = places.parts, places.network.roads
    link, mapped = parts.link[row], signals.at(places, row)
    limit = float(roads.limit_kmh[link])
    by_limit = "urban" if limit <= _URBAN_UNTIL_KMH else "rural" if limit >= _FAST_FROM_KMH else None
    form = parts.form[row] if isinstance(parts, Junctions) else "section"
    has_signals = recorded.signals
    if mapped is not None:
        has_signals = mapped or bool(has_signals)
    elif not has_signals and recorded.is_junction == (form == "section"):
        has_signals = None  # the records spoke of another kind of place
    return Layout(
        length_m=recorded.length_m,
        is_area=recorded.is_area,
        form=form,
        share=share,
        signals=has_signals,
        road_class=_ranked(roads.classes[link]) if roads.classes[link] else recorded.road_class,
        limit_kmh=None if math.isnan(limit) else limit,
        setting=recorded.setting or by_limit,
        others=recorded.others - {"roundabout", "slip_road", *(() if math.isnan(limit) else ("slow", "fast"))},
    )
