"""The sections on the dataset's saved targets."""

from collections.abc import Mapping

from blackspot.charts.style import BLUE, GREEN
from blackspot.disclosure import may_be_told
from blackspot.phrasing.quantities import first_few
from blackspot.report.document import Block, Section, Table, note
from blackspot.report.figures import Columns, Series
from blackspot.report.scope import Scope
from blackspot.store.workspace import Workspace
from blackspot.targets.progress import by_district, by_group, over_all_years, saved_progress
from blackspot.targets.standing import VERDICTS, Standing
from blackspot.trends.period import period

_MOST_PARTS = 20


def target_sections(workspace: Workspace, scope: Scope) -> list[Section]:
    """A section for each target. Parts get a verdict and no count, so that no small group's can be worked out."""
    sections = []
    for found in [] if scope.is_sensitive else saved_progress(workspace, scope.selection):
        parts = {
            "District": by_district(scope.selection, found.target),
            "Group": by_group(scope.selection, found.target),
        }
        chart = _chart(found)
        tables = [table for title, own in parts.items() if (table := _verdicts(title, own)).rows]
        remark = note(f"The goal is {found.target.goal_words}.", "The forecast only carries the trend on.")
        slides = ((*chart, remark), *((table,) for table in tables))
        title, when = f"Target: {found.title}", period(over_all_years(scope.selection))
        sections.append(Section("targets", title, when, found.sentence, (*chart, remark, *tables), slides))
    return sections


def _chart(found: Standing) -> list[Block]:
    if found.rolling is None or found.baseline is None or found.goal is None:
        return []
    (first, last), by = found.target.baseline, found.target.by
    totals = {month.year: round(n) for month, n in found.rolling.dropna().items() if month.month == 12}
    years = range(first, by + 1)
    path = (found.baseline + (found.goal - found.baseline) * max(0, year - last) / (by - last) for year in years)
    bars = Series("Each year" + ", adjusted" * found.adjusted, BLUE, tuple(map(totals.get, years)))
    line = Series("Path to the goal", GREEN, tuple(path))
    return [Columns("Each year against the path to the goal", tuple(map(str, years)), (bars,), line, (), (174, 58))]


def _verdicts(title: str, parts: Mapping[str, Standing]) -> Table:
    rows = []
    for verdict, words in VERDICTS.items():
        names = [name for name, own in parts.items() if own.verdict == verdict and may_be_told(int(own.latest or 0))]
        rows += [(words, first_few(names, _MOST_PARTS))] if names else []
    return Table.of({"Verdict": 0, f"{title}s": 1}, rows)
