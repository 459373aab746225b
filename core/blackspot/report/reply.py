"""The one-page reply to a letter about a place: what happened there, and how that compares with like places."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from blackspot.disclosure import FEWEST, may_be_told
from blackspot.errors import ChoiceError
from blackspot.gazetteer.like_places import like_places
from blackspot.gazetteer.ranking import SCHOOL_HOURS, SCHOOL_HOURS_WORDS
from blackspot.phrasing.quantities import in_series, shortened, some
from blackspot.records.fields import FIELDS, SEVERITIES, UNKNOWN
from blackspot.records.locality import Locality
from blackspot.records.ranges import ends_of
from blackspot.records.selection import Selection
from blackspot.report.document import Block, Report, Section, Table, Text, heading, note, side_by_side
from blackspot.report.maps import site_map
from blackspot.report.scope import Scope
from blackspot.sites.site import Part
from blackspot.spots.extents import Outline
from blackspot.spots.street_places import on_covered_ground
from blackspot.store import casualties
from blackspot.store.counts import count_by
from blackspot.store.queries.arrays import placing
from blackspot.store.queries.cells import by_place_only
from blackspot.store.queries.localities import untold
from blackspot.store.workspace import Workspace
from blackspot.trends.coverage import covered_months
from blackspot.trends.period import period, years_covered
from blackspot.trends.population import population

_MOST_YEARS, _WHOLE, _LONGEST = 12, 0.97, 300
_MAP_MM = (174, 100)
_HURT = {"fatal": "Killed", "serious": "Seriously injured", "slight": "Slightly injured", "injury": "Injured"}
_NOT_COVERED = "These records do not cover this place in the period asked about, so they cannot say what happened here."


def reply(selection: Selection) -> Report:
    """A page about the filter's place. It counts casualties if the source has them, and otherwise crashes."""
    if (place := selection.filter.place) is None:
        raise ChoiceError("A reply is about a place. Name one with --near, --on or --in-site.")
    version = selection.version
    counted = selection.counting("casualties" if casualties.records_casualties(version) else "crashes")
    scope = Scope.of(Workspace.of(version), counted)
    blocks: list[Block] = list(_map(scope.stored, place))
    if _is_covered(scope.selection, place):
        finding, figures = _answer(scope, place)
        blocks += [*figures, note(*_caveats(scope))]
    else:
        finding = _NOT_COVERED
    source = version.manifest.credit or "police records"
    blocks.append(
        note(
            f"Source: {source} · {version.dataset}, version {version.number}",
            version.layer_credit and f"· {version.layer_credit}",
        )
    )
    return Report(
        title=shortened(f"Road {counted.counted} {place.words}", 120),
        subtitle=period(scope.selection),
        marking=scope.marking(),
        sections=(Section("reply", "", "", finding, tuple(blocks)),),
        made_from=scope.made_from(),
        compact=True,
    )


def _conditions(scope: Scope) -> str:
    """The filter but for its place, in words."""
    given = scope.selection.filter.conditions
    hours = [own for own in given if {*own.values} == {*SCHOOL_HOURS.get(own.variable.name, ())}]
    is_school = len({own.variable.name for own in hours}) == len(SCHOOL_HOURS)
    ages = [own for own in given if own.variable.name == "age" and all(map(ends_of, own.values))]
    aged = [f"people aged {' or '.join(map(own.variable.field.word, own.values))}" for own in ages]
    rest = tuple(own for own in given if own not in ages and not (is_school and own in hours))
    words = replace(scope, selection=scope.selection.refiltered(place=None, conditions=rest)).filter_words
    return "; ".join(filter(None, [*aged, words, SCHOOL_HOURS_WORDS if is_school else ""]))


def _is_covered(selection: Selection, place: Locality) -> bool:
    """Whether no crash here would mean that none was reported, and not that none is known."""
    if _crashes(selection):
        return True
    if selection.version.manifest.years and not years_covered(selection):
        return False
    if _crashes(by_place_only(selection)):
        return True
    if not place.outline or not selection.version.has("longitude"):
        return False
    middle = shapely.get_coordinates(shapely.from_wkt(place.outline).point_on_surface())
    return bool(on_covered_ground(by_place_only(selection.in_place(None)), middle)[0])


def _crashes(selection: Selection) -> int:
    return len(casualties.per_crash(selection)) if selection.counts_casualties else placing(selection).crashes


def _map(selection: Selection, place: Locality) -> Iterator[Block]:
    if not place.outline:
        return
    longitude, latitude = shapely.from_wkt(place.outline).centroid.coords[0]
    own = {"longitude": longitude, "latitude": latitude, "radius_m": 1, "outline": place.outline}
    if plan := site_map(selection.version, (Part.checked(**own, extent=Outline(place.outline)),), _MAP_MM):
        yield plan
        yield note("The blue line encloses the place. No single crash is shown.")


def _table_of(selection: Selection) -> pd.DataFrame:
    """Counts with a row for each covered year and a column for each severity that the source has."""
    version = selection.version
    plain = replace(selection, grouping=None)
    names = [name for name in ("year", "severity") if version.has(name) or name in casualties.variables(plain)]
    found = (casualties.casualties_by if selection.counts_casualties else count_by)(plain, *names)
    rows = found.rename("n").reset_index().reindex(columns=["year", "severity", "n"], fill_value=UNKNOWN)
    table = rows.astype({"year": str, "severity": str}).groupby(["year", "severity"])["n"].sum().unstack(fill_value=0)
    graded = casualties.severities(version) if selection.counts_casualties else []
    years = sorted({*map(str, years_covered(selection)), *table.index})
    table = table.reindex(index=years, columns=[own for own in SEVERITIES if own in {*graded, *table}], fill_value=0)
    if version.manifest.first_date:
        months = covered_months(selection)
        whole = months.groupby(months.index.year).sum() / 12 >= _WHOLE
        table = table.rename(index={str(year): f"{year} (part)" for year in whole.index[~whole]})
    if (early := len(table) - _MOST_YEARS + 1) > 1:
        table = pd.concat([table[:early].sum().to_frame(f"To {table.index[early - 1][:4]}").T, table[early:]])
    return table.rename(index={UNKNOWN: "Undated"}).astype(int)


def _words(selection: Selection, severity: str) -> str:
    if severity == UNKNOWN:
        return "Severity not known"
    return _HURT[severity] if selection.counts_casualties else FIELDS["severity"].word(severity)


def _amount(selection: Selection, number: int) -> str:
    if not selection.counts_casualties:
        return some(number, "crash")
    return f"{number:,} {'person' if number == 1 else 'people'} killed or injured"


def _answer(scope: Scope, place: Locality) -> tuple[str, list[Block]]:
    selection = scope.selection
    table, crashes = _table_of(selection), _crashes(selection)
    total = int(table.to_numpy().sum())
    # Chosen dates could single out a crash at a place that has many.
    hiding_among = crashes if selection.filter.dates else _crashes(by_place_only(selection))
    guarded = scope.is_sensitive or not may_be_told(hiding_among)
    is_told = not guarded or not total or may_be_told(crashes)
    few = f"fewer than {FEWEST} crashes" + " with someone killed or injured" * selection.counts_casualties
    nothing = "nobody killed or injured" if selection.counts_casualties else "no crash"
    amount = few if not is_told else _amount(selection, total) if total else nothing
    held = population(selection.version)  # files of the worst crashes alone cannot say that nobody was hurt
    when, only = period(selection), "; ".join(filter(None, [held * (held != "crashes"), _conditions(scope)]))
    finding = f"Police recorded {amount} {place.words}"
    finding += (f", from {when}" if " to " in when else f" in {when}") if when else ""
    finding += f", counting only {shortened(only, 2 * _LONGEST)}." if only else "."
    blocks: list[Block] = []
    if total and not guarded:
        parts = [f"{own:,} {_words(selection, name).lower()}" for name, own in table.sum().items() if own]
        finding += f" In {some(crashes, 'crash')}, that is" if selection.counts_casualties else " That is"
        finding += f" {in_series(parts)}."
        blocks += [heading("By year and severity"), _in_full(selection, table)]
    elif margins := _margins(selection, table):
        blocks += margins
    elif scope.is_sensitive and _crashes(everyone := scope.impersonal) >= max(total, FEWEST) + FEWEST:
        # So many others hide the few who were asked about.
        words = _conditions(replace(scope, selection=everyone))
        title = f"For context: all {selection.counted} here, whoever they were" + (f" ({words})" if words else "")
        blocks += [heading(shortened(title, _LONGEST)), _in_full(everyone, _table_of(everyone))]
    if guarded and total:
        blocks.append(note(f"Counts from under {FEWEST} crashes are withheld or added to others, to protect privacy."))
    return finding, [heading("How it compares"), Text(_compared(selection, total, crashes, is_told)), *blocks]


def _in_full(selection: Selection, table: pd.DataFrame) -> Table:
    columns = {"Year": 1.0} | {_words(selection, name): 1.0 for name in table} | {"All": 1.0}
    rows = [(year, *own, sum(own)) for year, own in zip(table.index, table.to_numpy().tolist(), strict=True)]
    return Table.of(columns, [*rows, *[("All years", *table.sum().tolist(), int(table.sum().sum()))] * (len(rows) > 1)])


def _margins(selection: Selection, table: pd.DataFrame) -> list[Block]:
    """Years and severities apart, each split as finely as leaves no count from few crashes. Either may be left out."""
    years, severities = table.sum(axis=1), table.sum()
    yearly_crashes = _table_of(casualties.their_crashes(selection)).sum(axis=1).reindex(years.index, fill_value=0)
    hurt = casualties.per_crash(selection) if selection.counts_casualties else None

    def of_years(run: np.ndarray) -> tuple[str, int, int]:
        return " to ".join(dict.fromkeys(run[[0, -1]])), years[run].sum(), yearly_crashes[run].sum()

    def of_severities(label: str, names: list[str]) -> tuple[str, int, int]:
        count = severities[names].sum()
        return label, count, count if hurt is None else hurt.reindex(columns=names, fill_value=0).any(axis=1).sum()

    by_year = [[*map(of_years, np.array_split(years.index.to_numpy(), parts))] for parts in range(len(years), 1, -1)]
    each = {name: of_severities(_words(selection, name), [name]) for name in table}
    by_severity = [list(each.values())]
    if "serious" in table:
        worst = [name for name in SEVERITIES[:2] if name in table]
        label = "Killed or seriously injured" if selection.counts_casualties else "Fatal or serious"
        by_severity.append([of_severities(label, worst), *(own for name, own in each.items() if name not in worst)])
    columns = []
    for name, splits in {"Year": by_year, "Severity": by_severity}.items():
        if told := next((own for own in splits if len(own) > 1 and all(may_be_told(row[2]) for row in own)), None):
            rows = [(label, int(count)) for label, count, _ in told]
            columns.append((heading(f"By {name.lower()}"), Table.of({name: 1, selection.counted.title(): 0}, rows)))
    return list(side_by_side(columns))


def _compared(selection: Selection, total: int, crashes: int, is_told: bool) -> str:
    if (like := like_places(selection)) is None:
        return "These records hold too few places like this one to compare it with."
    usual, counts = like.usual(selection.counted), like.counts[selection.counted]
    figure = f"{usual:,.0f}" if usual >= 20 else f"{usual:.1f}" if usual >= 0.1 or not usual else "under 0.1"
    length = "" if like.sizes is None else " on a stretch of this length"
    said = f"We compared it with {len(counts):,} {like.words}. They average {figure} {selection.counted}{length}"
    if not is_told:
        return f"{said}. The number here is too small to publish, or to judge the place by."
    said += f", against {total:,} here."
    if like.sizes is None and total:
        said += f" Of them, {int((counts >= total).sum()) or 'none'} had as many or more."
    if not (way := like.differs(crashes)) or way != np.sign(total - usual):
        return f"{said} Crashes are partly a matter of chance, and a difference of this size could be chance alone."
    return (
        f"{said} That is {'more' if way > 0 else 'fewer'} than chance alone would explain. It does not say why: "
        "places differ in how many people walk, cycle and drive there."
    )


def _caveats(scope: Scope) -> Iterator[str]:
    selection = scope.selection
    if not selection.counts_casualties:
        yield "This source does not say how many people were hurt, so crashes are counted."
    elif gaps := casualties.gaps(selection):
        yield "Some casualties are not recorded, so the true number may be higher." if scope.is_sensitive else gaps[0]
    if untold(selection):
        yield "Crashes whose position is missing, or too rough to tell, are left out."
    if selection.filter.place and selection.filter.place.roads and "on" in dict(selection.filter.place.terms):
        yield "The street is counted as far as the map outlines it, with its junctions."
    yield "Police records miss crashes that nobody reported, above all slight ones and those of cyclists."
