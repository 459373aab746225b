"""The places that a filter's place can fairly be compared with, and whether it differs from them beyond chance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray
from scipy.stats import binomtest

from blackspot.errors import ChoiceError
from blackspot.gazetteer.ranking import MOST_WITHIN_M, counts_near, rank_places, weights
from blackspot.gazetteer.search import one_place
from blackspot.geo.distance import Flat, distance_m
from blackspot.records.locality import Locality
from blackspot.records.selection import Selection
from blackspot.spots.extents import STREET_COLUMNS
from blackspot.spots.screening.safety_performance import expected_crashes
from blackspot.spots.street_places import StreetPlaces, covered_places, street_places
from blackspot.store.queries.arrays import precise_points
from blackspot.store.queries.cells import by_place_only

_FEWEST, _MOST_CIRCLES, _CHANCE = 5, 1000, 0.05


@dataclass(frozen=True, eq=False)
class LikePlaces:
    """Other places, which `words` name. `sizes` are their lengths as multiples of this one's, if length matters."""

    words: str
    counts: pd.DataFrame
    sizes: NDArray[np.float64] | None = None

    def usual(self, counted: str) -> float:
        """Their average, for a place of this one's size."""
        return float(self.counts[counted].sum() / (len(self.counts) if self.sizes is None else self.sizes.sum()))

    def differs(self, crashes: int) -> int:
        """1 or -1 if this many crashes are more or fewer than chance explains, else 0.

        It tests crashes, since the casualties of one crash are not separate events.
        """
        theirs = int(self.counts["crashes"].sum())
        size = len(self.counts) if self.sizes is None else float(self.sizes.sum())
        if not crashes + theirs or binomtest(crashes, crashes + theirs, 1 / (1 + size)).pvalue >= _CHANCE:
            return 0
        return 1 if crashes > theirs / size else -1


def like_places(selection: Selection) -> LikePlaces | None:
    """The closest kind of comparison that has enough places, under the rest of the filter."""
    place, rest = selection.filter.place, selection.in_place(None)
    if place is None or not place.outline:
        return None
    ways = (_streets,) if "on" in dict(place.terms) else (_of_its_kind, _reference_group, _circles)
    found = (way(rest, place) for way in ways)
    return next((own for own in found if own and len(own.counts) >= _FEWEST), None)


def _of_its_kind(rest: Selection, place: Locality) -> LikePlaces | None:
    """Other schools, stations, or junctions of its reference group, at the same distance."""
    if not (text := dict(place.terms).get("near")) or not 1 <= (within_m := place.zones[0].within_m) <= MOST_WITHIN_M:
        return None
    try:
        found = one_place(rest.version, text, kinds=("school", "station", "junction"))
    except ChoiceError:
        return None
    if not found.shape.equals(shapely.from_wkt(place.zones[0].shape)):
        return None
    near = f"each taken with the {within_m:,g} m around it"
    if found.kind != "junction":
        ranked = rank_places(rest, found.kind, within_m)
        others = (ranked.table["name"] != found.name) | ~shapely.intersects(ranked.shapes, found.shape)
        return LikePlaces(f"other {found.kind}s, {near}", ranked.table[others])
    if found.row is None or not street_places(rest.version, "junctions"):
        return None
    group, rows, places = _group(rest, "junctions", found.row)
    centres = shapely.points(places.centres[rows[:: len(rows) // _MOST_CIRCLES + 1]])
    return LikePlaces(f"other {group}, {near}", counts_near(rest, centres, within_m)[0])


def _group(rest: Selection, kind: str, row: int) -> tuple[str, NDArray[np.intp], StreetPlaces]:
    model = expected_crashes(by_place_only(rest), kind)
    rows = np.flatnonzero(model.covered & (model.group == model.group[row]))
    return model.group[row], rows[rows != row], model.places


def _counts_at(rest: Selection, places: StreetPlaces) -> pd.DataFrame:
    crashes, rows = places.placed(rest)
    return pd.DataFrame({name: np.bincount(rows, own, len(places)) for name, own in weights(rest, crashes).items()})


def _reference_group(rest: Selection, place: Locality) -> LikePlaces | None:
    """For a site that is one junction or one section."""
    if place.zones or len(place.names) != 1:
        return None
    kind = next((kind for kind, column in STREET_COLUMNS.items() if column == place.names[0].column), None)
    if kind is None or not (places := street_places(rest.version, kind)):
        return None
    group, rows, _ = _group(rest, kind, row := places.rows[place.names[0].values[0]])
    sizes = places.open_road_m[rows] / places.open_road_m[row] if kind == "sections" else None
    return LikePlaces(f"other {group}", _counts_at(rest, places).iloc[rows], sizes)


def _streets(rest: Selection, place: Locality) -> LikePlaces | None:
    """Named streets of its class. Like the street itself, each has the crashes of every junction that it meets."""
    sections, junctions = (street_places(rest.version, kind) for kind in ("sections", "junctions"))
    if not sections or not junctions or not place.names[0].values:
        return None
    network, parts = sections.network, sections.network.sections
    names = np.where(network.roads.names == "", network.roads.numbers, network.roads.names)
    table = _counts_at(rest, sections).assign(length_m=parts.length_m, street=names[parts.link])
    table["class"] = network.roads.classes[parts.link]
    table = table[covered_places(rest, "sections") | (table["crashes"] > 0)]
    own = table[np.isin(parts.ids[table.index], place.names[0].values)]
    if own.empty:
        return None
    road_class = own.groupby("class")["length_m"].sum().idxmax()
    others = table[(table["class"] == road_class) & ~table["street"].isin(["", *own["street"]])]
    arms = pd.DataFrame({"section": network.arms.section, "junction": network.arms.junction})
    met = arms.join(others["street"], on="section", how="inner")[["street", "junction"]].drop_duplicates()
    at_junctions = met.join(_counts_at(rest, junctions), on="junction").drop(columns="junction")
    streets = pd.concat([others.drop(columns="class"), at_junctions]).groupby("street").sum()
    words = f"other streets of its class{road_class and f' ({road_class})'.replace('_', ' ')}, with their junctions"
    return LikePlaces(words, streets, streets["length_m"].to_numpy() / own["length_m"].sum())


def _circles(rest: Selection, place: Locality) -> LikePlaces | None:
    """Circles of its area around junctions. With no streets, they are beside crashes, which at least lie on roads."""
    middle = (ground := shapely.from_wkt(place.outline)).centroid.coords[0]
    radius_m = float(np.sqrt(Flat(*middle).in_metres(ground).area / np.pi))
    if not 1 <= radius_m <= 1.01 * MOST_WITHIN_M or not rest.version.has("longitude"):
        return None
    crashes = None
    if junctions := street_places(rest.version, "junctions"):
        centres, around = junctions.centres[covered_places(rest, "junctions")], "junctions"
    else:
        found = precise_points(by_place_only(rest))
        first = np.unique((found.longitude + 1j * found.latitude).round(3), return_index=True)[1]
        centres, crashes = np.column_stack([found.longitude, found.latitude])[first], found.crashes[first]
        around = "other places on the roads where crashes have been recorded"
    apart = np.flatnonzero(distance_m(centres[:, 0], centres[:, 1], *middle) > 2 * radius_m)
    rows = np.random.default_rng(0).permutation(apart)[:_MOST_CIRCLES]
    counts = counts_near(rest, shapely.points(centres[rows]), radius_m)[0]
    if crashes is not None:  # a circle would otherwise be sure of the crash that it was drawn around
        selected = np.isin(crashes[rows], precise_points(rest).crashes)
        for name, own in weights(rest, crashes[rows]).items():
            counts[name] -= own * selected
    return LikePlaces(f"circles of the same area around {around}", counts)
