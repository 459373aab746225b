"""The crashes to expect in a year on every street, by the model or, where that does no better, by past counts."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blackspot.records.selection import Selection
from blackspot.spots.risk.counts import spread_out, spread_reach
from blackspot.spots.risk.history import History, everywhere, history_of
from blackspot.spots.risk.model import fit, tempered
from blackspot.spots.risk.trial import Trial, own_trial
from blackspot.store.results import always_cached
from blackspot.streets.bulk import Floats

_ROUNDS = 50
_progress: ContextVar[Callable[[float], None]] = ContextVar("progress")


@dataclass(frozen=True, eq=False)
class Forecast:
    """`expected` crashes a year on each piece of street, 0 beyond the records' ground.

    `effects` are the model's, on each piece. There are none if the counts were used, and then the pieces are
    `ranked_by` those counts, so that no list is filled up with streets that nothing sets apart.
    """

    history: History
    expected: Floats
    ranked_by: Floats
    effects: dict[str, NDArray[np.float32]]
    trial: Trial | None

    @property
    def by_model(self) -> bool:
        return bool(self.effects)


def forecast(selection: Selection, seed: int = 0, progress: Callable[[float], None] = lambda share: None) -> Forecast:
    """The forecast for all streets, whatever place is selected."""
    _progress.set(progress)  # kept out of the cache's key, so that all callers share one fit
    return _forecast(everywhere(selection.at("crash").counting("crashes")), seed)


@always_cached
def _forecast(selection: Selection, seed: int) -> Forecast:
    progress = _progress.get()
    progress(0.05)
    history = history_of(selection, seed)
    progress(0.4)
    trial, total, every = own_trial(history), history.yearly_total(), np.ones(len(history.year), bool)
    progress(0.7)
    if trial and trial.best.method == "model":
        fitted = fit(history, every)
        expected = total * tempered(history, fitted.share, trial.power)
        return Forecast(history, expected, expected, fitted.effects, trial)
    counts = history.count_methods(every)[trial.best.method if trial else "counts"] * history.covered
    return Forecast(history, total * _drawn_to_the_mean(history, counts), counts, {}, trial)


def _drawn_to_the_mean(history: History, counts: Floats) -> Floats:
    """Each piece's share by counts, drawn towards its street's and all streets', to allow for regression to the mean.

    The three are mixed as best predicts each crash's place from the other crashes (by expectation-maximisation).
    """
    strokes, piece = history.pieces.strokes, history.piece[history.chosen]
    length_m, plain = strokes.length_m * history.covered, np.bincount(piece, minlength=len(strokes)).astype(float)
    even, of_street = (
        length_m / length_m.sum(),
        length_m / np.bincount(strokes.stroke, length_m).clip(1e-9)[strokes.stroke],
    )

    def along_streets(totals: Floats) -> Floats:
        return np.bincount(strokes.stroke, totals)[strokes.stroke] * of_street

    here = (spread_out(strokes, plain)[piece] - 1 / spread_reach(strokes, piece)[1].sum(axis=1)).clip(min=0)
    street = (along_streets(plain) - of_street)[piece].clip(min=0)
    chances, parts = np.array([here, street, even[piece] * len(piece)]) + 1e-12, np.ones(3) / 3
    for _ in range(_ROUNDS):
        parts = (1 + parts * (chances / (parts @ chances)).sum(axis=1)) / (3 + len(piece))  # none falls to 0
    return parts @ np.array([counts / counts.sum(), along_streets(counts) / counts.sum(), even])
