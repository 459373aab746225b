"""The high-injury network: the small share of road length that has half of the serious crashes."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.phrasing.quantities import fine_percent
from blackspot.phrasing.years import Span, first_held_back
from blackspot.records.selection import Selection
from blackspot.spots.risk.counts import NONE_MATCHED, in_chosen_place, placed_on, required_strokes, spread_out, summed
from blackspot.spots.risk.sections import MEAN_SECTION_M, Curve, Joined, joined, ranking
from blackspot.store.casualties import by_severity, per_crash
from blackspot.store.counts import worst_crashes, years_with_crashes
from blackspot.store.queries.arrays import placing
from blackspot.streets.strokes import Strokes
from blackspot.trends.period import period
from blackspot.trends.trend import worst_casualties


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
    """The network's `sections`. Of the `total` crashes that `subject` names, `matched` are on a street, `held` on them.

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
    strokes = required_strokes(selection.version)
    counts = _counts(strokes, selection)
    if not counts.of(False).any():
        raise MissingDataError(NONE_MATCHED)
    severe, totals = bool(counts.of(True).any()), placing(selection)
    subject = f"{(worst_crashes(selection) or 'serious').lower()} crashes" if severe else "crashes"
    total = totals.ksi if severe else totals.crashes
    if selection.counts_casualties:
        subject = worst_casualties(selection.version).lower() if severe else "casualties"
        total = sum(n for own, n in by_severity(selection).items() if not severe or own in ("fatal", "serious"))
    inside, wanted = in_chosen_place(strokes, selection), counts.of(severe)
    inside = inside | (wanted > 0)
    lengths, amount = strokes.length_m * inside, share * wanted.sum()
    ranked = ranking(strokes, counts.score, inside, lambda own: own.holding(wanted, amount))
    chosen = ranked.holding(wanted, amount)
    return InjuryNetwork(
        selection,
        subject,
        _sections(joined(strokes, chosen, counts.score, MEAN_SECTION_M), counts),
        float(lengths.sum()),
        int(wanted[chosen].sum()),
        int(wanted.sum()),
        total,
        ranked.curve(lengths, wanted),
        _later(selection, strokes, lengths, lengths[chosen].sum(), severe),
    )


@dataclass(frozen=True, eq=False)
class _Counts:
    """For each piece of street. The `score` ranks them."""

    score: NDArray[np.float64]
    crashes: NDArray[np.float64]
    ksi: NDArray[np.float64]
    hurt: tuple[NDArray[np.float64], ...]  # as a Section has them

    def of(self, severe: bool) -> NDArray[np.float64]:
        every, worst = self.hurt or (self.crashes, self.ksi)
        return worst if severe else every


def _counts(strokes: Strokes, selection: Selection) -> _Counts:
    placed, people = placed_on(strokes, selection), []
    if selection.counts_casualties:
        each = per_crash(selection).reindex(placed.crashes, fill_value=0)
        people = [each["casualties"].to_numpy(), (each["fatal"] + each["serious"]).to_numpy()]
    score, crashes, ksi, *hurt = (summed(strokes, placed.at_m, n) for n in (placed.weights, None, placed.ksi, *people))
    return _Counts(spread_out(strokes, score), crashes, ksi, tuple(hurt))


def _sections(listed: Joined, counts: _Counts) -> tuple[Section, ...]:
    spans, (crashes, ksi, *hurt) = listed.spans, map(listed.totals, (counts.crashes, counts.ksi, *counts.hurt))
    lines = shapely.simplify(spans.lines(np.arange(len(spans))), 1e-5)
    described = zip(lines, spans.middles.round(6).tolist(), strict=True)
    return tuple(
        Section(
            row + 1,
            spans.street(row),
            float(spans.length_m[row]),
            int(crashes[row]),
            int(ksi[row]),
            (middle.real, middle.imag),
            tuple(map(tuple, shapely.get_coordinates(line).round(5).tolist())),
            tuple(int(people[row]) for people in hurt),
        )
        for row, (line, middle) in enumerate(described)
    )


def _later(
    selection: Selection, strokes: Strokes, lengths: NDArray[np.float64], length_m: float, severe: bool
) -> Later | None:
    years = years_with_crashes(selection)
    if (first := first_held_back(years)) is None:
        return None
    train, test = (years[0], years[years.index(first) - 1]), (first, years[-1])
    earlier, later = (_counts(strokes, selection.during(*span)) for span in (train, test))
    ranked = ranking(strokes, earlier.score, lengths > 0, lambda own: own.up_to(length_m))
    chosen, wanted = ranked.up_to(length_m), later.of(severe)
    if not len(chosen) or not wanted.any():
        return None
    held, share = int(wanted[chosen].sum()), float(lengths[chosen].sum() / lengths.sum())
    return Later(train, test, share, held, int(wanted.sum()), ranked.curve(lengths, wanted))


def _as_wkt(line: tuple[tuple[float, float], ...]) -> str:
    return f"LINESTRING ({', '.join(f'{x} {y}' for x, y in line)})"
