"""A site's crashes by year, against the trend of the area around it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from blackspot.geo.boxes import box_around
from blackspot.phrasing.years import years_in_words
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection
from blackspot.sites.counts import SiteGeometry
from blackspot.spots.extents import Circle, Extent, Whereabouts
from blackspot.stats.coded_table import CodedTable
from blackspot.store.casualties import per_crash
from blackspot.store.counts import total
from blackspot.store.queries import cells
from blackspot.store.queries.arrays import are_severe, coded_table, flags, is_coarse, years_of
from blackspot.store.results import always_cached
from blackspot.trends.comparability import Break, breaks_in_counts
from blackspot.trends.coverage import covered_months

# With fewer crashes a year than this, an area's own trend is mostly chance, and the whole dataset's is used.
LEAST_A_YEAR = 30
RECENT_YEARS = 3
_MOST_INDEXED = 1_000_000  # an index of all places takes 60 bytes a crash; past this, each circle is a query
_WHOLE_YEAR = 0.98


@dataclass(frozen=True)
class Year:
    """A site's year. `area_crashes` excludes its own; `on_trend` is its total, spread over the years as those are.

    Where its History's `unit` is casualties, each crash counts once for each of them.
    """

    year: int
    crashes: int
    ksi: int
    area_crashes: int
    on_trend: float | None
    complete: bool


@dataclass(frozen=True)
class History:
    """A site's crashes in every year with records, selected or not. `area` is "" where it is the whole dataset.

    `breaks` are the changes in coverage or reporting, across which the crashes around it cannot be compared.
    """

    years: tuple[Year, ...]
    area: str
    breaks: tuple[Break, ...] = ()
    unit: str = "crashes"
    crashes: int = 0  # in all its years, whatever the unit

    @property
    def around(self) -> str:
        return f"the rest of {self.area}" if self.area else f"all other {self.unit}"

    @property
    def sentence(self) -> str:
        """The last whole years against those before; "" if there are too few."""
        whole = [year for year in self.years if year.complete]
        recent = min(RECENT_YEARS, len(whole) // 2)
        early, late = whole[: len(whole) - recent], whole[len(whole) - recent :]
        if not recent or not any(year.area_crashes for year in early):
            return ""
        before, now = (np.mean([(year.crashes, year.area_crashes) for year in part], axis=0) for part in (early, late))
        change = round(100 * (now[1] / before[1] - 1))
        moved = f"{'rose' if change > 0 else 'fell'} by {abs(change)}%" if change else "did not change"
        others = f"{self.unit.capitalize()} in {self.around}" if self.area else f"All other {self.unit}"
        rates = f"{now[0]:,.1f} a year in {_span(late)}, against {before[0]:,.1f} in {_span(early)}."
        if len(early) == len(late) == 1:
            rates = f"{now[0]:,.0f} in {_span(late)}, against {before[0]:,.0f} in {_span(early)}."
        if found := next((own for own in self.breaks if own.lies_within(early[0].year, late[-1].year)), None):
            return f"{rates} {found.what} changed in that time, so no rise or fall is claimed."
        return f"{rates} {others} {moved}."


def _span(years: list[Year]) -> str:
    return years_in_words([year.year for year in years])


@dataclass(frozen=True, eq=False)
class CrashYears:
    """The crashes of every year, read once for all sites."""

    whole: Selection

    @cached_property
    def _where(self) -> Whereabouts:
        return Whereabouts(self.whole)

    @cached_property
    def _crashes(self) -> tuple[CodedTable, NDArray[np.int16], NDArray[np.bool_]]:
        areas = coded_table(self.whole, ["area"] if self.whole.version.has("area") else [])
        return areas, years_of(self.whole), are_severe(self.whole)

    @cached_property
    def _counts(self) -> tuple[NDArray, NDArray]:
        """What each crash adds to a year's count, and to its fatal or serious part."""
        areas, _, severe = self._crashes
        if not self.whole.counts_casualties:
            return np.broadcast_to(1, len(severe)), severe
        each = per_crash(self.whole).reindex(areas.crashes, fill_value=0)
        return each["casualties"].to_numpy(), (each["fatal"] + each["serious"]).to_numpy()

    @cached_property
    def _coarse(self) -> NDArray[np.bool_]:
        crashes = self._crashes[0].crashes
        if not self.whole.version.has("location_precision_m"):
            return np.zeros(len(crashes), dtype=bool)
        return np.isin(crashes, flags(self.whole, only=is_coarse(self.whole.version)).crashes)

    @cached_property
    def _covered(self) -> dict[int, float]:
        months = covered_months(self.whole)
        shares = months.groupby(months.index.year).mean()
        return {int(year): share for year, share in shares.items() if year in self.whole.version.manifest.years}

    def inside(self, geometry: SiteGeometry) -> NDArray[np.int32]:
        """Every crash inside this geometry."""
        return np.unique(np.concatenate([self._held(part.extent_on(self.whole.version)) for part in geometry]))

    def _held(self, extent: Extent) -> NDArray[np.int32]:
        if isinstance(extent, Circle) and total(self.whole) > _MOST_INDEXED:
            return _in_circle(self.whole, extent)
        return extent.holds(self._where)

    def history(self, members: NDArray[np.int32]) -> History | None:
        if not self.whole.version.manifest.years:
            return None
        (areas, years, _), (each, severe) = self._crashes, self._counts
        own = np.isin(areas.crashes, members)
        area, around = "", ~own
        # A site of exact places cannot hold a crash that is known only to a square, so a year of those is incomplete.
        unseen = self._coarse if not self._coarse[own].any() else np.zeros_like(own)
        around &= ~unseen
        if areas.fields and own.any():
            code = np.bincount(areas.codes[own, 0]).argmax()
            near = around & (areas.codes[:, 0] == code)
            if areas.states[0][code] != UNKNOWN and near.sum() >= LEAST_A_YEAR * sum(self._covered.values()):
                area, around = areas.states[0][code], near
        shown = [year for year, share in self._covered.items() if share or (years[own] == year).any()]
        here, worst, rest = (
            np.bincount(years[rows], counts[rows], max(shown, default=0) + 1)[shown].astype(int).tolist()
            for rows, counts in ((own, each), (own, severe), (around, each))
        )
        scale = sum(here) / sum(rest) if any(rest) and len(shown) > 1 else None
        all_crashes, missed = (
            np.bincount(some, minlength=max(shown, default=0) + 1) for some in (years, years[unseen])
        )
        seen = {year: self._covered[year] * (1 - missed[year] / max(all_crashes[year], 1)) for year in shown}
        rows = (
            Year(year, crashes, ksi, others, scale and scale * others, bool(seen[year] >= _WHOLE_YEAR))
            for year, crashes, ksi, others in zip(shown, here, worst, rest, strict=True)
        )
        breaks = breaks_in_counts(self.whole.counting("crashes"))
        if breaks and area:  # they may have passed this area by
            breaks = breaks_in_counts(self.whole.counting("crashes").having("area", area))
        return History(tuple(rows), area, breaks, self.whole.count, int(np.isin(years[own], shown).sum()))


@always_cached
def _in_circle(whole: Selection, circle: Circle) -> NDArray[np.int32]:
    box = box_around(circle.longitude, circle.latitude, 1.1 * circle.radius_m)
    return circle.holds(Whereabouts(cells.inside(whole, box)))


def crash_years(selection: Selection) -> CrashYears:
    return _chronicle(selection.refiltered(years=None, dates=None))


_chronicle = always_cached(CrashYears)
