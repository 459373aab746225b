"""The outlier rules and merges. Each adds rows to the table `edits`; a value that is already edited is left alone."""

from collections import defaultdict
from collections.abc import Collection, Sequence, Set
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from blackspot.geo.sun import sun_elevation
from blackspot.ingest.cleaning.places import DefaultPoint, at_any, default_points, outliers
from blackspot.ingest.cleaning.settings import CORRECTED, MERGED, RULES, Cleaning, Rule
from blackspot.ingest.staging import Staging, edited, has_free_labels, row_number
from blackspot.records.fields import Level
from blackspot.store.persistence import sharing
from blackspot.store.sql import listed, literal, quoted

Value = tuple[Level, int, str]  # a record's level and number, and one of its fields
_PLACE = ("longitude", "latitude")
_FIXES_THE_SUN = "('date', 'time', 'longitude')"
DATE_PARTS = ("date", "year", "month", "weekday")
# Darkness is doubted once the sun is this high, and daylight once it is this far down (civil dusk ends at -6).
SUN_UP_DEGREES, SUN_DOWN_DEGREES = 3, -9
# Where the time zone is not known, clocks are taken to be within these hours of the sun.
CLOCK_AHEAD_HOURS = (-1, 3)


@dataclass(frozen=True)
class Earlier:
    """The version that the records were made from, with SQL for its `edits` and for the crashes `changed` since."""

    cleaning: Cleaning
    time_zone: str | None
    edits: str
    changed: str


def apply_rules(
    staging: Staging, cleaning: Cleaning, time_zone: str | None, earlier: Earlier | None = None
) -> list[DefaultPoint]:
    """Add the rules' edits to the table `edits`, and return the default points that were set aside."""
    for level in staging.levels:
        has = staging.types(level).keys()
        for rule, fields, test in _limits(cleaning, has):
            _set_aside(staging, level, list(fields), test, RULES[rule])
        for name in has:
            case_variants = _case_variants(staging, level, name) if "spelling" not in cleaning.off else {}
            merges = cleaning.merges.get(name, {})
            _replace(staging, level, name, merges, MERGED)
            _replace(staging, level, name, {a: merges.get(b, b) for a, b in case_variants.items()}, RULES["spelling"])
    if "location_precision_m" in staging.types("crash"):  # a place that was given by hand is no longer a rounded one
        moved = "_crash IN (SELECT record FROM edits WHERE level = 'crash' AND field IN ('longitude', 'latitude'))"
        _set_aside(staging, "crash", ["location_precision_m"], moved, CORRECTED)
    defaults = default_points(staging) if "default_point" not in cleaning.off else []
    if defaults:
        _set_aside(staging, "crash", [*_PLACE], at_any(defaults), RULES["default_point"])
    if "place" not in cleaning.off and (outside := _outside(staging, cleaning)):
        _set_aside(staging, "crash", [*_PLACE], outside, RULES["place"])
    if "light" not in cleaning.off and "light" in staging.types("crash"):
        unedited = f"_crash NOT IN (SELECT record FROM edits WHERE level = 'crash' AND field IN {_FIXES_THE_SUN})"
        if earlier and "light" not in earlier.cleaning.off and earlier.time_zone == time_zone:
            unedited += f" AND {_carry_light(staging, earlier, unedited)}"
        _set_aside(staging, "crash", ["light"], _wrong_light(staging, time_zone, unedited), RULES["light"])
    return defaults


def breaches(
    staging: Staging, cleaning: Cleaning, time_zone: str | None, defaults: list[DefaultPoint], values: Collection[Value]
) -> dict[Value, str]:
    """Which of these edited values break a rule, and which rule. A place's two coordinates break one together."""
    found: dict[Value, str] = {}
    for level in {level for level, _, _ in values}:
        now = Staging(staging.connection, {level: edited(staging, level, "edits", "now")})
        names = {name for own, _, name in values if own == level}
        tests = _limits(cleaning, staging.types(level).keys())
        if level == "crash" and names & set(_PLACE):
            tests += [("default_point", _PLACE, at_any(defaults))] if defaults else []
            if "place" not in cleaning.off and (outside := _outside(now, cleaning)):
                tests.append(("place", _PLACE, outside))
        if level == "crash" and "light" in names and "light" not in cleaning.off:
            relit = listed(number for _, number, name in values if name == "light")
            tests.append(("light", ["light"], _wrong_light(now, time_zone, f"_crash IN {relit}")))
        for rule, fields, test in tests:
            if numbers := {number for own, number, name in values if own == level and name in fields}:
                among = f"{row_number(level)} IN {listed(numbers)}"
                statement = f"SELECT {row_number(level)} FROM {now.tables[level]} WHERE {among} AND ({test})"
                rows = staging.connection.execute(statement).fetchall()
                found |= {(level, number, name): RULES[rule] for (number,) in rows for name in fields}
    return found


def _limits(cleaning: Cleaning, has: Set[str]) -> list[tuple[Rule, Sequence[str], str]]:
    """The rules that judge a record by itself, each with the fields that it sets aside and SQL for breaking it."""
    latest = cleaning.latest_date or date.today() + timedelta(days=1)
    earliest = cleaning.earliest_date
    tests: list[tuple[Rule, Sequence[str], set[str], str]] = [
        ("speed", ["speed"], {"speed"}, f"speed > {cleaning.max_speed}"),
        (
            "flow",
            ["traffic_flow"],
            {"traffic_flow", "road_capacity"},
            f"traffic_flow > road_capacity * {cleaning.max_flow_over_capacity} AND road_capacity > 0",
        ),
        ("age", ["age"], {"age"}, f"age > {cleaning.max_age}"),
        ("age", ["driver_age"], {"driver_age"}, f"driver_age > {cleaning.max_age}"),
        (
            "date",
            DATE_PARTS,
            {"date"},
            f"date NOT BETWEEN '{earliest}' AND '{latest}' OR year NOT BETWEEN {earliest.year} AND {latest.year}",
        ),
    ]
    return [(rule, fields, test) for rule, fields, needed, test in tests if rule not in cleaning.off and needed <= has]


def _add_edits(staging: Staging, level: Level, statement: str, reason: str) -> None:
    """`statement` gives _crash, record, field, was and now."""
    staging.connection.execute(f"""
        INSERT INTO edits SELECT '{level}', found.*, {literal(reason)} FROM ({statement}) AS found
        ANTI JOIN (FROM edits WHERE level = '{level}') USING (record, field) WHERE was IS DISTINCT FROM now""")


def _set_aside(staging: Staging, level: Level, fields: list[str], test: str, reason: str) -> None:
    names, values = ", ".join(map(literal, fields)), ", ".join(f"{name}::VARCHAR" for name in fields)
    columns = (
        f"_crash, {row_number(level)} AS record, unnest([{names}]) AS field, unnest([{values}]) AS was, NULL AS now"
    )
    _add_edits(staging, level, f"SELECT {columns} FROM {staging.tables[level]} WHERE {test}", reason)


def _replace(staging: Staging, level: Level, name: str, replacements: dict[str, str], reason: str) -> None:
    if replacements:
        pairs = pa.table({"_was": [*replacements], "_now": [*replacements.values()]})
        staging.connection.register("replacements", pairs)
        columns = (
            f"_crash, {row_number(level)} AS record, {literal(name)} AS field, _was AS was, nullif(_now, '') AS now"
        )
        source = f"{staging.tables[level]} JOIN replacements ON {quoted(name)}::VARCHAR = _was"
        _add_edits(staging, level, f"SELECT {columns} FROM {source}", reason)


def _case_variants(staging: Staging, level: Level, name: str) -> dict[str, str]:
    """In the known fields that hold free labels, “HIGH STREET” is “High Street”. Short codes may differ by case."""
    if not has_free_labels(name):
        return {}
    if name in staging.labels and len({*map(_without_case, staging.labels[name])}) == len(staging.labels[name]):
        return {}
    spellings = defaultdict(list)
    statement = f"SELECT {name}, count(*) FROM {staging.tables[level]} GROUP BY 1 ORDER BY 2 DESC, 1 DESC"
    for value, _ in staging.connection.execute(statement).fetchall():
        if value and len(value) > 2:
            spellings[_without_case(value)].append(value)
    return {other: usual for usual, *others in spellings.values() for other in others}


def _without_case(label: str) -> str:
    return " ".join(label.casefold().split())


def _outside(staging: Staging, cleaning: Cleaning) -> str | None:
    if cleaning.study_area:
        west, south, east, north = cleaning.study_area
        return f"NOT (longitude BETWEEN {west} AND {east} AND latitude BETWEEN {south} AND {north})"
    return outliers(staging)


def _carry_light(staging: Staging, earlier: Earlier, among: str) -> str:
    """Repeat the earlier verdicts on the light of the crashes that meet `among`. Returns SQL for those with none."""
    edits, is_verdict = f"{earlier.edits} WHERE level = 'crash'", f"reason = {literal(RULES['light'])}"
    staging.connection.execute(f"""
        CREATE OR REPLACE TABLE unjudged AS SELECT _crash FROM ({earlier.changed}) UNION
        SELECT _crash FROM {edits} AND (field IN {_FIXES_THE_SUN} OR field = 'light' AND NOT {is_verdict})""")
    standing = f"{edits} AND {is_verdict} AND {among} AND _crash NOT IN (FROM unjudged)"
    _add_edits(staging, "crash", f"SELECT _crash, record, field, was, now FROM {standing}", RULES["light"])
    return sharing.among(staging.connection, "unjudged")


def _wrong_light(staging: Staging, time_zone: str | None, among: str) -> str:
    """SQL for whether a crash, of those that meet `among`, has a light that contradicts the sun."""
    staging.connection.register("against_the_sun", pa.table({"_crash": _against_the_sun(staging, time_zone, among)}))
    return sharing.among(staging.connection, "against_the_sun")


def _against_the_sun(staging: Staging, time_zone: str | None, among: str) -> NDArray[np.int32]:
    """Crashes whose light is wrong at both the earliest and the latest moment that their time can mean."""
    found = staging.connection.sql(f"""
        SELECT _crash, date, hour * 60 + coalesce(time[4:5]::INTEGER, 0), time IS NULL, longitude, latitude,
               light <> 'daylight'
        FROM {staging.tables["crash"]}
        WHERE (light = 'daylight' OR starts_with(light, 'dark'))
          AND date IS NOT NULL AND hour IS NOT NULL AND longitude IS NOT NULL AND {among}""")
    crashes, days, minutes, hour_only, longitude, latitude, dark = (
        c.to_numpy() for c in found.to_arrow_table().columns
    )
    if not len(crashes):
        return crashes
    if time_zone:
        most_ahead = least_ahead = _minutes_ahead_of_utc(days, ZoneInfo(time_zone))
    else:
        least_ahead, most_ahead = (np.round(longitude * 4 + hours * 60).astype(np.int64) for hours in CLOCK_AHEAD_HOURS)
    rows = np.arange(len(crashes))
    for offset in (minutes - most_ahead, minutes + 59 * hour_only - least_ahead):
        height = sun_elevation(days[rows] + offset[rows].astype("timedelta64[m]"), longitude[rows], latitude[rows])
        rows = rows[np.where(dark[rows], height > SUN_UP_DEGREES, height < SUN_DOWN_DEGREES)]
    return crashes[rows]


def _minutes_ahead_of_utc(days: NDArray[np.datetime64], zone: ZoneInfo) -> NDArray[np.int64]:
    """At noon of each day: clocks change at night, when an hour makes no difference to the light."""
    span = np.arange(days.min(), days.max() + 1).tolist()
    offsets = [(zone.utcoffset(datetime.combine(day, time(12))) or timedelta()) // timedelta(minutes=1) for day in span]
    return np.array(offsets)[(days - days.min()).astype(np.int64)]
