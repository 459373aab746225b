"""The rules of a Selection."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from blackspot.counting.coded import CodedTable
from blackspot.counting.itemsets import Item, items_of
from blackspot.counting.significance import wilson_interval
from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Condition, Selection
from blackspot.rules import wording
from blackspot.rules.candidates import Counter
from blackspot.rules.later import Later, in_later_years
from blackspot.rules.measures import Key, measures
from blackspot.rules.screening import ADDS_NOTHING, CHANCE, KEPT, OBVIOUS, REPEAT, Screened, search
from blackspot.rules.settings import RuleSettings
from blackspot.rules.variables import MOST_VALUES, checked, usual_variables, with_ranges
from blackspot.store.arrays import coded_table, years_of
from blackspot.store.selecting import stored_values

HIDDEN = {CHANCE: "chance", ADDS_NOTHING: "adds_nothing", OBVIOUS: "obvious", REPEAT: "repeat"}
_SEVERE = {("ksi", "yes"), ("severity", "fatal"), ("severity", "serious")}
_TURNS_OF_A_SEVERE_OUTCOME = 10


@dataclass(frozen=True)
class Rule:
    """`count` of the `with_conditions` records that meet the conditions have the outcome, and `with_outcome` of all.

    `unknown` records lack one of the rule's fields, and count as not meeting it. `hidden` is why the rule would not
    be shown by default, or "".
    """

    conditions: tuple[Condition, ...]
    outcome: Condition
    count: int
    with_conditions: int
    with_outcome: int
    unknown: int
    support: float
    confidence: float
    interval: tuple[float, float]
    lift: float
    leverage: float
    conviction: float
    q_value: float
    later: Later
    hidden: str
    sentence: str


@dataclass(frozen=True, eq=False)
class RuleList:
    """The best `settings.top` of `found` rules. `latest_years` were held back to try them on."""

    selection: Selection
    settings: RuleSettings
    records: int
    rules: tuple[Rule, ...] = field(repr=False)
    found: int
    hidden: dict[str, int]
    latest_years: tuple[int, int] | None


def find_rules(selection: Selection, settings: RuleSettings | None = None, *, at_one_site: bool = False) -> RuleList:
    settings = settings or RuleSettings.checked()
    names = (
        usual_variables(selection, at_one_site=at_one_site)
        if settings.variables is None
        else checked(selection, settings.variables)
    )
    selection = with_ranges(selection, names + (checked(selection, settings.then[:1]) if settings.then else []))
    then = _outcome(selection, settings.then) if settings.then else None
    table = coded_table(selection, list(dict.fromkeys([*names, *([then[0]] if then else [])])))
    if not len(table):
        raise MissingDataError(f"No {selection.unit} match the filter, so there are no rules. Widen it.")
    items, outcome = _items(table, then, selection.unit)
    counter = Counter(table, items)
    levels = search(counter, outcome, settings)
    keys, q_values, verdicts = _best(counter, levels, settings)
    latest_years, later = in_later_years(counter, years_of(selection), outcome, settings, keys)
    conditions = [Condition(selection.variables[table.fields[c].name], (table.states[c][s],)) for c, s in items]
    rules = []
    for key, measured, q_value, verdict, held in zip(
        keys, measures(counter, keys), q_values, verdicts, later, strict=True
    ):
        count, meeting, other, others = counter.two_by_two(*key)
        own, result = tuple(conditions[i] for i in key[0]), conditions[key[1]]
        rules.append(
            Rule(
                own,
                result,
                count,
                meeting,
                count + other,
                counter.lacking([*key[0], key[1]]),
                **measured,
                interval=wilson_interval(count / meeting, counter.crashes_meeting(key[0])),
                q_value=q_value,
                later=held,
                hidden=HIDDEN.get(verdict, ""),
                sentence=wording.sentence(selection.level, own, result, (count, meeting, other, others)),
            )
        )
    tally = sum((np.bincount(level.verdict, minlength=5) for level in levels), start=np.zeros(5, dtype=int))
    hidden = {reason: int(tally[verdict]) for verdict, reason in HIDDEN.items()}
    return RuleList(
        selection,
        settings,
        len(table),
        tuple(rules),
        int(tally.sum() if settings.plain else tally[KEPT]),
        hidden,
        latest_years,
    )


def _outcome(selection: Selection, then: tuple[str, str]) -> tuple[str, str]:
    [name] = checked(selection, (then[0],))
    value = stored_values(selection, name, [then[1]])[0]
    if value == UNKNOWN:
        raise ChoiceError("An unknown value cannot be a rule's outcome. Choose a known one.")
    return name, value


def _items(table: CodedTable, then: tuple[str, str] | None, unit: str) -> tuple[list[Item], int | None]:
    """A value that every record has, as under a filter on it, cannot be part of a rule."""
    items = {
        item for item in items_of(table, yes_only=True, most_values=MOST_VALUES) if len(table.states[item.column]) > 1
    }
    wanted = None
    if then:
        column = [field.name for field in table.fields].index(then[0])
        words = f"“{table.fields[column].label}: {table.fields[column].word(then[1])}”"
        if then[1] not in table.states[column] or len(table.states[column]) == 1:
            how_many = "All" if then[1] in table.states[column] else "None"
            raise MissingDataError(
                f"{how_many} of the selected {unit} have {words}, so no rule can lead to it. "
                "Widen the filter, or choose another outcome."
            )
        items.add(wanted := Item(column, table.states[column].index(then[1])))
    if len({table.fields[item.column].family for item in items}) < 2:
        raise MissingDataError(
            f"A rule needs two variables that vary among the selected {unit}. Choose more, or widen the filter."
        )
    return sorted(items), sorted(items).index(wanted) if wanted else None


def _best(
    counter: Counter, levels: Sequence[Screened], settings: RuleSettings
) -> tuple[list[Key], list[float], list[int]]:
    """The strongest evidence first, or in plain output the highest confidence.

    Outcomes take turns, severe ones most often, or rules about common outcomes would crowd out those about rare ones.
    """
    parts = []
    for position, level in enumerate(levels):
        rules = level.rules
        rows = np.arange(len(rules)) if settings.plain else np.flatnonzero(level.verdict == KEPT)
        score = rules.count / rules.with_conditions + 1e-12 * rules.count if settings.plain else level.strength
        parts.append(
            pd.DataFrame({"level": position, "row": rows, "score": -score[rows], "outcome": rules.outcome[rows]})
        )
    ranked = pd.concat(parts, ignore_index=True).sort_values("score", kind="stable")
    if not settings.plain:
        severe = np.array(
            [(counter.table.fields[c].name, counter.table.states[c][s]) in _SEVERE for c, s in counter.items]
        )
        turns = (ranked.groupby("outcome").cumcount() + 1) / np.where(severe, _TURNS_OF_A_SEVERE_OUTCOME, 1)[
            ranked["outcome"]
        ]
        ranked = ranked.iloc[np.argsort(turns.to_numpy(), kind="stable")]
    best = [(levels[position], row) for position, row in ranked[["level", "row"]].to_numpy()[: settings.top].tolist()]
    keys = [(tuple(level.rules.conditions[row].tolist()), int(level.rules.outcome[row])) for level, row in best]
    return keys, [float(level.q_value[row]) for level, row in best], [int(level.verdict[row]) for level, row in best]
