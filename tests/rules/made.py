"""Made-up records, and rules in a form that is easy to compare."""

import numpy as np
import pandas as pd

from blackspot.rules.mining import find_rules
from blackspot.rules.settings import RuleSettings


def mined(selection, **settings):
    return find_rules(selection, RuleSettings.checked(**settings))


def said(rule):
    """Such as "a=1 b=2 > c=3"."""
    *conditions, outcome = (f"{c.variable.name}={c.values[0]}" for c in (*rule.conditions, rule.outcome))
    return f"{' '.join(sorted(conditions))} > {outcome}"


def by_words(found):
    return {said(rule): rule for rule in found.rules}


def noise(rows, columns, values="abc", seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({f"n{i}": rng.choice(list(values), rows) for i in range(columns)})


def cells(condition_and_outcome, condition_only, outcome_only, neither, **same):
    """Records with this 2×2 table of `kerb` high and `skid` long."""
    kinds = [("high", "long"), ("high", "short"), ("low", "long"), ("low", "short")]
    sizes = (condition_and_outcome, condition_only, outcome_only, neither)
    return [{"kerb": k, "skid": s, **same} for (k, s), size in zip(kinds, sizes, strict=True) for _ in range(size)]
