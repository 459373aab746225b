"""The places that a diagnosis learns from, and what is known of any site before its own crashes are looked at.

They depend on the Selection alone, and on no list of black spots, so a site is diagnosed alike wherever it is shown.
"""

import math
from collections.abc import Callable, Sequence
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
from blackspot.store.results.memo import Memo, digest
from blackspot.streets.parts import FORMS, Junctions

MOST_PLACES = 1000
NEIGHBOURS = (40, 400)
_RUN = math.gcd(*NEIGHBOURS)
_CELL_M, _MOST_SAMPLED, _CRASHES_AT_ONCE, _SITES_AT_ONCE = 100, 300_000, 50_000, 128
_MOST_KNOWN = 3000  # sites, which take about 1 MB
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
    surroundings, come from an even sample, in which `together` counts the crashes that are of each pair of kinds.
    """

    def __init__(self, selection: Selection, kinds: KindTable) -> None:
        from scipy.spatial import cKDTree

        self._kinds, count = kinds, len(kinds.table)
        self._forms = np.full(count, _OFF_STREETS, np.int8)
        self._degrees = np.full((2, count), np.nan)
        self.places = _busiest(self._placed(selection))
        sample = np.arange(0, count, count // _MOST_SAMPLED + 1)
        tests = self._tested(sample)
        (crashes, recorded), sampled = np.split(np.array([*map(np.count_nonzero, tests)]), 2), tests[: len(kinds.kinds)]
        self.usual: Floats = crashes / recorded.clip(min=1)
        bits = np.packbits(np.pad(sampled, ((0, 0), (0, -len(sample) % 64))), axis=1).view(np.uint64)
        self.together = np.array([np.bitwise_count(bits & own).sum(axis=1) for own in bits]).reshape(2 * [len(bits)])
        located = np.flatnonzero(np.isfinite(self._degrees[0, sample]))
        self._tree = cKDTree(earth_centred(*self._degrees.take(sample[located], axis=1)), balanced_tree=False)
        # The tree numbers its crashes, and gives the next number when it runs out. That one's tests are all false.
        self._width, planes = len(tests), np.zeros((-(-len(tests) // 8), len(sample)), np.uint8)
        for number, own in enumerate(tests):  # several times quicker than packing across rows
            planes[number // 8] |= own * np.uint8(128 >> number % 8)
        self._tests = np.pad(planes.take(located, axis=1), ((0, 0), (0, 1))).T.copy()  # a row a crash, and a bit a test
        self._in_tree = np.full(count, self._tree.n, np.int32)
        self._in_tree[sample[located]] = np.arange(self._tree.n)
        rows = np.concatenate([sample[:0], *self.places])
        self._typical = len(rows) / len(self.places) if self.places else 1
        self._is_comparable = np.zeros(count, bool)
        self._is_comparable[rows] = True
        self._known = Memo[bytes](_MOST_KNOWN)
        self._at_places = self._counted(self.places)
        self._by_form = np.zeros((_OFF_STREETS + 1, len(tests)))
        np.add.at(self._by_form, self._forms_of(self.places), self._at_places)

    def described(self, sites: Sequence[Rows]) -> Described:
        """No covariate uses which kinds a site's own crashes are, so chance in those cannot confirm itself."""
        forms, width = self._forms_of(sites), len(self.usual)
        if sites is self.places:  # they were counted for the totals, and all of a place's crashes are of one form
            own = among_alike = self._at_places
        else:
            pairs = zip(sites, forms, strict=True)
            own = self._counted(sites)
            among_alike = self._counted([s[self._is_comparable[s] & (self._forms[s] == form)] for s, form in pairs])
        counts = np.stack([self._by_form[forms] - among_alike, *self._near(sites)], axis=1)
        usual = self.usual.clip(1e-6, 1 - 1e-6)
        shares = (counts[..., :width] + _SMOOTHING * usual) / (counts[..., width:] + _SMOOTHING)
        odds = np.log(shares / (1 - shares) * (1 - usual) / usual)
        sizes = np.log([max(len(site), 1) / self._typical for site in sites]).clip(-2, 2)
        covariates = np.concatenate([odds, np.broadcast_to(sizes[:, None, None], odds[:, :1].shape)], axis=1)
        return Described(own[:, :width], own[:, width:], shares[:, 0], covariates.transpose(0, 2, 1))

    def _forms_of(self, sites: Sequence[Rows]) -> NDArray[np.intp]:
        """The form that most of each site's crashes are at."""
        forms = np.arange(_OFF_STREETS + 1)[:, None]
        return _sums(sites, lambda rows: self._forms[rows] == forms).argmax(axis=1)

    def _tested(self, rows: Rows) -> NDArray[np.bool_]:
        """A row for whether these crashes are of each kind, and then one for whether each kind is recorded."""
        return np.concatenate([tests.T for tests in self._kinds.tested(rows)])

    def _counted(self, sites: Sequence[Rows]) -> Floats:
        """For each site, how many of its crashes pass each of those tests."""
        return _sums(sites, self._tested)

    def _centres(self, sites: Sequence[Rows]) -> Floats:
        """The earth-centred mean of each site's located crashes, or NaN."""
        located = [site[np.isfinite(self._degrees[0, site])] for site in sites]
        sums = _sums(located, lambda rows: earth_centred(*self._degrees.take(rows, axis=1)).T)
        centres: Floats = sums / [[len(site) or np.nan] for site in located]
        return centres

    def _near(self, sites: Sequence[Rows]) -> NDArray[np.uint16]:
        """For each number of NEIGHBOURS and each site, the counts among that many nearest crashes outside the site.

        They are remembered, since the sites that are asked about are mostly the busiest places, or were asked before.
        """
        found = self._known.each(
            sites, digest, lambda new: map(np.ndarray.tobytes, self._looked_up(new).swapaxes(0, 1))
        )
        counts = np.frombuffer(b"".join(found), np.uint16)
        return counts.reshape(len(sites), len(NEIGHBOURS), self._width).swapaxes(0, 1)

    def _looked_up(self, sites: Sequence[Rows]) -> NDArray[np.uint16]:
        counts, centres = np.zeros((len(NEIGHBOURS), len(sites), self._width), np.uint16), self._centres(sites)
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
                # Eight tests are added at once, each in a byte, which holds the total of a short run of neighbours.
                tests = (
                    np.unpackbits(self._tests.take(others, axis=0))
                    .reshape(*others.shape, 8 * self._tests.shape[1])
                    .view(np.uint64)
                )
                runs = (
                    tests.reshape(len(tests) // _RUN, _RUN, *tests.shape[1:])
                    .sum(axis=1)
                    .view(np.uint8)[..., : self._width]
                )
                counts[:, some] = [runs[: n // _RUN].sum(axis=0) for n in NEIGHBOURS]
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
            located = row_of(points.crashes)
            self._degrees[0, located], self._degrees[1, located] = points.longitude, points.latitude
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


def _sums(sites: Sequence[Rows], values: Callable[[Rows], NDArray]) -> Floats:
    """Add up each site's `values`, which have a column a crash. A few sites at a time, they stay in the CPU's cache."""
    sizes = np.array([len(site) for site in sites], np.intp)
    found, filled = np.zeros((len(sites), len(values(sizes[:0])))), np.flatnonzero(sizes)
    for some in np.split(filled, np.flatnonzero(np.diff(sizes[filled].cumsum() // _CRASHES_AT_ONCE)) + 1):
        own = values(np.concatenate([sizes[:0], *(sites[number] for number in some)]))
        kind = np.promote_types(own.dtype, np.int32)
        found[some] = np.add.reduceat(own, sizes[some].cumsum() - sizes[some], axis=1, dtype=kind).T
    return found


def _busiest(places: NDArray[np.int64]) -> list[Rows]:
    counts = np.bincount(places[places >= 0])
    best = np.argsort(-counts, kind="stable")[: min(MOST_PLACES, np.count_nonzero(counts > 1))]
    best.sort()
    numbers = np.full(len(counts) + 1, len(best), np.uint16)  # NumPy sorts these by radix; the last stands for -1
    numbers[best] = np.arange(len(best))
    return np.split(np.argsort(numbers[places], kind="stable")[: counts[best].sum()].copy(), counts[best].cumsum())[:-1]
