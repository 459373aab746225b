"""Short pieces of street, ranked and joined into sections. Risk and the high-injury network are both drawn this way.

A list is the set of pieces that holds most for its length, when each separate section costs some further metres. So
a bad junction is a short section, and a bad corridor a long one. Longer lists hold the shorter, which gives a rank.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from blackspot.arrays import ragged
from blackspot.streets import bulk
from blackspot.streets.bulk import Flags, Floats, Rows
from blackspot.streets.parts import NONE
from blackspot.streets.strokes import Strokes

MEAN_SECTION_M = 200
_SECTION_COSTS_M = (30, 40, 50, 70, 100, 150, 250)
_THRESHOLDS, _THRESHOLD_RANGE = 96, 1e4
_CURVE_POINTS = 200

Curve = tuple[tuple[float, float], ...]


@dataclass(frozen=True, eq=False)
class Ranking:
    """The pieces in `order`, worst first. Neighbours that come in together make a step, which ends before a `stop`."""

    strokes: Strokes
    order: Rows
    stops: Rows

    def up_to(self, length_m: float) -> Rows:
        return self.order[np.cumsum(self.strokes.length_m[self.order]) <= length_m + 1e-6]

    def holding(self, values: Floats, amount: float) -> Rows:
        """The first whole steps that have this amount of the values."""
        steps = np.cumsum(values[self.order])[self.stops - 1].searchsorted(amount - 1e-9)
        return self.order[: self.stops[min(int(steps), len(self.stops) - 1)]]

    def curve(self, lengths: Floats, values: Floats) -> Curve:
        """Pairs of a share of length and the share of `values` on it. It runs straight on from the end of the order."""
        shares = np.column_stack([np.cumsum(own[self.order]) / own.sum() for own in (lengths, values)])
        steps = np.linspace(0, len(self.stops) - 1, min(len(self.stops), _CURVE_POINTS)).round().astype(int)
        return ((0.0, 0.0), *map(tuple, shares[self.stops[steps] - 1].round(5).tolist()), (1.0, 1.0))


@dataclass(frozen=True, eq=False)
class Joined:
    """Sections, worst first, as the rows of `spans`. Each piece has its `section`, or NONE."""

    spans: Strokes
    section: Rows

    def __len__(self) -> int:
        return len(self.spans)

    def totals(self, on_pieces: NDArray) -> Floats:
        return np.bincount(self.section + 1, on_pieces, len(self) + 1)[1:].astype(float)


def ranking(strokes: Strokes, totals: Floats, allowed: Flags, cut: Callable[[Ranking], Rows]) -> Ranking:
    """Rank the `allowed` pieces, at the least cost of a section at which the list that `cut` takes is not in scraps.

    Its sections average MEAN_SECTION_M or more, unless the streets or the crashes are too scattered for that.
    """
    for cost_m in _SECTION_COSTS_M:
        found = ranking_at(strokes, totals * allowed, allowed, cost_m)
        rows = np.sort(cut(found)) if len(found.order) else found.order
        if strokes.length_m[rows].sum() >= MEAN_SECTION_M * _begins(strokes, rows).sum() * 1.01:  # on any projection
            break
    return found


def ranking_at(strokes: Strokes, totals: Floats, allowed: Flags, cost_m: float) -> Ranking:
    rows = np.flatnonzero(allowed & (np.bincount(strokes.stroke, totals) > 0)[strokes.stroke])
    if not len(rows):
        return Ranking(strokes, rows, rows)
    begins = _begins(strokes, rows)
    level = _levels(totals[rows], strokes.length_m[rows], begins, cost_m)
    kept = (level > 0) | (totals[rows] > 0)
    rows, level = rows[kept], level[kept]
    step = np.cumsum(_begins(strokes, rows) | bulk.starts(level)) - 1
    rate = np.bincount(step, totals[rows]) / np.bincount(step, strokes.length_m[rows])
    order = np.lexsort((step, -rate[step].astype(np.float32), -level))
    return Ranking(strokes, rows[order], np.append(np.flatnonzero(bulk.starts(step[order]))[1:], len(rows)))


def joined(strokes: Strokes, rows: Rows, totals: Floats, shortest_m: float = 0) -> Joined:
    """Neighbouring pieces as sections, by falling total a kilometre. A stub is rated as `shortest_m` long."""
    rows = np.sort(rows)
    begins = _begins(strokes, rows)
    run, first = np.cumsum(begins) - 1, rows[begins]
    length_m = np.bincount(run, strokes.length_m[rows]).astype(float)
    order = np.argsort(-np.bincount(run, totals[rows]) / length_m.clip(min=shortest_m), kind="stable")
    section = np.full(len(strokes), NONE)
    section[rows] = np.argsort(order)[run]
    first = first[order]
    spans = replace(strokes, start_m=strokes.start_m[first], length_m=length_m[order], stroke=strokes.stroke[first])
    return Joined(spans, section)


def _begins(strokes: Strokes, rows: Rows) -> Flags:
    """Which of these ascending pieces do not carry on from the one before."""
    return bulk.starts(rows - np.arange(len(rows))) | bulk.starts(strokes.stroke[rows])


def _levels(totals: Floats, length_m: Floats, begins: Flags, cost_m: float) -> Rows:
    """At how many of a ladder of thresholds each piece is in the best list, by the Viterbi algorithm along each street.

    At a threshold, the best list has the greatest sum of total / threshold - length, less `cost_m` for each section.
    """
    rates = (totals / (length_m + cost_m))[totals > 0]
    top = totals.max() / np.median(length_m)
    thresholds = np.geomspace(top, max(rates.min() / 2, top / _THRESHOLD_RANGE), _THRESHOLDS).astype(np.float32)
    rows = np.flatnonzero(_in_play(totals, length_m, begins, cost_m))
    first = np.flatnonzero(begins[rows] | bulk.starts(rows - np.arange(len(rows))))
    counts = np.diff(first, append=len(rows))
    # The runs are laid side by side, the longest first, so that each step along them all is one slice.
    longest_first = np.argsort(-counts, kind="stable")
    widths = len(first) - np.cumsum(np.bincount(counts))[:-1]
    step, run = ragged(widths)
    rows, steps = rows[first[longest_first][run] + step], list(pairwise([0, *np.cumsum(widths).tolist()]))
    own, metres = (each[rows].astype(np.float32)[:, None] for each in (totals, length_m + cost_m * begins))
    carried, least = np.where(begins[rows[: len(first)], None], 0, -cost_m).astype(np.float32), np.float32(-cost_m)
    # A piece that gains at one threshold gains at every lower one, so it is enough to count them.
    gains, bridges = np.empty((2, len(rows), _THRESHOLDS), bool)
    for start, stop in steps:
        gain = own[start:stop] / thresholds
        gain -= metres[start:stop]
        gain += carried[: stop - start]
        np.greater(gain, 0, out=gains[start:stop])
        np.greater(gain, least, out=bridges[start:stop])
        carried = np.maximum(np.minimum(gain, 0, out=gain), least, out=gain)
    chosen, bridging = (np.einsum("ij->i", each.view(np.uint8)) for each in (gains, bridges))
    for (before, _), (start, stop) in reversed(list(pairwise(steps))):
        last = slice(before, before + stop - start)
        np.maximum(chosen[last], np.minimum(chosen[start:stop], bridging[last]), out=chosen[last])
    level = np.zeros(len(totals), np.intp)
    level[rows] = chosen
    return level


def _in_play(totals: Floats, length_m: Floats, begins: Flags, cost_m: float) -> Flags:
    """The pieces that have a total, and those in gaps between them that are no dearer than another section."""
    is_empty = totals == 0
    run = np.cumsum(begins | bulk.starts(is_empty)) - 1
    is_open = np.bincount(run, begins | np.append(begins[1:], True)) > 0  # it reaches an end of its street
    return ~is_empty | (~is_open & (np.bincount(run, length_m) < cost_m + 1))[run]
