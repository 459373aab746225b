"""Telling same-name areas apart. It is decided from all the crashes, each time that a version is published."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, product
from statistics import median

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from blackspot.geo.compass import compass_point
from blackspot.geo.distance import earth_centred, parallel_scale
from blackspot.ingest.staging import Staging, edited
from blackspot.records.areas import told_apart
from blackspot.records.fields import FIELDS
from blackspot.store.engine import Connection
from blackspot.store.sql import literal, quoted

TOLD_APART = "Told apart from another area of the same name"
_NOWHERE = "place unknown"
_CELL = "coalesce(round(longitude * 10) * 10000 + round(latitude * 10), -1e9)"  # a square of about 10 km
_LEAST_GAP_M = 20_000
_CRASHES_SAMPLED, _CELLS_SAMPLED = 20_000, 1000
# A column holds the areas if nearly every area of a fair size has one value of it, and no value takes in most areas.
_FAIR_SIZE, _NEARLY_ALL = 5, 0.8
_Cells = Mapping[str, NDArray]


def tell_areas_apart(staging: Staging, merges: Mapping[str, str]) -> None:
    """Give same-name areas distinct names in the table `edits`. The user's `merges` apply too, and can undo one."""
    if "area" not in (types := staging.types("crash")):
        return
    crashes = edited(staging, "crash", "edits", "now")
    larger, names = shared_names(staging.connection, crashes, [name for name in types if types[name] == "VARCHAR"])
    if names.empty:
        return
    staging.connection.register("area_names", pa.table(names.assign(name=[merges.get(n, n) for n in names["name"]])))
    run = staging.connection.execute
    run(f"""CREATE OR REPLACE TABLE renamed AS SELECT _crash, nullif(name, '') AS name
            FROM (SELECT _crash, {_keys(larger)} FROM {crashes}) JOIN area_names USING (area, larger, cell)
            WHERE name <> area""")
    run("""UPDATE edits SET now = name FROM renamed
           WHERE level = 'crash' AND field = 'area' AND record = renamed._crash""")
    run(f"""INSERT INTO edits SELECT 'crash', _crash, _crash, 'area', own.area, renamed.name, {literal(TOLD_APART)}
            FROM renamed JOIN (SELECT _crash, area FROM {staging.tables["crash"]}) AS own USING (_crash)
            WHERE _crash NOT IN (SELECT record FROM edits WHERE level = 'crash' AND field = 'area')""")


def shared_names(connection: Connection, crashes: str, columns: Iterable[str]) -> tuple[str | None, pd.DataFrame]:
    """Find same-name areas: the column of larger areas, if any, and a new `name` by `area`, `larger` and `cell`."""
    larger, holds_all = _larger_areas(connection, crashes, [c for c in columns if c not in FIELDS and c[0] != "_"])
    cells = connection.sql(f"""
        SELECT {_keys(larger)}, count(*) AS crashes, avg(longitude) AS longitude, avg(latitude) AS latitude,
               if(min(longitude) < max(longitude), count(*), 1) AS spread
        FROM {crashes} WHERE area IS NOT NULL GROUP BY 1, 2, 3 ORDER BY 1, 2, 3""").df()
    cells = cells.astype({"larger": object, "longitude": float, "latitude": float})
    places = earth_centred(*(cells[axis].to_numpy() for axis in ("longitude", "latitude")))
    by_area = cells[cells["larger"] != ""].groupby("area")["larger"].nunique().to_dict() if holds_all else {}
    names = np.full(len(cells), None, object)
    if np.isnan(places).all() and _borders_cut_areas(cells):
        return None, pd.DataFrame(columns=["area", "larger", "cell", "name"])
    arrays = {name: cells[name].to_numpy() for name in cells.columns.drop("area")}
    for area, rows in cells.groupby("area").indices.items():
        if len(rows) == 1 or by_area.get(area) == 1:
            continue
        parts = (_by_larger_area if area in by_area else _by_distance)(arrays, places, rows)
        if len(parts) > 1:
            names[rows] = [told_apart(str(area), own) for own in _whereabouts(arrays, places, rows, parts)]
    return larger, cells[["area", "larger", "cell"]].assign(name=names).dropna()


def _keys(larger: str | None) -> str:
    return f"area, coalesce({quoted(larger) if larger else 'NULL'}::VARCHAR, '') AS larger, {_CELL} AS cell"


def _larger_areas(connection: Connection, crashes: str, columns: Sequence[str]) -> tuple[str | None, bool]:
    """The finest column that holds the areas, such as their province; names come before codes.

    Among a handful of areas that cannot be shown (False), and the best column only lends its names.
    """
    if not columns:
        return None, False
    [(count,)] = connection.execute(f"SELECT count(*) FROM {crashes}").fetchall()
    sample = connection.sql(f"""
        SELECT area, {", ".join(f"{quoted(name)}::VARCHAR AS {quoted(name)}" for name in columns)} FROM {crashes}
        WHERE area IS NOT NULL AND hash(_crash) % {count // _CRASHES_SAMPLED + 1} = 0""").to_arrow_table()
    areas = sample["area"].combine_chunks().dictionary_encode()
    found = []
    for name in columns:
        values = sample[name].combine_chunks().dictionary_encode()
        size, codes = len(values.dictionary), values.indices.fill_null(-1).to_numpy()
        if not 2 <= size <= len(areas.dictionary) + 2 or values.null_count > len(values) / 2:
            continue
        pairs, counts = np.unique((areas.indices.to_numpy() * np.int64(size) + codes)[codes >= 0], return_counts=True)
        area, value = np.divmod(pairs, size)
        is_single = (np.bincount(area) == 1)[np.bincount(area, counts) >= _FAIR_SIZE]
        if len(is_single) and is_single.mean() >= 0.5:
            holds_all = is_single.mean() >= _NEARLY_ALL and 2 * np.bincount(value).max() <= len(areas.dictionary)
            is_named = not any(map(str.isdigit, "".join(values.dictionary[:20].to_pylist())))
            found.append((bool(holds_all), is_named, size, name))
    return (max(found)[3], max(found)[0]) if found else (None, False)


def _borders_cut_areas(cells: pd.DataFrame) -> bool:
    """Neighbours share several names along their border, as councils do suburbs. Far-off provinces seldom do."""
    values = cells[cells["larger"] != ""].groupby("area")["larger"].unique()
    shared = Counter(tuple(own) for own in values if len(own) > 1)
    return 3 * sum(count for count in shared.values() if count > 1) > shared.total()


def _by_larger_area(cells: _Cells, places: NDArray, rows: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """A part for each larger area, unless their crashes adjoin, as where a ward straddles two police divisions."""
    larger, crashes = cells["larger"][rows], cells["crashes"]
    groups = sorted((rows[larger == value] for value in sorted(set(larger) - {""})), key=lambda g: -crashes[g].sum())
    parts = groups[:1]
    for group in groups[1:]:
        gaps = [_gap(places[group], places[part]) for part in parts]
        if np.isnan(gaps).all():  # with no places, a stray value is more likely a typo
            is_apart = crashes[group].sum() >= max(3, 0.1 * crashes[rows].sum())
        else:
            is_apart = np.nanmin(gaps) > _LEAST_GAP_M
        if is_apart:
            parts.append(group)
        else:
            nearest = int(np.argmin(np.nan_to_num(gaps, nan=np.inf)))
            parts[nearest] = np.concatenate([parts[nearest], group])
    return parts


def _by_distance(cells: _Cells, places: NDArray, rows: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """Sizeable groups of crashes, far apart for their size, with other areas' crashes between and none of their own."""
    rows = rows[np.isfinite(places[rows, 0])]
    if len(rows) < 2 or _width(places[rows]) < _LEAST_GAP_M:
        return []
    spread = cells["spread"]  # crashes on one point count once: it may be a geocoder's default
    total = spread[rows].sum()
    least = max(8, min(0.1 * total, 30), 0.03 * total)
    parts = [rows[group] for group in _adjoining(places[rows]) if spread[rows[group]].sum() >= least]
    if not 2 <= len(parts) <= 6 or sum(spread[part].sum() for part in parts) < 0.9 * total:
        return []
    own = set(rows.tolist())
    outliers = list(own.difference(np.concatenate(parts).tolist()))
    for one, other in combinations((places[part] for part in parts), 2):
        gap, middle = _gap(one, other), (one.mean(axis=0) + other.mean(axis=0)) / 2
        own_between = spread[outliers][_within(places[outliers], middle, gap / 2)].sum()
        if gap < 2 * max(_width(one), _width(other)) or own_between > max(1, 0.02 * total):
            return []
        # A thin sample nearly always finds another area there, which spares each name a pass over the whole country.
        steps = (len(places) // _CELLS_SAMPLED + 1, 1)
        between = (np.flatnonzero(_within(places[::step], middle, gap / 2)) * step for step in steps)
        if all(own.issuperset(found) for found in between):
            return []
    return parts


def _within(places: NDArray, middle: NDArray, radius_m: float) -> NDArray[np.bool_]:
    offsets = places - middle
    return np.einsum("ij,ij->i", offsets, offsets) < radius_m**2


def _adjoining(places: NDArray) -> Iterator[list[int]]:
    """The positions of places that are linked by steps of about the least gap."""
    blocks = defaultdict(list)
    for position, block in enumerate((places // _LEAST_GAP_M).astype(int).tolist()):
        blocks[tuple(block)].append(position)
    while blocks:
        start, group = blocks.popitem()
        reached = [start]
        for x, y, z in reached:
            for near in filter(blocks.__contains__, product((x - 1, x, x + 1), (y - 1, y, y + 1), (z - 1, z, z + 1))):
                group += blocks.pop(near)
                reached.append(near)
        yield group


def _whereabouts(cells: _Cells, places: NDArray, rows: NDArray[np.intp], parts: list[NDArray[np.intp]]) -> list[str]:
    """For each of an area's rows, what its part is called: by its larger area, or else by where it lies."""
    larger, crashes = cells["larger"], cells["crashes"]
    commonest = [_commonest(larger[part], crashes[part]) for part in parts]
    labels = [label for label, _ in commonest]
    lacks_places = any(np.isnan(places[part, 0]).all() for part in parts)
    is_recorded = min(share for _, share in commonest) >= _NEARLY_ALL or lacks_places
    if not (is_recorded and all(labels) and len(set(labels)) == len(parts)):
        placed = [part[np.isfinite(places[part, 0])] for part in parts]
        middles = [
            [median(cells[axis][part].tolist() or [np.nan]) for axis in ("longitude", "latitude")] for part in placed
        ]
        labels = _directions(np.array(middles))
    called = {row: label for part, label in zip(parts, labels, strict=True) for row in part.tolist()}
    for row in set(rows.tolist()) - called.keys():
        gaps = np.nan_to_num([_gap(places[[row]], places[part]) for part in parts], nan=np.inf)
        near = labels[int(gaps.argmin())] if gaps.min() <= 2 * _LEAST_GAP_M else _NOWHERE
        called[row] = larger[row] if larger[row] in labels else near
    return [called[row] for row in rows.tolist()]


def _commonest(labels: NDArray, crashes: NDArray) -> tuple[str, float]:
    """The label with the most crashes, and its share of them."""
    totals: Counter[str] = Counter()
    for label, count in sorted(zip(labels.tolist(), crashes.tolist(), strict=True)):
        totals[label] += count
    [(label, count)] = totals.most_common(1)
    return label, count / totals.total()


def _directions(middles: NDArray[np.float64]) -> list[str]:
    """The broadest points of the compass that tell some places apart, or else their coordinates."""
    east, north = (middles - middles.mean(axis=0)).T
    east = east * parallel_scale(middles[:, 1].mean())
    for points in (4, 8):
        labels = [compass_point(x, y, points) for x, y in zip(east, north, strict=True)]
        if len(set(labels)) == len(labels):
            return labels
    return [f"near {latitude:.1f}, {longitude:.1f}" for longitude, latitude in middles.tolist()]


def _gap(one: NDArray, other: NDArray) -> float:
    """Metres between the nearest two places; NaN if either side has none."""
    one, other = (side[np.isfinite(side[:, 0])] for side in (one, other))
    if not len(one) or not len(other):
        return np.nan
    offsets = (other - one[start : start + 100, None] for start in range(0, len(one), 100))
    return math.sqrt(min(np.einsum("ijk,ijk->ij", own, own).min() for own in offsets))


def _width(places: NDArray) -> float:
    return math.dist(places.min(axis=0), places.max(axis=0))
