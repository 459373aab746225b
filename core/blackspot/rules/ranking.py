"""Which of the rules come first."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from blackspot.rules.counter import Counter
from blackspot.rules.measures import Key
from blackspot.rules.screening import KEPT, Screened
from blackspot.rules.settings import RuleSettings

_SEVERE = {("ksi", "yes"), ("severity", "fatal"), ("severity", "serious")}
_TURNS_OF_A_SEVERE_OUTCOME = 10


class Ranked(NamedTuple):
    key: Key
    q_value: float
    verdict: int


def best(counter: Counter, levels: Sequence[Screened], settings: RuleSettings) -> list[Ranked]:
    """The strongest evidence first, or in plain output the highest confidence."""
    rules = pd.concat([_listed(position, level) for position, level in enumerate(levels)], ignore_index=True)
    if settings.plain:
        rules = rules.sort_values(["confidence", "count"], ascending=False)
    else:
        kept = rules[rules["verdict"] == KEPT]
        rules = _in_turns(counter, kept.sort_values("strength", ascending=False, kind="stable"))
    ranked = []
    for position, row, outcome, verdict in (
        rules[["level", "row", "outcome", "verdict"]][: settings.top].to_numpy().tolist()
    ):
        conditions = tuple(levels[position].rules.conditions[row].tolist())
        ranked.append(Ranked((conditions, outcome), float(levels[position].q_value[row]), verdict))
    return ranked


def _listed(position: int, level: Screened) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "level": position,
            "row": np.arange(len(level.rules)),
            "outcome": level.rules.outcome,
            "count": level.rules.count,
            "confidence": level.rules.count / level.rules.with_conditions,
            "strength": level.strength,
            "verdict": level.verdict,
        }
    )


def _in_turns(counter: Counter, rules: pd.DataFrame) -> pd.DataFrame:
    """Outcomes take turns, severe ones most often, or rules about common outcomes would crowd out the others."""
    table = counter.table
    severe = [(table.fields[column].name, table.states[column][state]) in _SEVERE for column, state in counter.items]
    turns = np.where(severe, _TURNS_OF_A_SEVERE_OUTCOME, 1)[rules["outcome"]]
    place = rules.groupby("outcome").cumcount().to_numpy() + 1
    return rules.iloc[np.argsort(place / turns, kind="stable")]
