"""What a forecast may learn from: the crashes of the selected period, and nothing from outside it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.selection import Selection
from blackspot.spots.risk.counts import NONE_MATCHED, Placed, placed_on, required_strokes, spread_out, summed
from blackspot.spots.risk.features import Pieces, pieces_of
from blackspot.spots.street_places import on_covered_ground
from blackspot.store.queries import layers
from blackspot.store.queries.arrays import coded_table, years_of
from blackspot.store.queries.cells import by_place_only
from blackspot.streets.bulk import Flags, Floats, Rows
from blackspot.streets.strokes import Strokes
from blackspot.trends.coverage import covered_months
from blackspot.trends.period import years_covered

MOST_KM = 20_000
HALF_LIFE_YEARS = 6
_FURTHER = 0.01
ROAD_USERS = {"pedestrians": "involves_pedestrian", "cyclists": "involves_cyclist"}
_BEAR_ON_SEVERITY = ("involves_motorcycle", "involves_bus", "involves_goods", "vehicle_band", "dark")


@dataclass(frozen=True, eq=False)
class History:
    """Crashes of all kinds on the streets. The `chosen` ones meet the filter, and the others only tell of their place.

    Each lies on a `piece`, and has a `year` (0 if unknown) and coded `circumstances`. `covered` marks the pieces on the
    ground that the `period`'s records cover. The `seed` decides what is sampled or held back.
    """

    selection: Selection
    period: Selection
    pieces: Pieces
    placed: Placed
    piece: Rows
    year: NDArray[np.int16]
    chosen: Flags
    circumstances: NDArray[np.integer]
    covered: Flags
    seed: int

    @property
    def severe(self) -> bool:
        """Whether fatal and serious crashes are forecast. With none on record, all crashes are."""
        return bool((self.placed.ksi & self.chosen).any())

    @property
    def counted(self) -> Flags:
        """The crashes of the kind that is forecast."""
        return self.chosen & self.placed.ksi if self.severe else self.chosen

    def recency(self, used: Flags) -> Floats:
        """1 for a crash of the latest year that is used, less for older ones, and 0 for those not used."""
        weights, dated = _weights(self.year, self.year[used].max(initial=0)), used & (self.year > 0)
        return np.where(dated, weights, used * (weights[dated].mean() if dated.any() else 1))

    def count_methods(self, used: Flags) -> dict[str, Floats]:
        """The ways to rank by counts alone, each with its total on every piece. Older years count less.

        A little reaches further along the street, so that a list grows outwards once it has every crash.
        """
        taught, strokes = self.recency(used) * self.chosen, self.pieces.strokes
        weights = {"counts": self.placed.weights} | ({"past_ksi": self.placed.ksi} if self.severe else {})
        totals = np.column_stack([summed(strokes, self.placed.at_m, taught * own) for own in weights.values()])
        further = _FURTHER * self.pieces.kernels["along 200"].sums(totals)
        return {key: spread_out(strokes, totals[:, n]) + further[:, n] for n, key in enumerate(weights)}

    def yearly_total(self) -> float:
        """The counted crashes a year, older years counting less; with no dates, those of the whole records."""
        weights = self.recency(np.ones(len(self.year), bool))
        total, years = float(weights[self.counted].sum()), years_covered(self.selection)
        if not years or not self.year.any():
            return total
        months = covered_months(self.selection, by_own_years=True)
        share = (months.groupby(months.index.year).sum() / 12).reindex(years, fill_value=0).to_numpy()
        return total / float(_weights(np.array(years), self.year.max()) @ (share if share.any() else share + 1))


def _weights(years: NDArray, latest: int) -> Floats:
    return 0.5 ** ((int(latest) - years.astype(float)).clip(min=-100) / HALF_LIFE_YEARS)


def of_road_user(selection: Selection, road_user: str | None) -> Selection:
    """The selected crashes that involved one of ROAD_USERS, or all of them."""
    selection = selection.at("crash").counting("crashes")
    if road_user is None:
        return selection
    if road_user not in ROAD_USERS:
        raise ChoiceError(f"There is no forecast for “{road_user}”. Choose {' or '.join(ROAD_USERS)}.")
    if ROAD_USERS[road_user] not in selection.variables:
        raise MissingDataError(f"“{selection.version.dataset}” does not say which crashes involved {road_user}.")
    return selection.having(ROAD_USERS[road_user], "yes")


def everywhere(selection: Selection) -> Selection:
    """Without the filter on the place, since a street's forecast learns from all streets."""
    places = by_place_only(selection).filter.conditions
    others = tuple(own for own in selection.filter.conditions if own not in places)
    return selection.refiltered(conditions=others, place=None)


def history_of(selection: Selection, seed: int = 0) -> History:
    strokes, chosen = required_strokes(selection.version), selection.filter
    if (km := strokes.length_m.sum() / 1000) > MOST_KM:
        raise ChoiceError(
            f"Risk is forecast for up to {MOST_KM:,} km of street, and this layer has {km:,.0f}. Add the streets of a "
            "smaller area."
        )
    eras = tuple(own for own in chosen.conditions if own.variable.column == "year")
    period = selection.unfiltered().refiltered(years=chosen.years, dates=chosen.dates, conditions=eras)
    placed = placed_on(strokes, period)
    meets = np.isin(placed.crashes, placed.crashes if period == selection else placed_on(strokes, selection).crashes)
    if not meets.any():
        raise MissingDataError(NONE_MATCHED)
    table = coded_table(
        period, [name for name in (*ROAD_USERS.values(), *_BEAR_ON_SEVERITY) if name in period.variables]
    )
    rows, pieces = table.crashes.searchsorted(placed.crashes), pieces_of(strokes, layers.landmarks(selection.version))
    piece, year, covered = strokes.row_at(placed.at_m), years_of(period)[rows], covered_by(strokes, period)
    return History(selection, period, pieces, placed, piece, year, meets, table.codes[rows], covered, seed)


def covered_by(strokes: Strokes, period: Selection) -> Flags:
    """The pieces on the ground that these records cover. Elsewhere, to have had no crash says nothing."""
    if not period.version.has("longitude"):
        return np.ones(len(strokes), bool)
    middles, near_one = strokes.middles, spread_out(strokes, summed(strokes, placed_on(strokes, period).at_m)) > 0
    return on_covered_ground(period, np.column_stack([middles.real, middles.imag])) | near_one
