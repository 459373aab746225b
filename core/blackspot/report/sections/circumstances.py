"""When in the week crashes happen, and their commonest recorded circumstances."""

from contextlib import suppress
from datetime import date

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
from blackspot.store.casualties import counted_by, their_crashes
from blackspot.store.counts import totals
from blackspot.store.results import always_cached
from blackspot.trends.period import period
from blackspot.trends.week import busiest_time, week_grid

_FIELDS = ("cause", "collision_type", "light", "surface", "weather")
_MOST_TABLES, _MOST_VALUES = 4, 5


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
        slides.append(
            (week, note(f"Each square is an hour of the week. The darker it is, the more {crashes.count} it had."))
        )
        findings.append(busiest_time(grid, crashes))
    # Fields in the filter are left out, since the filter itself decides their commonest values.
    chosen = {condition.variable.column for condition in crashes.filter.conditions}
    names = [name for name in _FIELDS if crashes.version.has(name) and name not in chosen]
    tables = {name: table for name in names if (table := _commonest(crashes, name))}
    tables = dict(list(tables.items())[:_MOST_TABLES])
    if "cause" in tables:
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
    if known.empty:
        return None
    rows = [(field.word(value), int(count)) for value, count in known.items()]
    if rest := int(counts.sum() - known.sum()):
        rows.append(("Not known" if rest == counts.get(UNKNOWN) else "All others, and not known", rest))
    most = max(count for _, count in rows)
    return Table.of({field.label: 1, crashes.count.capitalize(): 0}, rows, (count / most for _, count in rows))
