"""The high-injury network: the small share of road length that has half of the serious crashes."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.phrasing.quantities import fine_percent
from blackspot.phrasing.years import Span, first_held_back
from blackspot.records.selection import Selection
from blackspot.records.weights import SeverityWeights
from blackspot.spots.extents import ByName
from blackspot.spots.routes import Routes, required_routes
from blackspot.store.casualties import by_severity, per_crash
from blackspot.store.counts import worst_crashes, years_with_crashes
from blackspot.store.queries.arrays import marks, placing, points, severe_crashes
from blackspot.store.queries.cells import by_place_only
from blackspot.trends.period import period
from blackspot.trends.trend import worst_casualties

LONGEST_SECTION_M = 500
# A stub with one crash would otherwise have more crashes a kilometre than any real road.
_SHORTEST_RATED_M = 250
_CURVE_POINTS = 200

Curve = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Section:
    """A section of road in the network. `line` is its longitudes and latitudes, and `middle` the point half-way."""

    rank: int
    road: str
    length_m: float
    crashes: int
    ksi: int
    middle: tuple[float, float]
    line: tuple[tuple[float, float], ...] = field(repr=False)
    hurt: tuple[int, ...] = ()  # where they are counted: its casualties, and those killed or seriously injured


@dataclass(frozen=True)
class Later:
    """The network's back-test: no more road, chosen on `train` alone, had `held` of the `matched` crashes of `test`."""

    train: Span
    test: Span
    share_of_length: float
    held: int
    matched: int
    curve: Curve = field(repr=False)


@dataclass(frozen=True)
class InjuryNetwork:
    """The network's `sections`. Of the `total` crashes that `subject` names, `matched` are on a link, `held` on them.

    A curve is pairs of a share of road length and the share of matched crashes on it, worst sections first.
    """

    selection: Selection
    subject: str
    sections: tuple[Section, ...]
    road_length_m: float
    held: int
    matched: int
    total: int
    curve: Curve = field(repr=False)
    later: Later | None

    @property
    def length_m(self) -> float:
        return sum(section.length_m for section in self.sections)

    @property
    def share_of_length(self) -> float:
        return self.length_m / self.road_length_m

    @property
    def finding(self) -> str:
        return (
            f"{fine_percent(self.share_of_length)} of road length ({self.length_m / 1000:,.1f} of "
            f"{self.road_length_m / 1000:,.1f} km) has {fine_percent(self.held / self.matched)} of the {self.subject} "
            f"on these roads ({self.held:,} of {self.matched:,})."
        )

    @property
    def later_words(self) -> str:
        if not (later := self.later):
            return "That flatters it, as it was chosen on the same crashes. There are too few years to try it on."
        train, test = (period(self.selection.during(*span)) for span in (later.train, later.test))
        return (
            f"On crashes it was not chosen on, expect about {fine_percent(later.held / later.matched)}: "
            f"{fine_percent(later.share_of_length)} of road length, chosen on {train}, had "
            f"{later.held:,} of the {later.matched:,} in {test}."
        )

    @property
    def unmatched_words(self) -> str:
        if self.matched == self.total:
            return ""
        return (
            f"Matched to no road, and so left out: {self.total - self.matched:,} of {self.total:,} {self.subject}. "
            f"With those counted, the network has {fine_percent(self.held / self.total)}."
        )

    def table(self) -> pd.DataFrame:
        rows = [
            (s.rank, s.road, round(s.length_m), s.crashes, s.ksi, *s.middle, _as_wkt(s.line)) for s in self.sections
        ]
        columns = ["rank", "road", "length_m", "crashes", "ksi", "longitude", "latitude", "outline"]
        table = pd.DataFrame(rows, columns=columns)
        if self.selection.counts_casualties:
            table[["casualties", "ksi_casualties"]] = [section.hurt for section in self.sections]
        return table


def injury_network(selection: Selection, *, share: float = 0.5) -> InjuryNetwork:
    """The sections with most severity-weighted crashes a kilometre, until they have `share` of the serious ones.

    Slight crashes help to rank, since serious ones alone are too few to tell a bad road from chance. Where casualties
    are counted, the share is of them, but crashes still rank the sections, so that one coach crash cannot.
    """
    if not 0 < share <= 1:
        raise ChoiceError(f"A network cannot hold {share:.0%} of the crashes. Choose more than 0%, and 100% at most.")
    selection = selection.at("crash")
    cut = _Sections(required_routes(selection.version))
    counts = cut.counts(selection)
    if not counts.of(False).any():
        raise MissingDataError(
            "None of the selected crashes is matched to a road. Select more, or add a layer of roads that covers them."
        )
    severe, totals = bool(counts.of(True).any()), placing(selection)
    subject = f"{(worst_crashes(selection) or 'serious').lower()} crashes" if severe else "crashes"
    total = totals.ksi if severe else totals.crashes
    if selection.counts_casualties:
        subject = worst_casualties(selection.version).lower() if severe else "casualties"
        total = sum(n for own, n in by_severity(selection).items() if not severe or own in ("fatal", "serious"))
    lengths = cut.length_m * cut.among(selection)
    order, wanted = cut.ranked(counts), counts.of(severe)
    chosen = order[: np.cumsum(wanted[order]).searchsorted(share * wanted.sum() - 1e-9) + 1]
    return InjuryNetwork(
        selection,
        subject,
        tuple(cut.section(rank, number, counts) for rank, number in enumerate(chosen.tolist(), start=1)),
        float(lengths.sum()),
        int(wanted[chosen].sum()),
        int(wanted.sum()),
        total,
        _curve(order, lengths, wanted),
        _later(selection, cut, lengths, lengths[chosen].sum(), severe),
    )


@dataclass(frozen=True, eq=False)
class _Counts:
    """For each section."""

    crashes: NDArray[np.intp]
    ksi: NDArray[np.intp]
    fatal: NDArray[np.intp]
    hurt: tuple[NDArray[np.intp], ...]  # as a Section has them

    def of(self, severe: bool) -> NDArray[np.intp]:
        every, worst = self.hurt or (self.crashes, self.ksi)
        return worst if severe else every


class _Sections:
    """Each route cut into equal sections, with no regard to its crashes."""

    def __init__(self, routes: Routes) -> None:
        self._routes = routes
        self._pieces = -(-routes.length_cm // (100 * LONGEST_SECTION_M))
        self._first = np.cumsum(self._pieces) - self._pieces
        self._route = np.repeat(np.arange(len(self._pieces)), self._pieces)
        self.length_m = (routes.length_cm / self._pieces / 100)[self._route]

    def counts(self, selection: Selection) -> _Counts:
        """A crash that is known only by its link's code is put half-way along the link."""
        found, placed = marks(selection, "link"), marks(selection, "link", "link_position_m", precise=True)
        along = self._routes.link_cm[self._routes.links_of(found.names)][found.on] / 200
        along[found.crashes.searchsorted(placed.crashes)] = placed.along
        rows, route, along_cm = self._routes.positions(ByName(replace(found, along=along)))
        section, stored = self._at(route, along_cm), replace(selection, grouping=None)
        fatal = stored.having("severity", "fatal") if "severity" in stored.variables else stored.among([])
        kinds = (slice(None), found.ksi[rows], np.isin(found.crashes[rows], severe_crashes(fatal)))
        crashes, ksi, deadly = (np.bincount(section[kind], minlength=len(self.length_m)) for kind in kinds)
        if not selection.counts_casualties:
            return _Counts(crashes, ksi, deadly, ())
        each = per_crash(selection).reindex(found.crashes[rows], fill_value=0)
        people = (each["casualties"], each["fatal"] + each["serious"])
        hurt = tuple(np.bincount(section, own, len(self.length_m)).astype(np.intp) for own in people)
        return _Counts(crashes, ksi, deadly, hurt)

    def among(self, selection: Selection) -> NDArray[np.bool_]:
        """All sections, or under a filter on the place those within the outline of that place's crashes."""
        import shapely

        place = by_place_only(selection)
        if not place.filter.picks_crashes or not selection.version.has("longitude"):
            return np.ones(len(self.length_m), dtype=bool)
        crashes, routes = points(place), self._routes
        hull = shapely.convex_hull(shapely.multipoints(np.column_stack([crashes.longitude, crashes.latitude])))
        if place.filter.place and (ground := place.filter.place.outline):
            hull = shapely.from_wkt(ground) & hull if place.filter.conditions else shapely.from_wkt(ground)
        elif place.filter.place:  # a road that only the records name
            hull = shapely.Polygon()
        shapely.prepare(hull)
        links = np.flatnonzero(shapely.intersects(hull, shapely.centroid(routes.lines)))
        inside = self.counts(place).crashes > 0
        inside[self._at(routes.route[links], routes.offset_cm[links] + routes.link_cm[links] // 2)] = True
        return inside

    def ranked(self, counts: _Counts) -> NDArray[np.intp]:
        """Those with a crash, worst first."""
        weights = SeverityWeights()
        by_severity = (counts.fatal, counts.ksi - counts.fatal, counts.crashes - counts.ksi)
        score = np.array([weights.fatal, weights.serious, weights.slight]) @ by_severity
        rate = score / np.maximum(self.length_m, _SHORTEST_RATED_M)
        return np.argsort(-rate, kind="stable")[: np.count_nonzero(counts.crashes)]

    def section(self, rank: int, number: int, counts: _Counts) -> Section:
        route = int(self._route[number])
        piece, length, pieces = number - self._first[route], self._routes.length_cm[route], self._pieces[route]
        line = self._routes.line(route, int(piece * length // pieces), int((piece + 1) * length // pieces))
        [middle] = np.round(line.interpolate(0.5, normalized=True).coords, 6).tolist()
        corners = tuple(map(tuple, np.round(line.simplify(1e-5).coords, 5).tolist()))
        own = int(counts.crashes[number]), int(counts.ksi[number])
        name = self._routes.name(route) or "Unnamed road"
        hurt = tuple(int(people[number]) for people in counts.hurt)
        return Section(rank, name, float(self.length_m[number]), *own, tuple(middle), corners, hurt)

    def _at(self, route: NDArray[np.int64], along_cm: NDArray[np.int64]) -> NDArray[np.int64]:
        return self._first[route] + along_cm * self._pieces[route] // self._routes.length_cm[route]


def _later(
    selection: Selection, cut: _Sections, lengths: NDArray[np.float64], length_m: float, severe: bool
) -> Later | None:
    years = years_with_crashes(selection)
    if (first := first_held_back(years)) is None:
        return None
    train, test = (years[0], years[years.index(first) - 1]), (first, years[-1])
    order, wanted = cut.ranked(cut.counts(selection.during(*train))), cut.counts(selection.during(*test)).of(severe)
    chosen = order[np.cumsum(lengths[order]) <= length_m + 1e-6]
    if not len(chosen) or not wanted.any():
        return None
    held, share = int(wanted[chosen].sum()), float(lengths[chosen].sum() / lengths.sum())
    return Later(train, test, share, held, int(wanted.sum()), _curve(order, lengths, wanted))


def _curve(order: NDArray[np.intp], lengths: NDArray[np.float64], wanted: NDArray[np.intp]) -> Curve:
    """Sections with no crash have no order, so it runs straight from the last one with a crash to the end."""
    shares = np.column_stack([np.cumsum(values[order]) / values.sum() for values in (lengths, wanted)])
    kept = np.unique(np.linspace(0, len(order) - 1, _CURVE_POINTS).round().astype(int))
    return ((0.0, 0.0), *map(tuple, shares[kept].round(5).tolist()), (1.0, 1.0))


def _as_wkt(line: tuple[tuple[float, float], ...]) -> str:
    return f"LINESTRING ({', '.join(f'{x} {y}' for x, y in line)})"
