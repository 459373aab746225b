"""The section that lists the worst sites."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from blackspot.disclosure import FEWEST, may_be_told, told_of
from blackspot.errors import MissingDataError
from blackspot.phrasing.quantities import percent, some
from blackspot.records.selection import Selection
from blackspot.report.document import Block, Section, Table, Text, heading, note
from blackspot.report.figures import Label
from blackspot.report.scope import Scope
from blackspot.report.sections.registry import SECTIONS
from blackspot.report.sections.telling import is_all
from blackspot.sites.counts import site_rows
from blackspot.sites.kept import kept_sites
from blackspot.sites.sheet import site_sheets
from blackspot.spots.extents import STREET_COLUMNS
from blackspot.spots.find import Spot, SpotList, find_spots
from blackspot.spots.hurt import hurt_at
from blackspot.spots.methods import opening_method, usual_method
from blackspot.spots.names import streets_hint
from blackspot.spots.report import left_out, missed_sentence
from blackspot.spots.screening.ranking import Listing, ranked_spots
from blackspot.spots.screening.registry import DEFAULT_RANKING
from blackspot.store.casualties import can_count, severities
from blackspot.store.counts import worst_crashes
from blackspot.store.results import always_cached
from blackspot.store.workspace import Workspace
from blackspot.trends.period import period
from blackspot.trends.population import depends_on_severity
from blackspot.trends.trend import worst_casualties
from blackspot.workflows.heat.styles import metres
from blackspot.workflows.shared_briefing import Brief

LISTED, _MOST_KEPT, _ON_A_SLIDE = 10, 15, 8
_TOO_FEW_SITES, _ENOUGH_SITES, _WIDER_RADII_M = 2, 5, (100, 250, 500, 1000)


@dataclass(frozen=True)
class WorstSites:
    """The Black spots page's list, and its first `spots` that have enough crashes to be disclosed."""

    spot_list: SpotList
    listing: Listing
    spots: tuple[Spot, ...]


_ranked, _missed = always_cached(ranked_spots), always_cached(missed_sentence)


def listing_for(crashes: Selection, brief: Brief) -> Listing:
    """The list that the Black spots page opens on, or circles, wider if need be, where that gives too few sites."""
    listing = brief.listing
    if not (brief.method or brief.radius_m) and opening_method(crashes) == "junctions":
        junctions = replace(listing, method="junctions")
        with suppress(MissingDataError):
            if _disclosable(_ranked(crashes, junctions).spots) > _TOO_FEW_SITES:
                return junctions
    if brief.radius_m or brief.method in STREET_COLUMNS or usual_method(crashes) != "coverage":
        return listing
    if _disclosable(_ranked(crashes, listing).spots) > _TOO_FEW_SITES:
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
    listing = listing_for(scope.selection, brief)
    spot_list = _ranked(scope.selection, listing)
    spots = [spot for spot in spot_list.spots if may_be_told(spot.crashes)][: max(LISTED, brief.sheets)]
    if scope.is_sensitive:
        spots = [spots[i] for i in told_of([spot.crashes for spot in spots], spot_list.crashes)]
    if not spots:
        raise MissingDataError(f"No black spot has {FEWEST} crashes.")
    return WorstSites(spot_list, listing, tuple(spots))


def markers_of(spots: Iterable[Spot]) -> tuple[Label, ...]:
    return tuple(Label(str(spot.rank), spot.longitude, spot.latitude) for spot in spots if spot.is_located)


def sites_section(workspace: Workspace, scope: Scope, worst: WorstSites) -> Section:
    """The table of the worst sites. `scope` has the crashes in which they were found."""
    spot_list, table = worst.spot_list, _table(scope, worst.spots, "Place")
    missed = "" if scope.is_sensitive else _missed(spot_list, advice=False)
    finding = " ".join(filter(None, (_first_site(worst, bool(missed)), _together(scope, worst))))
    said = note(
        _how_ranked(worst),
        "Sites with similar counts could as well be in another order." * (len(worst.spots) > 1),
        f"Sites with fewer than {FEWEST} crashes are not listed.",
        "" if scope.is_sensitive else left_out(spot_list).strip(),
        streets_hint(scope.selection.version),
    )
    sections = _worst_sections(scope, worst)
    between = (heading("The worst stretches between junctions"), _table(scope, sections, "Stretch")) if sections else ()
    kept = [] if scope.is_sensitive else _kept(workspace, spot_list)
    slides = [
        (table.first(LISTED),),
        *([between] if between else []),
        *([(kept[0], kept[1].first(_ON_A_SLIDE))] if kept and isinstance(kept[1], Table) else []),
    ]
    blocks = (table, *([Text(missed)] if missed else []), said, *between, *kept)
    return Section("sites", SECTIONS["sites"].title, period(scope.selection), finding, blocks, tuple(slides))


def _table(scope: Scope, spots: Sequence[Spot], kind: str) -> Table:
    """People come before crashes. Only places have numbers, which are those on the map."""
    crashes, columns = scope.selection, dict[str, Sequence[object]]()
    if kind == "Place":
        columns["Site"] = [spot.rank for spot in spots]
    columns[kind] = [spot.name for spot in spots]
    if kind == "Stretch":
        columns["Metres"] = [round(spot.length_m) for spot in spots]
    if people := _people_counted(scope):
        columns[people.replace(" or ", " or\n")] = [hurt.ksi for hurt in hurt_at(crashes, spots)]
    elif not scope.is_sensitive and (worst := worst_crashes(crashes)) and any(s.ksi < s.crashes for s in spots):
        columns[f"{worst}\ncrashes"] = [spot.ksi for spot in spots]
    if crashes.counts_casualties:  # under a filter on people, a count from too few crashes is withheld
        found = hurt_at(crashes, spots)
        columns["Casualties"] = [
            h.casualties if may_be_told(h.crashes) or not scope.is_sensitive else None for h in found
        ]
    columns["Crashes"] = [spot.crashes for spot in spots]
    return Table.of({title: int(title == kind) for title in columns}, zip(*columns.values(), strict=True))


def _people_counted(scope: Scope) -> str | None:
    """What the worst-hurt people at a site are called, or None if they cannot or may not be counted."""
    crashes = scope.selection
    # Under a filter on severity, a count of people would be of their own severity, and not of their crashes'.
    if scope.is_sensitive or depends_on_severity(crashes) or not (worst_crashes(crashes) and can_count(crashes)):
        return None
    return worst_casualties(crashes.version) if {"fatal", "serious"} & {*severities(crashes.version)} else None


def _together(scope: Scope, worst: WorstSites) -> str:
    held, everywhere = sum(spot.crashes for spot in worst.spots), worst.spot_list.crashes
    if scope.is_sensitive or len(worst.spots) < 2 or is_all(held, everywhere):
        return ""
    crashes, sites = f"{held:,} of {everywhere:,} crashes ({percent(held / everywhere)})", len(worst.spots)
    if (people := _people_counted(scope)) and (hurt := sum(h.ksi for h in hurt_at(scope.selection, worst.spots))) > 1:
        harm = people.removeprefix("People ")
        return f"At the {sites} listed sites, {hurt:,} people were {harm}. Those sites had {crashes}."
    return f"The {sites} listed sites had {crashes}."


def _worst_sections(scope: Scope, worst: WorstSites) -> list[Spot]:
    """Beside a list of junctions, the sections that lead on the same ranking and may be disclosed."""
    if worst.spot_list.method != "junctions":
        return []
    try:
        found = _ranked(scope.selection, replace(worst.listing, method="sections"))
    except MissingDataError:
        return []
    spots = [spot for spot in found.spots if may_be_told(spot.crashes)][:_ON_A_SLIDE]
    if not scope.is_sensitive:
        return spots
    untold = found.crashes - sum(spot.crashes for spot in worst.spots)
    return [spots[i] for i in told_of([spot.crashes for spot in spots], untold)]


def _first_site(worst: WorstSites, misses_some: bool) -> str:
    """The finding about the first site, which is called the worst only if it also has the most crashes."""
    first, busiest = worst.spots[0], max(worst.spots, key=lambda spot: spot.crashes)
    ranking, kind, radius_m = worst.listing.ranking, _kind(worst.spot_list), worst.spot_list.radius_m
    is_wide = worst.spot_list.method == "coverage" and radius_m > Listing().radius_m
    reach = f" within {metres(radius_m)}" * is_wide
    count = f"{first.crashes:,} crashes{reach}"
    if first.rank > 1:
        return f"The first site that may be named is {first.name}, with {count}."
    if not ranking.counts_only:
        return f"By {ranking.label.lower()}, {first.name} ranks first. It had {count} in all."
    level = sum(spot.crashes == busiest.crashes for spot in worst.spots) - 1
    if level or busiest.crashes > first.crashes:
        tied = f", as many as {some(level, f'other {kind}')}" if level else ""
        return f"Of the {kind}s listed, {busiest.name} had the most crashes: {busiest.crashes:,}{reach}{tied}."
    return f"The worst {kind}{' on the mapped streets' * misses_some} is {first.name}, with {count}."


def _kind(spot_list: SpotList) -> str:
    return spot_list.method.removesuffix("s") if spot_list.is_of_streets else "site"


def _how_ranked(worst: WorstSites) -> str:
    spot_list, is_usual = worst.spot_list, worst.listing.rank_by == DEFAULT_RANKING
    ranked = "" if is_usual else f"They are in order of {worst.listing.ranking.label.lower()}."
    if spot_list.is_of_streets:
        size = ", allowing for the size of a large one" * (_kind(spot_list) == "junction")
        usual = f"They are in order of crashes{size}."
        return f"A site is a {_kind(spot_list)}. {ranked or usual}"
    if spot_list.method != "coverage":
        return ranked
    usual = "The order allows for the crashes nearby, so a site can precede one with a few more."
    return f"A site is a circle with a radius of {metres(spot_list.radius_m)}. {ranked or usual}"


def _kept(workspace: Workspace, spot_list: SpotList) -> list[Block]:
    """The table of the sites being followed, those with a scheme first."""
    selection = spot_list.selection
    every = sorted(
        site_rows(selection, kept_sites(workspace, selection.version.dataset)), key=lambda row: not row["scheme_date"]
    )
    if not (rows := every[:_MOST_KEPT]):
        return []
    schemes = site_sheets(workspace, spot_list, [str(row["name"]) for row in rows if row["scheme_date"]])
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
