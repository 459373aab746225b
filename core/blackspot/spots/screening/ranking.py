"""A list of black spots ranked on a chosen measure, with an interval for each rank."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from blackspot.errors import MissingDataError
from blackspot.records.selection import Selection
from blackspot.records.weights import SeverityWeights
from blackspot.spots.disc import LEAST_CRASHES
from blackspot.spots.extents import StreetPlace
from blackspot.spots.find import MOST_SPOTS, Spot, SpotList, find_spots
from blackspot.spots.members import crashes_in
from blackspot.spots.names import made_distinct
from blackspot.spots.screening.candidates import Candidates, Measure
from blackspot.spots.screening.registry import DEFAULT_RANKING, RANKINGS, Ranking, call, ranking_named
from blackspot.spots.screening.shortlist import shortlisted
from blackspot.spots.screening.trend import spot_trends
from blackspot.store.queries.arrays import severe_crashes
from blackspot.trends.comparability import Break

_CANDIDATES_A_SPOT, _LEAST_CANDIDATES = 3, 300
_DRAWS, _STAND_INS = 400, 2
_LIKELY = (0.05, 0.95)


def rankings_for(selection: Selection, *, for_public: bool = False) -> dict[str, str]:
    """The names and labels of the rankings that the dataset allows."""
    offered = {name: own for name, own in RANKINGS.items() if own.public or not for_public}
    return {name: own.label for name, own in offered.items() if not own.needs or call(own.needs, selection)}


@dataclass(frozen=True)
class Listing:
    """Every setting of a list. The same Selection and Listing give the same spot at each rank, on any page."""

    top: int = 100
    radius_m: float = 50.0
    method: str | None = None
    rank_by: str = DEFAULT_RANKING
    weights: SeverityWeights = field(default_factory=SeverityWeights)
    seed: int = 0

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """Build one from `settings`, ignoring other keys and None. The weights are text, such as "5,3,1"."""
        given = {own.name: settings[own.name] for own in fields(cls) if settings.get(own.name) is not None}
        if "weights" in given:
            given["weights"] = SeverityWeights.from_text(given["weights"])
        return cls(**given)

    @property
    def ranking(self) -> Ranking:
        return ranking_named(self.rank_by)

    def reaching(self, rank: int) -> Self:
        """These settings, with the list lengthened if need be to include this rank."""
        return replace(self, top=min(rank, MOST_SPOTS)) if rank > self.top else self

    def recipe(self) -> dict[str, object]:
        return vars(self) | {"weights": str(self.weights)}


@dataclass(frozen=True, eq=False)
class Screening:
    """A ranked list of black spots. `figures` has a row for each spot of `spot_list`, in its order.

    `rank_low` and `rank_high` bound a 90% interval for the true rank; the latter is None if it has no upper bound.
    `course` is the spot's trend: the years from `split_year` on, against the earlier ones since `last_break`.
    """

    spot_list: SpotList
    listing: Listing
    figures: tuple[Mapping[str, object], ...]
    split_year: int | None
    note: str
    last_break: Break | None = None


def ranked_spots(selection: Selection, listing: Listing) -> SpotList:
    """The list that `screen` gives, for callers that need none of its figures."""
    if listing.rank_by == DEFAULT_RANKING:  # the method's own order, which needs no further candidates
        return find_spots(
            selection, top=listing.top, radius_m=listing.radius_m, method=listing.method, seed=listing.seed
        )
    return screen(selection, listing).spot_list


def screen(selection: Selection, listing: Listing) -> Screening:
    """Find the selection's black spots and rank them (network screening)."""
    ranking, candidates = listing.ranking, _candidates(selection, listing)
    found, listing = candidates.found, replace(listing, method=candidates.found.method)
    if not candidates.spots and not (found.is_of_streets and found.spots):
        return Screening(replace(found, top=listing.top), listing, (), None, "")
    measure: Measure = call(ranking.measure, candidates)
    order = np.arange(len(candidates.spots)) if listing.rank_by == DEFAULT_RANKING else _best_first(candidates, measure)
    if not len(order):
        label = ranking.label.lower()
        raise MissingDataError(f"No black spot can be ranked by {label}. Widen the filter, or rank another way.")

    low, high = _likely_ranks(measure, order, listing.seed, more_beyond=_has_more_beyond(candidates))
    columns = {"weighted": candidates.weighted[0]} | {key: measure.columns[key] for key in ranking.keys}
    chosen = order[: listing.top].tolist()
    spots = _renumbered([candidates.spots[row] for row in chosen])
    trends = spot_trends(replace(candidates, spots=spots))
    figures = tuple(
        {"rank_low": low[place], "rank_high": high[place], "course": trends.marks[place]}
        | {name: values[row].item() for name, values in columns.items()}
        for place, row in enumerate(chosen)
    )
    listed, note = replace(found, top=listing.top, spots=spots), f"{ranking.explanation} {measure.note}".strip()
    return Screening(listed, listing, figures, trends.split_year, note, trends.last_break)


def _candidates(selection: Selection, listing: Listing) -> Candidates:
    """The places with most crashes. For severity, also those with most serious ones, however few others they have."""
    find = partial(find_spots, radius_m=listing.radius_m, seed=listing.seed)
    many = min(max(_CANDIDATES_A_SPOT * listing.top, _LEAST_CANDIDATES), MOST_SPOTS)
    found = find(selection, top=many if 1 <= listing.top <= MOST_SPOTS else listing.top, method=listing.method)
    spots = found.spots
    if found.is_of_streets:
        own = Candidates(found, spots, listing.weights)
        return shortlisted(own, listing.ranking, many) if listing.ranking.shortlist else own
    if listing.ranking.by_severity and len(severe := severe_crashes(found.selection)):
        worst = find(found.selection.among(severe), top=many, method=found.method).spots
        spots += tuple(
            replace(spot, crashes=len(members), members=tuple(members.tolist()))
            for spot, members in zip(worst, crashes_in(found.selection, worst), strict=True)
        )
    if listing.rank_by != DEFAULT_RANKING:  # the disc of a map's node may hold one crash, or none
        spots = tuple(spot for spot in spots if spot.crashes >= LEAST_CRASHES)
    return Candidates(found, spots, listing.weights)


def _has_more_beyond(candidates: Candidates) -> bool:
    found = candidates.found
    return len(candidates.spots if found.is_of_streets else found.spots) == found.top


def _best_first(candidates: Candidates, measure: Measure) -> NDArray[np.intp]:
    """Order the candidates, dropping any that shares a crash with a better one. Ties go to more crashes."""
    taken: set[int] = set()
    kept = []
    for row in np.lexsort((-candidates.crashes, -measure.value))[: np.count_nonzero(~np.isnan(measure.value))]:
        spot: Spot = candidates.spots[row]
        if taken.isdisjoint(spot.members):
            taken.update(spot.members)
            kept.append(row)
    return np.array(kept, dtype=np.intp)


def _renumbered(spots: Sequence[Spot]) -> tuple[Spot, ...]:
    """Give the spots their ranks and distinct names, since candidates may come from two lists."""
    if spots and isinstance(spots[0].extent, StreetPlace):  # whose names are distinct already, and fixed
        return tuple(replace(spot, rank=rank) for rank, spot in enumerate(spots, start=1))
    names = made_distinct([spot.name for spot in spots], [(spot.longitude, spot.latitude) for spot in spots])
    return tuple(replace(spot, rank=i + 1, name=names[i]) for i, spot in enumerate(spots))


def _likely_ranks(
    measure: Measure, order: NDArray[np.intp], seed: int, *, more_beyond: bool
) -> tuple[list[int], list[int | None]]:
    """Simulate 90% intervals for the ranks: draw each spot's true value many times, and rank every draw.

    Places beyond the candidates could overtake them too. Copies of the weakest candidates stand in for those, and
    an interval that reaches down to them has no upper bound.
    """
    weakest = order[len(order) - len(order) // 3 :] if more_beyond else order[:0]
    drawn = np.concatenate([order, np.tile(weakest, _STAND_INS)])
    events, own = measure.events[drawn].clip(min=1), np.arange(1, len(order) + 1)
    noise = (np.random.default_rng(seed).gamma(events, size=(_DRAWS, len(drawn))) - events) / np.sqrt(events)
    draws = measure.value[drawn] + measure.sd[drawn] * noise
    ranks = np.argsort(np.argsort(-draws, axis=1), axis=1)[:, : len(order)] + 1
    low, high = np.quantile(ranks, _LIKELY, axis=0, method="nearest")
    highs = [rank if rank <= len(order) - len(weakest) else None for rank in np.maximum(high, own).tolist()]
    return np.minimum(low, own).tolist(), highs
