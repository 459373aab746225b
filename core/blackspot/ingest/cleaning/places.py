"""Finding false positions: a geocoder's default points, and outliers far from all the other crashes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blackspot.geo.regions import AT_SEA, country_of, zone_at
from blackspot.ingest.staging import Staging
from blackspot.records.version import Ledger

# The busiest junctions' crashes fall off with their rank, no faster than about rank to this power. A default point
# holds several times what that allows, judging by the places below it.
_FALL_OFF, _TIMES_AT_FIRST, _TIMES_AT_OTHERS = 0.7, 3, 2
_PLACES_RANKED, _PLACES_COMPARED = 3000, 9
# The fullest default point must hold this many crashes. Once there is one, others are believed with fewer.
_FEWEST_AT_FIRST, _FEWEST_AT_OTHERS = 50, 15
# Crashes a year: no junction has the first, and few have the second.
_IMPOSSIBLE_A_YEAR, _RARE_A_YEAR = 250, 20
_RARE_SHARE, _FEWEST_OTHER_PLACES = 0.05, 100
# If this share of the other crashes have a point in common, the force snaps them, and a pile must be twice as large.
_SNAPPED_SHARE = 0.25
_MOST_ARMS, _FEWEST_ROADS_IN_ALL = 4, 20
_HASHES = 1_000_003
# Beyond this many degrees from the middle, a lone crash on land must be in a country that the others are in.
_ACROSS_A_BORDER = 5
_COUNTRY_SHARE = 0.05
_REMARK = "Far more crashes share one point than a junction could have"


class DefaultPoint(NamedTuple):
    longitude: float
    latitude: float
    crashes: int


def default_points(staging: Staging) -> list[DefaultPoint]:
    """Find a geocoder's default points, which hold far more crashes than a junction could. The fullest is first.

    A force that snaps crashes to junctions makes piles too, but of every size, so that none stands far above the next.
    Rounded places pile up by their nature, and are not looked at.
    """
    has, run = staging.types("crash"), staging.connection.execute
    exact = " AND location_precision_m IS NULL" * ("location_precision_m" in has)
    located = f"{staging.tables['crash']} WHERE longitude IS NOT NULL{exact}"
    # Places that share a hash are counted together, which soon shows if none can be full enough.
    shared = staging.connection.sql(f"SELECT (hash(longitude, latitude) % {_HASHES})::INT FROM {located}")
    if np.bincount(shared.to_arrow_table()[0].to_numpy(), minlength=1).max() < _FEWEST_AT_FIRST:
        return []
    [(total, years)] = run(f"SELECT count(*), count(DISTINCT year) FROM {located}").fetchall()
    piles = f"SELECT longitude, latitude, count(*) AS crashes FROM {located} GROUP BY 1, 2 HAVING count(*) > 1"
    ranked = run(f"{piles} ORDER BY 3 DESC, 1, 2 LIMIT {_PLACES_RANKED}").fetchall()
    if not ranked or ranked[0][2] < _FEWEST_AT_FIRST:
        return []
    counts = np.array([crashes for *_, crashes in ranked])
    other_places = len(counts) + total - counts.sum() - 1
    found = [DefaultPoint(*row) for row in ranked[: _standing_out(counts)]]
    if "road_name" in has:
        found = _without_junctions(staging, found)
    if not found or found[0].crashes < _FEWEST_AT_FIRST:
        return []
    a_year = found[0].crashes / years if years else 0
    piled = sum(point.crashes for point in found)
    times = 2 if counts.sum() - piled >= _SNAPPED_SHARE * (total - piled) else 1
    is_rare = a_year >= times * _RARE_A_YEAR or found[0].crashes >= times * _RARE_SHARE * total
    is_rare &= found[0].crashes >= times * _FEWEST_AT_FIRST
    return found if a_year >= _IMPOSSIBLE_A_YEAR or (is_rare and other_places >= _FEWEST_OTHER_PLACES) else []


def _standing_out(piles: NDArray[np.int64]) -> int:
    """How many of the piles, which are in descending order, stand far above the places that follow them."""
    counts = np.r_[piles, np.full(_PLACES_COMPARED, piles[-1] if len(piles) == _PLACES_RANKED else 1)]
    following = np.lib.stride_tricks.sliding_window_view(counts[1:], _PLACES_COMPARED)
    # What each pile would hold if it were the busiest junction. The median lets the next few be default points too.
    as_a_junction = np.median(following * np.arange(2, _PLACES_COMPARED + 2) ** _FALL_OFF, axis=1)
    times = np.where(piles >= _FEWEST_AT_OTHERS, piles / as_a_junction, 0)
    clear = np.flatnonzero(times >= _TIMES_AT_FIRST)
    return int(clear[-1] + np.argmax(np.r_[times[clear[-1] :], 0] < _TIMES_AT_OTHERS)) if len(clear) else 0


def _without_junctions(staging: Staging, points: list[DefaultPoint]) -> list[DefaultPoint]:
    """A point whose crashes are on two to four roads, among the dataset's many, is where those roads meet."""
    if not points:
        return points
    crashes, run = staging.tables["crash"], staging.connection.execute
    if run(f"SELECT count(DISTINCT road_name) FROM {crashes}").fetchall()[0][0] < _FEWEST_ROADS_IN_ALL:
        return points
    statement = f"""SELECT longitude, latitude FROM {crashes} WHERE {at_any(points)} GROUP BY 1, 2
                    HAVING count(DISTINCT road_name) BETWEEN 2 AND {_MOST_ARMS} AND 2 * count(road_name) > count(*)"""
    junctions = set(run(statement).fetchall())
    return [point for point in points if point[:2] not in junctions]


def at_any(points: list[DefaultPoint]) -> str:
    """SQL for whether a crash is at one of the points."""
    pairs = ", ".join(f"('{point.longitude!r}'::DOUBLE, '{point.latitude!r}'::DOUBLE)" for point in points)
    return f"(longitude, latitude) IN (VALUES {pairs})"


def with_default_points(ledger: Ledger, points: list[DefaultPoint]) -> Ledger:
    """Update the checklist to name the default points that this version sets aside, in place of earlier ones."""
    if (place := ledger.meanings.get("place")) is None:
        return ledger
    remarks = [remark for remark in place.remarks if not remark.startswith(_REMARK)]
    if points:
        where = f"{points[0].latitude:.5f}, {points[0].longitude:.5f}"
        where += f" and {len(points) - 1:,} more like it" * (len(points) > 1)
        remarks.append(
            f"{_REMARK}, at {where}. That is taken for a geocoder's default point, so "
            f"{sum(point.crashes for point in points):,} crashes have no usable place. The Quality page can undo this."
        )
    return ledger.changed(meanings=ledger.meanings | {"place": place.changed(remarks=tuple(remarks))})


def outliers(staging: Staging) -> str | None:
    """SQL for whether a crash is very far from the rest, and at sea or alone in a distant country."""
    statement = f"""SELECT round(longitude * 10), round(latitude * 10), count(*) FROM {staging.tables["crash"]}
                    WHERE longitude IS NOT NULL GROUP BY ALL ORDER BY ALL"""
    x, y, crashes = (column.to_numpy() for column in staging.connection.sql(statement).to_arrow_table().columns)
    if crashes.sum() < 5:
        return None
    middle_x, middle_y = (np.quantile(axis, 0.5, weights=crashes, method="inverted_cdf") for axis in (x, y))
    degrees = np.hypot((x - middle_x + 1800) % 3600 - 1800, y - middle_y) / 10
    is_far = degrees > max(2, 20 * np.quantile(degrees, 0.75, weights=crashes, method="inverted_cdf"))
    if not is_far.any():
        return None
    names, country = np.unique(
        [country_of(zone_at(*cell)) for cell in (np.column_stack([x, y]) / 10).tolist()], return_inverse=True
    )
    is_home = np.bincount(country, crashes * ~is_far) >= _COUNTRY_SHARE * crashes.sum()
    _, region = np.unique(x // 20 * 1000 + y // 20, return_inverse=True)
    has_company = np.bincount(region, crashes * is_far)[region] >= 10  # as in an overseas province
    on_land = names[country] != AT_SEA
    is_real = on_land & (is_home[country] | has_company | (degrees < _ACROSS_A_BORDER))
    outlier = is_far & ~is_real
    cells = ", ".join(str(int(cell)) for cell in x[outlier] * 10_000 + y[outlier])
    return f"round(longitude * 10) * 10000 + round(latitude * 10) IN ({cells})" if cells else None
