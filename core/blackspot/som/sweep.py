"""Severity against every other variable, or pair of them.

The study read such maps by eye. But each has one node for every combination, whether or not the variables are related,
so they are ranked here by a test of association.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from blackspot.counting.coded import CodedTable
from blackspot.counting.contingency import association, coarsened, known_counts
from blackspot.counting.significance import q_values
from blackspot.errors import MissingDataError
from blackspot.records.fields import Field
from blackspot.records.selection import Selection
from blackspot.som.fit import fit_map
from blackspot.som.settings import SomSettings
from blackspot.store.arrays import coded_table
from blackspot.store.counts import values_of

FALSE_DISCOVERY_RATE = 0.01
MOST_STATES, MOST_STATES_IN_A_PAIR = 12, 5
MOST_PAIRS_MAPPED = 24
MOST_VARIABLES = 100
# Where crashes with no injury are recorded, having a casualty at all gives the severity away.
_OF_CASUALTIES = ("casualty_", "injured_driver_")


@dataclass(frozen=True, eq=False)
class Swept:
    """`strength` is Cramér's V less what chance would give, on the `crashes` whose values are all known.

    `hits` and `severity` give each node's count and its position among the sweep's severities; they may be absent.
    """

    fields: tuple[Field, ...]
    crashes: int
    strength: float
    q_value: float
    hits: NDArray[np.intp] | None = None
    severity: NDArray[np.intp] | None = None

    @property
    def related(self) -> bool:
        return self.q_value <= FALSE_DISCOVERY_RATE

    @property
    def title(self) -> str:
        return " and ".join(field.label for field in self.fields)


@dataclass(frozen=True, eq=False)
class Sweep:
    """`results` are the related ones, strongest first, and then the others."""

    selection: Selection
    settings: SomSettings
    severities: tuple[str, ...]
    results: tuple[Swept, ...]


def sweep(
    selection: Selection,
    *,
    pairs: bool = False,
    size: int = 15,
    seed: int = 0,
    progress: Callable[[float], object] = lambda share: None,
) -> Sweep:
    settings = SomSettings.checked(variables=(), location_weight=0, size=size, seed=seed)
    table = coarsened(coded_table(selection, _variables(selection)), MOST_STATES_IN_A_PAIR if pairs else MOST_STATES)
    if len(known_counts(table, [0])) < 2:
        raise MissingDataError(
            "All the selected crashes have one severity, so nothing can be related to it. Widen the filter."
        )
    varied = [column for column in range(1, len(table.fields)) if len(known_counts(table, [column])) > 1]
    tried = [
        columns
        for columns in itertools.combinations(varied, 2 if pairs else 1)
        if len({table.fields[column].family for column in columns}) == len(columns)
    ]
    if not tried:
        raise MissingDataError("There are too few other variables to set against severity.")
    tests = []
    for done, columns in enumerate(tried):
        counts = known_counts(table, [0, *columns])
        tests.append((int(counts.sum()), *association(counts.reshape(len(counts), -1))))
        if done % 20 == 0:
            progress(0.3 * done / len(tried))
    q = q_values(np.array([p for *_, p in tests]), len(tests))
    order = sorted(range(len(tried)), key=lambda i: (q[i] > FALSE_DISCOVERY_RATE, -tests[i][1], q[i]))
    mapped = min(len(order), MOST_PAIRS_MAPPED) if pairs else len(order)
    results = []
    for rank, i in enumerate(order):
        picture = _small_map(table.columns([0, *tried[i]]), settings) if rank < mapped else (None, None)
        results.append(Swept(tuple(table.fields[c] for c in tried[i]), *tests[i][:2], float(q[i]), *picture))
        if rank < mapped:
            progress(0.3 + 0.7 * (rank + 1) / mapped)
    return Sweep(selection, settings, table.states[0], tuple(results))


def _variables(selection: Selection) -> list[str]:
    severity = selection.variable("severity")
    with_unhurt = "damage_only" in values_of(replace(selection, grouping=None), "severity")
    others = [
        name
        for name, variable in selection.variables.items()
        if variable.countable
        and variable.field.family != severity.field.family
        and not variable.field.saved
        and not (with_unhurt and variable.field.kind != "category" and name.startswith(_OF_CASUALTIES))
    ]
    return ["severity", *others[:MOST_VARIABLES]]


def _small_map(table: CodedTable, settings: SomSettings) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    fit = fit_map(table, None, settings)
    severity = np.zeros(len(fit.hits), dtype=np.intp)
    severity[fit.nodes] = table.codes[:, 0]
    return fit.hits, severity
