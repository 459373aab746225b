"""A self-organizing map of a Selection."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.selection import Selection
from blackspot.som.encoding import Encoder, Encoding, Points, encoding_for
from blackspot.som.grid import Grid, grid_of, u_matrix
from blackspot.som.matching import Match, errors, match
from blackspot.som.settings import SomSettings
from blackspot.som.training import Counts, Progress, Trained, train
from blackspot.stats.coded_table import CodedTable
from blackspot.stats.contingency import combinations
from blackspot.store.queries.arrays import coded_table, coordinates

# A map is trained on a sample of this many records; all are then placed on it.
MOST_TRAINING_RECORDS = 50_000
_ROWS_AT_ONCE = 50_000
_CURVE_POINTS = 5000


@dataclass(frozen=True, eq=False)
class Fit:
    """A trained map. `nodes` has the node of each record of `table`, and `places` its coordinates if they were used."""

    settings: SomSettings
    table: CodedTable
    places: NDArray[np.float64] | None
    encoding: Encoding
    trained: Trained
    sample: tuple[Points, Counts]
    nodes: NDArray[np.int16]
    quantization_error: float
    topographic_error: float

    @property
    def grid(self) -> Grid:
        return grid_of(self.settings.size)

    @property
    def weights(self) -> Points:
        return self.trained.weights

    @cached_property
    def hits(self) -> NDArray[np.intp]:
        return np.bincount(self.nodes, minlength=len(self.weights))

    @cached_property
    def u_matrix(self) -> NDArray[np.float64]:
        return u_matrix(self.weights, self.settings.size)

    @cached_property
    def curve(self) -> list[tuple[float, float, float]]:
        """The epoch, quantization error and topographic error as training went on, on a sample of the records."""
        points, counts = (values[:_CURVE_POINTS] for values in self.sample)
        return [
            (epoch, *errors(match(points, weights), self.grid, counts))
            for epoch, weights in self.trained.snapshots.items()
        ]


@dataclass(frozen=True, eq=False)
class Som:
    selection: Selection
    fit: Fit
    left_out: int = 0

    @property
    def notes(self) -> list[str]:
        fit, found = self.fit, []
        if self.left_out:
            found.append(f"Left out, as the map is of location alone and they have none: {self.left_out:,}.")
        if fit.settings.location_weight and fit.places is None:
            found.append(f"None of these {self.selection.unit} has a location, so place was left out.")
        if fit.places is not None and (unlocated := int(np.isnan(fit.places[:, 0]).sum())):
            found.append(f"With no location, and so placed by their other variables alone: {unlocated:,}.")
        for scale, field, states in zip(fit.encoding.scales, fit.table.fields, fit.table.states, strict=True):
            if scale.shape == "axes" and scale.has_rest:
                found.append(
                    f"{field.label} has {len(states):,} values; all but the {len(scale.values)} commonest count as one."
                )
        if len(fit.table) > MOST_TRAINING_RECORDS:
            found.append(f"The map was trained on a sample of {MOST_TRAINING_RECORDS:,}; all were then placed on it.")
        return found


def train_som(selection: Selection, settings: SomSettings, progress: Progress = lambda share: None) -> Som:
    variables = selection.countable_names(settings.variables, "a variable of the map (location has its own setting)")
    table = coded_table(selection, variables)
    if not len(table):
        raise MissingDataError(f"No {selection.unit} match the filter, so there is nothing to map. Widen it.")
    places = coordinates(selection) if settings.location_weight and selection.version.has("longitude") else None
    selected = len(table)
    if not variables and places is not None and 0 < (located := np.isfinite(places[:, 0])).sum() < selected:
        table, places = table.take(located), places[located]
        selection = selection.among(np.unique(table.crashes))
    fit = fit_map(table, places, settings.changed(variables=tuple(variables)), progress)
    return Som(selection, fit, selected - len(table))


def fit_map(
    table: CodedTable,
    places: NDArray[np.float64] | None,
    settings: SomSettings,
    progress: Progress = lambda share: None,
) -> Fit:
    encoding = encoding_for(table, places, settings.location_weight)
    if not encoding.scales and not encoding.ground:
        raise ChoiceError("A map needs at least one variable, or crashes with a location. Choose a variable.")
    places = places if encoding.ground else None
    encoder, grid = Encoder(encoding, table, places), grid_of(settings.size)
    random = np.random.default_rng(settings.seed)
    if places is None:
        # Records that are alike in every variable are trained on, and matched, once.
        row_of, examples, counts = combinations(table)
        order = random.permutation(len(examples))
        if len(table) > MOST_TRAINING_RECORDS and (
            len(examples) > MOST_TRAINING_RECORDS / 2 or settings.training == "online"
        ):
            counts = np.bincount(random.choice(row_of, MOST_TRAINING_RECORDS, replace=False), minlength=len(examples))
            order = order[counts[order] > 0]
        sample = encoder.points(examples[order]), counts[order].astype(np.float32)
    else:
        row_of = examples = np.arange(len(table))
        located = np.flatnonzero(np.isfinite(places[:, 0]))
        chosen = random.choice(located, min(len(located), MOST_TRAINING_RECORDS), replace=False)
        sample = encoder.points(chosen), np.ones(len(chosen), dtype=np.float32)
    trained = train(*sample, grid, settings, progress)
    found = match_rows(encoder, examples, trained.weights).take(row_of)
    return Fit(settings, table, places, encoding, trained, sample, found.nodes.astype(np.int16), *errors(found, grid))


def match_rows(encoder: Encoder, rows: NDArray[np.intp], weights: Points) -> Match:
    parts = [match(encoder.points(part), weights) for part in np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE)]
    return Match.joined(parts)
