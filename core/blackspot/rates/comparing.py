"""Areas compared by their crashes or casualties per head, or per vehicle-km."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely

from blackspot.errors import MissingDataError
from blackspot.phrasing.quantities import in_series, some
from blackspot.phrasing.years import years_in_words
from blackspot.rates.denominators import ages_asked, ages_in_words, nearest_years, of_ages
from blackspot.rates.exposure import ALL_AGES, ANY_YEAR, Exposure
from blackspot.rates.joining import Join, join
from blackspot.records.selection import Selection
from blackspot.stats.funnel import Funnel
from blackspot.store import casualties
from blackspot.store.counts import count_by
from blackspot.store.queries import layers
from blackspot.store.queries.cells import bounds, by_place_only
from blackspot.store.results import always_cached
from blackspot.trends.coverage import EXPECTED_IN_A_GAP, covered_months
from blackspot.trends.period import period, years_covered

HIGHER, LOWER, USUAL = "Higher", "Lower", "Within the limits"
# An area with less than this share of the usual crashes is taken to be covered only in part.
_FEWEST_IF_COVERED = 0.1
# A name that matched only without “City of” or the like must give a rate within this factor of the usual one.
_LOOSE_FACTOR = 4
_WHOLE = 0.99  # the share of an area's crashes that a filter by place must keep
_WORTH_SAYING = 0.05  # the share that is left out, from which the finding says so
_LIMITS = {
    "population": "Crashes count where they happen and people where they live, so centres and areas with through "
    "traffic look worse than they are for their residents.",
    "travel": "The distance is that of all the table's traffic, whatever the filter. Motorways lower an area's rate, "
    "and walking and cycling raise it.",
}


@dataclass(frozen=True, eq=False)
class Rates:
    """`areas` has a row for each area compared, the highest shrunken rate first. `exposure` is in the units of `per`.

    `unmatched` lists what was left out, on the side of the `records` or of the `table`, and why.
    """

    selection: Selection
    field: str
    per: str
    exposure_unit: str
    areas: pd.DataFrame
    funnel: Funnel
    unmatched: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def unit(self) -> str:
        return f"{self.selection.count} {self.per}"

    @property
    def finding(self) -> str:
        lost = int(self.unmatched["count"].sum())
        share = lost / max(lost + self.areas["count"].sum(), 1)
        left_out = f" Areas with {share:.0%} of the {self.selection.count} are left out."
        return self._verdict() + left_out * bool(share >= _WORTH_SAYING)

    def _verdict(self) -> str:
        high = self.areas[self.areas["verdict"] == HIGHER]
        opening = f"{figure(self.funnel.rate)} {self.unit} in {period(self.selection)}"
        if len(self.areas) == 1:
            return f"{self.areas['area'].iloc[0]} had {opening}."
        opening = f"The {len(self.areas):,} areas had {opening}"
        if high.empty:
            return f"{opening}, and none is above the 95% limits."
        named = in_series([f"{row.area} ({figure(row.rate)})" for row in high.head(3).itertuples()])
        if len(high) > 3:
            return f"{opening}; {len(high):,} are above the 95% limits, led by {named}."
        return f"{opening}; only {named} {'is' if len(high) == 1 else 'are'} above the 95% limits."

    def as_json(self) -> dict[str, object]:
        return {
            "finding": self.finding,
            "count": self.selection.count,
            "unit": self.unit,
            "exposure_unit": self.exposure_unit,
            "rate": self.funnel.rate,
            "between_area_variance": self.funnel.between,
            "areas": self.areas.to_dict("records"),
            "unmatched": self.unmatched.to_dict("records"),
            "notes": list(self.notes),
        }


def figure(rate: float) -> str:
    return f"{rate:,.0f}" if rate >= 100 else f"{rate:.1f}" if rate >= 1 else f"{rate:.2f}"


@always_cached
def compare_areas(selection: Selection, table: Exposure) -> Rates:
    selection = replace(selection.at("crash"), grouping=None)
    selection.require("year")
    joined, months = join(selection.version, table), covered_months(_by_time_only(selection))
    shares = (months * months.index.days_in_month / (365 + months.index.is_leap_year)).groupby(months.index.year).sum()
    if (shares := shares[(shares > 0) & shares.index.isin(years_covered(_by_time_only(selection)))]).empty:
        raise MissingDataError("The records cover none of the chosen period.")
    everyone, runs = of_ages(table, [ALL_AGES]), ages_asked(selection)
    of_age = of_ages(table, runs) if runs else None
    if (figures := everyone if of_age is None else of_age) is None or figures.empty:
        raise MissingDataError(f"{table.source} has only some ages. Filter by those, or add a table of all ages.")

    def by_area(own: pd.Series, years: list[int]) -> list[pd.DataFrame]:
        rows = list(joined.rows.values())
        return [each.reindex(rows).set_axis(list(joined.rows)) for each in nearest_years(own, years)]

    years, on_record = shares.index.tolist(), _by_year(count_by(selection.unfiltered(), joined.field, "year"))
    yearly, taken = by_area(figures, years)
    sizes = by_area(figures if everyone is None else everyone, years)[0].mean(axis=1)
    left_out = joined.missing | _not_covered(selection, joined, on_record.sum(axis=1), sizes)
    left_out |= dict.fromkeys(yearly.index[~(yearly > 0).all(axis=1)], "The table has no figure for it")
    chosen, cut = _in_place(selection, joined.field, on_record.sum(axis=1))
    left_out = {area: why for area, why in left_out.items() if chosen is None or area in chosen} | cut
    names = [area for area in yearly.index if area not in left_out and (chosen is None or area in chosen)]
    if not names:
        raise MissingDataError(
            "Rates need whole areas that are in the table, and the filter leaves none. Clear any filter by place."
        )
    covered = _years_on_record(on_record, names, years)
    counted = _by_year(casualties.counted_by(selection, joined.field, "year"))
    counts = (counted.reindex(index=names, columns=years, fill_value=0) * covered).sum(axis=1)
    per_head = table.kind == "population"
    exposure = (yearly.loc[names] * covered * shares).sum(axis=1) / (1e5 if per_head else 1e9)
    left_out |= dict.fromkeys(exposure.index[exposure == 0], "The records do not cover it in these years")
    counts, exposure = counts[exposure > 0], exposure[exposure > 0]
    if exposure.empty:
        raise MissingDataError("The records cover none of these areas in the chosen period.")
    funnel = Funnel.fitted(counts.to_numpy(float), exposure.to_numpy(), _clustering(selection))

    ages = "" if runs is None else " of all ages" if of_age is None else f" aged {ages_in_words(runs)}"
    notes = [*_on_years(table, taken.loc[names], shares), *table.notes]
    if outside := int(counted.to_numpy().sum() - counts.sum()):
        notes.insert(
            0, f"{outside:,} of {counted.to_numpy().sum():,} {selection.count} are in no area that is compared."
        )
    if not covered.all(axis=None):
        notes.append(f"Years with no records are left out for {some(int((~covered).any(axis=1).sum()), 'area')}.")
    if per_head and any(
        "sex" in c.variable.column or c.variable.column.endswith("male") for c in selection.filter.conditions
    ):
        ages += " of both sexes"
    notes += casualties.gaps(selection) if selection.counts_casualties else []
    widened = "and for the usual differences between areas" if funnel.between else "alone"
    notes += [
        f"The limits allow for chance {widened}; about 1 ordinary area in 40 lies above the 95% limit.",
        _LIMITS[table.kind],
    ]
    totals = counted.sum(axis=1)
    unmatched = [("records", area, why, int(totals.get(area, 0))) for area, why in left_out.items()]
    unmatched = sorted(unmatched, key=lambda row: -row[3]) + [("table", area, why, 0) for area, why in joined.spare]
    return Rates(
        selection,
        joined.field,
        f"per 100,000 people{ages} a year" if per_head else "per billion vehicle-km",
        "100,000 person-years" if per_head else "billion vehicle-km",
        _ranked(funnel, counts, exposure),
        funnel,
        pd.DataFrame(unmatched, columns=["side", "area", "reason", "count"]),
        tuple(notes),
    )


def _by_time_only(selection: Selection) -> Selection:
    chosen = selection.filter
    on_year = (own for own in chosen.conditions if own.variable.column == "year")
    return selection.unfiltered().refiltered(years=chosen.years, dates=chosen.dates).meeting(*on_year)


def _by_year(counts: pd.Series) -> pd.DataFrame:
    wide = counts.unstack(fill_value=0) if len(counts) else pd.DataFrame(dtype=int)
    return wide.rename(columns=lambda year: int(year) if year.isdigit() else ANY_YEAR)


def _not_covered(selection: Selection, joined: Join, on_record: pd.Series, sizes: pd.Series) -> dict[str, str]:
    """Areas whose crashes, of all kinds and years, are out of all proportion to their size.

    Such are a neighbour with a few crashes on the border, and a county joined to its namesake district.
    """
    sizes = sizes[sizes > 0]
    crashes = on_record.reindex(sizes.index, fill_value=0)
    if not crashes.any():
        return dict.fromkeys(sizes.index, "The records do not cover it")
    usual = np.quantile(crashes / sizes, 0.5, weights=np.sqrt(crashes), method="inverted_cdf")
    expected, found = usual * sizes, {}
    for area in sizes.index[np.maximum(expected, crashes) >= EXPECTED_IN_A_GAP]:
        ratio = crashes[area] / expected[area]
        if area in joined.loose and not 1 / _LOOSE_FACTOR < ratio < _LOOSE_FACTOR:
            found[area] = "The table's area of a like name is of quite another size"
        elif ratio < _FEWEST_IF_COVERED:
            found[area] = "The records seem to cover little or none of the table's area"
    if (crashes == 0).any() and (shapes := layers.areas(selection.version)):
        box = bounds(selection.unfiltered(), 0) if selection.version.has("longitude") else None
        inside = set(
            shapes.names[shapely.intersects(shapely.point_on_surface(shapes.shapes), box and shapely.box(*box))]
        )
        found |= {area: "The records do not cover it" for area in sizes.index[crashes == 0] if area not in inside}
    return found


def _in_place(selection: Selection, field: str, on_record: pd.Series) -> tuple[set[str] | None, dict[str, str]]:
    """The areas that a filter by place touches, or None if there is no such filter, and those that it cuts through."""
    place = by_place_only(selection).refiltered(among=selection.filter.among)
    if place.filter == selection.unfiltered().filter:
        return None, {}
    kept = count_by(place, field)
    cut = kept.index[kept < _WHOLE * on_record.reindex(kept.index)]
    return set(kept.index), dict.fromkeys(cut, "The filter by place takes only part of it")


def _years_on_record(on_record: pd.DataFrame, names: list[str], years: list[int]) -> pd.DataFrame:
    """False where an area has no crash of any kind in a year in which many were to be expected."""
    expected = pd.DataFrame(np.outer(on_record.max(axis=1), on_record.sum()), on_record.index, on_record.columns)
    is_gap = (on_record == 0) & (expected / on_record.sum().max() >= 2 * EXPECTED_IN_A_GAP)
    return ~is_gap.reindex(index=names, columns=years, fill_value=False)


def _clustering(selection: Selection) -> float:
    if not selection.counts_casualties:
        return 1
    each = casualties.per_crash(selection)["casualties"].to_numpy(float)
    return float(each @ each / each.sum()) if len(each) else 1


def _ranked(funnel: Funnel, counts: pd.Series, exposure: pd.Series) -> pd.DataFrame:
    observed, sizes = counts.to_numpy(float), exposure.to_numpy()
    rate, (low, high), expected = observed / sizes, funnel.limits(sizes), funnel.rate * sizes
    table = pd.DataFrame(
        {
            "area": counts.index,
            "count": counts.to_numpy(int),
            "exposure": sizes,
            "rate": rate,
            "shrunken_rate": funnel.shrunken(observed, sizes),
            "lower_limit": low,
            "upper_limit": high,
            "verdict": np.select([rate > high, rate < low], [HIGHER, LOWER], USUAL),
        }
    )
    order = np.lexsort((np.sqrt(expected) - np.sqrt(observed), -table["shrunken_rate"]))
    return table.iloc[order].reset_index(drop=True)


def _on_years(table: Exposure, taken: pd.DataFrame, shares: pd.Series) -> list[str]:
    said = []
    if not table.years:
        said.append(f"{table.source} states no year, so its figures are used for every year.")
    elif (borrowed := taken != taken.columns).any(axis=None):
        lacking, used = taken.columns[borrowed.any()].tolist(), np.unique(taken.to_numpy()[borrowed.to_numpy()])
        said.append(
            f"The table lacks {years_in_words(lacking)} for {some(int(borrowed.any(axis=1).sum()), 'area')}, so the "
            f"nearest year is used ({years_in_words([int(year) for year in used])})."
        )
    if len(partial := shares[shares < 0.98]):
        said.append(f"Only part of {years_in_words(partial.index.tolist())} is covered, and it counts as that part.")
    return said
