"""The sweep: how strongly every other variable, or pair of them, is associated with severity.

The study read such maps by eye. But each has one node for every combination, whether or not the variables are related,
so they are ranked here by a test of association.
"""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blackspot.errors import MissingDataError
from blackspot.records.fields import UNKNOWN, Field
from blackspot.records.selection import Selection
from blackspot.som.fit import fit_map
from blackspot.som.settings import SomSettings
from blackspot.som.training import Progress
from blackspot.stats.coded_table import CodedTable, one_a_crash
from blackspot.stats.contingency import association, coarsened, conditional_p_value, entropy, information, known_counts
from blackspot.stats.significance import q_values
from blackspot.store.counts import tells_of_injury
from blackspot.store.queries.arrays import coded_table

FALSE_DISCOVERY_RATE = 0.01
MOST_STATES, MOST_STATES_IN_A_PAIR = 12, 5
MOST_PAIRS_MAPPED = 24
MOST_VARIABLES = 100
_READ_AT_ONCE = 3  # variables: until they are coarsened, one with many labels makes every code four bytes wide
# A column of labels, such as streets, is left out unless its commonest values cover this share of its records.
LEAST_COVERED = 0.25
# No circumstance of a crash says this much about its severity.
TOO_STRONG = 0.25


class Value(NamedTuple):
    """A value, or pair of values: its records, and how many of them have the sweep's `outcome`."""

    words: str
    records: int
    severe: int


@dataclass(frozen=True, eq=False)
class Swept:
    """One variable's or pair's association with severity. `strength` is Theil's U, less what chance would give. Only
    the `crashes` whose values are all known add to it, so a column that is seldom filled in ranks low.

    A pair is `related` only if each of the two adds to the other. `hits` and `severity` give each node's count and
    its position among the sweep's severities; they may be absent.
    """

    fields: tuple[Field, ...]
    crashes: int
    strength: float
    q_value: float
    values: tuple[Value, ...]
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
    """A sweep's `results`: the related ones, strongest first, then the others. `outcome` names the worse severities."""

    selection: Selection
    settings: SomSettings
    severities: tuple[str, ...]
    outcome: str
    results: tuple[Swept, ...]
    notes: tuple[str, ...]


def sweep(
    selection: Selection,
    *,
    pairs: bool = False,
    size: int = 15,
    seed: int = 0,
    progress: Progress = lambda share: None,
) -> Sweep:
    settings = SomSettings.checked(variables=(), location_weight=0, size=size, seed=seed)
    table, notes = _table(selection, MOST_STATES_IN_A_PAIR if pairs else MOST_STATES)
    tried = [
        columns
        for columns in itertools.combinations(range(1, len(table.fields)), 2 if pairs else 1)
        if len({table.fields[column].family for column in columns}) == len(columns)
    ]
    if not tried:
        raise MissingDataError("There are too few other variables to set against severity.")
    # A crash's people or vehicles are not independent, so each test must also pass on one of them a crash.
    sample = None if selection.level == "crash" else table.take(one_a_crash(table.crashes, seed))
    tables, p_values = [], []
    for done, columns in enumerate(tried):
        tables.append(known_counts(table, [0, *columns]))
        p_values.append(max(_p_value(tables[-1]), _p_value(known_counts(sample, [0, *columns])) if sample else 0))
        progress(0.5 * done / len(tried))
    uncertainty = entropy(known_counts(table, [0]))
    strengths = [information(counts.reshape(len(counts), -1)) / uncertainty for counts in tables]
    q = q_values(np.array(p_values), len(tried))
    order = sorted(range(len(tried)), key=lambda i: (q[i] > FALSE_DISCOVERY_RATE, -strengths[i], q[i]))
    mapped = min(len(order), MOST_PAIRS_MAPPED) if pairs else len(order)
    worse, results = _worse(table.states[0]), []
    for rank, i in enumerate(order):
        fields, values = tuple(table.fields[c] for c in tried[i]), _values(table, tried[i], tables[i], len(worse))
        picture = _small_map(table.columns([0, *tried[i]]), settings) if rank < mapped else (None, None)
        results.append(Swept(fields, int(tables[i].sum()), strengths[i], float(q[i]), values, *picture))
        progress(0.5 + 0.5 * min((rank + 1) / mapped, 1))
    if not pairs and (suspect := [result.title for result in results if result.strength > TOO_STRONG]):
        notes += (f"So strong that it may only restate severity: {', '.join(suspect)}.",)
    outcome = " or ".join(table.fields[0].word(state).partition(",")[0] for state in worse).capitalize()
    return Sweep(selection, settings, table.states[0], outcome, tuple(results), notes)


def _table(selection: Selection, most_states: int) -> tuple[CodedTable, tuple[str, ...]]:
    """Severity and the variables to set against it, with a note on any that are left out."""
    names = _variables(selection)
    wanted, kept, scattered = ["severity", *names[:MOST_VARIABLES]], list[tuple[Field, tuple[str, ...]]](), []
    for start in range(0, len(wanted), _READ_AT_ONCE):
        part = coded_table(selection, wanted[start : start + _READ_AT_ONCE])
        if not start:
            _require_severities(selection, part)
            codes = np.empty((len(part), len(wanted)), np.uint8, order="F")
        fewer = coarsened(part, most_states)
        for column, field in enumerate(part.fields):
            counts = known_counts(part, [column])
            if field.kind == "category" and np.sort(counts)[-MOST_STATES:].sum() < LEAST_COVERED * counts.sum():
                scattered.append(field.label)
            elif len(counts) > 1:
                codes[:, len(kept)] = fewer.codes[:, column]
                kept.append((fewer.fields[column], fewer.states[column]))
    left_out = {
        "as their values are too many and too rare": scattered,
        f"as a sweep takes {MOST_VARIABLES} variables": [selection.variable(n).label for n in names[MOST_VARIABLES:]],
    }
    fields, states = zip(*kept, strict=True)
    table = CodedTable(codes[:, : len(kept)], fields, states, part.crashes)
    return table, tuple(f"Left out, {why}: {', '.join(them)}." for why, them in left_out.items() if them)


def _require_severities(selection: Selection, table: CodedTable) -> None:
    if len(known_counts(table, [0])) < 2:
        raise MissingDataError(
            f"The selected {selection.unit} do not differ in severity, so nothing can be related to it. "
            "Widen the filter."
        )


def _variables(selection: Selection) -> list[str]:
    severity = selection.variable("severity")
    give_away = tells_of_injury(selection)
    return [
        name
        for name, variable in selection.variables.items()
        if variable.countable
        and variable.field.family != severity.field.family
        and not variable.field.saved
        and name not in give_away
    ]


def _p_value(counts: NDArray[np.intp]) -> float:
    """Of a pair, the larger of each one's given the other: else any pair with one strong variable would pass."""
    if counts.ndim == 2:
        return association(counts)[1]
    return max(conditional_p_value(counts), conditional_p_value(counts.swapaxes(1, 2)))


def _worse(severities: tuple[str, ...]) -> list[str]:
    """Fatal and serious where those are told from the rest; otherwise all but the mildest."""
    milder = [state for state in severities if state != UNKNOWN][:-1]
    return milder[: milder.index("serious") + 1] if "serious" in milder else milder


def _values(table: CodedTable, columns: tuple[int, ...], counts: NDArray[np.intp], worse: int) -> tuple[Value, ...]:
    words = [[table.fields[c].word(state) for state in table.states[c] if state != UNKNOWN] for c in columns]
    totals, severe = (part.sum(axis=0).ravel().tolist() for part in (counts, counts[:worse]))
    found = map(Value, map(" · ".join, itertools.product(*words)), totals, severe)
    return tuple(value for value in found if value.records)


def _small_map(table: CodedTable, settings: SomSettings) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """On a grid too small for every point to have a node, a node has the severity of most of its records."""
    fit, states = fit_map(table, None, settings), len(table.states[0])
    counts = np.bincount(fit.nodes.astype(np.intp) * states + table.codes[:, 0], minlength=len(fit.hits) * states)
    return fit.hits, counts.reshape(-1, states).argmax(axis=1)
