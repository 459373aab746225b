"""When in the week crashes happen, and their commonest recorded circumstances."""

from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd

from blackspot.disclosure import FEWEST, may_be_told
from blackspot.errors import MissingDataError
from blackspot.quality.caveats import caveats
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection
from blackspot.report.document import Block, Section, Table, note, side_by_side
from blackspot.report.figures import Week
from blackspot.report.scope import Scope
from blackspot.report.sections.registry import SECTIONS
from blackspot.report.sections.telling import is_all
from blackspot.stats.significance import poisson_change
from blackspot.store.casualties import counted_by, their_crashes
from blackspot.store.counts import totals
from blackspot.store.results import always_cached
from blackspot.trends.period import period
from blackspot.trends.week import week_grid

_FIELDS = ("cause", "collision_type", "light", "surface", "weather")
_MOST_TABLES, _MOST_VALUES, _PEAK_HOURS = 4, 5, 3


@always_cached
def circumstances_section(scope: Scope) -> Section:
    if scope.is_sensitive:
        raise MissingDataError("Its counts are too finely divided to be told.")
    crashes, findings = scope.stored, []
    slides: list[tuple[Block, ...]] = []
    with suppress(MissingDataError):
        grid = _safe_to_show(crashes, week_grid(crashes))
        counts = tuple(map(tuple, grid.iloc[:7, :24].to_numpy().tolist()))
        week = Week(f"{crashes.count.capitalize()} by day of the week and hour", tuple(grid.index[:7]), counts)
        key = f"Each square is an hour of the week. The darker it is, the more {crashes.count} it had."
        unknown = grid.to_numpy().sum() - np.sum(counts)
        slides.append((week, note(key, f"Not shown, for want of a day or hour: {unknown:,}." * bool(unknown))))
        findings += _busiest(week, crashes)
    # Fields in the filter are left out, since the filter itself decides their commonest values.
    chosen = {condition.variable.column for condition in crashes.filter.conditions}
    names = [name for name in _FIELDS if crashes.version.has(name) and name not in chosen]
    tables = {name: table for name in names if (table := _commonest(crashes, name))}
    tables = dict(list(tables.items())[:_MOST_TABLES])
    if "cause" in tables and not any(own.variable.field.family == "cause" for own in crashes.filter.conditions):
        cause, count = tables["cause"].rows[0]
        findings.append(f"The cause recorded most often is “{cause}” ({count} {crashes.count}).")
    if tables:
        slides.append(tuple(side_by_side((table,) for table in tables.values())))
    if not slides:
        raise MissingDataError("No circumstances are recorded.")
    blocks = [block for slide in slides for block in slide]
    blocks += [note(*said)] if (said := caveats(scope.impersonal, tables)) else []
    title, finding = SECTIONS["circumstances"].title, " ".join(findings)
    return Section("circumstances", title, period(crashes), finding, tuple(blocks), tuple(slides))


def _busiest(week: Week, crashes: Selection) -> list[str]:
    """The busiest hours and day, where they stand out by more than chance, and the filter did not pick them."""
    counts, chosen = np.array(week.counts), {own.variable.field.family for own in crashes.filter.conditions}
    hours, days, whole, said = counts.sum(axis=0), counts.sum(axis=1), int(counts.sum()), []
    runs = np.sum([np.roll(hours, -later) for later in range(_PEAK_HOURS)], axis=0)
    start, most = int(runs.argmax()), int(runs.max())
    is_peak = poisson_change(whole - most, most, _PEAK_HOURS / (24 - _PEAK_HOURS), 0.05 / 24) > 0
    if is_peak and "time" not in chosen and not is_all(most, whole):
        span = f"{start:02}:00 to {(start + _PEAK_HOURS) % 24:02}:00"
        said.append(f"The worst three hours of the day are {span}, with {most / whole:.0%} of the {crashes.count}.")
    second, first = np.sort(days)[-2:].tolist()
    if "day" not in chosen and not is_all(first, whole) and poisson_change(second, first) > 0:
        said.append(f"{week.days[days.argmax()]} is the worst day, with {first / whole:.0%} of the {crashes.count}.")
    return said


def _safe_to_show(crashes: Selection, grid: pd.DataFrame) -> pd.DataFrame:
    """Refuse a short period with small counts, in which a weekday and an hour would nearly identify a crash."""
    span = totals(crashes)
    if span.first_date and span.last_date:
        days = (date.fromisoformat(span.last_date) - date.fromisoformat(span.first_date)).days
        if days < 7 * FEWEST and not all(
            may_be_told(n) for n in week_grid(their_crashes(crashes)).to_numpy().flat if n
        ):
            raise MissingDataError("The period is too short.")
    return grid


def _commonest(crashes: Selection, name: str) -> Table | None:
    field, counts = crashes.variable(name).field, counted_by(crashes, name)
    known = counts.drop(UNKNOWN, errors="ignore").nlargest(_MOST_VALUES)
    if known.empty or is_all(known.iloc[0], counts.sum()):
        return None
    rows = [(field.word(value), int(count)) for value, count in known.items()]
    if rest := int(counts.sum() - known.sum()):
        rows.append(("Not known" if rest == counts.get(UNKNOWN) else "All others, and not known", rest))
    most = max(count for _, count in rows)
    return Table.of({field.label: 1, crashes.count.capitalize(): 0}, rows, (count / most for _, count in rows))
