"""Generates the demo's synthetic crashes: where, when, in what circumstances and how severe."""

from datetime import datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np
import shapely

from blackspot.geo.sun import sun_elevation
from blackspot.workflows.demo.draws import Column, draw, flag
from blackspot.workflows.demo.recipe import Effect, Recipe, Variable
from blackspot.workflows.demo.town import Town, to_degrees

_CLOCK = np.array([f"{minute // 60:02}:{minute % 60:02}" for minute in range(24 * 60)])
_WEEKDAYS = {"monday": 0, "tuesday": 1, "wednesday": 2, "thursday": 3, "friday": 4, "saturday": 5, "sunday": 6}
_LIGHTS = np.array(["daylight", "dawn", "dusk", "dark_lit", "dark_unlit"])
_FLAGS = {"involves_pedestrian": "pedestrian", "involves_cyclist": "cyclist", "involves_motorcycle": "motorcyclist"}
_SUNSET_DEGREES, _NIGHTFALL_DEGREES = -0.833, -6
_JITTER_M = 2.5
_TOP_SPEED = 160


def draw_crashes(
    recipe: Recipe, town: Town, count: int, origin_m: np.ndarray, rng: np.random.Generator
) -> tuple[dict[str, Column], np.ndarray]:
    """The crashes of the town centred on `origin_m`, in order of time, and their longitudes and latitudes."""
    shares = [spot.share for spot in recipe.spots]
    spot_of = rng.choice(len(shares) + 1, count, p=[*shares, 1 - sum(shares)])
    link, metres, drawn = _places(recipe, town, spot_of, rng)
    degrees = to_degrees(recipe, metres + origin_m)

    uniform = rng.random(count)
    planted = [(np.flatnonzero((spot_of == i) & (uniform < s.pattern_share)), s) for i, s in enumerate(recipe.spots)]
    for name, variable in recipe.variables.items():
        forced = [(rows, spot.forces[name]) for rows, spot in planted if name in spot.forces]
        drawn[name] = draw(variable, count, rng, drawn, forced)
    drawn |= _moments(recipe, drawn, degrees, town.lit[link], rng)
    drawn |= {name: flag(drawn["party"].among(party)) for name, party in _FLAGS.items()}

    cause, usual = drawn["cause"], recipe.speed
    first = np.cumsum([0] + [len(recipe.factor_codes[label]) for label in cause.labels])
    codes = np.concatenate([recipe.factor_codes[label] for label in cause.labels])
    drawn["factor_code"] = Column(rng.integers(first[cause.codes], first[cause.codes + 1]), codes)
    speed = drawn["speed_limit"].values * cause.mapped(usual.of_limit_by_cause, usual.of_limit)
    speed = np.minimum(speed * rng.lognormal(0, usual.spread, count), _TOP_SPEED).astype(int)
    drawn["speed"] = _whole(speed)
    effects = [Effect(when=rule.when, times=dict.fromkeys(rule.severities, rule.times)) for rule in recipe.rules]
    drawn["severity"] = draw(Variable(shares=recipe.severity, effects=tuple(effects)), count, rng, drawn)

    # Outliers are slips in recording, so they come after the severity and have no part in it.
    def with_outliers(name: str, values: np.ndarray, limit: np.ndarray | int) -> Column:
        return _whole(np.where(rng.random(count) < recipe.outliers[name], limit + rng.integers(5, 90, count), values))

    drawn["speed"] = with_outliers("speed", speed, _TOP_SPEED)
    flow = town.flows[link, drawn["time"].codes // 60]
    drawn["traffic_flow"] = with_outliers("traffic_flow", flow, drawn["road_capacity"].values)
    order = np.lexsort((drawn["time"].codes, drawn["date"].codes))
    return {name: column[order] for name, column in drawn.items()}, degrees[order]


def _whole(numbers: np.ndarray) -> Column:
    return Column(numbers, np.arange(numbers.max() + 1))


def _places(
    recipe: Recipe, town: Town, spot_of: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, dict[str, Column]]:
    """Each crash's link, its position in metres, and the features of that place."""
    count, lengths, daily = len(spot_of), shapely.length(town.lines), town.flows.sum(axis=1)
    link = rng.choice(len(lengths), count, p=lengths * daily / (lengths * daily).sum())
    along = rng.random(count) * lengths[link]
    for spot, node in enumerate(town.spot_nodes):
        rows = np.flatnonzero(spot_of == spot)
        arms, sides = np.nonzero(town.ends == node)
        arm = rng.choice(len(arms), len(rows), p=daily[arms] / daily[arms].sum())
        link[rows] = arms[arm]
        away = np.minimum(np.abs(rng.normal(0, recipe.spots[spot].spread_m, len(rows))), lengths[link[rows]])
        along[rows] = np.where(sides[arm] == 0, away, lengths[link[rows]] - away)
    along = along.clip(town.cut_back_m[link, 0], lengths[link] - town.cut_back_m[link, 1])

    # With the links laid end to end, one interpolation places every crash.
    corners, owner = shapely.get_coordinates(town.lines, return_index=True)
    chainage = np.cumsum([0, *np.where(np.diff(owner), 1, np.linalg.norm(np.diff(corners, axis=0), axis=1))])
    wanted = chainage[np.searchsorted(owner, np.arange(len(lengths)))][link] + along
    metres = np.column_stack([np.interp(wanted, chainage, axis) for axis in corners.T])
    metres += rng.normal(0, _JITTER_M, (count, 2))

    to_end = lengths[link] - along
    end = 2 * link + (to_end < along)
    nearer_end = town.ends.ravel()[end]
    node = np.where(np.minimum(along, to_end) <= recipe.traffic.junction_m, nearer_end, -1)
    distances = [np.hypot(metres[:, 0] - x, metres[:, 1] - y) for x, y in recipe.districts.values()]
    features = {"area": Column(np.argmin(distances, axis=0), np.array(list(recipe.districts))), "link_end": _whole(end)}
    features |= {name: column[link] for name, column in town.features.items()}
    return link, metres, features | {name: column[node] for name, column in town.junctions.items()}


def _moments(
    recipe: Recipe, drawn: dict[str, Column], degrees: np.ndarray, lit: np.ndarray, rng: np.random.Generator
) -> dict[str, Column]:
    """A date and time that fit the month, weekday and hour drawn, and the light at that moment."""
    days, kinds, offsets, skipped = _calendar(recipe.years, recipe.time_zone)
    month, hour = (drawn[name].labels.astype(int)[drawn[name].codes] for name in ("month", "hour"))
    kind = month * 7 + drawn["weekday"].mapped(_WEEKDAYS)
    first = np.cumsum([0, *np.bincount(kinds)])
    day = np.argsort(kinds, kind="stable")[rng.integers(first[kind], first[kind + 1])]
    minute = (hour + (hour == skipped[day])) * 60 + rng.integers(60, size=len(day))
    height = sun_elevation(days[day] + minute.astype("timedelta64[m]") - offsets[day], *degrees.T)
    twilight = height > _NIGHTFALL_DEGREES
    light = np.select([height > _SUNSET_DEGREES, twilight & (hour < 12), twilight, lit], range(4), 4)
    return {
        "date": Column(day, days.astype(str)),
        "time": Column(minute, _CLOCK),
        "light": Column(light, _LIGHTS),
        "dark": flag(~twilight),
    }


@cache
def _calendar(years: tuple[int, int], time_zone: str) -> tuple[np.ndarray, ...]:
    """Every day, with its month × 7 + weekday, its offset from UTC, and the hour that the clocks skip, or -1.

    The offset is noon's: clocks change in the dark, when an hour makes no difference to the light.
    """
    zone = ZoneInfo(time_zone)
    days = np.arange(f"{years[0]}-01-01", f"{years[1] + 1}-01-01", dtype="datetime64[D]")
    noons = [datetime.combine(day, time(12), zone) for day in days.tolist()]
    offsets = np.array([noon.utcoffset() for noon in noons], dtype="timedelta64[m]")
    skipped = np.full(len(days), -1)
    for day in np.flatnonzero(offsets[1:] > offsets[:-1]) + 1:
        earlier = [noons[day] - timedelta(hours=hours) for hours in range(13)]
        skipped[day] = next(moment.hour for moment in earlier if moment.utcoffset() != noons[day].utcoffset())
    return days, np.array([noon.month * 7 + noon.weekday() for noon in noons]), offsets, skipped
