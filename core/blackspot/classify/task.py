"""The records, labels and folds that every model of one comparison shares."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from blackspot.classify import leakage
from blackspot.classify.folds import grouped_folds, later_years
from blackspot.classify.settings import MOST_VARIABLES, CompareSettings, Sampling
from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.fields import UNKNOWN, UNMENTIONED
from blackspot.records.grouping import Grouping
from blackspot.records.selection import Selection, Variable
from blackspot.rules.variables import MOST_VALUES, usual_variables, with_ranges
from blackspot.stats.coded_table import CodedTable
from blackspot.stats.contingency import coarsened
from blackspot.store.queries.arrays import coded_table, years_of
from blackspot.store.selecting import split_condition, stored_values

MOST_RECORDS, MOST_CLASSES, LEAST_CRASHES = 250_000, 20, 30
# With a class this rare or this common, an unweighted model all but always names the commonest.
RARE, DOMINANT = 0.1, 0.8


@dataclass(frozen=True, eq=False)
class Task:
    """A prediction task. `labels` are positions in `classes`, and `fold` is the fold that each record is tested in.

    `left_out` and `suspect` give, by label, why a variable is not used, and why one that was asked for should not be.
    """

    selection: Selection
    settings: CompareSettings
    title: str
    table: CodedTable
    labels: NDArray[np.intp]
    classes: tuple[str, ...]
    fold: NDArray[np.intp]
    ordered: tuple[int, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)
    suspect: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    sampled_from: int | None = None
    asked_grouping: Grouping | None = None  # the selection's own has ranges for many-valued numbers too

    @property
    def warnings(self) -> list[str]:
        return [f"{label} gives the target away, so the scores flatter: {why}." for label, why in self.suspect.items()]

    @cached_property
    def codes(self) -> NDArray[np.int16]:
        return self.table.codes.astype(np.int16, order="C")

    @cached_property
    def prevalence(self) -> NDArray[np.float64]:
        return np.bincount(self.labels, minlength=len(self.classes)) / len(self.labels)

    @property
    def sampling(self) -> Sampling:
        usual: Sampling = "weights" if self.prevalence.min() < RARE or self.prevalence.max() > DOMINANT else "none"
        return usual if self.settings.sampling == "auto" else self.settings.sampling

    @property
    def folds(self) -> int:
        return int(self.fold.max()) + 1

    @cached_property
    def tested(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.fold >= 0)


def target_of(selection: Selection, target: str) -> tuple[Variable, str | None]:
    """Parse a target: its field, and the value if it is that one against the rest."""
    if target.lower() == "fatal" and target not in selection.variables:
        target = "severity=fatal"
    if "=" not in target or target in selection.variables:
        return selection.variable(target), None
    name, value = split_condition(target, selection)
    return selection.variable(name), stored_values(selection, name, [value])[0]


def make_task(selection: Selection, settings: CompareSettings) -> Task:
    target, value = target_of(selection, settings.target)
    reasons = leakage.by_meaning(selection, target)
    offered = _variables(selection, settings, target, reasons)
    names = offered[:MOST_VARIABLES]
    reasons = leakage.by_likeness(selection, target, names) | reasons
    asked_grouping, selection = selection.grouping, with_ranges(selection, names)
    table = coded_table(selection, [*names, target.name])
    years = years_of(selection) if settings.later_years else None
    rows, notes, sampled_from = _usable_rows(table, years, selection.unit, settings.seed)
    if len(offered) > len(names):
        notes += (f"Only the first {len(names)} of {len(offered):,} variables are used. To use others, choose them.",)
    labels, classes = _labels(table.columns([len(names)]).take(rows), value, selection.unit)
    table = table.columns(range(len(names))).take(rows)

    reasons = leakage.by_values(table, labels, classes) | reasons
    kept = [i for i, name in enumerate(names) if settings.variables or name not in reasons]
    if not kept:
        raise MissingDataError(f"No variable is left to predict {target.label.lower()} from. Choose some.")
    table, used = coarsened(table.columns(kept), MOST_VALUES), {names[i] for i in kept}
    crashes = np.unique(table.crashes, return_inverse=True)[1]
    if crashes[-1] + 1 < LEAST_CRASHES:
        raise MissingDataError(f"A comparison needs at least {LEAST_CRASHES} crashes. Widen the filter.")
    fold = grouped_folds(crashes, labels, settings.folds, settings.seed) if years is None else later_years(years[rows])
    if len(np.unique(labels[fold >= 0])) < 2:
        raise MissingDataError("The latest years hold only one class, so nothing can be tested on them. Use folds.")
    return Task(
        selection,
        settings,
        target.label if value is None else f"{target.label}: {target.field.word(value)}",
        table,
        labels,
        classes,
        fold,
        ordered=tuple(i for i, f in enumerate(table.fields) if _is_ordered(selection.variables[f.name])),
        left_out={selection.variables[n].label: why for n, why in reasons.items() if not settings.variables},
        suspect={selection.variables[n].label: why for n, why in reasons.items() if n in used},
        notes=notes,
        sampled_from=sampled_from,
        asked_grouping=asked_grouping,
    )


def _variables(selection: Selection, settings: CompareSettings, target: Variable, reasons: dict[str, str]) -> list[str]:
    """The target is never one of them, even if it is listed."""
    if not target.countable:
        raise ChoiceError(f"“{target.label}” is not a category, so it cannot be predicted. Choose another target.")
    if settings.variables is None:
        return [n for n in usual_variables(selection) if n != target.name and n not in reasons]
    return [name for name in selection.countable_names(settings.variables, "a model's variable") if name != target.name]


def _is_ordered(variable: Variable) -> bool:
    if variable.grouped:
        return all(not group.values for group in variable.grouped.groups)
    return variable.field.kind in ("integer", "number") or variable.name.endswith("age_band")


def _usable_rows(
    table: CodedTable, years: NDArray[np.int16] | None, unit: str, seed: int
) -> tuple[NDArray[np.intp], tuple[str, ...], int | None]:
    """Those whose target, the last column, is known; whole crashes at random, if there are too many."""
    known = (np.array(table.states[-1], dtype=object) != UNKNOWN)[table.codes[:, -1]]
    known = known if years is None else known & (years > 0)
    rows, lacking = np.flatnonzero(known), "the target" if years is None else "the target or the year"
    notes = (f"{len(table) - len(rows):,} {unit} lack {lacking}, and are left out.",) if len(rows) < len(table) else ()
    if len(rows) <= MOST_RECORDS:
        return rows, notes, None
    draws = np.random.default_rng(seed).random(table.crashes[-1] + 1)
    return rows[draws[table.crashes[rows]] < MOST_RECORDS / len(rows)], notes, len(rows)


def _labels(target: CodedTable, value: str | None, unit: str) -> tuple[NDArray[np.intp], tuple[str, ...]]:
    [described], [states] = target.fields, target.states
    codes, words = target.codes[:, 0], [described.word(state) for state in states]
    if value is not None:
        codes = codes != (states.index(value) if value in states else len(states))
        words = [described.word(value), "Other"]
    elif described.kind == "flag" and not set(states) - {"yes", "no", UNKNOWN, UNMENTIONED}:
        words = [described.label if state == "yes" else "Other" for state in states]
    present, labels = np.unique(codes, return_inverse=True)
    if len(present) < 2:
        raise MissingDataError(
            f"The target is the same, or unknown, for all the selected {unit}. Widen the filter, or choose another."
        )
    if len(present) > MOST_CLASSES:
        raise ChoiceError(
            f"{described.label} has {len(present)} values, and a target can have {MOST_CLASSES}. "
            "Group them, or predict one as FIELD=VALUE."
        )
    return labels, tuple(words[int(code)] for code in present)
