"""The crashes to expect at sites, split so finely that no two parts share a crash, and who is hurt in each part.

A cell is one combination of kinds, such as dark and pedestrian but not wet, at one severity.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blackspot.appraisal.layout import street_place_of
from blackspot.appraisal.measures import Severity
from blackspot.appraisal.severity import ROAD_FIELDS, RoadLifts, tendency_variance
from blackspot.errors import MissingDataError
from blackspot.records.fields import FIELDS, UNKNOWN
from blackspot.records.selection import Selection
from blackspot.records.weights import SeverityWeights
from blackspot.sites.countermeasures import Countermeasure
from blackspot.sites.diagnosis import Estimates, busy_places
from blackspot.sites.kinds import KindTable, Rows
from blackspot.spots.extents import STREET_COLUMNS, BetweenPosts, MapSquare, Whereabouts
from blackspot.spots.find import Spot, SpotList
from blackspot.spots.members import rows_of_all
from blackspot.spots.screening.candidates import Candidates
from blackspot.spots.screening.expected import by_expected
from blackspot.spots.screening.safety_performance import expected_crashes
from blackspot.spots.street_places import street_places
from blackspot.stats.shrunk_shares import Floats
from blackspot.store import casualties
from blackspot.store.queries.arrays import coded_table
from blackspot.trends.coverage import covered_months
from blackspot.trends.period import years_covered

SEVERITIES: tuple[Severity, ...] = get_args(Severity)
HURT = SEVERITIES[:4]
ROAD_USERS = (*(user for user in FIELDS["road_user"].values if user != UNKNOWN), UNKNOWN)
_FLAGS = {"involves_pedestrian": "pedestrian", "involves_cyclist": "cyclist", "involves_motorcycle": "motorcyclist"}
_PASSING_CONDITIONS = ("surface", "weather", "light", "time")  # families of fields
_MOST_SAMPLED, _SWEEPS = 300_000, 30
_PRIOR_CRASHES = 50  # how much the prior is worth, for a combination's severities and casualties


def years_of(selection: Selection) -> float:
    """How many years of records the Selection covers."""
    if not (years := years_covered(selection)):
        raise MissingDataError(f"“{selection.version.dataset}” has no dates in this period, so no crashes a year.")
    months = covered_months(selection, by_own_years=True)
    return float(months[months.index.year.isin(years)].sum()) / 12 or float(len(years))


def expected_at(selection: Selection, spots: Sequence[Spot]) -> tuple[Floats, Floats]:
    """Each spot's empirical Bayes expected crashes over the whole period, and their standard deviation."""
    expected, sd = np.zeros((2, len(spots)))
    alike: dict[tuple[str, float], list[int]] = defaultdict(list)
    where, on_streets = Whereabouts(selection), defaultdict[str, dict[int, int]](dict)
    for i, spot in enumerate(spots):
        if place := street_place_of(where, spot):
            on_streets[place[0].kind][i] = place[1]
        elif spot.crashes:
            alike[_size_class(spot)].append(i)
    for kind, places in on_streets.items():
        model, rows, theirs = expected_crashes(selection, kind), list(places), list(places.values())
        expected[rows], sd[rows] = np.nan_to_num([model.expected[theirs], model.sd[theirs]])
    for (method, radius_m), rows in alike.items():
        own = tuple(spots[i] for i in rows)
        listed = SpotList(selection, len(own), radius_m, method, own, 0, 0, 0)
        found = by_expected(Candidates(listed, own, SeverityWeights()))
        expected[rows], sd[rows] = found.value, found.sd
    return expected, sd


def _size_class(spot: Spot) -> tuple[str, float]:
    """The method whose places a spot is compared with, and their radius. Shapes of much the same area share one."""
    if isinstance(spot.extent, MapSquare):
        return "squares", 0
    if isinstance(spot.extent, BetweenPosts):
        return "posts", spot.length_m
    if spot.is_disc:
        return "coverage", spot.radius_m
    radius_m = math.sqrt(spot.area_m2 / math.pi) or spot.radius_m
    return "coverage", 50 * 2 ** (round(2 * math.log2(max(radius_m, 10) / 50)) / 2)


class CrashMix:
    """How a Selection's kinds overlap, and the severities and casualties of each combination.

    Only the `named` rows of the table of countermeasures count as kinds.

    `of_kind` says which combinations are of each kind, by key. `hurt` is the casualties in one crash, by combination,
    the crash's severity, road user and their own severity.
    """

    def __init__(self, selection: Selection, rows: tuple[Countermeasure, ...], named: frozenset[str]) -> None:
        self._kinds = KindTable(selection, [row for row in rows if row.name in named])
        self._selection, self._rows = selection, rows
        flags = [name for name in _FLAGS if name in selection.countable]
        self._table = coded_table(selection, ["severity", *flags])
        ranks = [SEVERITIES.index(state) if state in SEVERITIES else -1 for state in self._table.states[0]]
        self._severity = np.array(ranks, np.int8)[self._table.codes[:, 0]]
        graded = np.flatnonzero(self._severity >= 0)
        if not len(graded):
            raise MissingDataError("None of these crashes has a recorded severity, so none can be valued.")
        sample = graded[:: len(graded) // _MOST_SAMPLED + 1]
        self._user = np.full(len(self._table), len(ROAD_USERS) - 1, np.int8)  # the most vulnerable one involved
        for column, name in reversed(list(enumerate(flags, 1))):
            involved = np.array([state == "yes" for state in self._table.states[column]])
            self._user[involved[self._table.codes[:, column]]] = ROAD_USERS.index(_FLAGS[name])

        tested = np.column_stack([self._kinds.tested(sample)[0], self._user[sample]]).astype(np.uint8)
        whole = np.ascontiguousarray(tested).view(f"V{tested.shape[1]}").ravel()
        _, first, combination = np.unique(whole, return_index=True, return_inverse=True)
        self._members, user = tested[first, :-1].astype(bool), tested[first, -1]
        self.of_kind: dict[str, NDArray[np.bool_]] = {}
        for kind, members in zip(self._kinds.kinds, self._members.T, strict=True):
            if members.any():
                self.of_kind[kind.key] = self.of_kind.get(kind.key, False) | members

        cell, shape = combination * len(SEVERITIES) + self._severity[sample], (len(first), len(SEVERITIES))
        crashes = np.bincount(cell, minlength=math.prod(shape)).reshape(shape).astype(float)
        self._usual = crashes.sum(axis=1) / len(sample)
        alike = (user[:, None] == np.arange(len(ROAD_USERS))).astype(float)
        by_user = _shrunk(alike.T @ crashes, (alike.T @ crashes.sum(axis=1))[:, None], crashes.sum(0) / len(sample))
        self._severities = _shrunk(crashes, crashes.sum(axis=1, keepdims=True), by_user[user])

        hurt = self._casualties(selection, sample, cell, shape)
        one_each = np.eye(len(ROAD_USERS))[:, None, :, None] * np.eye(len(SEVERITIES), len(HURT))[None, :, None, :]
        counted = (alike.T @ crashes)[..., None, None]
        usual = np.where(counted > 0, np.tensordot(alike.T, hurt, 1) / counted.clip(min=1), one_each)
        self.hurt: Floats = _shrunk(hurt, crashes[..., None, None], usual[user])
        roads, levels = _roads_of(selection, self._table.crashes)
        # A forecast knows a site's kinds of crash, which tell something of its road. Its own record is judged by users.
        beyond_kinds, beyond_users = (
            RoadLifts(roads[sample], levels, self._severity[sample], own)
            for own in (self._severities[combination], by_user[self._user[sample]])
        )
        # Crashes of one setting have the same road and road user, and so the same lifts and chance of being severe.
        levels = [len(ROAD_USERS), *levels]
        self._setting, settings = pd.factorize(np.ravel_multi_index((self._user, *roads.T), levels))
        users, *features = np.unravel_index(settings, levels)
        self._lifts = beyond_kinds.on(np.column_stack(features))
        chances = by_user[users] * beyond_users.on(np.column_stack(features))
        self._chance_severe = chances[:, :2].sum(axis=1) / chances.sum(axis=1)

    def _casualties(self, selection: Selection, sample: NDArray, cell: NDArray, shape: tuple[int, int]) -> Floats:
        """The sampled casualties in each cell. A crash has at least one of its own severity, if none is recorded."""
        hurt = np.zeros((math.prod(shape), len(ROAD_USERS), len(HURT)))
        silent = self._severity[sample] < len(HURT)
        if casualties.records_casualties(selection.version):
            crashes = self._table.crashes[sample]
            sampled = selection if len(sample) == len(self._table) else selection.among(crashes)
            people = casualties.each_casualty(sampled, "severity", "road_user")
            row = crashes.searchsorted(people["crash"].to_numpy())
            user, degree = (_positions(people, *own) for own in (("road_user", ROAD_USERS), ("severity", HURT)))
            np.add.at(hurt, (cell[row], user, degree), people["number"].to_numpy())
            silent[row] = False
        np.add.at(hurt, (cell[silent], self._user[sample][silent], self._severity[sample][silent]), 1)
        return hurt.reshape(*shape, *hurt.shape[1:])

    def shares(self, spots: Sequence[Spot], estimates: Estimates) -> Floats:
        """Each spot's share of its crashes in each cell. They add to 1, and each kind has its posterior share.

        The Selection's combinations are raked to those shares, which keeps the odds ratios between kinds.
        """
        severities = self._severities * self._severity_lifts(spots)[:, None]
        found: Floats = severities * (self._raked(estimates) / severities.sum(axis=2))[..., None]
        return found

    def main_kinds(self, shares: Floats) -> list[set[str]]:
        """For each site's `shares`, the keys of the kinds that make up more than half of its expected crashes.

        The weather and the hour are left out: where half of all crashes are on snow, that is no fault of one site.
        """
        passing = {own.name for own in self._kinds.table.fields if (own.family or own.name) in _PASSING_CONDITIONS}
        left_out = {kind.key for kind in self._kinds.kinds if not passing.isdisjoint(kind.conditions)}
        members = np.array([*self.of_kind.values()]).reshape(-1, shares.shape[1])
        are_most = (shares.sum(axis=2) @ members.T > 0.5).tolist()
        return [set(compress(self.of_kind, own)) - left_out for own in are_most]

    def _raked(self, estimates: Estimates) -> Floats:
        """Each site's share in each combination."""
        shares, margins = np.repeat(self._usual[:, None], len(estimates.share), axis=1), []
        estimated = dict(zip(estimates.kinds, estimates.share.T, strict=True))
        for kind, members in zip(self._kinds.kinds, self._members.T, strict=True):
            if (usual := self._usual @ members) and not members.all():
                share = np.clip(estimated.get(kind, usual), 1e-6, 1 - 1e-6)
                margins.append((np.flatnonzero(members), share / (1 - share)))
        for _ in range(_SWEEPS):
            total = np.ones(shares.shape[1])
            for members, odds in margins:  # only a kind's own combinations move, and the total is put right afterwards
                own = shares[members]
                now = own.sum(axis=0)
                factor = odds * (total - now).clip(min=1e-12 * total) / now.clip(min=1e-12 * total)
                shares[members], total = own * factor, total + now * (factor - 1)
            shares /= shares.sum(axis=0)
        return shares.T

    def _severe(self, owners: Rows, rows: Rows, sites: int) -> list[Floats]:
        """Each site's fatal or serious crashes, and the sums of the usual chances of that and of their squares."""
        is_graded = self._severity[rows] >= 0
        owners, rows = owners[is_graded], rows[is_graded]
        chance = self._chance_severe[self._setting[rows]]
        return [np.bincount(owners, own, sites).astype(float) for own in (self._severity[rows] < 2, chance, chance**2)]

    @cached_property
    def _variance(self) -> float:
        """The busy places show how far a spot's own severities can be believed."""
        places = busy_places(self._selection, self._rows)
        owners = np.arange(len(places)).repeat([len(rows) for rows in places])
        return tendency_variance(*self._severe(owners, np.concatenate([owners[:0], *places]), len(places)))

    def _severity_lifts(self, spots: Sequence[Spot]) -> Floats:
        """Deaths and serious injuries are pooled at a site, since which of them a crash brings is largely chance."""
        owners, rows = rows_of_all(self._table, spots)
        crashes = np.bincount(owners, minlength=len(spots))[:, None]
        sums = np.column_stack([np.bincount(owners, own[self._setting[rows]], len(spots)) for own in self._lifts.T])
        lifts: Floats = np.where(crashes, sums / crashes.clip(min=1), 1)
        seen, usual, _ = self._severe(owners, rows, len(spots))
        lifts[:, :2] *= ((1 + self._variance * seen) / (1 + self._variance * usual))[:, None]
        return lifts


def _positions(people: pa.Table, name: str, values: Sequence[str]) -> NDArray[np.integer]:
    """Where each person's value is among these. Any other, or none, is given -1: the last, which is the unknown one."""
    if name not in people.column_names:
        return np.full(len(people), -1)
    found: NDArray[np.integer] = pc.index_in(people[name].cast(pa.string()), pa.array(values)).fill_null(-1).to_numpy()
    return found


def _roads_of(selection: Selection, crashes: NDArray) -> tuple[NDArray[np.integer], list[int]]:
    """Each crash's road, coded, and the number of each column's codes. The first tells junctions from sections."""
    kinds = np.zeros(len(crashes), np.int8)
    for code, kind in enumerate(STREET_COLUMNS, 1):
        if places := street_places(selection.version, kind):
            kinds[np.isin(crashes, places.placed(selection)[0])] = code
    table = coded_table(selection, [name for name in ROAD_FIELDS if name in selection.countable])
    return np.column_stack([kinds, table.codes]), [len(STREET_COLUMNS) + 1, *map(len, table.states)]


def _shrunk(sums: Floats, crashes: Floats, usual: Floats) -> Floats:
    return (sums + _PRIOR_CRASHES * usual) / (crashes + _PRIOR_CRASHES)
