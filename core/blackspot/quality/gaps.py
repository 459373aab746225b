"""What is missing or unreadable, by field and year."""

import pandas as pd

from blackspot.quality.account import label_of, side_table
from blackspot.records.fields import SEVERITIES, UNITS, UNKNOWN
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.store import sql
from blackspot.store.engine import query
from blackspot.store.queries.listing import exported

NO_YEAR, ALL_YEARS = "No date", "All"
MOST_LISTED = 2000
_PARTS_OF = {"year": "date", "month": "date", "weekday": "date", "hour": "time"}


def missing_shares(version: Version) -> pd.DataFrame:
    """The share of records with no value: a row for each field that comes from the source, a column for each year."""
    frames = []
    for level in version.manifest.columns:
        selection = Selection(version, level)
        own = [
            v for v in exported(selection).values() if v.level == level and not v.field.derived and v.name != "latitude"
        ]
        own = [v for v in own if len(version.manifest.columns) == 1 or not v.name.startswith("involves_")]
        own = [v for v in own if v.name in ("longitude", "severity") or version.has(v.name, level)]
        own = [v for v in own if v.name != "location_precision_m"]  # it is empty where the place is exact
        own = [v for v in own if v.name not in _PARTS_OF or not version.has(_PARTS_OF[v.name])]
        shares = "".join(f", avg(({sql.state(v)} = '{UNKNOWN}')::INT) AS v{i}" for i, v in enumerate(own))
        statement = f"""
            SELECT if(grouping(crash.year) = 1, '{ALL_YEARS}', coalesce(crash.year::TEXT, '{NO_YEAR}')) AS period
            {shares} {sql.records(selection)} GROUP BY ROLLUP (crash.year)"""
        frame = query(selection, statement).to_pandas().set_index("period").T
        frames.append(
            frame.set_axis([label_of(v.name) + ("" if level == "crash" else f" ({UNITS[level]})") for v in own])
        )
    table = pd.concat(frames).rename_axis(index="Field", columns=None)
    years = sorted(set(table.columns) - {ALL_YEARS}) if version.manifest.years else []
    return table[[ALL_YEARS, *years]].sort_values(ALL_YEARS, ascending=False, kind="stable")


def unreadable_values(version: Version) -> pd.DataFrame:
    """Each value that could not be read, with how often it occurs in each year and where it first does."""
    frame = side_table(
        version,
        f"""SELECT field, coalesce(year::TEXT, '{NO_YEAR}') AS "Year", value AS "Value", count(*) AS "Rows",
                   min(source) AS "File", arg_min(line, (source, line)) AS "First line"
            FROM {{unreadable}} JOIN {{kept}} USING (source, line)
            JOIN (SELECT _crash, year FROM {{crash}}) USING (_crash)
            GROUP BY ALL ORDER BY "Rows" DESC, 1, 2, 3 LIMIT {MOST_LISTED}""",
    )
    frame["File"] = [version.manifest.ledger.sources[source].name for source in frame["File"]]
    return frame.assign(field=frame["field"].map(label_of)).rename(columns={"field": "Field"})


def unlocated(version: Version) -> Selection:
    whole = Selection(version)
    return whole.among(
        query(whole, f"SELECT _crash {sql.records(whole, 'longitude IS NULL')} ORDER BY 1")[0].to_numpy()
    )


def most_severe_first(selection: Selection, *conditions: str, why: str = "") -> pd.DataFrame:
    """List the selected crashes, the most severe first, with enough about each to find where it was.

    The conditions are SQL, and so is `why`, which gives a column of reasons.
    """
    wanted = ("crash_id", "severity", "date", "time", "area", "road_name", "cross_street", "map_code")
    names = [name for name in wanted if name in selection.variables]
    order = f"list_position({list(SEVERITIES)}, severity), date DESC, _crash"
    texts = ", ".join(f"{name}::TEXT AS {name}" for name in names)
    source = sql.records(selection, *conditions)
    statement = f"SELECT {texts}, {why or 'NULL'} AS why {source} ORDER BY {order} LIMIT {MOST_LISTED}"
    frame = query(selection, statement).to_pandas()
    return pd.DataFrame(
        {
            selection.variables[n].label: frame[n].map(selection.variables[n].field.word, na_action="ignore")
            for n in names
        }
        | ({"Why": frame["why"]} if why else {})
    )
