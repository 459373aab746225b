"""The heat map, and the list of the worst sites."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from blackspot.disclosure import FEWEST, may_be_told, told_of
from blackspot.errors import MissingDataError
from blackspot.phrasing.quantities import some
from blackspot.records.selection import Selection
from blackspot.report.document import Beside, Block, Section, Table, Text, heading, note
from blackspot.report.figures import Label
from blackspot.report.maps import TRACES, numbered, overview
from blackspot.report.scope import Scope
from blackspot.report.sections.registry import SECTIONS
from blackspot.sites.counts import site_rows
from blackspot.sites.kept import kept_sites
from blackspot.sites.sheet import site_sheets
from blackspot.spots.extents import STREET_COLUMNS
from blackspot.spots.find import Spot, find_spots
from blackspot.spots.hurt import hurt_at
from blackspot.spots.methods import opening_method, usual_method
from blackspot.spots.report import coverage_sentence, missed_sentence
from blackspot.spots.screening.ranking import Listing, Screening, screen
from blackspot.spots.screening.registry import DEFAULT_RANKING
from blackspot.spots.screening.table import how_to_read, likely_rank
from blackspot.store.counts import worst_crashes
from blackspot.store.queries.cells import SIZES_M, bounds, cells_of_size
from blackspot.store.results import always_cached
from blackspot.store.workspace import Workspace
from blackspot.trends.period import period
from blackspot.workflows.heat.styles import metres
from blackspot.workflows.shared_briefing import Brief

LISTED, _MOST_KEPT, _ON_A_SLIDE = 10, 15, 8
_TOO_FEW_SITES, _ENOUGH_SITES, _WIDER_RADII_M = 2, 5, (100, 250, 500, 1000)


@dataclass(frozen=True)
class WorstSites:
    """The Black spots page's list, and its first `spots` that have enough crashes to be disclosed."""

    screening: Screening
    spots: tuple[Spot, ...]


screened = always_cached(screen)


def listing_for(crashes: Selection, brief: Brief) -> Listing:
    """The list that the Black spots page opens on, or circles, wider if need be, where that gives too few sites."""
    listing = brief.listing
    if not (brief.method or brief.radius_m) and opening_method(crashes) == "junctions":
        junctions = replace(listing, method="junctions")
        with suppress(MissingDataError):
            if _disclosable(screened(crashes, junctions).spot_list.spots) > _TOO_FEW_SITES:
                return junctions
    if brief.radius_m or brief.method in STREET_COLUMNS or usual_method(crashes) != "coverage":
        return listing
    if _disclosable(screened(crashes, listing).spot_list.spots) > _TOO_FEW_SITES:
        return listing
    return replace(listing, radius_m=_wider_radius_m(crashes) or listing.radius_m)


def _disclosable(spots: tuple[Spot, ...]) -> int:
    return sum(may_be_told(spot.crashes) for spot in spots)


@always_cached
def _wider_radius_m(crashes: Selection) -> float | None:
    """A radius that gives enough sites where records are sparse, such as a country's fatal crashes."""
    found = {}
    for radius_m in _WIDER_RADII_M:
        found[radius_m] = _disclosable(find_spots(crashes, top=LISTED, radius_m=radius_m).spots)
        if found[radius_m] == LISTED:
            return radius_m
    return next((radius_m for radius_m, sites in found.items() if sites >= _ENOUGH_SITES), None)


def worst_sites(scope: Scope, brief: Brief) -> WorstSites:
    """The sites to list. Under a filter on people, only crash counts rank them: other measures could reveal a few."""
    if scope.is_sensitive and not brief.listing.ranking.counts_only:
        brief = brief.changed(rank_by=DEFAULT_RANKING)
    screening, most = screened(scope.selection, listing_for(scope.selection, brief)), max(LISTED, brief.sheets)
    spots = [spot for spot in screening.spot_list.spots if may_be_told(spot.crashes)][:most]
    if scope.is_sensitive:
        spots = [spots[i] for i in told_of([spot.crashes for spot in spots], screening.spot_list.crashes)]
    if not spots:
        raise MissingDataError(f"No black spot has {FEWEST} crashes.")
    return WorstSites(screening, tuple(spots))


def markers_of(spots: Iterable[Spot]) -> tuple[Label, ...]:
    return tuple(Label(str(spot.rank), spot.longitude, spot.latitude) for spot in spots if spot.is_located)


def map_section(scope: Scope, worst: WorstSites | None) -> Section:
    found = overview(scope.selection)
    if not found.map.heat:
        raise MissingDataError("The crashes are too scattered to be mapped.")
    markers, missing = markers_of(worst.spots if worst else ()), found.crashes - found.mapped
    maps = numbered(scope.selection, markers)
    drawn: Block = Beside(tuple((own,) for own in maps)) if len(maps) > 1 else maps[0]
    peak = f"{scope.selection.count.capitalize()} are densest {found.peak}." if found.peak else ""
    finding = f"{peak} {'' if scope.is_sensitive else _concentration(scope.selection, found.smoothing_m)}".strip()
    years = period(worst.screening.spot_list.selection) if worst else ""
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
def _concentration(crashes: Selection, smoothing_m: int) -> str:
    """Say how few map squares hold half the crashes. The smoothed surface would mostly measure the smoothing."""
    side_m = next((size for size in SIZES_M if size >= 2 * smoothing_m), SIZES_M[-1])
    box = bounds(crashes) or (0, 0, 0, 0)
    cells = cells_of_size(crashes, side_m, (box[1] + box[3]) / 2)
    coarse = [square.crashes for square in cells.squares]
    if 2 * sum(coarse) > cells.crashes:
        counts, kind, squares = np.array(coarse), "crashes known only to a square", "map squares"
    else:
        counts, squares = cells.table["crashes"].to_numpy(), f"squares of {metres(side_m)}"
        kind = "exactly located crashes" if coarse else "located crashes"
    held = np.sort(counts)[::-1].cumsum()
    half = int(held.searchsorted(held[-1] / 2)) + 1
    return f"Half of the {kind} lie in {half:,} {squares}, out of {len(counts):,} that had any." * (half > 1)


def sites_section(workspace: Workspace, scope: Scope, worst: WorstSites) -> Section:
    """The table of the worst sites. `scope` has the crashes in which they were found."""
    screening = worst.screening
    graded = not scope.is_sensitive and _graded(scope, screening)
    columns: dict[str, float] = {"Rank": 0, "Place": 1, "Crashes": 0} | ({graded: 0} if graded else {})
    rows: list[list[object]] = [[s.rank, s.name, s.crashes, *([s.ksi] if graded else [])] for s in worst.spots]
    if scope.selection.counts_casualties:
        columns["Casualties"] = 0
        for row, count in zip(rows, _casualties(scope, worst.spots), strict=True):
            row.append(count)
    finding, radius_m = _first_site(worst), screening.spot_list.radius_m
    if _is_by_discs(screening) and radius_m > Listing().radius_m:
        finding += f" Each site reaches {metres(radius_m)} from its centre."
    said = [_how_ranked(screening), f"Sites with fewer than {FEWEST} crashes are not listed."]
    after: list[Block] = []
    if not scope.is_sensitive:
        columns |= {"Likely rank": 0} | ({"Trend": 0} if screening.split_year else {})
        for row, spot in zip(rows, worst.spots, strict=True):
            figures = screening.figures[spot.rank - 1]
            row += [likely_rank(figures), *([figures["course"]] if screening.split_year else [])]
        held, everywhere = sum(spot.crashes for spot in worst.spots), screening.spot_list.crashes
        if len(rows) > 1:
            finding += (
                f" The {len(rows)} listed sites hold {held:,} of {everywhere:,} crashes ({held / everywhere:.1%})."
            )
        lowest = screening.figures[worst.spots[0].rank - 1]["rank_high"]
        finding += " Their order owes much to chance." * (len(rows) > 1 and not (lowest and int(str(lowest)) <= LISTED))
        said.append(how_to_read(screening))
        after = [Text(coverage_sentence(screening.spot_list).replace("These ", "The full list's ", 1))]
        finding = f"{finding} {missed_sentence(screening.spot_list)}".strip()
    sections = _worst_sections(scope, worst)
    if sections:
        finding += f" Between junctions, {sections[0].name} ranks first, with {sections[0].crashes:,} crashes."
    rows_between: list[list[object]] = [
        [s.rank, s.name, f"{s.length_m:,.0f}", s.crashes, *([s.ksi] if graded else [])] for s in sections
    ]
    titles = {"Rank": 0, "Section": 1, "Metres": 0, "Crashes": 0} | ({graded: 0} if graded else {})
    if scope.selection.counts_casualties:
        titles["Casualties"] = 0
        rows_between = [[*row, count] for row, count in zip(rows_between, _casualties(scope, sections), strict=True)]
    between = (heading("The worst sections, between junctions"), Table.of(titles, rows_between)) if sections else ()
    table, kept = Table.of(columns, rows), [] if scope.is_sensitive else _kept(workspace, screening)
    slides = [
        (table.first(LISTED),),
        *([between] if between else []),
        *([(kept[0], kept[1].first(_ON_A_SLIDE))] if kept and isinstance(kept[1], Table) else []),
    ]
    blocks = (table, *after, note(*said), *between, *kept)
    return Section("sites", SECTIONS["sites"].title, period(scope.selection), finding, blocks, tuple(slides))


def _casualties(scope: Scope, spots: Sequence[Spot]) -> list[int | None]:
    """Each site's casualties. Under a filter on people, a count from too few crashes is withheld."""
    found = hurt_at(scope.selection, spots)
    return [hurt.casualties if may_be_told(hurt.crashes) or not scope.is_sensitive else None for hurt in found]


def _worst_sections(scope: Scope, worst: WorstSites) -> list[Spot]:
    """Beside a list of junctions, the sections that lead on the same ranking and may be disclosed."""
    if worst.screening.spot_list.method != "junctions":
        return []
    try:
        found = screened(scope.selection, replace(worst.screening.listing, method="sections")).spot_list
    except MissingDataError:
        return []
    spots = [spot for spot in found.spots if may_be_told(spot.crashes)][:_ON_A_SLIDE]
    if not scope.is_sensitive:
        return spots
    untold = found.crashes - sum(spot.crashes for spot in worst.spots)
    return [spots[i] for i in told_of([spot.crashes for spot in spots], untold)]


def _first_site(worst: WorstSites) -> str:
    """The finding about the first site, which is called the worst only if it also has the most crashes."""
    first, busiest = worst.spots[0], max(worst.spots, key=lambda spot: spot.crashes)
    ranking, count = worst.screening.listing.ranking, f"{first.crashes:,} crashes"
    if first.rank > 1:
        return f"The first site that may be named is {first.name}, with {count}."
    if not ranking.counts_only:
        return f"By {ranking.label.lower()}, {first.name} ranks first. It had {count} in all."
    if busiest.crashes > first.crashes:
        why = "once nearby crashes are allowed for" if _is_by_discs(worst.screening) else "on the list's score"
        why = "once size is allowed for" if _kind(worst.screening) == "junction" else why
        return (
            f"Site {busiest.rank}, {busiest.name}, had the most crashes: {busiest.crashes:,}. "
            f"Site 1, {first.name}, had {first.crashes:,}, but ranks first {why}."
        )
    level = sum(spot.crashes == first.crashes for spot in worst.spots) - 1
    if level:
        return f"{first.name} ranks first, with {count}, as many as {some(level, 'other site')}."
    return f"The worst {_kind(worst.screening)} is {first.name}, with {count}."


def _kind(screening: Screening) -> str:
    return screening.spot_list.method.removesuffix("s") if screening.spot_list.is_of_streets else "site"


def _is_by_discs(screening: Screening) -> bool:
    return screening.spot_list.method == "coverage"


def _how_ranked(screening: Screening) -> str:
    ranked = f"Ranked by {screening.listing.ranking.label.lower()}."
    if screening.spot_list.is_of_streets:
        if screening.listing.rank_by == DEFAULT_RANKING:
            ranked = f"Ranked by crashes{', allowing for the size of a large one' * (_kind(screening) == 'junction')}."
        return f"A site is a {_kind(screening)}. {ranked}"
    if not _is_by_discs(screening):
        return ranked
    if screening.listing.rank_by == DEFAULT_RANKING:
        ranked = "Ranked by a score that allows for the crashes nearby, so a site can precede one with a few more."
    return f"A site is a circle with a radius of {metres(screening.spot_list.radius_m)}. {ranked}"


def _graded(scope: Scope, screening: Screening) -> str | None:
    """The heading of the column of fatal or serious crashes, or None if it would repeat the total."""
    worst = worst_crashes(scope.selection) if screening.spot_list.ksi < screening.spot_list.crashes else None
    return f"{worst}\ncrashes" if worst and scope.selection.counts_casualties else worst


def _kept(workspace: Workspace, screening: Screening) -> list[Block]:
    """The table of the sites being followed, those with a scheme first."""
    selection = screening.spot_list.selection
    every = sorted(
        site_rows(selection, kept_sites(workspace, selection.version.dataset)), key=lambda row: not row["scheme_date"]
    )
    if not (rows := every[:_MOST_KEPT]):
        return []
    schemes = site_sheets(workspace, screening.spot_list, [str(row["name"]) for row in rows if row["scheme_date"]])
    results = {s.site.name: s.effect.sentence if s.effect else "It cannot be judged yet." for s in schemes}
    cells = (
        (
            row["name"],
            str(row["status"]).capitalize(),
            row["crashes"] if may_be_told(int(str(row["crashes"]))) else f"under {FEWEST}",
            f"{row['scheme_date']}. {results[str(row['name'])]}" if row["scheme_date"] else "",
        )
        for row in rows
    )
    table = Table.of({"Site": 1, "Status": 0, "Crashes": 0, "Scheme": 1.8}, cells)
    more = [note(f"{len(every) - len(rows):,} more are kept.")] if len(every) > len(rows) else []
    return [heading("Sites being followed"), table, *more]
