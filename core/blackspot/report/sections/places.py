"""The section on where crashes happen: the heat map, and the areas with most."""

from blackspot.disclosure import FEWEST, may_be_told
from blackspot.errors import MissingDataError
from blackspot.phrasing.quantities import in_series, some
from blackspot.records.fields import OTHER, UNKNOWN
from blackspot.report.document import Beside, Block, Section, note
from blackspot.report.maps import TRACES, numbered, overview
from blackspot.report.scope import Scope
from blackspot.report.sections.registry import SECTIONS
from blackspot.report.sections.telling import is_vague
from blackspot.report.sections.worst_sites import WorstSites, markers_of
from blackspot.store.casualties import counted_by, their_crashes
from blackspot.store.counts import count_by
from blackspot.store.results import always_cached
from blackspot.trends.period import period
from blackspot.workflows.heat.styles import metres

_AREAS_NAMED = 3


def map_section(scope: Scope, worst: WorstSites | None) -> Section:
    found = overview(scope.selection)
    if not found.map.heat:
        raise MissingDataError("The crashes are too scattered to be mapped.")
    markers, missing = markers_of(worst.spots if worst else ()), found.crashes - found.mapped
    maps = numbered(scope.selection, markers)
    drawn: Block = Beside(tuple((own,) for own in maps)) if len(maps) > 1 else maps[0]
    name = (found.peak or "").removeprefix("around ")
    is_news = name and not (worst and name == worst.spots[0].name) and not is_vague(name, scope.stored)
    peak = f"{scope.selection.count.capitalize()} are densest {found.peak}." if is_news else ""
    finding = f"{_leading_areas(scope)} {peak}".strip()
    years = period(worst.spot_list.selection) if worst else ""
    numbers = f"Numbers mark the worst sites{years and f' of {years}'}." if markers else ""
    numbers += " The second map enlarges the blue box." * (len(maps) > 1)
    explained = note(
        numbers,
        f"{'The first is smoothed' if len(maps) > 1 else 'Smoothed'} over {metres(found.smoothing_m)}.",
        f"The densest place is judged over {metres(found.peak_m)}." * bool(peak and found.peak_m != found.smoothing_m),
        f"There is no colour where fewer than {FEWEST} crashes lie together.",
        TRACES if found.map.traces else "",
        "A crash known only to a map square is spread over it." * scope.selection.version.has("location_precision_m"),
        "More crashes may only mean more traffic.",
        f"Not shown, with no location or far from the rest: {some(missing, 'crash')}."
        if missing and not scope.is_sensitive
        else "",
    )
    slide: tuple[Block, ...] = (drawn, *([note(numbers)] if numbers else []))
    return Section("map", SECTIONS["map"].title, period(scope.selection), finding, (drawn, explained), (slide,))


@always_cached
def _leading_areas(scope: Scope) -> str:
    """Name the areas with most crashes, if the reader would know them by name and there are others to compare."""
    crashes = scope.stored
    if scope.is_sensitive or not crashes.version.has("area") or scope.any_personal(("area",)):
        return ""
    counts, behind = counted_by(crashes, "area"), count_by(their_crashes(crashes), "area")
    areas = counts[[area.lower() not in (OTHER, UNKNOWN) for area in counts.index]].sort_values(ascending=False)
    if len(areas) < _AREAS_NAMED or 2 * areas.sum() < counts.sum():
        return ""
    # One that ties with the next could as well be left out, so it is.
    leading = areas[areas > areas.iloc[min(_AREAS_NAMED, len(areas) - 1)]]
    word = crashes.variable("area").field.word
    if leading.empty or any(word(area).isdigit() or not may_be_told(behind[area]) for area in leading.index):
        return ""
    named = in_series([f"{word(area)} ({count:,})" for area, count in leading.items()])
    return f"Of the {len(areas):,} areas, {named} had the most {crashes.count}."
