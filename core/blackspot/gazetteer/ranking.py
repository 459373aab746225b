"""Named places of one kind, such as schools, ranked by the crashes or casualties near each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.gazetteer.search import find_places
from blackspot.gazetteer.sources import LANDMARKS, distinct_landmarks
from blackspot.geo.nearby import pairs_within
from blackspot.phrasing.quantities import some
from blackspot.records.locality import WITHIN_M
from blackspot.records.selection import Selection
from blackspot.records.spelling import not_on_offer
from blackspot.records.version import Version
from blackspot.spots.street_places import on_covered_ground
from blackspot.store import casualties
from blackspot.store.counts import worst_crashes
from blackspot.store.queries import layers
from blackspot.store.queries.arrays import placing, points, precisions
from blackspot.store.queries.cells import by_place_only
from blackspot.store.results import always_cached
from blackspot.trends.period import period

KINDS = ("school", "station", "place", "neighbourhood")
MOST_WITHIN_M, MOST_RANKED = 2000, 50_000
SCHOOL_HOURS = {"weekday": ("monday", "tuesday", "wednesday", "thursday", "friday"), "hour": ("7", "8", "15", "16")}
SCHOOL_HOURS_WORDS = "Monday to Friday, 07:00 to 08:59 and 15:00 to 16:59, holidays included"


@dataclass(frozen=True, eq=False)
class RankedPlaces:
    """The `table` has the worst place first, and `shapes` are in its order. `total` counts nothing twice."""

    selection: Selection
    kind: str
    within_m: float
    table: pd.DataFrame
    shapes: NDArray[np.object_]
    total: int
    left_out: int

    @property
    def finding(self) -> str:
        counted, when = self.selection.counted, period(self.selection)
        values = self.table[counted]
        noun = counted if self.total != 1 else "casualty" if self.selection.counts_casualties else "crash"
        said = f"{self.total:,} {noun} within {self.within_m:,g} m of {some(len(values), self.kind)}"
        said += f" ({when})." if when else "."
        if not self.total:
            return said
        if (tied := int((values == values[0]).sum())) > 1:
            return f"{said} The most is {values[0]:,}, at {tied:,} of them."
        return f"{said} {self.table['name'][0]} has the most, {values[0]:,}."

    @property
    def notes(self) -> list[str]:
        said = [
            f"A crash near two {self.kind}s counts for both, and once in the total. Distances are from an outline's "
            "edge. Small differences are often chance, and busy streets have more crashes whatever stands on them."
        ]
        if self.left_out:
            said.append(f"Left out: {some(self.left_out, self.kind)} beyond the ground that the records cover.")
        if unplaced := (found := placing(self.selection)).crashes - found.located:
            said.append(f"Left out: {some(unplaced, 'crash')} with no position.")
        if found.coarse:
            said.append("A crash that is known only to a map square counts only if all of that square is near.")
        return said + (casualties.gaps(self.selection) if self.selection.counts_casualties else [])

    def terms(self, row: int) -> dict[str, str]:
        """The place in a row, as the options of a filter."""
        kind = next(own for own, kinds in LANDMARKS.items() if self.kind in kinds)
        found = find_places(self.selection.version, self.table["name"][row], kinds=(kind,), most=1000)
        centre = self.shapes[row].point_on_surface()
        alike = (own.label for own in found if own.name == self.table["name"][row] and own.shape.intersects(centre))
        return {"near": next(alike, f"{centre.y:.6f},{centre.x:.6f}"), "within": f"{self.within_m:g}"}


def kinds_on_offer(version: Version) -> list[str]:
    marks = layers.landmarks(version)
    if not (found := [kind for kind in KINDS if marks and (marks.kinds == kind).any()]):
        raise MissingDataError(
            f"“{version.dataset}” has no named places. Add a file of points or outlines, such as schools, as a map "
            "layer on the Import page or with `blackspot layers`."
        )
    return found


def in_school_hours(selection: Selection) -> Selection:
    for name, values in SCHOOL_HOURS.items():
        selection = selection.having(name, *values)
    return selection


@always_cached
def rank_places(selection: Selection, kind: str | None = None, within_m: float = WITHIN_M) -> RankedPlaces:
    """Rank by what the Selection counts. Under a filter on a place, only the places in it are ranked, each whole."""
    version, kinds = selection.version, kinds_on_offer(selection.version)
    if (kind := kind.lower().removesuffix("s") if kind else kinds[0]) not in kinds:
        raise not_on_offer("kind of place", kind, kinds)
    if not 1 <= within_m <= MOST_WITHIN_M:
        raise ChoiceError(f"Places are ranked within 1 to {MOST_WITHIN_M:,} m, not {within_m:g}.")
    names, shapes = distinct_landmarks(version, kind)
    if place := selection.filter.place:
        if not place.outline:
            raise ChoiceError(
                f"No {kind} can be told to lie “{place.words}”, which has no outline. Remove that filter."
            )
        inside = shapely.intersects(shapes, shapely.from_wkt(place.outline))
        names, shapes = names[inside], shapes[inside]
    if len(names) > MOST_RANKED:
        raise ChoiceError(
            f"There are {len(names):,} {kind}s, and a ranking takes {MOST_RANKED:,}. Filter by a place, or add a "
            "layer with fewer."
        )
    selection = selection.at("crash").in_place(None)
    table, totals = counts_near(selection, shapes, within_m)
    centres = shapely.get_coordinates(shapely.point_on_surface(shapes))
    covered = on_covered_ground(by_place_only(selection), centres)
    if len(doubtful := np.flatnonzero(~covered)):
        covered[doubtful] = counts_near(by_place_only(selection), shapes[doubtful], within_m)[0]["crashes"] > 0
    if not covered.any():
        raise MissingDataError(f"No {kind} lies on the ground that the selected records cover.")
    table = table.assign(name=names, longitude=centres[:, 0].round(6), latitude=centres[:, 1].round(6))[covered]
    counts = list(totals)
    table = table.sort_values([*counts, "name"], ascending=[*[False] * len(counts), True])
    table["rank"] = table[selection.counted].rank(method="min", ascending=False).astype(int)
    listed = table[["rank", "name", *counts, "longitude", "latitude"]].reset_index(drop=True)
    total, left_out = totals[selection.counted], int((~covered).sum())
    return RankedPlaces(selection, kind, within_m, listed, shapes[table.index], total, left_out)


def weights(selection: Selection, crashes: NDArray[np.int32]) -> dict[str, NDArray]:
    """What each of these crashes adds to each count. The count that the Selection asks for comes first."""
    if not selection.counts_casualties:
        return {"crashes": np.ones(len(crashes), int)}
    hurt = casualties.per_crash(selection).reindex(crashes, fill_value=0)
    found = {"casualties": hurt["casualties"]}
    if "serious" in casualties.severities(selection.version):
        found["ksi"] = hurt["fatal"] + hurt["serious"]
    return {name: own.to_numpy(int) for name, own in (found | {"crashes": hurt["casualties"] > 0}).items()}


def counts_near(
    selection: Selection, shapes: NDArray[np.object_], within_m: float
) -> tuple[pd.DataFrame, dict[str, int]]:
    """A row of counts for each shape, and the totals, in which a crash near several counts once."""
    found = points(selection)
    each = weights(selection, found.crashes)
    if not selection.counts_casualties and worst_crashes(selection):
        each["ksi"] = found.ksi
    sums, seen = {name: np.zeros(len(shapes)) for name in each}, np.zeros(len(found.crashes), bool)
    at = np.column_stack([found.longitude, found.latitude])
    for shape, point in pairs_within(shapes, at, within_m - precisions(selection)):
        seen[point] = True
        for name, own in each.items():
            sums[name] += np.bincount(shape, own[point], len(shapes))
    return pd.DataFrame(sums).astype(int), {name: int(own[seen].sum()) for name, own in each.items()}
