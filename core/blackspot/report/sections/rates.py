"""The section on areas compared by their population."""

from blackspot.disclosure import FEWEST, may_be_told
from blackspot.errors import MissingDataError
from blackspot.phrasing.quantities import in_series
from blackspot.rates.comparing import HIGHER, LOWER, USUAL, compare_areas, figure
from blackspot.rates.exposure import saved_table
from blackspot.report.document import Section, Table, note
from blackspot.report.scope import Scope
from blackspot.report.sections.registry import SECTIONS
from blackspot.store.casualties import their_crashes
from blackspot.store.counts import count_by
from blackspot.store.results import cached
from blackspot.store.workspace import Workspace
from blackspot.trends.period import period

_LISTED, _NAMED = 10, 3
_VERDICTS = {HIGHER: "Higher", LOWER: "Lower", USUAL: "Not clearly different"}


def rates_section(workspace: Workspace, scope: Scope) -> Section:
    table = saved_table(workspace, scope.selection.version.dataset, "population")
    rates = compare_areas(scope.stored, table)
    if scope.is_sensitive or scope.any_personal((rates.field,)):
        raise MissingDataError("Its counts are too finely divided to be told.")
    crashes = cached(count_by, cached(their_crashes, scope.stored), rates.field)
    told = rates.areas[[may_be_told(crashes.get(area, 0)) for area in rates.areas["area"]]]
    if told.empty:
        raise MissingDataError("Every area has too few crashes.")
    listed = told.head(_LISTED).sort_values("rate", ascending=False, kind="stable")
    such = "such " * bool(scope.selection.filter.conditions)
    several, usual = len(rates.areas) > 1, f"{figure(rates.funnel.rate)} {such}{rates.unit}"
    high = [f"{row.area} ({figure(row.rate)})" for row in listed[listed["verdict"] == HIGHER].itertuples()]
    finding = f"{f'The {len(rates.areas):,} areas' if several else listed['area'].iloc[0]} had {usual}."
    if high:
        finding += f" Clearly above that: {in_series(high[:_NAMED])}{', among others' * (len(high) > _NAMED)}."
    elif several and not (rates.areas["verdict"] == HIGHER).any():
        finding += " None is clearly above the others."
    columns = {
        "Area": 1,
        rates.selection.count.capitalize(): 0,
        "Per 100,000\npeople a year": 0,
        "Against all areas": 0,
    }
    rows = (
        (area, int(count), figure(rate), _VERDICTS[verdict])
        for area, count, rate, verdict in listed[["area", "count", "rate", "verdict"]].itertuples(index=False)
    )
    shown = Table.of(columns, rows, listed["rate"] / listed["rate"].max(), numeric=(2,))
    cut = f"These areas have the highest rates once chance is allowed for, of those with {FEWEST} crashes or more."
    said = note(cut * (len(listed) < len(rates.areas)), f"Population: {table.source}.", *rates.notes)
    blocks = (shown, said) if several else (said,)
    slide = (shown, note(rates.notes[-1])) if several else blocks
    return Section("rates", SECTIONS["rates"].title, period(scope.selection), finding, blocks, (slide,))
