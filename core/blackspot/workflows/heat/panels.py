"""One or two selections, mapped in one style on one scale."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pydeck

from blackspot.charts.heat import Scale, figure_text
from blackspot.errors import MissingDataError
from blackspot.records.fields import FIELDS, UNKNOWN
from blackspot.records.selection import Condition, Count, Selection, Variable
from blackspot.records.spelling import not_on_offer
from blackspot.records.version import Version
from blackspot.records.weights import SeverityWeights
from blackspot.spots.names import NAMING_FIELDS
from blackspot.store.casualties import per_crash
from blackspot.store.counts import count_by
from blackspot.store.queries import layers
from blackspot.store.queries.arrays import require_places
from blackspot.store.queries.binning import Tally, tally
from blackspot.store.queries.cells import by_place_only, cell_size
from blackspot.store.results import always_cached
from blackspot.workflows.heat import sizes
from blackspot.workflows.heat.styles import Dotted, Hexagonal, Shaded, Smooth, Style

STYLES = {"heat": "Heat", "hexagons": "Hexagons", "points": "Points", "areas": "Areas"}
COUNT, SEVERE_ONLY = SeverityWeights(1, 1, 1), SeverityWeights(1, 1, 0)
MOST_POINTS = 10_000
_HOUR = Variable(FIELDS["hour"], "crash", "hour")  # as stored, whatever a grouping makes of it


@dataclass(frozen=True)
class Look:
    """How to draw a heat map. `size_m` overrides the smoothing or hexagon width; `shares` gives percentages."""

    style: str = "heat"
    weights: SeverityWeights = COUNT
    shares: bool = False
    size_m: int | None = None
    count: Count = "crashes"  # as the Selection has it

    @property
    def counted(self) -> str:
        return self.count if self.weights in (COUNT, SEVERE_ONLY) else f"weighted {self.count}"

    def words(self, value: float) -> str:
        if self.shares:
            return f"{figure_text(value)}%"
        one = self.counted.replace("crashes", "crash").replace("casualties", "casualty")
        return f"{figure_text(value)} {one if value == 1 else self.counted}"


@dataclass(frozen=True, eq=False)
class Panel:
    """One heat map. `highest` is in the units shown, at `peak`. `table` has the sums, before any smoothing."""

    tally: Tally
    highest: float
    peak: str | None
    table: pd.DataFrame
    layers: list[pydeck.Layer]


@dataclass(frozen=True, eq=False)
class HeatMaps:
    panels: tuple[Panel, ...]
    style: Style
    scale: Scale
    unit: str
    legend: dict[float, str]


def styles_for(version: Version) -> list[str]:
    return [name for name in STYLES if name != "areas" or (version.has("area") and layers.areas(version))]


def sizes_for(selection: Selection, style: str) -> sizes.Sizes | None:
    place = by_place_only(selection)
    return sizes.smoothings(place) if style == "heat" else sizes.hexagon_widths(place) if style == "hexagons" else None


def heat_maps(selections: tuple[Selection, ...], look: Look, hour: int | None = None) -> HeatMaps:
    """Map selections of one place on one scale. With an `hour`, the scale and shares are those of all 24 hours."""
    require_places(selections[0])
    look = replace(look, count=selections[0].count)
    days = tuple(_with_weight(selection.at("crash"), look.weights) for selection in selections)
    style = _style(days, look.style, look.size_m)
    shown = days if hour is None else [day.meeting(Condition(_HOUR, (str(hour),))) for day in days]
    tallies = [tally(crashes, look.weights, style.drawn) for crashes in shown]
    measured = [style.measure(crashes, look.weights) for crashes in shown]
    if hour is None:
        wholes = [(found.weight, float(m.values.max(initial=0))) for found, m in zip(tallies, measured, strict=True)]
    else:
        wholes = [_through_the_day(day, style, look.weights) for day in days]
    factors = [100 / total if look.shares and total else 1 for total, _ in wholes]
    highest = max(factor * top for factor, (_, top) in zip(factors, wholes, strict=True))
    scale = Scale.reaching(highest, style.power, style.palest)
    panels = []
    for found, own, factor in zip(tallies, measured, factors, strict=True):
        values = own.values * factor
        table = own.table.rename(columns={"weight": look.counted.replace(" ", "_")})
        panels.append(Panel(found, float(values.max(initial=0)), own.peak, table, own.draw(values, scale, look.words)))
    whole = not look.shares and all(np.array_equal(own.values, own.values.round()) for own in measured)
    unit = f"{'Per cent of the ' if look.shares else ''}{look.counted} {style.per}"
    legend = scale.legend(whole=whole and look.style != "heat")
    return HeatMaps(tuple(panels), style, scale, unit[0].upper() + unit[1:], legend)


def densest(crashes: Selection) -> tuple[str | None, int]:
    """The peak that the Heat map names as it opens, and its smoothing. With too few crashes for one, it looks wider."""
    choices = sizes.smoothings(by_place_only(crashes))
    for size_m in (size for size in choices.offered if size >= choices.usual):
        if peak := _style((crashes,), "heat", size_m).measure(crashes, COUNT).peak:
            return peak, size_m
        if not any(map(crashes.version.has, NAMING_FIELDS)):
            break
    return None, choices.usual


def _with_weight(crashes: Selection, weights: SeverityWeights) -> Selection:
    """Crashes that weigh nothing are not on the map at all."""
    if crashes.counts_casualties:
        each = per_crash(crashes)
        others = each["casualties"] - each["fatal"] - each["serious"]
        weight = weights.fatal * each["fatal"] + weights.serious * each["serious"] + weights.slight * others
        return crashes.among(each.index[weight > 0])
    counted = tuple(value for value in FIELDS["severity"].values if weights.of(value))
    if len(counted) == len(FIELDS["severity"].values):
        return crashes
    return crashes.meeting(Condition(Variable(FIELDS["severity"], "crash", "severity"), counted))


@always_cached
def _style(selections: tuple[Selection, ...], name: str, size_m: int | None) -> Style:
    first, place = selections[0], by_place_only(selections[0])
    if name not in STYLES:
        raise not_on_offer("style", name, STYLES)
    if choices := sizes_for(first, name):
        size_m = choices.nearest(size_m)
        return Smooth(sizes.frame(place), size_m) if name == "heat" else Hexagonal(sizes.hexagons(place, size_m))
    if name == "points":
        return Dotted(*max(cell_size(selection, MOST_POINTS) for selection in selections))
    if name not in styles_for(first.version):
        raise MissingDataError(f"“{first.version.dataset}” has no layer of areas. Add one on the Import page.")
    return _shaded(first.version)


_shaded = always_cached(Shaded)  # it keeps its simplified outlines


@always_cached
def _through_the_day(crashes: Selection, style: Style, weights: SeverityWeights) -> tuple[float, float]:
    """The weight of all hours together, and the highest value in any one."""
    timed = crashes.meeting(Condition(_HOUR, tuple(map(str, range(24)))))
    return tally(timed, weights, style.drawn).weight, float(style.highest_in_an_hour(crashes, weights))


def busiest_hour(selection: Selection) -> int:
    counts = count_by(replace(selection.at("crash"), grouping=None), "hour").drop(UNKNOWN, errors="ignore")
    return int(counts.idxmax()) if len(counts) else 0
