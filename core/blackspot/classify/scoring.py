"""Kept models, and scoring new records. A kept model is a recipe: it is trained again from its own version."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blackspot.classify.evaluation import Result
from blackspot.classify.settings import MODEL_TITLES, CompareSettings
from blackspot.classify.task import Task, make_task
from blackspot.classify.training import Predictor, train
from blackspot.errors import ChoiceError, MissingDataError
from blackspot.layers.overlay import with_layers
from blackspot.phrasing.quantities import capitalised
from blackspot.records.documents import Document
from blackspot.records.fields import UNITS, UNKNOWN, Level
from blackspot.records.grouping import Grouping
from blackspot.records.locality import Locality
from blackspot.records.selection import Filter, Selection
from blackspot.records.spelling import not_on_offer
from blackspot.records.version import Version
from blackspot.stats.contingency import RARER
from blackspot.store.counts import total
from blackspot.store.queries.arrays import coded_table
from blackspot.store.workspace import Workspace, check_name

MOST_SCORED = 2_000_000
_KIND = "model"


class KeptModel(Document):
    version: int
    level: Level
    years: tuple[int, int] | None
    dates: tuple[date, date] | None
    conditions: tuple[tuple[str, tuple[str, ...]], ...]
    grouping: Grouping | None
    settings: CompareSettings
    model: str
    party_flags: tuple[str, ...] = ()
    clustered: bool
    place: Locality | None = None

    @property
    def words(self) -> str:
        """What the model is, without training it."""
        spans = [f"{span[0]} to {span[1]}" for span in (self.years, self.dates) if span]
        terms = [f"{name}={','.join(values)}" for name, values in self.conditions]
        terms += [self.place.words] if self.place else []
        records = "; ".join([f"version {self.version}", *spans, *terms])
        return f"{MODEL_TITLES[self.model]}, predicting {self.settings.target} for {UNITS[self.level]} ({records})"


@dataclass(frozen=True, eq=False)
class Scorer:
    task: Task
    predictor: Predictor

    @cached_property
    def commonest(self) -> list[int]:
        """Each variable's commonest state."""
        return [int(np.bincount(column).argmax()) for column in self.task.table.codes.T]

    @property
    def trained_on(self) -> str:
        """The records that it learnt from, with the filter that chose them."""
        selection = self.task.selection
        chosen, version = selection.filter, selection.version
        spans = [f"{span[0]} to {span[1]}" for span in (chosen.years, chosen.dates) if span]
        terms = [f"{c.variable.label}: {' or '.join(map(c.variable.field.word, c.values))}" for c in chosen.conditions]
        terms += [f"crashes {chosen.place.words}"] if chosen.place else []
        records = f"{len(self.task.labels):,} {selection.unit} of “{version.dataset}”, version {version.number}"
        return f"Trained on {records}" + (f", only those of {'; '.join([*spans, *terms])}." if spans or terms else ".")

    def what_if(self, values: Mapping[str, str]) -> dict[str, float]:
        """Each class's probability for one record. A variable that is not given is unknown."""
        fields = self.task.table.fields
        codes = [[self._codes(j, [values.get(field.name, UNKNOWN)])[0] for j, field in enumerate(fields)]]
        found = self.predictor.probabilities(np.array(codes, dtype=np.int16))[0]
        return dict(zip(self.task.classes, found.tolist(), strict=True))

    def score(self, version: Version) -> tuple[pd.DataFrame, list[str]]:
        """A row for each record of any dataset, and notes on what the model did not know."""
        trained = self.task.selection
        selection = Selection(version, grouping=trained.grouping).at(trained.level)
        fields = self.task.table.fields
        shared = [j for j, field in enumerate(fields) if field.name in selection.variables]
        if len(shared) < len(fields) / 2:
            raise MissingDataError(
                f"“{version.dataset}” has only {len(shared)} of the model's {len(fields)} variables."
            )
        if (records := total(selection)) > MOST_SCORED:
            raise ChoiceError(
                f"“{version.dataset}” has {records:,} {selection.unit}, and a model scores up to {MOST_SCORED:,} at "
                "once. Export the ones to be scored, and import them as a dataset of their own."
            )
        table = coded_table(selection, [*(fields[j].name for j in shared), "crash_id"])
        lacking = np.array([self._codes(j, [UNKNOWN])[0] for j in range(len(fields))], dtype=np.int16)
        codes = np.tile(lacking, (len(table), 1))
        notes = [f"{field.label} is not recorded there." for j, field in enumerate(fields) if j not in shared]
        if trained.filter != Filter():
            notes.append(f"{self.trained_on} Its scores may not hold for others.")
        for position, j in enumerate(shared):
            codes[:, j] = self._codes(j, table.states[position])[table.codes[:, position]]
            if unseen := int((codes[:, j] < 0).sum()):
                notes.append(
                    f"{fields[j].label} is new to the model in {unseen:,} of the records, and is taken as missing."
                )
        if np.ptp(self.predictor.cost):
            notes.append("The predicted class is the one most above its usual share, which may not be the likeliest.")
        found = self.predictor.probabilities(codes)
        references = np.array(table.states[-1], dtype=object)[table.codes[:, -1]]
        predicted = np.array(self.task.classes, dtype=object)[self.predictor.decide(found)]
        columns = {f"probability of {name}": found[:, i] for i, name in enumerate(self.task.classes)}
        own = {  # a crash's reference does not say which of its people or vehicles a row is
            fields[j].name: np.array(table.states[position], dtype=object)[table.codes[:, position]]
            for position, j in enumerate(shared)
            if selection.variables[fields[j].name].level != "crash"
        }
        names: dict[str, object] = {"crash_id": references}
        if selection.level != "crash":  # the rows are in the order of their crashes, and then of the source
            names[f"{selection.level}_number"] = np.arange(len(table)) - table.crashes.searchsorted(table.crashes) + 1
        return pd.DataFrame({**names, **own, "predicted": predicted, **columns}), notes

    def in_words(self, scores: pd.DataFrame) -> pd.DataFrame:
        """Scores for a reader, with labels in place of the stored names and values that a file keeps."""
        fields, level = {f.name: f for f in self.task.table.fields if f.name in scores}, self.task.selection.level
        titles = {"crash_id": "Reference", f"{level}_number": level.capitalize()}
        titles |= {name: field.label for name, field in fields.items()}
        shown = scores.assign(**{name: scores[name].map(field.word) for name, field in fields.items()})
        return shown.rename(columns=lambda name: titles.get(name, capitalised(name)))

    def _codes(self, column: int, values: Sequence[str]) -> NDArray[np.int16]:
        known = {state: code for code, state in enumerate(self.task.table.states[column])}
        return np.array([known.get(v, -1 if v == UNKNOWN else known.get(RARER, -1)) for v in values], dtype=np.int16)


def keep_model(workspace: Workspace, name: str, result: Result) -> None:
    check_name(name)
    task, selection = result.task, result.task.selection
    chosen = selection.filter
    if chosen.among or any(f.saved for f in (*task.table.fields, *(c.variable.field for c in chosen.conditions))):
        raise ChoiceError("A model that rests on a saved clustering or a list of crashes cannot be kept. Leave it out.")
    kept = KeptModel(
        version=selection.version.number,
        level=selection.level,
        years=chosen.years,
        dates=chosen.dates,
        place=chosen.place,
        conditions=selection.exact_conditions(),
        party_flags=selection.party_flags(),
        grouping=task.asked_grouping,
        settings=task.settings.changed(variables=[field.name for field in task.table.fields]),
        model=result.model,
        clustered=result.clustered,
    )
    workspace.attach(selection.version.dataset, _KIND, name, kept.model_dump_json(), needs=selection.version)


def kept_models(workspace: Workspace, dataset: str) -> dict[str, KeptModel]:
    return {name: KeptModel.model_validate_json(text) for name, text in workspace.attachments(dataset, _KIND).items()}


def delete_model(workspace: Workspace, dataset: str, name: str) -> None:
    workspace.detach(dataset, _KIND, name)


def open_model(workspace: Workspace, dataset: str, name: str) -> Scorer:
    if name not in (kept := kept_models(workspace, dataset)):
        raise not_on_offer("kept model", name, kept)
    return scorer_of(with_layers(workspace, workspace.version(dataset, kept[name].version)), kept[name])


def scorer_of(version: Version, kept: KeptModel) -> Scorer:
    """Train a kept model for scoring, on all its records, whatever the folds were."""
    selection = Selection(version, kept.level, grouping=kept.grouping)
    selection = selection.refiltered(years=kept.years, dates=kept.dates, place=kept.place)
    for name, values in kept.conditions:
        selection = selection.having(name, *values)
    task = make_task(selection.with_party_flags(kept.party_flags), kept.settings)
    return Scorer(task, train(task, kept.model, clustered=kept.clustered))
