"""The heat map, and the list of the worst sites."""

from dataclasses import dataclass, replace
from functools import lru_cache

from blackspot.charts.heat import figure_text
from blackspot.counting.disclosure import FEWEST, may_be_told, told_of
from blackspot.errors import MissingDataError
from blackspot.report.document import Block, Section, Table, Text, heading, note
from blackspot.report.figures import Label
from blackspot.report.maps import overview
from blackspot.report.scope import Scope, period
from blackspot.sites.counts import site_rows
from blackspot.sites.kept import kept_sites
from blackspot.sites.sheet import site_sheets
from blackspot.spots.find import Spot
from blackspot.spots.report import coverage_sentence
from blackspot.spots.screening.ranking import RANKINGS, Listing, Screening, screen
from blackspot.spots.screening.table import how_to_read, likely_rank
from blackspot.store.counts import worst_crashes
from blackspot.store.workspace import Workspace
from blackspot.workflows.heat.styles import metres
from blackspot.workflows.shared_briefing import SECTIONS

LISTED, _MOST_KEPT, _ON_A_SLIDE = 10, 15, 8


@dataclass(frozen=True)
class WorstSites:
    """`spots` are the first of the Black spots page's list that may be told of."""

    screening: Screening
    spots: tuple[Spot, ...]


screened = lru_cache(maxsize=8)(screen)


def worst_sites(scope: Scope, listing: Listing, most: int) -> WorstSites:
    """Under a filter on people, a ranking by severity would itself tell of small numbers."""
    if scope.guarded and listing.rank_by not in ("score", "crashes"):
        listing = replace(listing, rank_by="score")
    screening = screened(scope.selection, listing)
    spots = [spot for spot in screening.spot_list.spots if may_be_told(spot.crashes)][:most]
    if scope.guarded:
        spots = [spots[i] for i in told_of([spot.crashes for spot in spots], screening.spot_list.crashes)]
    if not spots:
        raise MissingDataError(f"No black spot has {FEWEST} crashes.")
    return WorstSites(screening, tuple(spots))


def map_section(scope: Scope, worst: WorstSites | None) -> Section:
    found = overview(scope.selection)
    if not found.map.heat:
        raise MissingDataError("The crashes are too scattered to be mapped.")
    markers = tuple(Label(str(s.rank), s.longitude, s.latitude) for s in (worst.spots if worst else ()) if s.is_located)
    drawn, missing = replace(found.map, markers=markers), found.crashes - found.mapped
    finding = (
        f"Half of the mapped crashes happened on about {figure_text(float(f'{found.half_km2:.2g}'))} km² of ground."
    )
    finding += f" They are densest {found.peak}." if found.peak else ""
    years = period(worst.screening.spot_list.selection) if worst else ""
    numbers = f"Numbers mark the worst sites{years and f' of {years}'}." if markers else ""
    explained = note(
        numbers,
        f"Smoothed over {metres(found.smoothing_m)}, and left blank where fewer than {FEWEST} crashes lie together.",
        "More crashes may only mean more traffic.",
        f"Not shown, with no location or far from the rest: {missing:,}." if missing and not scope.guarded else "",
    )
    slide: tuple[Block, ...] = (drawn, *([note(numbers)] if numbers else []))
    return Section("map", SECTIONS["map"], period(scope.selection), finding, (drawn, explained), (slide,))


def sites_section(workspace: Workspace, scope: Scope, worst: WorstSites) -> Section:
    """`scope` is that of the list."""
    screening, first = worst.screening, worst.spots[0]
    graded = not scope.guarded and _graded(scope, screening)
    columns: dict[str, float] = {"Rank": 0, "Place": 1, "Crashes": 0} | ({graded: 0} if graded else {})
    rows: list[list[object]] = [[s.rank, s.name, s.crashes, *([s.ksi] if graded else [])] for s in worst.spots]
    ranked = f"Ranked by {RANKINGS[screening.listing.rank_by][0].lower()}."
    if screening.listing.rank_by == "score":
        ranked = "Ranked by a score that allows for the crashes nearby, so a site can precede one with a few more."
    finding = f"{'The worst site is' if first.rank == 1 else 'The first site that may be named is'} {first.name}"
    finding += f", with {first.crashes:,} crashes."
    said = [ranked, f"Sites with fewer than {FEWEST} crashes are not listed."]
    after: list[Block] = []
    if not scope.guarded:
        columns |= {"Likely rank": 0} | ({"Course": 0} if screening.turn else {})
        for row, spot in zip(rows, worst.spots, strict=True):
            figures = screening.figures[spot.rank - 1]
            row += [likely_rank(figures), *([figures["course"]] if screening.turn else [])]
        held, everywhere = sum(spot.crashes for spot in worst.spots), screening.spot_list.crashes
        if len(rows) > 1:
            finding += f" The {len(rows)} worst hold {held:,} of {everywhere:,} crashes ({held / everywhere:.1%})."
        said.append(how_to_read(screening))
        after = [Text(coverage_sentence(screening.spot_list).replace("These ", "The full list's ", 1))]
    table, kept = Table.of(columns, rows), [] if scope.guarded else _kept(workspace, screening)
    slides = [
        (table.first(LISTED),),
        *([(kept[0], kept[1].first(_ON_A_SLIDE))] if kept and isinstance(kept[1], Table) else []),
    ]
    blocks = (table, *after, note(*said), *kept)
    return Section("sites", SECTIONS["sites"], period(scope.selection), finding, blocks, tuple(slides))


def _graded(scope: Scope, screening: Screening) -> str | None:
    """The title of the worst crashes, unless they are all of them."""
    return worst_crashes(scope.selection) if screening.spot_list.ksi < screening.spot_list.crashes else None


def _kept(workspace: Workspace, screening: Screening) -> list[Block]:
    """Those with a scheme come first."""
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
