"""The places that a diagnosis learns from, and what is known of any site before its own crashes are looked at.

They depend on the Selection alone, and on no list of black spots, so a site is diagnosed alike wherever it is shown.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blackspot.geo.distance import earth_centred
from blackspot.records.selection import Selection
from blackspot.sites.kinds import KindTable, Rows
from blackspot.spots.extents import Whereabouts
from blackspot.spots.street_places import street_places
from blackspot.stats.shrunk_shares import Floats
from blackspot.streets.parts import FORMS, Junctions

MOST_PLACES = 1000
NEIGHBOURS = (40, 400)
_CELL_M, _MOST_SAMPLED, _CRASHES_AT_ONCE = 100, 300_000, 200_000
_SMOOTHING = 10  # crashes at the usual share, added to a share so that none is 0 or 1
_SECTION, _OFF_STREETS = len(FORMS), len(FORMS) + 1


class Described(NamedTuple):
    """For each site and kind: its `crashes` of the `recorded`, the share at `comparable` places, and `covariates`."""

    crashes: Floats
    recorded: Floats
    comparable: Floats
    covariates: Floats


class ComparablePlaces:
    """The busiest `places`, as rows of the table: junctions and sections, or else 100 m cells, or else kilometres.

    `usual` is each kind's share of all crashes where it is recorded. In a large Selection that, and sites'
    surroundings, come from an even sample, whose crashes are `sampled` for each kind.
    """

    def __init__(self, selection: Selection, kinds: KindTable) -> None:
        from scipy.spatial import cKDTree

        self._kinds, count = kinds, len(kinds.table)
        self._forms = np.full(count, _OFF_STREETS, np.int8)
        self._degrees = np.full((count, 2), np.nan)
        self.places = _busiest(self._placed(selection))
        self._step = count // _MOST_SAMPLED + 1
        sample = np.arange(0, count, self._step)
        self.sampled, recorded = kinds.tested(sample)
        self.usual: Floats = self.sampled.sum(axis=0) / recorded.sum(axis=0).clip(min=1)
        located = np.isfinite(self._degrees[sample, 0])
        self._around = sample[located]
        self._tests = np.ascontiguousarray(np.hstack([self.sampled, recorded])[located])
        self._tree = cKDTree(earth_centred(*self._degrees[self._around].T), balanced_tree=False)
        self._rows = np.concatenate([sample[:0], *self.places])
        self._typical = len(self._rows) / len(self.places) if self.places else 1
        self._is_comparable = np.zeros(count, bool)
        self._is_comparable[self._rows] = True
        forms = self._forms[self._rows]
        self._by_form = np.zeros((_OFF_STREETS + 1, 2 * len(self.usual)), np.intp)
        for form, totals in enumerate(self._by_form):
            rows = self._rows[forms == form]
            for some in np.array_split(rows, len(rows) // _CRASHES_AT_ONCE + 1):
                totals += np.concatenate([tests.sum(axis=0) for tests in kinds.tested(some)])

    def described(self, sites: Sequence[Rows]) -> Described:
        """No covariate uses which kinds a site's own crashes are, so chance in those cannot confirm itself."""
        found = np.array([[own.sum(axis=0), self._alike(s, own), *self._near(s)] for s, own in self._tested(sites)])
        own, counts, width = found[:, 0].astype(float), found[:, 1:], len(self.usual)
        usual = self.usual.clip(1e-6, 1 - 1e-6)
        shares = (counts[..., :width] + _SMOOTHING * usual) / (counts[..., width:] + _SMOOTHING)
        odds = np.log(shares / (1 - shares) * (1 - usual) / usual)
        sizes = np.log([max(len(site), 1) / self._typical for site in sites]).clip(-2, 2)
        covariates = np.concatenate([odds, np.broadcast_to(sizes[:, None, None], odds[:, :1].shape)], axis=1)
        return Described(own[:, :width], own[:, width:], shares[:, 0], covariates.transpose(0, 2, 1))

    def _tested(self, sites: Sequence[Rows]) -> Iterator[tuple[Rows, NDArray[np.bool_]]]:
        """Each site with its crashes' tests, which take two bytes a kind, so a few sites are tested at a time."""
        batches = np.cumsum([len(site) for site in sites]) // _CRASHES_AT_ONCE
        for numbers in np.split(np.arange(len(sites)), np.flatnonzero(np.diff(batches)) + 1):
            some = [sites[number] for number in numbers]
            tests = np.hstack(self._kinds.tested(np.concatenate([self._rows[:0], *some])))
            yield from zip(some, np.split(tests, np.cumsum([len(site) for site in some])[:-1]), strict=True)

    def _alike(self, site: Rows, tests: NDArray[np.bool_]) -> NDArray[np.intp]:
        """The counts at other places of the form that most of the site's crashes are at."""
        form = np.bincount(self._forms[site], minlength=1).argmax()
        others: NDArray[np.intp] = self._by_form[form]
        return others - tests[self._is_comparable[site] & (self._forms[site] == form)].sum(axis=0)

    def _near(self, site: Rows) -> list[NDArray[np.intp]]:
        """The counts among the nearest crashes outside the site."""
        degrees, nearest = self._degrees[site], site[:0]
        if len(degrees := degrees[np.isfinite(degrees[:, 0])]) and len(self._around):
            wanted = min(NEIGHBOURS[-1] + int(np.count_nonzero(site % self._step == 0)), len(self._around))
            nearest = np.atleast_1d(self._tree.query(earth_centred(*degrees.T).mean(axis=0), wanted)[1])
            found = self._around[nearest]
            nearest = nearest[site[site.searchsorted(found).clip(max=len(site) - 1)] != found]
        tests = self._tests.take(nearest[: NEIGHBOURS[-1]], axis=0).view(np.uint8)  # narrow sums are the quicker
        return [tests[:most].sum(axis=0, dtype=np.uint16).astype(np.intp) for most in NEIGHBOURS]

    def _placed(self, selection: Selection) -> NDArray[np.int64]:
        """Number each crash's place, or -1, in the finest way that it allows, and note its position and form."""
        where, version, crashes = Whereabouts(selection), selection.version, self._kinds.table.crashes
        rows = np.zeros(crashes.max(initial=0) + 1, np.int32)
        rows[crashes] = np.arange(len(crashes), dtype=np.int32)
        row_of = rows.take
        places = np.full(len(self._forms), -1, np.int64)

        def put(crashes: NDArray[np.int32], keys: NDArray[np.integer]) -> None:
            places[row_of(crashes)] = places.max(initial=-1) + 1 + pd.factorize(keys)[0]

        if version.has("road_name") and version.has("kilometre_post"):
            posts = where.posts
            put(posts.marks.crashes, (posts.marks.on.astype(np.int64) << 32) + posts.along_cm // 100_000)
        if version.has("map_square") or version.has("location_precision_m"):
            put(where.squares.marks.crashes, where.squares.marks.on)
        if version.has("longitude"):
            points = where.points
            self._degrees[row_of(points.crashes)] = np.column_stack([points.longitude, points.latitude])
            north = np.floor(points.latitude * 111_200 / _CELL_M)
            east = np.floor(points.longitude * 111_200 / _CELL_M * np.cos(np.radians(north * _CELL_M / 111_200)))
            put(points.crashes, (north.astype(np.int64) << 32) + east.astype(np.int64))
        for kind in ("sections", "junctions"):
            if streets := street_places(version, kind):
                marks = getattr(where, kind).marks
                put(marks.crashes, marks.on)
                self._forms[row_of(marks.crashes)] = _SECTION
                if isinstance(parts := streets.parts, Junctions):
                    forms = [FORMS.index(parts.form[streets.rows[name]]) for name in marks.names]
                    self._forms[row_of(marks.crashes)] = np.array(forms, np.int8)[marks.on]
        return places


def _busiest(places: NDArray[np.int64]) -> list[Rows]:
    counts = np.bincount(places[places >= 0])
    best = np.argsort(-counts, kind="stable")[: min(MOST_PLACES, np.count_nonzero(counts > 1))]
    rows = np.flatnonzero(np.isin(places, best))
    rows = rows[np.argsort(places[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(places[rows])) + 1) if len(rows) else []
