"""Counts with what is needed to judge them against chance, since casualties come several to a crash.

Each table has a `count`, and `squares`: the sum over crashes of the square of each crash's part in it. That is the
count's variance when crashes are a Poisson process.
"""

from collections.abc import Sequence

import pandas as pd

from blackspot.records.fields import Level
from blackspot.records.selection import Selection, Variable
from blackspot.store import casualties, sql
from blackspot.store.engine import query
from blackspot.store.queries.cells import by_place_only
from blackspot.store.queries.periods import monthly_counts
from blackspot.store.results import always_cached

_KEPT = {"killed": "('fatal')", "ksi": "('fatal', 'serious')", "ksi_crashes": "('fatal', 'serious')"}
OF_CASUALTIES = ("ksi", "killed", "casualties")


def tallies(selection: Selection, variables: Sequence[Variable], *, of_casualties: bool) -> pd.DataFrame:
    """The records, or the casualties, indexed by each combination of the variables' states."""
    keys = [f"v{position}" for position in range(len(variables))]
    states = "".join(f"{sql.state(own)} AS {key}, " for own, key in zip(variables, keys, strict=True))
    source = casualties.records(selection) if of_casualties else sql.records(selection)
    each = f"SELECT {states}crash._crash, sum({casualties.WEIGHT if of_casualties else 1}) AS n {source} GROUP BY ALL"
    sums = (
        f"SELECT {', '.join(keys)}, sum(n)::BIGINT AS count, sum(n * n)::BIGINT AS squares FROM ({each}) GROUP BY ALL"
    )
    return query(selection, sums).to_pandas().set_index(keys)


@always_cached
def monthly_tallies(selection: Selection, measure: str, by: Variable | None = None) -> pd.DataFrame:
    """A measure by `part` (a state of `by`), `year` and `month`, which is 0 if unknown. Callers must not change it.

    `measure` is one of `OF_CASUALTIES`, "crashes" or "ksi_crashes". `adjusted` is the count with the source's chance
    of each injury being serious. Of all the `records`, `adjustable` have such a chance, `injury_based` were graded
    from their injuries, and `ungraded` were not graded.
    """
    level: Level = "person" if measure in OF_CASUALTIES else "crash"
    version, severity = selection.version, f"{level}.severity"
    source, n = (casualties.records, casualties.WEIGHT) if level == "person" else (sql.records, "1")
    chance = f"{level}.adjusted_serious" if version.has("adjusted_serious", level) else "NULL::DOUBLE"
    injury_based = "crash.injury_based = 'yes'" if version.has("injury_based") else "false"
    kept = f"{severity} IN {_KEPT[measure]}" if measure in _KEPT else "true"
    each = f"""
        SELECT {sql.state(by) if by else "''"} AS part, crash.year, coalesce(crash.month, 0) AS month, crash._crash,
               sum({n}) AS records, sum(if({kept}, {n}, 0)) AS n,
               sum({n} * if({severity} = 'fatal', 1, coalesce({chance}, ({severity} = 'serious')::INT))) AS adjusted,
               sum(if({severity} = 'fatal' OR {chance} IS NOT NULL, {n}, 0)) AS adjustable,
               sum(if({injury_based}, {n}, 0)) AS injury_based,
               sum(if({severity} IN ('injury', 'unknown'), {n}, 0)) AS ungraded
        {source(selection.at("crash"), "crash.year IS NOT NULL")} GROUP BY ALL"""
    names = ("records", "adjusted", "adjustable", "injury_based", "ungraded")
    sums = ", ".join(f"sum({name})::DOUBLE AS {name}" for name in names)
    statement = f"""SELECT part, year, month, count(*) AS crashes, sum(n)::DOUBLE AS count,
                           sum(n * n)::DOUBLE AS squares, {sums} FROM ({each}) GROUP BY ALL"""
    return query(selection, statement).to_pandas()


def years_lacking_casualties(selection: Selection) -> list[int]:
    """The years in which the place has injury crashes, but many fewer of them have a casualty than in other years."""
    place = by_place_only(selection)
    crashes = monthly_counts(place).groupby("year").sum()
    injury = crashes["crashes"] - crashes["damage_only"]
    listed = monthly_tallies(place, "casualties").groupby("year")["crashes"].sum().reindex(injury.index, fill_value=0)
    expected = injury * min(1, (listed / injury.clip(lower=1)).max())
    return injury.index[expected - listed > 0.05 * injury + 2].tolist()
