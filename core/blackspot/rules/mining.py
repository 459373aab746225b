"""Mines the association rules of a Selection."""

from dataclasses import dataclass, field

import numpy as np

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.fields import UNKNOWN, Field
from blackspot.records.selection import Condition, Selection
from blackspot.rules import wording
from blackspot.rules.candidates import Outcomes, TooManyRulesError
from blackspot.rules.counter import Counter
from blackspot.rules.duplicate_columns import originals, with_copies_marked
from blackspot.rules.holdout import Later, held_back, in_later_years
from blackspot.rules.measures import measures
from blackspot.rules.obvious import CRASH_SEVERITY, is_own
from blackspot.rules.pruning import ADDS_NOTHING, CHANCE, KEPT, OBVIOUS, REPEAT, Pruned, search
from blackspot.rules.ranking import Ranked, best
from blackspot.rules.settings import RuleSettings
from blackspot.rules.variables import MOST_VALUES, checked, usual_variables, with_ranges
from blackspot.stats.coded_table import CodedTable
from blackspot.stats.itemsets import Item, items_of
from blackspot.stats.significance import wilson_interval
from blackspot.store.queries.arrays import coded_table, years_of
from blackspot.store.selecting import stored_values

HIDDEN = {CHANCE: "chance", ADDS_NOTHING: "adds_nothing", OBVIOUS: "obvious", REPEAT: "repeat"}


@dataclass(frozen=True)
class Rule:
    """A rule: `count` of the `with_conditions` records that meet it have the outcome.

    `unknown` records lack one of the rule's fields, and count as not meeting it. `hidden` is why the rule would not
    be shown by default, or "".
    """

    conditions: tuple[Condition, ...]
    outcome: Condition
    count: int
    with_conditions: int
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
    """The best `settings.top` of `found` rules. `latest_years` were held out to validate them.

    `shortened` says that the usual length gave too many rules to test, and that `settings` has the one used.
    `known_outcomes_only` says that even so, a source's own columns were too many to be tried as outcomes.
    """

    selection: Selection
    settings: RuleSettings
    records: int
    rules: tuple[Rule, ...] = field(repr=False)
    found: int
    hidden: dict[str, int]
    latest_years: tuple[int, int] | None
    variables: tuple[str, ...]
    shortened: bool
    known_outcomes_only: bool


def find_rules(selection: Selection, settings: RuleSettings | None = None, *, at_one_site: bool = False) -> RuleList:
    asked = settings or RuleSettings.checked()
    if asked.variables is None:
        names = usual_variables(selection, at_one_site=at_one_site)
    else:
        names = checked(selection, asked.variables)
    wanted = checked(selection, asked.then[:1]) if asked.then else []
    copied = originals(selection, names)
    if asked.variables is None:
        names = [name for name in names if name not in copied or copied[name].role != "place"]
    names = list(dict.fromkeys([*names, *wanted]))
    selection = with_ranges(selection, names)
    counter, asked_for = _counter(selection, names, copied, _outcome(selection, asked.then) if asked.then else None)
    held = held_back(counter, years_of(selection))
    levels, outcome, settings = _search(counter, asked_for, asked)
    ranked = best(counter, levels, settings)
    keys = [rule.key for rule in ranked]
    latest_years, later = in_later_years(held, outcome, settings, keys)
    rules = (_rule(selection, counter, *parts) for parts in zip(ranked, measures(counter, keys), later, strict=True))
    tally = np.bincount(np.concatenate([level.verdict for level in levels]), minlength=len(HIDDEN) + 1)
    return RuleList(
        selection,
        settings,
        records=counter.records,
        rules=tuple(rules),
        found=int(tally.sum() if settings.plain else tally[KEPT]),
        hidden={reason: int(tally[verdict]) for verdict, reason in HIDDEN.items()},
        latest_years=latest_years,
        variables=tuple(names),
        shortened=settings != asked,
        known_outcomes_only=outcome != asked_for,
    )


def _counter(
    selection: Selection, names: list[str], copied: dict[str, Field], then: tuple[str, str] | None
) -> tuple[Counter, int | None]:
    """With the outcome's position among its items."""
    beside = [CRASH_SEVERITY] if CRASH_SEVERITY in selection.variables and CRASH_SEVERITY not in names else []
    table = with_copies_marked(coded_table(selection, [*names, *beside]), copied)
    if not len(table):
        raise MissingDataError(f"No {selection.unit} match the filter, so there are no rules. Widen it.")
    items, outcome = _items(table.columns(range(len(names))) if beside else table, then, selection.unit)
    return Counter(table, items), outcome


def _search(counter: Counter, outcome: Outcomes, settings: RuleSettings) -> tuple[list[Pruned], Outcomes, RuleSettings]:
    """Thresholds that the user chose may be refused. The defaults give way: to shorter rules, then fewer outcomes."""
    may_give_way = settings.length is None and settings.support is None
    known = tuple(i for i, item in enumerate(counter.items) if not is_own(counter.table.fields[item.column]))
    while True:
        try:
            return search(counter, outcome, settings), outcome, settings
        except TooManyRulesError:
            if may_give_way and settings.longest > 2:
                settings = settings.changed(length=settings.longest - 1)
            elif may_give_way and outcome is None and known:
                outcome = known
            else:
                raise


def _rule(selection: Selection, counter: Counter, ranked: Ranked, measured: dict[str, float], later: Later) -> Rule:
    def condition(position: int) -> Condition:
        column, state = counter.items[position]
        variable = selection.variables[counter.table.fields[column].name]
        return Condition(variable, (counter.table.states[column][state],))

    items, outcome_item = ranked.key
    conditions, outcome = tuple(map(condition, items)), condition(outcome_item)
    count, meeting, *_ = counts = counter.two_by_two(items, outcome_item)
    return Rule(
        conditions,
        outcome,
        count=count,
        with_conditions=meeting,
        unknown=counter.lacking([*items, outcome_item]),
        interval=wilson_interval(count / meeting, counter.crashes_meeting(items)),
        q_value=ranked.q_value,
        later=later,
        hidden=HIDDEN.get(ranked.verdict, ""),
        sentence=wording.sentence(selection.level, conditions, outcome, counts),
        **measured,
    )


def _outcome(selection: Selection, then: tuple[str, str]) -> tuple[str, str]:
    [name] = checked(selection, (then[0],))
    value = stored_values(selection, name, [then[1]])[0]
    if value == UNKNOWN:
        raise ChoiceError("An unknown value cannot be a rule's outcome. Choose a known one.")
    return name, value


def _items(table: CodedTable, then: tuple[str, str] | None, unit: str) -> tuple[list[Item], int | None]:
    """A value that every record has, as under a filter on it, cannot be part of a rule."""
    offered = items_of(table, yes_only=True, most_values=MOST_VALUES)
    items = {item for item in offered if len(table.states[item.column]) > 1}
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
