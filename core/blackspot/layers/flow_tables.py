"""Traffic flows from a file, long or wide, as one table: vehicles an hour by site, year and hour of the day."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from blackspot.arrays import ragged
from blackspot.errors import DecisionNeededError, FileError
from blackspot.ingest import columns
from blackspot.ingest.values.numbers import in_kilometres, read_numbers
from blackspot.ingest.values.times import read_times
from blackspot.layers.source import Source, texts, usual_headers
from blackspot.records.spelling import folded
from blackspot.store.queries.layers import ALL_DAY, EVERY_YEAR

_DAY = 24 * 60
_CLOCK = r"(\d{1,2})(?:[:.h]?(\d\d))?(?::\d\d)?\s*(am|pm|h)?"
_PERIOD = re.compile(rf"{_CLOCK}(?:\s*(?:[-–_]|to)\s*{_CLOCK})?")
_FLOW_PREFIX = re.compile(r"^(?:(?:traffic|flow|volume|vol|count|vph|veh|hour|hr|h|f|q|v|t)[\s_.-]*)*")
_YEAR_HEADER = re.compile(r"(\D*?)[\s_]*((?:19|20)\d\d)")
_AN_HOUR = re.compile(r"(?i)vph|/\s*h|per.?h|an.hour|hourly")
_TWO_WAY, _BOTH_WAYS = r"(?i)both|total|combined|two.?way|2.?way|^all|ambos|beide", "both"
_SITE = ["link", "longitude", "latitude"]


def has_flows(source: Source) -> bool:
    return bool(source.headers("flow") or source.headers("daily") or _by_period(source) or _by_year(source))


def flow_table(source: Source) -> pa.Table:
    """Read traffic flows. A site is a `link`, a position, or both. The two directions are added together."""
    sites, rows = _sites(source), _readings(source)
    source.leave_out(~(rows["flow"] >= 0).to_numpy(), "has no flow, year or time that can be read")
    rows = rows[rows["flow"] >= 0].join(sites, on="row")
    nowhere = ((rows["link"] == "") & rows["longitude"].isna()).to_numpy()
    source.leave_out(nowhere, "has neither a link nor a position")
    key = [*_SITE, "year", "start", "direction"]
    rows = rows[~nowhere].drop_duplicates([*key, "flow"])
    if (two_way := rows["direction"] == _BOTH_WAYS).any():  # its single directions must not be added to it
        rows = rows[two_way | ~two_way.groupby([rows[name] for name in key[:-1]], dropna=False).transform("any")]
    if len(twice := rows[rows.duplicated(key)]):
        raise FileError(
            f"{source.name} gives more than one flow for the same place and time, as in row {twice['row'].iloc[0] + 1} "
            "of its data. Keep one scenario, kind of day and class of vehicle, or name a column that tells the rows "
            "apart with --column direction=HEADER, and they will be added together."
        )
    hours = _by_hour(source, rows).groupby([*_SITE, "year", "hour"], dropna=False, sort=False)
    about = hours[["road", "class", "reach_m"]].first().join(hours[["flow", "capacity"]].sum(min_count=1))
    return pa.Table.from_pandas(about.reset_index(), preserve_index=False).replace_schema_metadata()


def _sites(source: Source) -> pd.DataFrame:
    places = np.full(len(source.features), None)
    if source.features.dimension == 1:
        lines = source.shapes()
        is_line = np.isin(shapely.get_type_id(lines), (1, 5))
        places[is_line] = shapely.line_interpolate_point(lines[is_line], 0.5, normalized=True)
    elif source.has_points():
        places = source.shapes()
    elif not source.headers("link"):
        raise source.needs(
            "link",
            "the links' codes, and it has no coordinates (traffic by area goes under Rates on the Progress page)",
        )
    longitude, latitude = shapely.bounds(places)[:, :2].T
    # A count point's own number may be that of some link by chance.
    by_position = source.has_points() and source.features.dimension != 1 and "link" not in source.options.columns
    length_km = read_numbers(in_kilometres(source.column("length_km")))
    sites = pd.DataFrame(
        {"link": "" if by_position else texts(source.column("link")), "longitude": longitude, "latitude": latitude}
        | {meaning: texts(source.column(meaning)) for meaning in ("road", "class", "direction")}
        | {"capacity": source.numbers("capacity", large=True), "reach_m": length_km * 500}
    )
    sites.loc[sites["direction"].str.contains(_TWO_WAY), "direction"] = _BOTH_WAYS
    sites.update(sites[sites["link"] != ""].groupby("link")[_SITE[1:]].transform("first"))  # one link is one site
    return sites


def _readings(source: Source) -> pd.DataFrame:
    """Each flow with its row and year, and its period in minutes: `start` is ALL_DAY, or `end` NaN if not stated."""
    year = source.numbers("year") if source.headers("year") else np.full(len(source.features), EVERY_YEAR)

    def reading(header: str, start: object = ALL_DAY, end: object = np.nan, year: object = year) -> pd.DataFrame:
        flow = read_numbers(source.features.columns[header], large=True)
        found = pd.DataFrame({"row": np.arange(len(flow)), "flow": flow, "year": year, "start": start, "end": end})
        found.loc[found["year"].isna() | found["start"].isna(), "flow"] = np.nan
        return found

    chosen = source.options.columns
    flow = source.headers("flow") or source.headers("daily")
    # Beside daily flows, a “start” is more likely a place than a time.
    timed = source.headers("flow") or chosen.get("time") or "hour" in map(folded, source.headers("time"))
    if not chosen.get("daily") and flow and source.headers("time") and timed:
        source.use("flow", flow[0])
        return reading(flow[0], *_periods(source))
    if not (chosen.get("daily") or chosen.get("flow")):
        if periods := _by_period(source):
            source.used["flow"] = f"{next(iter(periods))} to {list(periods)[-1]}"
            return pd.concat([reading(header, *period) for header, period in periods.items()], ignore_index=True)
        if years := _by_year(source):
            source.used["daily"] = f"{next(iter(years))} to {list(years)[-1]}"
            return pd.concat([reading(header, year=own) for header, own in years.items()], ignore_index=True)
    if daily := source.headers("daily"):
        source.use("daily", daily[0])
        return reading(daily[0])
    if flow:
        raise FileError(
            f"{source.name} does not say what time “{flow[0]}” is for. If it is vehicles a day, say so with "
            "--column daily=HEADER; or name the column of times with --column time=HEADER."
            + (" If only its lines are wanted, say so with --kind roads." if source.features.dimension == 1 else "")
        )
    raise source.needs("flow", "the flows")


def _by_period(source: Source) -> dict[str, tuple[float, float]]:
    """Columns such as h07, flow_0800 or 07:00-09:00."""
    found = {header: _period(_FLOW_PREFIX.sub("", header.lower())) for header in source.features.columns}
    found = {h: period for h, period in found.items() if not np.isnan(period[0])}
    doubtful = all(_YEAR_HEADER.fullmatch(header) or re.fullmatch(r"(?i)[fqvt]?_?\d+", header) for header in found)
    return found if len(found) >= (24 if doubtful else 2) else {}


def _by_year(source: Source) -> dict[str, int]:
    """Columns such as AADT_2019."""
    matches = (_YEAR_HEADER.fullmatch(header) for header in source.features.columns)
    return {m[0]: int(m[2]) for m in matches if m and folded(m[1]) in usual_headers()["daily"]}


def _period(text: str) -> tuple[float, float]:
    """Its start and end in minutes; NaN for what it does not say."""
    if not (match := _PERIOD.fullmatch(text.strip().lower())):
        return np.nan, np.nan

    def minutes(hour: str | None, minute: str | None, half: str | None) -> float:
        if hour is None or int(hour) > 24 or int(minute or 0) > 59:
            return np.nan
        hours = int(hour) % 12 + 12 * (half == "pm") if half in ("am", "pm") else int(hour)
        return hours * 60 + int(minute or 0) + (minute == "59")

    start, end = minutes(*match.groups()[:3]), minutes(*match.groups()[3:])
    if match[3] is None and match[6] == "pm" and start + _DAY / 2 < end:  # 4-6pm
        start += _DAY / 2
    return start, end


def _periods(source: Source) -> tuple[np.ndarray, np.ndarray]:
    def read(meaning: str) -> tuple[np.ndarray, np.ndarray]:
        column = source.column(meaning)
        numbers = read_numbers(column)
        if np.nanmax(numbers, initial=0) > 2400:  # simulators count seconds from midnight
            return np.where(numbers <= _DAY * 60, numbers / 60, np.nan), np.full(len(column), np.nan)
        if (numbers % 100 >= 60).any() and np.nanmax(numbers) <= _DAY and not (numbers % 5 > 0).any():  # or minutes
            return numbers, np.full(len(column), np.nan)
        periods = np.array([_period(text) for text in column.dictionary.to_pylist()], float).reshape(-1, 2)
        start, end = (columns.spread(column, part, np.nan) for part in periods.T)
        clock = read_times(column)
        told = clock.hour.astype(float) * 60 + np.maximum(clock.minute, 0)
        return np.where(np.isnan(end) & (clock.hour >= 0) & (start != _DAY), told, start), end

    start, end = read("time")
    if np.isnan(start).mean() > 0.5:
        example = "".join(columns.commonest(source.column("time"), 1))
        raise FileError(
            f"The times in “{source.used['time']}” of {source.name}, such as “{example}”, are not times of day. "
            "Write them as 7, 07:00 or 07:00-09:00."
        )
    return start, read("end")[0] if source.headers("end") else end


def _by_hour(source: Source, rows: pd.DataFrame) -> pd.DataFrame:
    """Each period's rate goes to the hours that it touches, weighted by its minutes in each."""
    if (rows["start"] == ALL_DAY).all():
        return rows.assign(hour=ALL_DAY, flow=rows["flow"] / 24, year=rows["year"].astype(int), capacity=np.nan)
    starts = np.unique(rows["start"])
    step = min(np.diff(starts).min(initial=60), 60)
    if len(starts) > 2 and len(gaps := set(np.diff([*starts, starts[0] + _DAY]))) == 1:
        step = gaps.pop()  # they divide the whole day evenly
    start = rows["start"].to_numpy()
    if starts[-1] == _DAY and starts[0] > 0 and rows["end"].isna().all():
        source.notes.append("Its times run up to 24, so each was taken as the end of its period.")
        start = start - step
    length = np.nan_to_num((rows["end"].to_numpy() - start - 1) % _DAY + 1, nan=step)
    flow = rows["flow"].to_numpy()
    if (length != 60).any() and _flows_are(source) == "totals":
        flow = flow * 60 / length
    touched = (np.ceil((start + length) / 60) - start // 60).astype(int)
    row, nth = ragged(touched)
    hour = start[row] // 60 + nth
    minutes = np.minimum((start + length)[row], hour * 60 + 60) - np.maximum(start[row], hour * 60)
    parts = rows.iloc[row].assign(hour=hour.astype(int) % 24, flow=flow[row] * minutes, minutes=minutes)
    hours = parts.astype({"year": int}).groupby([*_SITE, "year", "hour", "direction"], dropna=False, sort=False)
    found = hours[["road", "class", "reach_m", "capacity"]].first()
    return found.assign(flow=hours["flow"].sum() / hours["minutes"].sum()).reset_index()


def _flows_are(source: Source) -> str:
    if source.options.flows_are or _AN_HOUR.search(source.used["flow"]):
        return source.options.flows_are or "hourly"
    raise DecisionNeededError(
        f"The periods of {source.name} are not an hour long. Are its flows rates, or totals for each period?",
        "flows_are",
        {"hourly": "Vehicles an hour", "totals": "Vehicles in the whole period"},
    )
