"""The places that a diagnosis learns from, and what is known of any site before its own crashes are looked at.

They depend on the Selection alone, and on no list of black spots, so a site is diagnosed alike wherever it is shown.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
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
_CELL_M, _MOST_SAMPLED, _CRASHES_AT_ONCE, _SITES_AT_ONCE = 100, 300_000, 200_000, 128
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
        sample = np.arange(0, count, count // _MOST_SAMPLED + 1)
        self.sampled, recorded = kinds.tested(sample)
        self.usual: Floats = self.sampled.sum(axis=0) / recorded.sum(axis=0).clip(min=1)
        located = np.isfinite(self._degrees[sample, 0])
        self._tree = cKDTree(earth_centred(*self._degrees[sample[located]].T), balanced_tree=False)
        # The tree numbers its crashes, and gives the next number when it runs out. That one's tests are all false.
        self._tests = np.pad(np.hstack([self.sampled, recorded])[located].view(np.uint8), ((0, 1), (0, 0)))
        self._tests, self._in_tree = np.ascontiguousarray(self._tests), np.full(count, self._tree.n, np.int32)
        self._in_tree[sample[located]] = np.arange(self._tree.n)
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
        own, alike, centres = map(np.concatenate, zip(*map(self._counted, _batches(sites)), strict=True))
        counts, width = np.stack([alike, *self._near(sites, centres)], axis=1), len(self.usual)
        usual = self.usual.clip(1e-6, 1 - 1e-6)
        shares = (counts[..., :width] + _SMOOTHING * usual) / (counts[..., width:] + _SMOOTHING)
        odds = np.log(shares / (1 - shares) * (1 - usual) / usual)
        sizes = np.log([max(len(site), 1) / self._typical for site in sites]).clip(-2, 2)
        covariates = np.concatenate([odds, np.broadcast_to(sizes[:, None, None], odds[:, :1].shape)], axis=1)
        return Described(own[:, :width], own[:, width:], shares[:, 0], covariates.transpose(0, 2, 1))

    def _counted(self, sites: Sequence[Rows]) -> tuple[Floats, Floats, Floats]:
        """Each site's counts, those at other places of the form that most of its crashes are at, and its centre."""
        from scipy.sparse import csr_array

        rows, sizes = np.concatenate([self._rows[:0], *sites]), [len(site) for site in sites]
        at_site = csr_array(
            (np.ones(len(rows), np.int32), np.arange(len(rows)), np.r_[0, np.cumsum(sizes)]), (len(sites), len(rows))
        )
        tests, forms = np.hstack(self._kinds.tested(rows)), self._forms[rows]
        form = (at_site @ (forms[:, None] == np.arange(len(self._by_form)))).argmax(axis=1)
        is_among_them = self._is_comparable[rows] & (forms == np.repeat(form, sizes))
        points = earth_centred(*self._degrees[rows].T)
        located = at_site @ np.isfinite(points[:, :1])
        centres = at_site @ np.nan_to_num(points) / np.where(located, located, np.nan)
        return (
            (at_site @ tests).astype(float),
            self._by_form[form] - at_site @ (tests & is_among_them[:, None]),
            centres,
        )

    def _near(self, sites: Sequence[Rows], centres: Floats) -> NDArray[np.intp]:
        """For each number of NEIGHBOURS and each site, the counts among that many nearest crashes outside the site."""
        counts = np.zeros((len(NEIGHBOURS), len(sites), self._tests.shape[1]), np.intp)
        owned = [own[own < self._tree.n] for own in map(self._in_tree.take, sites)]
        # Sites are looked up together, but how far each looks depends on itself alone, since that may decide a tie.
        reach = np.array([NEIGHBOURS[-1] + 2 ** (len(own) | 15).bit_length() for own in owned])
        reach[np.isnan(centres[:, 0])] = 0
        for most in np.unique(reach[reach > 0]).tolist():
            alike = np.flatnonzero(reach == most)
            for some in np.array_split(alike, len(alike) // _SITES_AT_ONCE + 1):
                nearest, is_own = self._tree.query(centres[some], most, workers=-1)[1], np.zeros(len(self._tests), bool)
                others = np.empty((NEIGHBOURS[-1], len(some)), np.intp)
                for column, (found, number) in enumerate(zip(nearest, some.tolist(), strict=True)):
                    is_own[owned[number]] = True
                    others[:, column] = found[~is_own[found]][: len(others)]
                    is_own[owned[number]] = False
                tests = self._tests.take(others, axis=0)
                counts[:, some] = [tests[:n].sum(axis=0, dtype=np.uint16) for n in NEIGHBOURS]  # narrow sums are quick
        return counts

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


def _batches(sites: Sequence[Rows]) -> Iterator[Sequence[Rows]]:
    """A few sites at a time, since their crashes' tests take several bytes a kind."""
    batch = np.cumsum([len(site) for site in sites]) // _CRASHES_AT_ONCE
    for start, stop in pairwise([0, *(np.flatnonzero(np.diff(batch)) + 1), len(sites)]):
        yield sites[start:stop]


def _busiest(places: NDArray[np.int64]) -> list[Rows]:
    counts = np.bincount(places[places >= 0])
    best = np.argsort(-counts, kind="stable")[: min(MOST_PLACES, np.count_nonzero(counts > 1))]
    rows = np.flatnonzero(np.isin(places, best))
    rows = rows[np.argsort(places[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(places[rows])) + 1) if len(rows) else []
