"""The sites that a programme chooses among, and which of them overlap."""

import heapq
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, combinations, islice, takewhile

import numpy as np
import shapely

from blackspot.appraisal.decisions import StatedSignals
from blackspot.appraisal.measures import Measures
from blackspot.appraisal.options import Appraisal
from blackspot.appraisal.proposals import appraise
from blackspot.appraisal.values import Valuation
from blackspot.errors import ChoiceError, MissingDataError
from blackspot.phrasing.quantities import some
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection
from blackspot.sites.counts import SiteGeometry, counted
from blackspot.sites.geometry import outline
from blackspot.sites.site import Part, Site
from blackspot.spots.extents import STREET_COLUMNS, StreetPlace, Whereabouts
from blackspot.spots.find import MOST_SPOTS, Spot, find_spots, spots_from
from blackspot.spots.members import commonest_at, rows_of_all
from blackspot.spots.methods import METHODS, methods_for, usual_method
from blackspot.spots.screening.safety_performance import expected_crashes
from blackspot.store.queries.arrays import coded_table
from blackspot.store.results import always_cached
from blackspot.store.results.memo import Memo

CANDIDATES, _RADIUS_M = 500, 50.0
_SLIVER = 0.01  # of the smaller outline: neighbours that share no more only touch
_SITES = Memo[Site](2 * MOST_SPOTS)


@dataclass(frozen=True, eq=False)
class Candidates:
    """Sites with distinct names, their `appraisal` and `areas` in the same order, and the pairs of rows that overlap.

    The `closed` kept sites are not among them, nor is anything that overlaps one.
    """

    sites: tuple[Site, ...]
    appraisal: Appraisal
    measures: Measures
    areas: tuple[str | None, ...]
    clashes: tuple[tuple[int, int], ...]
    closed: tuple[Site, ...]
    top: int
    _rows: dict[SiteGeometry, int] = field(repr=False)

    def row_of(self, site: Site) -> int | None:
        return self._rows.get(site.parts)

    def is_closed(self, site: Site) -> bool:
        return any(site.parts == own.parts for own in self.closed)

    @property
    def notes(self) -> tuple[str, ...]:
        said = f"Left out, as treated, planned or marked for no action: {some(len(self.closed), 'kept site')}."
        return (said,) if self.closed else ()


@always_cached
def candidates_for(
    selection: Selection,
    measures: Measures,
    values: Valuation,
    own: tuple[Site, ...] = (),
    closed: tuple[Site, ...] = (),
    excluded: tuple[Site, ...] = (),
    top: int = CANDIDATES,
    signals: StatedSignals = frozenset(),
) -> Candidates:
    """Appraise the user's `own` sites and the `top` found ones, less any overlapping a `closed` or `excluded` one."""
    if not 1 <= top <= MOST_SPOTS:
        raise ChoiceError(f"A programme cannot have {top} candidate sites. Choose from 1 to {MOST_SPOTS:,}.")
    if not methods_for(selection):
        raise MissingDataError(
            f"A programme chooses among places, and the crashes of “{selection.version.dataset}” have none. "
            "Import records with coordinates, map squares or kilometre posts."
        )
    whole = appraise(selection, (), measures, values).selection  # a measure acts on crashes that the filter drops too
    out, taken = len(closed) + len(excluded), {site.parts for site in own}
    sites = [*closed, *excluded, *own]
    spots = [*counted(whole, [site.parts for site in sites])]
    found = _found(selection.at("crash"), whole, top)
    for spot, site in zip(found, _SITES.each(found, _ground_and_name, partial(map, _site_of)), strict=True):
        if site.parts not in taken:
            sites.append(_named(site, site.name or f"Site {len(sites) + 1}"))
            spots.append(spot)
    clashes = set(_overlaps(sites, spots))
    barred = {second for first, second in clashes if first < out}
    rows = {row: new for new, row in enumerate(row for row in range(out, len(sites)) if row not in barred)}
    names = _distinct([*(site.name for site in closed), *(sites[row].name for row in rows)])[len(closed) :]
    spots = [replace(spots[row], rank=new + 1, name=names[new]) for row, new in rows.items()]
    stated = dict(signals)
    return Candidates(
        tuple(_named(sites[row], names[new]) for row, new in rows.items()),
        appraise(whole, spots, measures, values, [stated.get(sites[row].parts) for row in rows]),
        measures,
        _areas(whole, spots),
        tuple(sorted((rows[a], rows[b]) for a, b in clashes if a in rows and b in rows)),
        closed,
        top,
        {sites[row].parts: new for row, new in rows.items()},
    )


def _ground_and_name(spot: Spot) -> Hashable:
    return spot.name, spot.longitude, spot.latitude, spot.radius_m, spot.length_m, spot.outline, spot.extent


def _site_of(spot: Spot) -> Site:
    return Site(name=spot.name, parts=(Part.of(spot),))


def _named(site: Site, name: str) -> Site:
    return site if site.name == name else site.model_copy(update={"name": name})


def _recounted(selection: Selection, spots: Sequence[Spot]) -> tuple[Spot, ...]:
    now = counted(selection, [(Part.of(spot),) for spot in spots])
    pairs = zip(spots, now, strict=True)
    return tuple(replace(spot, crashes=own.crashes, ksi=own.ksi, members=own.members) for spot, own in pairs)


def _areas(selection: Selection, spots: Sequence[Spot]) -> tuple[str | None, ...]:
    """The area with most of each site's crashes."""
    if "area" not in selection.countable:
        return (None,) * len(spots)
    table = coded_table(selection, ["area"])
    [areas], codes = table.states, table.codes[:, 0]
    site, rows = rows_of_all(table, spots)
    is_named = np.array([area != UNKNOWN for area in areas], bool)[codes[rows]]
    commonest, _ = commonest_at(site[is_named], codes[rows[is_named]], len(spots))
    return tuple(None if code < 0 else areas[code] for code in commonest.tolist())


def _distinct(names: Sequence[str]) -> list[str]:
    """The first site keeps a name, so that a user's own is never renamed."""
    seen: dict[str, str] = {}
    for name in names:
        own, number = name, 1
        while own.casefold() in seen:
            own = f"{name} ({(number := number + 1)})"
        seen[own.casefold()] = own
    return list(seen.values())


@always_cached
def _found(selection: Selection, whole: Selection, top: int) -> tuple[Spot, ...]:
    """Junctions and sections by their expected crashes, and black spots beyond the streets by their smoothed counts.

    They are found among the selected crashes, and hold those of the `whole`.
    """
    allowed = methods_for(selection)
    models = [expected_crashes(selection, kind) for kind in STREET_COLUMNS if kind in allowed]
    if not models:
        spots = find_spots(selection, top=top, method=usual_method(selection)).spots
        return spots if whole.filter == selection.filter else _recounted(whole, spots)
    beyond = Whereabouts(selection.among(Whereabouts(selection).beyond_streets()))
    lists = [own.places.shapes(own.places.best_first(own.expected)[:top].tolist(), own.expected) for own in models]
    lists = [takewhile(lambda shape: shape.score > 0, shapes) for shapes in lists]
    discs = METHODS["coverage"].find(beyond, _RADIUS_M, 0)
    best = list(islice(heapq.merge(*lists, discs, key=lambda shape: -shape.score), top))
    on_streets = spots_from(Whereabouts(whole), [shape for shape in best if isinstance(shape.extent, StreetPlace)])
    off_streets = spots_from(beyond, [shape for shape in best if not isinstance(shape.extent, StreetPlace)])
    # A disc at the edge of the streets holds some of their crashes too.
    return tuple(sorted((*on_streets, *_recounted(whole, off_streets)), key=lambda spot: -spot.score))


def _overlaps(sites: Sequence[Site], spots: Sequence[Spot]) -> Iterator[tuple[int, int]]:
    """Pairs of rows, ascending, that share a crash, or ground on which one could happen.

    A network's junctions and sections never overlap each other, though their drawn outlines may.
    """
    holders: dict[object, list[int]] = defaultdict(list)
    is_fixed = []
    times = np.bincount(np.fromiter(chain.from_iterable(spot.members for spot in spots), np.int32))
    shared = set(np.flatnonzero(times > 1).tolist())
    for row, (site, spot) in enumerate(zip(sites, spots, strict=True)):
        places = [(own.kind, own.place_id) for part in site.parts if isinstance(own := part.extent, StreetPlace)]
        is_fixed.append(len(places) == len(site.parts))
        for held in {*shared.intersection(spot.members), *places}:
            holders[held].append(row)
    for rows in {tuple(rows) for rows in holders.values() if len(rows) > 1}:
        yield from combinations(rows, 2)
    if not (free := [row for row, fixed in enumerate(is_fixed) if not fixed]):
        return
    outlines = np.array([outline(site.parts) for site in sites], object)
    for first, b in shapely.STRtree(outlines).query(outlines[free], "intersects").T.tolist():
        one, other = outlines[a := free[first]], outlines[b]
        if a != b and (one & other).area > _SLIVER * min(one.area, other.area):
            yield min(a, b), max(a, b)
