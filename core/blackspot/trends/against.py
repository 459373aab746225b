"""One period against another: which records each has, how their lengths compare, and what changed between them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.selection import Selection
from blackspot.stats.rate_change import change_p_values
from blackspot.stats.significance import q_values
from blackspot.store.queries.periods import monthly_counts
from blackspot.store.results import always_cached
from blackspot.store.selecting import span_of_dates, span_of_years
from blackspot.trends.comparability import Break, breaks_in
from blackspot.trends.coverage import covered_months
from blackspot.trends.period import period

PREVIOUS = "previous"
FALSE_DISCOVERY_RATE = 0.05
VERDICTS = {"rise": "Rise", "fall": "Fall", "chance": "Within chance", "not_judged": "Not judged"}
_MONTHS = range(1, 13)


@dataclass(frozen=True)
class Periods:
    """The selected records (`now`) and those of the period that they are set against (`then`), in like months.

    `years_now` and `years_then` are how many years' worth of those months the records cover. An `obstacle` says why
    no change can be judged, and a `severity_obstacle` why none can be in counts by severity.
    """

    now: Selection
    then: Selection
    years_now: float
    years_then: float
    now_words: str
    then_words: str
    notes: tuple[str, ...] = ()
    obstacle: str = ""
    severity_obstacle: str = ""

    def held_back(self, reason: str) -> "Periods":
        return replace(self, obstacle=self.obstacle or reason)

    def recipe(self) -> dict[str, object]:
        chosen = self.then.filter
        against = "{}..{}".format(*chosen.dates) if chosen.dates else "{}-{}".format(*chosen.years or ())
        lengths = {"years_covered": round(self.years_now, 3), "against_years_covered": round(self.years_then, 3)}
        return {"against": against, **lengths}

    def remarks(self, *, by_severity: bool = False) -> tuple[str, ...]:
        return tuple(filter(None, (self.obstacle or (self.severity_obstacle if by_severity else ""), *self.notes)))


@always_cached
def periods(selection: Selection, against: str) -> Periods:
    """Set a Selection against other years (2012-2014), dates (2012-01-01..2012-06-30), or the `PREVIOUS` period."""
    if not selection.version.manifest.years:
        raise MissingDataError(f"“{selection.version.dataset}” has no dates, so periods cannot be compared.")
    if any(own.variable.column == "year" for own in selection.filter.conditions):
        raise ChoiceError("To compare periods, choose the years as a span, and not by a condition on the year.")
    now, then = selection, _other(selection, against.strip())
    (start, end), (other_start, other_end) = _ends(now), _ends(then)
    if start <= other_end and other_start <= end:
        raise ChoiceError(
            f"The period to compare with ({against}) overlaps the chosen one ({start} to {end}). "
            "Choose years or dates that leave it out."
        )
    covered = [covered_months(own) for own in (now, then)]
    if not all(months.any() for months in covered):
        first, last = (other_start, other_end) if covered[0].any() else (start, end)
        raise MissingDataError(f"The records do not cover {first} to {last}. Choose another period to compare.")
    words = period(now), period(then)
    cover = np.array([own.groupby(own.index.month).sum().reindex(_MONTHS, fill_value=0) for own in covered])
    like, notes = (cover > 0).all(axis=0), []
    obstacles = _obstacles(selection, pd.concat(covered).loc[lambda share: share > 0].index)
    if not like.any():
        obstacles[0] = obstacles[0] or "The periods are of different seasons, so no change is judged."
        like = ~like
    elif (cover[:, ~like] > 0).any():
        months = [str(month) for month in np.flatnonzero(like) + 1]
        now, then = (replace(own, grouping=None).having("month", *months) for own in (now, then))
        now, then = (replace(own, grouping=selection.grouping) for own in (now, then))
        notes.append(f"Only the months that both periods cover are counted: {_month_words(months, selection)}.")
    weights = _season(selection)[like]
    years_now, years_then = (cover[:, like] @ weights / weights.sum()).tolist()
    if abs(years_now / years_then - 1) > 0.005:
        notes.append("The records cover more of one period than of the other, so changes compare yearly averages.")
    return Periods(now, then, years_now, years_then, *words, tuple(notes), *obstacles)


def changes(compared: Periods, now: pd.DataFrame, then: pd.DataFrame, unjudged: ArrayLike = False) -> pd.DataFrame:
    """Compare two tables of `count` and `squares` (see `store.queries.tallies`), row by row.

    The result has both counts, the change in the yearly average and as a share, and a verdict, with false discoveries
    controlled over the rows. `unjudged` holds back the verdict, for all rows or for each.
    """
    rows = now.index.append(then.index).unique()
    now, then = (table.reindex(rows, fill_value=0) for table in (now, then))
    rate, other = now["count"] / compared.years_now, then["count"] / compared.years_then
    both = now + then
    clustering = (both["squares"] / both["count"]).fillna(1).clip(lower=1).to_numpy(float)
    before, after = (table["count"].to_numpy(float) for table in (then, now))
    p = change_p_values(before, after, compared.years_now / compared.years_then, clustering)
    judged = ~(np.full(len(rows), unjudged, dtype=bool) | bool(compared.obstacle))
    q = np.full(len(rows), np.nan)
    q[judged] = q_values(p[judged], int(judged.sum()))
    verdict = np.select([~judged, q > FALSE_DISCOVERY_RATE, rate > other], ["not_judged", "chance", "rise"], "fall")
    return pd.DataFrame(
        {
            "count": now["count"].astype(int),
            "against": then["count"].astype(int),
            "change_a_year": (rate - other).round(2),
            "change": (rate / other.where(other > 0) - 1).round(4),
            "q_value": q,
            "verdict": verdict,
        },
        rows,
    )


def _ends(selection: Selection) -> tuple[pd.Period, pd.Period]:
    known, chosen = selection.version.manifest.years, selection.filter
    first, last = chosen.years or (known[0], known[-1])
    start, end = pd.Period(year=first, month=1, day=1, freq="D"), pd.Period(year=last, month=12, day=31, freq="D")
    if not chosen.dates:
        return start, end
    since, until = (pd.Period(day, "D") for day in chosen.dates)
    return (max(start, since), min(end, until)) if chosen.years else (since, until)


def _other(selection: Selection, against: str) -> Selection:
    undated = selection.refiltered(years=None, dates=None)
    if against.casefold() == PREVIOUS:
        if undated == selection:
            raise ChoiceError("All years are chosen, so none comes before them. Choose the years or dates to compare.")
        known, (start, end) = selection.version.manifest.years, _ends(selection)
        if start <= pd.Period(f"{known[0]}-01-01") or start.year > known[-1]:
            raise MissingDataError("The records do not cover both this period and the one before. Choose another.")
        end = min(end, pd.Period(f"{known[-1]}-12-31"))
        if not selection.filter.dates:
            return undated.during(2 * start.year - end.year - 1, start.year - 1)
        # Whole years back, so that the seasons are the same.
        years = end.year - start.year + ((end.month, end.day) >= (start.month, start.day))
        days = (start.to_timestamp(), (end + 1).to_timestamp())
        since, after = (pd.Period(day - pd.DateOffset(years=years), "D") for day in days)
        against = f"{since}..{after - 1}"
    if ".." not in against:
        return undated.during(*span_of_years(against))
    selection.require("date")
    return undated.refiltered(dates=span_of_dates(against))


def _season(selection: Selection) -> np.ndarray:
    """Each calendar month's weight: the selected kind of crash in whole years, and one more crash spread by days."""
    undated = selection.refiltered(years=None, dates=None).at("crash")
    months, counts = covered_months(undated), monthly_counts(undated)
    is_whole = months.groupby(months.index.year).min() == 1
    crashes = counts[counts["year"].isin(is_whole.index[is_whole])].groupby("month")["crashes"].sum()
    days = pd.period_range("2001-01", periods=12, freq="M").days_in_month.to_numpy()
    return crashes.reindex(_MONTHS, fill_value=0).to_numpy(float) + days / 365


def _obstacles(selection: Selection, months: pd.PeriodIndex) -> list[str]:
    """Why no change can be judged between these months, and why none can by severity."""
    first, last = months.min(), months.max()
    whole = selection.refiltered(years=None, dates=None).at("crash")
    covered = covered_months(whole)
    # The years in between are left out: a gap or an odd year there does not bear on the two periods.
    years = covered.groupby(covered.index.year).mean().loc[sorted(set(months.year))]
    found = [own for own in breaks_in(whole, years) if first < own.month <= last]
    filtered = any(own.variable.field.family == "severity" for own in selection.filter.conditions)

    def sentence(breaks: Iterable[Break], scope: str) -> str:
        return next((f"{b.what} changed by {b.month.year}, so no change{scope} is judged." for b in breaks), "")

    return [sentence((own for own in found if filtered or not own.severity_only), ""), sentence(found, " by severity")]


def _month_words(months: list[str], selection: Selection) -> str:
    names = [*map(replace(selection, grouping=None).filter_variable("month").field.word, months)]
    is_a_run = len(months) > 2 and int(months[-1]) - int(months[0]) < len(months)
    return f"{names[0]} to {names[-1]}" if is_a_run else ", ".join(names)
