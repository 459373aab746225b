"""Where one series of monthly counts stands against a target: its baseline, its forecast, and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isnan

import numpy as np
import pandas as pd

from blackspot.phrasing.quantities import capitalised
from blackspot.phrasing.years import span_words
from blackspot.stats.forecast import RANGE, forecast
from blackspot.stats.significance import poisson_change
from blackspot.targets.target import MEASURES, Target
from blackspot.trends.comparability import Break

VERDICTS = {
    "on_course": "On course",
    "off_course": "Off course",
    "too_close": "Too close to tell",
    "met": "Met",
    "missed": "Missed",
    "no_verdict": "No verdict",
}
FEWEST_YEARS, MOST_YEARS = 3, 10  # that a trend is fitted to
_LEAP = 1.5  # one year's count over the next's, or the reverse
_EPOCH = 1970
_OUTLOOK = ("forecast", "low", "high")


@dataclass(frozen=True, eq=False)
class Standing:
    """Progress towards a target in one area or group. Figures are for twelve months, and None where there is none.

    `chance` is that of the trend meeting the goal. `rolling` has the twelve months that end in each month, and
    `outlook` the `forecast` with its `low` and `high` limits.
    """

    target: Target
    verdict: str = "no_verdict"
    reason: str = ""
    baseline: float | None = None
    goal: float | None = None
    latest: float | None = None
    latest_month: pd.Period | None = None
    path: float | None = None
    chance: float | None = None
    adjusted: bool = False
    rolling: pd.Series | None = None
    outlook: pd.DataFrame | None = None

    @property
    def sentence(self) -> str:
        """The verdict in one sentence."""
        target, latest, now = self.target, "", self.latest_month
        what = MEASURES[target.measure] + " (adjusted)" * self.adjusted
        if now is not None:
            when = str(now.year) if now.month == 12 else f"the year to {now.strftime('%B %Y')}"
            latest = f"{self.latest:,.0f} in {when}"
        if self.verdict == "no_verdict":
            return f"No verdict on {what}{latest and f' ({latest})'}: {self.reason}."
        lead, goal = VERDICTS[self.verdict], f"a goal of {self.goal:,.0f}"
        if self.verdict in ("met", "missed"):
            return f"{lead}: {what} numbered {latest}, against {goal}."
        if self.outlook is None:
            return f"{lead}: {what} numbered {latest}, where the path to {goal} in {target.by} allows {self.path:,.0f}."
        end = self.at_the_end
        return (
            f"{lead}: {what} numbered {latest}, and the trend leads to about {end['forecast']:,.0f} in {target.by} "
            f"({RANGE:.0%} range {end['low']:,.0f} to {end['high']:,.0f}), against {goal}."
        )

    @property
    def title(self) -> str:
        return self.target.name or capitalised(self.target.goal_words)

    @property
    def at_the_end(self) -> dict[str, float]:
        """The `forecast` for the target's last year, with its `low` and `high` limits; empty if there is none."""
        return {} if self.outlook is None else dict(zip(_OUTLOOK, self.outlook.to_numpy()[-1].tolist(), strict=True))

    def figures(self) -> dict[str, object]:
        """The verdict and its figures, for a table or JSON."""
        end = self.at_the_end or dict.fromkeys(_OUTLOOK)
        numbers = {"baseline": self.baseline, "latest": self.latest, "path": self.path, "goal": self.goal} | end
        return {
            "verdict": self.verdict,
            **{name: None if value is None else round(float(value), 1) for name, value in numbers.items()},
            "latest_month": None if self.latest_month is None else str(self.latest_month),
            "adjusted": self.adjusted,
            "reason": self.reason,
            "sentence": self.sentence,
        }


def standing(
    target: Target, counts: pd.Series, clustering: float = 1, breaks: Sequence[Break] = (), *, step: int = 1
) -> Standing:
    """Judge monthly `counts`, which are missing for any month that the records do not cover in full.

    `breaks` are those that bear on this measure. `step` is 12 for records that have years but no months.
    """
    rolling = counts.rolling(12).sum().round(6)
    rolling = rolling if step == 1 else rolling[rolling.index.month % step == 0]
    # The twelve months to each month, by its ordinal. With many districts, pandas' own look-ups would take most time.
    sums = zip(rolling.index.asi8.tolist(), rolling.tolist(), strict=True)
    whole = {month: own for month, own in sums if not isnan(own)}
    if not (ends := [month for month in whole if month <= _december(target.by)]):
        return Standing(target, reason=f"the records cover no twelve months in a row by {target.by}")
    now, latest = ends[-1], whole[ends[-1]]
    shown = rolling.iloc[rolling.index.asi8.searchsorted(ends[0]) :]
    found = Standing(target, latest=latest, latest_month=pd.Period(ordinal=now, freq="M"), rolling=shown)
    first, last = target.baseline
    base = np.array([whole.get(_december(year), np.nan) for year in range(first, last + 1)])
    supplied = target.baseline_figure is not None
    if not supplied and np.isnan(base).any():
        return replace(found, reason=f"the records do not cover all of the baseline, {span_words(target.baseline)}")
    baseline = target.baseline_figure or float(base.mean())
    goal, gone = baseline * (1 - target.reduction / 100), max(0, now - _december(last)) / 12
    path = baseline + (goal - baseline) * gone / (target.by - last)
    found = replace(found, baseline=baseline, goal=goal, path=path)
    # A supplied baseline is taken to be graded as the latest records are. Other breaks still count.
    since = now - 11 if supplied else _december(first) - 11
    for own in breaks:
        if (since if own.severity_only else _december(first) - 11) < own.month.ordinal <= now:
            remedy = ", and the source has no adjusted figures; supply a baseline figure" * own.severity_only
            what = own.what[0].lower() + own.what[1:]
            return replace(found, reason=f"{what} changed in {own.month.year}{'' if supplied else remedy}")
    if not supplied and (leap := _leap({own: whole[own] for own in ends if own >= _december(first)}, clustering)):
        return replace(found, reason=leap)
    if not baseline:
        return replace(found, reason="the baseline has none")
    if now == _december(target.by):
        return replace(found, verdict="met" if latest <= goal else "missed")
    if gone < 1:
        return replace(found, reason="the records do not yet cover twelve months since the baseline")
    # Twelve-month sums that do not overlap, counted back from the latest, so that every one has all the seasons.
    months = [month for month in range(now - 12 * (MOST_YEARS - 1), now + 1, 12) if month in whole]
    years = {
        month: whole[month] for month in months if all(not month - 11 < own.month.ordinal <= now for own in breaks)
    }
    doubt = 0 if supplied else clustering / base.sum()
    return _judged(found, years, clustering, doubt)


def _leap(rolling: dict[int, float], clustering: float) -> str:
    """Words for a lasting change within a year that is too large to take on trust, or "" if there is none."""
    in_year = {_EPOCH + month // 12: round(own / clustering) for month, own in rolling.items() if month % 12 == 11}
    for year in (year for year in in_year if year - 1 in in_year):
        # Both sides must last, so that neither one odd year nor the return from it is taken for a new level.
        until = in_year[year - 1], in_year.get(year - 2, in_year[year - 1])
        since = in_year[year], round(rolling[max(rolling)] / clustering)
        for way, ratio in ((-1, 1 / _LEAP), (1, _LEAP)):
            is_that_far = (since[0] > ratio * until[0]) == (way > 0)
            if is_that_far and all(poisson_change(before, after, ratio) == way for before in until for after in since):
                month = _december(year)
                return (
                    f"they went from {rolling[month - 12]:,.0f} to {rolling[month]:,.0f} in one year, {year}, "
                    "which may be a change in reporting; choose a later baseline, or supply its figure"
                )
    return ""


def with_verdict(found: Standing, p_value: float) -> Standing:
    """On or off course only if that is beyond chance, and the goal also lies outside the range that is shown."""
    is_ahead, is_clear = (found.chance or 0) > 0.5, p_value <= 1 - RANGE
    if (end := found.at_the_end) and found.goal is not None:
        is_clear &= end["high"] <= found.goal if is_ahead else end["low"] > found.goal
    return replace(found, verdict="too_close" if not is_clear else "on_course" if is_ahead else "off_course")


def _judged(found: Standing, years: dict[int, float], clustering: float, doubt: float) -> Standing:
    """`doubt` is the variance of the baseline's log. With too few years for a trend, the latest meets the path."""
    counts, end, outlook = np.array(list(years.values())), _december(found.target.by), None
    if len(years) < FEWEST_YEARS:
        level = forecast(np.zeros(1), counts[-1:], np.zeros(1), clustering)
        chance = level.chance_below(found.path or 0, doubt)
    else:
        months = np.array([*range(max(years) + 12, end, 12), end])
        ahead = forecast(np.array(list(years)) / 12, counts, months / 12, clustering)
        low, high = ahead.range()
        outlook = pd.DataFrame(
            np.c_[ahead.middle(), low, high], pd.PeriodIndex.from_ordinals(months, freq="M"), _OUTLOOK
        )
        chance = ahead.chance_below(found.goal or 0.5, doubt)  # a goal of none is met once under a half is expected
    return with_verdict(replace(found, chance=chance, outlook=outlook), 2 * min(chance, 1 - chance))


def _december(year: int) -> int:
    """The ordinal of a year's last month, as pandas counts them."""
    return (year - _EPOCH) * 12 + 11
