"""The back-test of the risk model against past counts, on crashes that neither has seen."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.phrasing.years import Span, first_held_back, span_words
from blackspot.records.selection import Selection
from blackspot.spots.risk.counts import summed
from blackspot.spots.risk.history import History, covered_by, everywhere, history_of
from blackspot.spots.risk.model import fit, tempered
from blackspot.spots.risk.sections import Curve, Ranking, ranking
from blackspot.store.counts import worst_crashes
from blackspot.streets.bulk import Flags, Floats

FEWEST_CRASHES = 30
JUDGED_SHARE = 0.2  # of the streets' length; nobody treats more
_POWERS, _POWER_SD = np.arange(40, 125, 5) / 100, 0.15


@dataclass(frozen=True, eq=False)
class Entry:
    """One way to rank. `score` is its mean share of the held-back crashes over lists of up to JUDGED_SHARE.

    In that, each crash counts by its chance of being serious, which is far steadier than a count of serious ones.
    """

    method: str
    label: str
    score: float
    ranking: Ranking = field(repr=False)
    curve: Curve = field(repr=False)


@dataclass(frozen=True, eq=False)
class Trial:
    """The model and then the counts. With no `spans` of training and test years, a random third was held back.

    The model's risks fitted the held-back crashes best when raised to `power`.
    """

    history: History = field(repr=False)
    spans: tuple[Span, Span] | None
    entries: tuple[Entry, ...]
    later: Floats = field(repr=False)
    power: float

    @property
    def best(self) -> Entry:
        """The counts win a tie with the model."""
        return max((*self.entries[1:], self.entries[0]), key=lambda own: own.score)

    def km_tried(self, km: float) -> float:
        return round(min(km, JUDGED_SHARE * self.history.pieces.strokes.length_m[self.history.covered].sum() / 1000), 1)

    def rows(self, km: float) -> list[dict[str, object]]:
        return [
            {"method": own.method, "label": own.label, "caught": caught, "score": round(own.score, 3)}
            for own, caught in zip(self.entries, self._caught(km), strict=True)
        ]

    def finding(self, km: float) -> str:
        model, *counts = self._caught(km)
        train, test = map(span_words, self.spans) if self.spans else ("two thirds of the crashes", "the other third")
        others = ", and ".join(f"{n:,} by {own.label.lower()}" for own, n in zip(self.entries[1:], counts, strict=True))
        return (
            f"Chosen by the model on {train}, {self.km_tried(km):g} km had {model:,} of the {self.later.sum():,.0f} "
            f"{subject_of(self.history)} of {test}, against {others}."
        )

    def _caught(self, km: float) -> list[int]:
        return [int(self.later[own.ranking.up_to(1000 * self.km_tried(km))].sum()) for own in self.entries]


def subject_of(history: History) -> str:
    return f"{(worst_crashes(history.selection) or 'serious').lower()} crashes" if history.severe else "crashes"


def own_trial(history: History) -> Trial | None:
    """Hold back the latest third of the selected years, or with one year a third of its crashes. None if too few."""
    years = np.unique(history.year[history.year > 0]).tolist()
    if (first := first_held_back(years)) is not None:
        return _by_years(history, (years[0], years[years.index(first) - 1]), (first, years[-1]))
    held = np.empty(len(history.year), bool)
    held[np.lexsort((history.placed.ksi, history.placed.at_m))] = (
        np.random.default_rng(history.seed).random(len(held)) < 1 / 3
    )
    return _trial(history, ~held, held, None)


def risk_backtest(
    selection: Selection, train: Span, test: Span, *, progress: Callable[[float], None] = lambda share: None
) -> Trial:
    """Try the model and the counts on years of the user's choice, over all streets."""
    if train[1] >= test[0]:
        raise ChoiceError("The test years must come after the training years.")
    history = history_of(everywhere(selection.at("crash").counting("crashes")).during(train[0], test[1]))
    progress(0.5)
    if (trial := _by_years(history, train, test)) is None:
        raise MissingDataError("Too few of these crashes are on the streets to try the risk model. Select more.")
    return trial


def _by_years(history: History, train: Span, test: Span) -> Trial | None:
    earlier, later = ((history.year >= first) & (history.year <= last) for first, last in (train, test))
    if not earlier.any():
        return None
    covered = covered_by(history.pieces.strokes, history.period.during(*train))  # not even the ground may leak
    return _trial(replace(history, covered=covered), earlier, later, (train, test))


def _trial(history: History, used: Flags, held: Flags, spans: tuple[Span, Span] | None) -> Trial | None:
    placed, strokes, taught = history.placed, history.pieces.strokes, used & history.chosen
    if taught.sum() < FEWEST_CRASHES or not (held & history.counted).any():
        return None
    lengths, later = strokes.length_m * history.covered, summed(strokes, placed.at_m, held & history.counted)
    fitted = fit(history, used)
    share, harm = fitted.share, summed(strokes, placed.at_m, held * fitted.seriousness)

    def entry(method: str, label: str, totals: Floats) -> Entry:
        found = ranking(strokes, totals, history.covered, lambda own: own.up_to(lengths.sum() * JUDGED_SHARE / 3))
        shares, caught = (np.r_[0, np.cumsum(own[found.order]) / own.sum(), 1] for own in (lengths, harm))
        score = np.interp(np.linspace(0, JUDGED_SHARE, 101)[1:], shares, caught).mean()
        return Entry(method, label, float(score), found, found.curve(lengths, later))

    labels = {
        "counts": "Weighted counts" if history.severe else "Past crashes",
        "past_ksi": f"Past {subject_of(history)}",
    }
    counts = (entry(key, labels[key], own) for key, own in history.count_methods(used).items())
    entries = (entry("model", "The model", share), *counts)
    return Trial(history, spans, entries, later, _best_power(history, share, later))


def _best_power(history: History, share: Floats, later: Floats) -> float:
    """Bad places mend and crashes move, so risk is less concentrated in later years than in those it was learnt on."""
    rows = np.flatnonzero((later > 0) & (share > 0))

    def log_posterior(power: float) -> float:
        return float(later[rows] @ np.log(tempered(history, share, power)[rows])) - ((power - 1) / _POWER_SD) ** 2 / 2

    return float(max(_POWERS, key=log_posterior))
