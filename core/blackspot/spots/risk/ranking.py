"""The riskiest lengths of street, up to a total length."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import shapely

from blackspot.errors import ChoiceError
from blackspot.phrasing.quantities import fine_percent
from blackspot.records.selection import Selection
from blackspot.spots.risk.counts import in_chosen_place, summed
from blackspot.spots.risk.forecast import forecast
from blackspot.spots.risk.history import of_road_user
from blackspot.spots.risk.reasons import reasons
from blackspot.spots.risk.sections import joined, ranking
from blackspot.spots.risk.trial import Trial, subject_of
from blackspot.store.queries.arrays import placing
from blackspot.trends.period import period


@dataclass(frozen=True)
class RiskySection:
    """A length of one street, with the junctions on it. `expected` is a year's; `line` is WKT, longitude first."""

    rank: int
    name: str
    length_m: float
    expected: float
    crashes: int
    ksi: int
    reasons: tuple[str, ...]
    longitude: float
    latitude: float
    line: str = field(repr=False)


@dataclass(frozen=True, eq=False)
class StreetRisk:
    """The worst `sections` within `km`, of `street_m` in all, on which `total` of `subject` are expected in a year."""

    selection: Selection
    km: float
    subject: str
    severe: bool
    sections: tuple[RiskySection, ...]
    street_m: float
    total: float
    by_model: bool
    trial: Trial | None
    left_out: str

    @property
    def finding(self) -> str:
        length_m, held = (sum(getattr(own, key) for own in self.sections) for key in ("length_m", "expected"))
        if not self.sections:
            return f"No length of street fits in {self.km:g} km here. Choose more kilometres, or a wider place."
        when = period(self.selection)
        return (
            f"The riskiest {length_m / 1000:,.1f} km, {fine_percent(length_m / self.street_m)} of the streets, can "
            f"expect {_amount(held)} of the {_amount(self.total)} {self.subject} "
            + (f"a year ({fine_percent(held / self.total)}), going by {when}." if when else "in as long again.")
        )

    @property
    def basis(self) -> str:
        """Whether the model or the counts made the forecast, and why."""
        if self.trial is None:
            return "There are too few crashes to try a model, so past counts are used."
        if self.by_model:
            return "The model beat past counts on crashes held back from it, so it is used."
        return "The model did not beat past counts on crashes held back from it, so the counts are used."

    @property
    def notes(self) -> list[str]:
        plain = "" if self.severe else "No selected crash on these streets is known to be serious, so all are forecast."
        undated = "" if period(self.selection) else "The records have no dates, so the figures are not yearly."
        return list(filter(None, (self.basis, plain, undated, self.left_out)))

    def rows(self) -> list[dict[str, Any]]:
        """Where all crashes are forecast, `expected_ksi` is unknown, and `expected_crashes` is given."""
        return [
            {"rank": own.rank, "name": own.name, "length_m": round(own.length_m, 1), "expected_ksi": None}
            | {self.column: float(f"{own.expected:.4g}"), "crashes": own.crashes}
            | ({"ksi": own.ksi} if self.severe else {})
            | {key: getattr(own, key) for key in ("reasons", "longitude", "latitude", "line")}
            for own in self.sections
        ]

    @property
    def column(self) -> str:
        return "expected_ksi" if self.severe else "expected_crashes"

    def table(self) -> pd.DataFrame:
        table = pd.DataFrame([row | {"reasons": "; ".join(row["reasons"])} for row in self.rows()])
        return table.rename(columns={"line": "outline"}).dropna(axis="columns", how="all")


def street_risk(
    selection: Selection,
    *,
    km: float = 100,
    road_user: str | None = None,
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
) -> StreetRisk:
    """The lengths of street with most fatal and serious crashes to come for each kilometre, up to `km` in all."""
    if not 0 < km < math.inf:
        raise ChoiceError(f"A list cannot have {km:g} km of street. Choose more than 0.")
    selection = of_road_user(selection, road_user)
    found = forecast(selection, seed, progress)
    progress(0.9)
    history, strokes = found.history, found.history.pieces.strokes
    inside = in_chosen_place(strokes, selection)
    expected = found.expected * inside
    rows = ranking(strokes, found.ranked_by, inside & history.covered, lambda own: own.up_to(1000 * km)).up_to(
        1000 * km
    )
    listed = joined(strokes, rows, expected)
    past = (summed(strokes, history.placed.at_m, history.chosen & own) for own in (True, history.placed.ksi))
    spans, (held, crashes, ksi) = listed.spans, map(listed.totals, (expected, *past))
    lines = shapely.to_wkt(spans.lines(np.arange(len(spans))), rounding_precision=7)
    described = zip(reasons(found, listed), spans.middles.round(6).tolist(), lines, strict=True)
    sections = tuple(
        RiskySection(
            row + 1,
            spans.street_and_name(row)[1],
            float(spans.length_m[row]),
            float(held[row]),
            int(crashes[row]),
            int(ksi[row]),
            why,
            middle.real,
            middle.imag,
            line,
        )
        for row, (why, middle, line) in enumerate(described)
    )
    subject = subject_of(history) + f" with {road_user}" * bool(road_user)
    street_m, beyond_m = (float(strokes.length_m[inside & own].sum()) for own in (history.covered, ~history.covered))
    totals = placing(history.selection)
    off = (totals.ksi if history.severe else totals.crashes) - int(history.counted.sum())
    left_out = [f"{off:,} past {subject} that are on none of the dataset's streets"] * bool(off)
    left_out += [f"{beyond_m / 1000:,.0f} km of street beyond the ground that the records cover"] * (beyond_m >= 1000)
    told = f"Left out: {', and '.join(left_out)}." if left_out else ""
    total = float(expected.sum())
    return StreetRisk(
        selection, km, subject, history.severe, sections, street_m, total, found.by_model, found.trial, told
    )


def _amount(crashes: float) -> str:
    return f"{crashes:,.0f}" if crashes >= 10 else f"{crashes:.2g}"
