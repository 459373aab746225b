"""The back-test: how many later crashes each method's black spots would have caught, at equal coverage."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.phrasing.quantities import some
from blackspot.phrasing.years import Span, first_held_back, span_words
from blackspot.records.selection import Selection
from blackspot.spots.dbscan import MOST_CRASHES, can_cluster
from blackspot.spots.equal_street import on_equal_street, street_a_disc_m
from blackspot.spots.extents import STREET_COLUMNS, Outline, StreetPlace, Whereabouts
from blackspot.spots.find import Spot, SpotList, find_spots
from blackspot.spots.members import crashes_in
from blackspot.spots.methods import METHODS, checked_method, methods_for, on_streets
from blackspot.stats.significance import Z_TWO_SIDED_95
from blackspot.store.counts import worst_crashes, years_with_crashes
from blackspot.store.queries.arrays import placing, severe_crashes
from blackspot.trends.period import period

BOTH_KINDS = "junctions_and_sections"  # the two lists as one, which a back-test of both adds


@dataclass(frozen=True)
class Caught:
    """One method's result. The curves hold the later crashes caught with a coverage of 0, 1, 2 … `top` discs.

    It used `spots` spots, which count as `discs` discs: fewer than `top` only if it ran out of spots.
    """

    method: str
    spots: int
    discs: float
    curve: tuple[float, ...]
    ksi_curve: tuple[float, ...]
    members: frozenset[int] = field(repr=False)

    @property
    def label(self) -> str:
        return "Junctions and sections" if self.method == BOTH_KINDS else METHODS[self.method].label

    @property
    def later_crashes(self) -> int:
        return round(self.curve[-1])

    @property
    def later_ksi(self) -> int:
        return round(self.ksi_curve[-1])

    def is_level_with(self, other: "Caught") -> bool:
        """Whether two methods tie, by McNemar's test on the crashes that one caught and the other missed."""
        return abs(self.curve[-1] - other.curve[-1]) <= Z_TWO_SIDED_95 * math.sqrt(len(self.members ^ other.members))


@dataclass(frozen=True)
class Backtest:
    """`methods` are best first. The counts are of all crashes of the test years, whether located or not."""

    selection: Selection
    train: Span
    test: Span
    top: int
    radius_m: float
    methods: tuple[Caught, ...]
    later_crashes: int
    later_ksi: int
    later_coarse: int
    later_on_roads: int
    without_dbscan: bool = False
    later_on_streets: int = 0
    street_a_disc_m: float = 0.0  # what junctions and sections may spend for each disc

    @property
    def finding(self) -> str:
        best, *others = self.methods
        train, test = (period(self.selection.during(*span)) for span in (self.train, self.test))
        if not best.later_crashes:
            return f"No spot chosen on {train} had a crash in {test}."
        text = (
            f"{best.label}{' did best' if others else ''}: spots chosen on {train} "
            f"caught {best.later_crashes:,} of the "
            f"{self.later_crashes:,} crashes of {test} ({best.later_crashes / self.later_crashes:.1%})"
        )
        if 0 < self.later_ksi < self.later_crashes and (worst := worst_crashes(self.selection)):
            text += f", and {best.later_ksi:,} of the {self.later_ksi:,} {worst.lower()} ones"
        if level := [other.label for other in others if other.is_level_with(best)]:
            return f"{text}. Within chance of that: {', '.join(level)}."
        return f"{text}. Every other method caught fewer crashes in all, by more than chance." if others else f"{text}."

    @property
    def terms(self) -> str:
        """What is equal among the methods."""
        text = (
            f"Each method may spend {some(self.top, 'disc')} of {self.radius_m:g} m radius. A spot "
            f"costs one disc, or more if it covers more area than a disc or over {2 * self.radius_m:g} m of road. "
            "A last spot that fits only in part counts in proportion."
        )
        tried = {caught.method for caught in self.methods}
        if self.street_a_disc_m:
            text += (
                f" Junctions and sections pay for their length of street instead, at {self.street_a_disc_m:,.0f} m a "
                "disc, which is what coverage's discs hold on average."
            )
            if BOTH_KINDS in tried:
                text += " “Junctions and sections” takes both lists down to the same score."
            if self.later_on_streets < self.later_crashes:
                text += f" They can catch only the {self.later_on_streets:,} later crashes on the streets."
        if self.later_coarse and tried != {"squares"}:
            text += f" Only map squares can catch the {self.later_coarse:,} later crashes known only to a square."
        if "links" in tried and self.later_on_roads < self.later_crashes:
            text += f" Stretches of road can catch only the {self.later_on_roads:,} later crashes placed on a link."
        if self.without_dbscan:
            text += f" DBSCAN was left out, as it takes up to {MOST_CRASHES:,} crashes."
        return text

    def rows(self) -> list[dict[str, object]]:
        return [
            {
                "method": caught.method,
                "label": caught.label,
                "later_crashes": caught.later_crashes,
                "share_of_crashes": caught.later_crashes / self.later_crashes,
                "later_ksi": caught.later_ksi,
                "share_of_ksi": caught.later_ksi / self.later_ksi if self.later_ksi else None,
                "spots": caught.spots,
                "discs": round(caught.discs, 1),
            }
            for caught in self.methods
        ]


def backtest(
    selection: Selection,
    *,
    train: Span | None = None,
    test: Span | None = None,
    top: int = 100,
    radius_m: float = 50.0,
    methods: tuple[str, ...] | None = None,
    seed: int = 0,
    progress: Callable[[float], None] = lambda _share: None,
) -> Backtest:
    """Compare methods on held-out years: by default all that the dataset allows, on the latest third of the years."""
    selection = selection.at("crash")
    wanted: tuple[str | None, ...] = methods or tuple(methods_for(selection)) or (None,)
    names = list(dict.fromkeys(checked_method(selection, name) for name in wanted))
    train, test = chosen_years(selection, train, test)
    earlier, later = selection.during(*train), selection.during(*test)
    too_many = not methods and "dbscan" in names and not can_cluster(earlier)
    if too_many:
        names.remove("dbscan")
    if set(STREET_COLUMNS) <= set(names):
        names.append(BOTH_KINDS)
    results, street_m = [], 0.0
    for done, name in enumerate(names):
        progress(done / len(names))
        kinds = tuple(STREET_COLUMNS) if name == BOTH_KINDS else (name,)
        found = find_spots(earlier, top=top, radius_m=radius_m, method=kinds[0], seed=seed)
        if found.is_of_streets:
            street_m = street_m or street_a_disc_m(found)
            spots, lengths = on_equal_street(found, kinds, top * street_m)
            found, costs = replace(found, spots=spots), [length / street_m for length in lengths]
        else:
            costs = [_cost(spot, radius_m) for spot in found.spots]
        results.append(_caught(name, found, costs, later))
    results.sort(key=lambda caught: -caught.later_crashes)
    (crashes, ksi, _, coarse), where = placing(later), Whereabouts(later)
    counts = crashes, ksi, coarse, len(where.links.marks.crashes)
    return Backtest(
        selection, train, test, top, radius_m, tuple(results), *counts, too_many, on_streets(where.selection), street_m
    )


def chosen_years(selection: Selection, train: Span | None = None, test: Span | None = None) -> tuple[Span, Span]:
    """The training and test years, cut to those with selected crashes. One that is not given takes all on its side."""
    if train and test and test[0] <= train[1]:
        fault = "overlap, so a list would be judged on its own crashes" if train[0] <= test[1] else "are in reverse"
        raise ChoiceError(
            f"The training years {span_words(train)} and the test years {span_words(test)} {fault}. "
            "Start the test after the training ends."
        )
    years = years_with_crashes(selection)
    if (held_back := first_held_back(years)) is None:
        has = f"all selected crashes are of {years[0]}" if years else "no selected crash has a year"
        raise MissingDataError(f"A back-test needs crashes of two years or more, and {has}. Select or import more.")
    test = test or (train[1] + 1 if train else held_back, years[-1])
    return _cut(train or (years[0], test[0] - 1), years, "training"), _cut(test, years, "test")


def _cut(span: Span, years: list[int], use: str) -> Span:
    if not (within := [year for year in years if span[0] <= year <= span[1]]):
        raise ChoiceError(
            f"That leaves no crashes in the {use} years. The selected crashes are of "
            f"{span_words((years[0], years[-1]))}: train on the earlier of those years, and test on the later."
        )
    return within[0], within[-1]


def _caught(method: str, found: SpotList, costs: Sequence[float], later: Selection) -> Caught:
    spent = np.cumsum([0, *costs])
    used = int(np.count_nonzero(spent[:-1] < found.top))
    members, severe = crashes_in(later, found.spots[:used]), severe_crashes(later)
    where = Whereabouts(later)
    for row, spot in enumerate(found.spots[:used]):
        # A crash recorded at a junction may lie beyond the street that the junction has paid for.
        if isinstance(spot.extent, StreetPlace) and spot.extent.kind == "junctions":
            members[row] = np.intersect1d(members[row], Outline(spot.outline).holds(where))

    def curve(counts: list[int]) -> tuple[float, ...]:
        return tuple(np.interp(np.arange(found.top + 1), spent[: used + 1], np.cumsum([0, *counts])).round(2).tolist())

    return Caught(
        method,
        used,
        float(min(spent[used], found.top)),
        curve([len(own) for own in members]),
        curve([int(np.isin(own, severe).sum()) for own in members]),
        frozenset(crash for own in members for crash in own.tolist()),
    )


def _cost(spot: Spot, radius_m: float) -> float:
    """In discs. However small a spot is, someone has to visit it."""
    size = spot.length_m / (2 * radius_m) if spot.length_m else spot.area_m2 / (math.pi * radius_m**2)
    return max(round(size, 2), 1)
