"""The crashes to expect in a year on every street, by the model or, where that does no better, by past counts."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np

from blackspot.records.selection import Selection
from blackspot.spots.risk.counts import spread_out, spread_reach
from blackspot.spots.risk.history import History, everywhere, history_of
from blackspot.spots.risk.model import fit, tempered
from blackspot.spots.risk.trial import Trial, own_trial
from blackspot.store.results import always_cached
from blackspot.streets.bulk import Floats

_EVEN_PARTS = np.arange(1, 19) / 20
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
    effects: dict[str, Floats]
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
    """Each piece's share by counts, drawn towards an even spread to allow for regression to the mean.

    The even part is that which best predicts each crash's place from the other crashes.
    """
    strokes, piece = history.pieces.strokes, history.piece[history.chosen]
    even = strokes.length_m * history.covered / (strokes.length_m @ history.covered)
    reach = spread_reach(strokes, piece)[1].sum(axis=1)
    others = spread_out(strokes, np.bincount(piece, minlength=len(strokes)).astype(float))[piece] - 1 / reach
    others = others.clip(min=0) / max(len(piece) - 1, 1)
    part = max(_EVEN_PARTS, key=lambda part: np.log((1 - part) * others + part * even[piece]).sum())
    return (1 - part) * counts / counts.sum() + part * even
