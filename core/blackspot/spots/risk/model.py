"""The risk model: a log-linear point process along the streets, fitted by logistic regression.

Each crash is predicted from its street and from all the other crashes, never from itself, against a sample of street
(Besag's pseudo-likelihood). So the model learns how far past crashes can be trusted, even from a single year.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from blackspot.spots.risk.history import History
from blackspot.store.queries.layers import daily_flows
from blackspot.streets.bulk import Flags, Floats
from blackspot.streets.classes import LOCAL

_SAMPLED_PIECES, _MOST_CRASHES = 20_000, 50_000
_STREET_TO_CRASHES = 200  # the more the sample of street weighs, the nearer the fit is to Poisson regression
_PENALTY, _SEVERITY_PENALTY = 100, 3  # ridge, on standardised features and on indicators
_PRIOR_CRASHES = 1.0  # added to a sum before its log is taken
_OWN_OUTCOME = 0.2  # the share of a crash's own severity in its chance of being serious


@dataclass(frozen=True, eq=False)
class Fitted:
    """Each piece's `share` of the crashes to come, and what each feature adds to the log of its risk."""

    share: Floats
    effects: dict[str, NDArray[np.float32]]
    seriousness: Floats  # of each crash


def _seriousness(history: History, used: Flags) -> Floats:
    """Each chosen crash's chance of being fatal or serious, given who was in it and where, as a multiple of the mean.

    A slight crash with a pedestrian says more of deaths to come than a shunt does, and outcomes alone are too few.
    """
    from sklearn.linear_model import LogisticRegression

    taught, ksi = used & history.chosen, history.placed.ksi
    if len(np.unique(ksi[taught])) < 2:
        return history.chosen.astype(float)
    ranks = np.column_stack([history.pieces.features[f"rank {rank}"] for rank in range(LOCAL)])
    # Crashes that are alike share a row, so that the table does not grow with their number.
    alike = np.unique(ranks, axis=0, return_inverse=True)[1][history.piece]
    for own in history.circumstances.T:
        alike = pd.factorize(alike * (int(own.max()) + 1) + own)[0]
    example = np.zeros(alike.max() + 1, np.intp)
    example[alike] = np.arange(len(alike))
    columns = [own[example] == value for own in history.circumstances.T for value in np.unique(own[taught])]
    table = np.column_stack([*columns, ranks[history.piece[example]]]).astype(float)
    crashes = np.bincount(2 * alike[taught] + ksi[taught], minlength=2 * len(table))
    model = LogisticRegression(C=1 / _SEVERITY_PENALTY, solver="newton-cholesky")
    model.fit(table.repeat(2, axis=0), np.tile([False, True], len(table)), crashes)
    chance = model.predict_proba(table)[alike, 1]
    chance = ((1 - _OWN_OUTCOME) * chance + _OWN_OUTCOME * ksi) * history.chosen
    return chance / chance[taught].mean()


def tempered(history: History, share: Floats, power: float) -> Floats:
    """The shares with each piece's risk a metre raised to a power. Under 1, it draws them towards an even spread."""
    length_m = history.pieces.length_m.clip(min=1e-3)
    risk = (share / length_m) ** power * length_m
    return risk / risk.sum()


def flows_of(history: History, used: Flags) -> Floats:
    """Vehicles a day on each piece in the years that are used; NaN where unknown."""
    years = np.unique(history.year[used & (history.year > 0)]).tolist()
    flows = daily_flows(history.selection.version, years)
    return np.full(len(history.pieces), np.nan) if flows is None else flows[history.pieces.link]


def fit(history: History, used: Flags) -> Fitted:
    """Learn from the `used` crashes alone."""
    with threadpool_limits(1):  # as quick at this size, and the same on any machine
        return _fit(history, used)


def _fit(history: History, used: Flags) -> Fitted:
    pieces, weight, serious = history.pieces, history.recency(used), _seriousness(history, used)
    length_m = pieces.length_m * history.covered
    kinds = {"all": weight, "chosen": weight * history.chosen, "serious": weight * serious}
    if history.chosen.all():
        del kinds["chosen"]
    own = np.column_stack(list(kinds.values()))
    on_pieces = np.column_stack([np.bincount(history.piece, each, len(pieces)) for each in own.T]).astype(float)
    sums = {name: kernel.sums(on_pieces) for name, kernel in pieces.kernels.items()}

    # Crashes are taken in their order on the ground, since their numbers depend on the records of other years.
    random, crashes = np.random.default_rng(history.seed), np.flatnonzero(used & history.chosen)
    crashes = crashes[np.lexsort((kinds["serious"][crashes], history.placed.at_m[crashes]))]
    crashes = crashes[:: len(crashes) // _MOST_CRASHES + 1]
    at, target = history.piece[crashes], kinds["serious"][crashes]
    interest = length_m * (1 + 2 * sums["along 200"][:, 0])
    chance = (interest * _SAMPLED_PIECES / interest.sum()).clip(max=1)
    sample = np.flatnonzero(random.random(len(pieces)) < chance)
    exposure = length_m[sample] / chance[sample]
    weights = np.r_[target, exposure * _STREET_TO_CRASHES * target.sum() / exposure.sum()]

    def regression(features: dict[str, NDArray], at_crashes: dict[str, NDArray]) -> Fitted:
        from sklearn.linear_model import LogisticRegression

        on = length_m > 0
        scales = {name: (values[on].mean(), values[on].std() + 1e-3) for name, values in features.items()}
        table = np.column_stack(
            [
                (np.r_[at_crashes.get(name, features[name][at]), features[name][sample]] - mean) / sd
                for name, (mean, sd) in scales.items()
            ]
        ).astype(float)
        model = LogisticRegression(C=1 / _PENALTY, solver="newton-cholesky")
        slopes = model.fit(table, np.arange(len(table)) < len(at), weights).coef_[0]
        effects = {
            name: (slope * (features[name] - mean) / sd).astype(np.float32)
            for slope, (name, (mean, sd)) in zip(slopes, scales.items(), strict=True)
        }
        logs = sum(effects.values(), np.zeros(len(pieces)))
        risk = np.exp(logs - logs[on].max(), where=on, out=np.zeros(len(pieces))) * length_m
        return Fitted(risk / risk.sum(), effects, serious)

    features, at_crashes = _known(pieces.features | {"flow": np.log1p(flows_of(history, used))}), {}
    # What is usual for such streets lets the model weigh each count against it, as empirical Bayes does.
    usual = regression(features, {}).share * kinds["serious"].sum()
    for name, kernel in pieces.kernels.items():
        features[f"{name} usual"] = _log(kernel.sums(usual[:, None])[:, 0])
        for column, kind in enumerate(kinds):
            features[f"{name} {kind}"] = _log(sums[name][:, column])
            at_crashes[f"{name} {kind}"] = _log(sums[name][at, column] - own[crashes, column])
    return regression(features, at_crashes)


def _log(sums: Floats) -> NDArray[np.float32]:
    return np.log(sums.clip(min=0) + _PRIOR_CRASHES).astype(np.float32)


def _known(features: dict[str, NDArray]) -> dict[str, NDArray]:
    """An unknown value takes the mean, and a feature of its own says that it is unknown."""
    found = {}
    for name, values in features.items():
        if not (unknown := np.isnan(values)).all():
            found[name] = np.where(unknown, np.nanmean(values), values)
            found |= {f"unknown {name}": unknown.astype(np.float32)} if unknown.any() else {}
    return found
