"""Tables of one period against another: the headline figures, counts by any fields, and counts at places."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from blackspot.errors import MissingDataError
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection, Variable, in_display_order
from blackspot.store import casualties
from blackspot.store.counts import may_be, tells_serious, worst_crashes
from blackspot.store.queries.tallies import monthly_tallies, tallies, years_lacking_casualties
from blackspot.store.results import always_cached
from blackspot.trends.against import Periods, changes
from blackspot.trends.comparability import RECORDING_TOLERANCE
from blackspot.trends.period import years_covered

COLUMNS = ("count", "against", "change_a_year", "change", "q_value", "verdict")
_SUMS = ["count", "squares"]
_LACKING = "Many crashes in one of the periods have no casualty on record, so no change in casualties is judged."


@dataclass(frozen=True, eq=False)
class Comparison:
    """A `table` whose first columns name each row, and whose others are `COLUMNS`. `counted` is a plural noun."""

    periods: Periods
    table: pd.DataFrame
    counted: str
    notes: tuple[str, ...]

    @property
    def title(self) -> str:
        return f"{self.periods.now_words} against {self.periods.then_words}"

    def rows(self) -> list[dict[str, Any]]:
        return self.table.astype(object).where(self.table.notna(), None).to_dict("records")

    def recipe(self) -> dict[str, object]:
        """What a download or a JSON document says about the comparison."""
        return self.periods.recipe() | {"counted": self.counted, "notes": list(self.notes)}

    def document(self) -> dict[str, object]:
        return self.recipe() | {"rows": self.rows()}


@always_cached
def headline_changes(compared: Periods) -> Comparison:
    """The change in crashes and in casualties, in all and by severity."""
    whole, worst = compared.now.unfiltered(), worst_crashes(compared.now)
    labels = {"crashes": "Crashes"} | ({"ksi_crashes": f"{worst} crashes"} if worst else {})
    if casualties.records_casualties(whole.version):
        labels["casualties"] = "Casualties"
        labels |= {"ksi": "Killed or seriously injured"} if tells_serious(whole.version) else {}
        labels |= {"killed": "People killed"} if may_be(whole, "fatal") else {}
    now, then = (
        pd.DataFrame({label: monthly_tallies(own, measure)[_SUMS].sum() for measure, label in labels.items()}).T
        for own in (compared.now, compared.then)
    )
    graded = np.isin(list(labels), ["ksi", "ksi_crashes"] if tells_serious(whole.version) else [])
    lacking = np.isin(list(labels), ["casualties", "ksi", "killed"]) & ("casualties" in labels and _lacks(compared))
    table = changes(compared, now, then, graded & bool(compared.severity_obstacle) | lacking)
    notes = (*compared.remarks(by_severity=bool(graded.any())), *[_LACKING] * bool(lacking.any()))
    return Comparison(compared, table.rename_axis("figure").reset_index(), "crashes and people", notes)


@always_cached
def changes_by(compared: Periods, *names: str) -> Comparison:
    """The change in what the Selection counts, for each combination of the fields' values."""
    selection = compared.now
    of_casualties = selection.counts_casualties
    offered = casualties.variables(selection) if of_casualties else selection.variables
    variables = [selection.variable_among(name, offered) for name in dict.fromkeys(names)]
    if timeless := next((own for own in variables if own.column == "year" or not own.countable), None):
        raise MissingDataError(f"Two periods cannot be compared by {timeless.label.lower()}. Choose another field.")
    now, then = (tallies(own, variables, of_casualties=of_casualties) for own in (compared.now, compared.then))
    if (of_casualties or selection.level == "person") and casualties.records_casualties(selection.version):
        compared = compared.held_back(_LACKING) if _lacks(compared) else compared
    for position, own in enumerate(variables):
        if _recording_changed(now, then, position):
            compared = compared.held_back(f"How often “{own.label}” is recorded changed, so no change is judged.")
    graded = any(own.field.family == "severity" for own in variables)
    table = _in_words(changes(compared, now, then, graded and bool(compared.severity_obstacle)), variables)
    return Comparison(compared, table, selection.counted, compared.remarks(by_severity=graded))


def changes_at(
    compared: Periods, places: pd.DataFrame, crashes_at: Callable[[Selection], Sequence[Sequence[int]]], why_not: str
) -> Comparison:
    """The change at each row of `places`, which were chosen for their crashes, so that none is judged.

    `crashes_at` gives the numbers of a Selection's crashes at each.
    """

    def counts(selection: Selection) -> pd.DataFrame:
        members = crashes_at(selection.at("crash"))
        if selection.counts_casualties:
            hurt = casualties.per_crash(selection)["casualties"]
            sums = [hurt.reindex(own).sum() for own in members]
        else:
            sums = [len(own) for own in members]
        return pd.DataFrame(dict.fromkeys(_SUMS, sums), dtype=float)

    compared = compared.held_back(why_not)
    table = pd.concat([places, changes(compared, counts(compared.now), counts(compared.then))], axis=1)
    return Comparison(compared, table, compared.now.count, compared.remarks())


def _lacks(compared: Periods) -> bool:
    years = {*years_covered(compared.now), *years_covered(compared.then)}
    return not years.isdisjoint(years_lacking_casualties(compared.now))


def _recording_changed(now: pd.DataFrame, then: pd.DataFrame, level: int) -> bool:
    """Whether the share with no value moved by more than is tolerated, and by more than chance would move it."""
    totals = np.array([table["count"].sum() for table in (now, then)])
    if not totals.all():
        return False
    unknown = np.array([table["count"][table.index.get_level_values(level) == UNKNOWN].sum() for table in (now, then)])
    pooled = unknown.sum() / totals.sum()
    error = np.sqrt(pooled * (1 - pooled) * (1 / totals).sum())
    return bool(np.ptp(unknown / totals) > max(RECORDING_TOLERANCE, 2 * error))


def _in_words(table: pd.DataFrame, variables: Sequence[Variable]) -> pd.DataFrame:
    keys, table = list(table.index.names), table.reset_index()
    for key, own in zip(keys, variables, strict=True):
        table[key] = pd.Categorical(table[key], in_display_order(own.field, table[key].unique()))
    table = table.sort_values(keys, ignore_index=True)
    for key, own in zip(keys, variables, strict=True):
        table[key] = table[key].astype(str).map(own.field.word)
    names = (f"{own.name}_value" if own.name in COLUMNS else own.name for own in variables)
    return table.rename(columns=dict(zip(keys, names, strict=True)))
