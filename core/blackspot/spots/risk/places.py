"""The forecast for every junction and section of the street network, those with no crash so far included."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from blackspot.arrays import ragged
from blackspot.records.selection import Selection
from blackspot.spots.risk.counts import in_chosen_place, required_strokes
from blackspot.spots.risk.features import nearest_junction
from blackspot.spots.risk.forecast import forecast
from blackspot.spots.street_places import StreetPlaces
from blackspot.store.queries.arrays import marks
from blackspot.streets.bulk import Floats
from blackspot.streets.parts import NONE

_STEP_M, _JUNCTION_REACH_M = 10, 60


@dataclass(frozen=True, eq=False)
class PlaceRisk:
    """Crashes a year at each of the network's `junctions` and `sections`; NaN beyond the records or the chosen place.

    They are the fatal and serious ones if `severe`, and else all crashes, since the records tell of no serious one.
    """

    junctions: Floats
    sections: Floats
    severe: bool
    by_model: bool


def expected_ksi(selection: Selection, seed: int = 0) -> PlaceRisk:
    """The fatal and serious crashes to expect in a year at each junction and each section of the street network.

    The street near a junction gives it the share that junctions have of the crashes at that distance.
    """
    found = forecast(selection, seed)
    history, pieces = found.history, found.history.pieces
    strokes, network = pieces.strokes, pieces.strokes.network
    # Slivers lie on one edge and are short, so that even the shortest section has its part.
    parts = np.ceil(network.edges.length_m[strokes.edges] / _STEP_M).astype(np.intp).clip(min=1)
    nth, part = ragged(parts)
    length_m = (network.edges.length_m[strokes.edges] / parts)[nth]
    start_m = strokes.edge_m[nth] + length_m * part
    bounds = np.column_stack([pieces.at_m - pieces.length_m / 2, pieces.at_m + pieces.length_m / 2]).ravel()
    so_far = np.repeat(np.r_[0, np.cumsum(found.expected)], 2)[1:-1]
    before, after = (np.interp(at_m, np.maximum.accumulate(bounds), so_far) for at_m in (start_m, start_m + length_m))
    expected, middle_m = after - before, start_m + length_m / 2

    edge, into_m = strokes.edge_at(middle_m)
    junction, away_m = nearest_junction(network, edge, into_m)
    band = (away_m // _STEP_M).astype(np.intp)
    own_band = band[start_m.searchsorted(history.placed.at_m, "right") - 1]
    at_one = np.isin(history.placed.crashes, marks(history.selection, "junction_id").crashes)
    junctions, crashes = (np.bincount(own_band, own * history.chosen, band.max() + 1) for own in (at_one, 1))
    usual = np.arange(len(crashes)) < 2  # within 20 m; it decides where there are no crashes to go by
    share = ((junctions + usual) / (crashes + 1))[band] * (away_m < _JUNCTION_REACH_M)
    section = network.edges.section[edge]
    share = np.where(section == NONE, 1, share * (junction != NONE))
    inside = (history.covered & in_chosen_place(strokes, selection))[strokes.row_at(middle_m)]

    def totals(place: np.ndarray, own: Floats, count: int) -> Floats:
        known = np.bincount(place[inside & (place != NONE)], minlength=count) > 0
        return np.where(known, np.bincount(place[place != NONE], own[place != NONE], count), np.nan)

    return PlaceRisk(
        totals(np.where(share > 0, junction, NONE), expected * share, len(network.junctions)),
        totals(section, expected * (1 - share), len(network.sections)),
        history.severe,
        found.by_model,
    )


def place_table(selection: Selection, seed: int = 0) -> pd.DataFrame:
    """A row for each junction and section that has a forecast, the riskiest first, with its past crashes."""
    found, network = expected_ksi(selection, seed), required_strokes(selection.version).network
    column, tables = "expected_ksi" if found.severe else "expected_crashes", []
    for kind, expected in (("junction", found.junctions), ("section", found.sections)):
        places = StreetPlaces(network, f"{kind}s")
        columns = {"kind": kind, "id": places.parts.ids, "name": places.parts.names, column: expected}
        columns |= {"crashes": places.counts(selection)}
        tables.append(
            pd.DataFrame(columns | dict(zip(("longitude", "latitude"), places.centres.round(6).T, strict=True)))
        )
    return pd.concat(tables).dropna().sort_values(column, ascending=False, kind="stable", ignore_index=True)
