"""A version's ledger in words and tables: what was read, set aside, unreadable or changed."""

import json
from collections import Counter

import pandas as pd

from blackspot.phrasing.quantities import some
from blackspot.records.fields import UNITS, field_named
from blackspot.records.version import Version
from blackspot.store.engine import cursor
from blackspot.store.persistence.segments import is_stored
from blackspot.store.sql import parquet

_WHY_LEFT_OUT = (
    "To keep personal data out, a column is stored unasked only if it is plainly a shared category or a measurement. "
    "To store another, choose it on the Import page or give --keep."
)
_INPUT_LABELS = {"person_severity": "Person's severity", "longitude": "Location", "day": "Day of the month"}


def label_of(field: str) -> str:
    return _INPUT_LABELS.get(field) or field_named(field).label


def side_table(version: Version, statement: str) -> pd.DataFrame:
    """Run a query in which {name} stands for the version's table of that name."""
    tables = {
        name: f"(FROM {parquet(version.table(name))})" for name in ("crash", "kept", "set_aside", "unreadable", "edits")
    }
    with cursor(version) as own:
        return own.sql(statement.format_map(tables)).df()


def files(version: Version) -> pd.DataFrame:
    """The rows read, kept and set aside for each source. The last two are counted from the stored tables."""
    kept, aside = (
        side_table(version, f"SELECT source, count(*) AS n FROM {{{name}}} GROUP BY 1").set_index("source")["n"]
        for name in ("kept", "set_aside")
    )
    return pd.DataFrame(
        {
            "File": source.name,
            "Rows are": UNITS[source.rows_are],
            "Rows read": source.rows_read,
            "Kept": kept.get(i, 0),
            "Set aside": aside.get(i, 0),
        }
        for i, source in enumerate(version.manifest.ledger.sources)
    )


def remarks(version: Version) -> list[str]:
    """All that someone who has just imported files should know, a sentence each."""
    ledger, found = version.manifest.ledger, []
    for reason, rows in side_table(
        version, "SELECT reason, count(*) FROM {set_aside} GROUP BY 1 ORDER BY 2 DESC, 1"
    ).to_numpy():
        found.append(f"{some(rows, 'row')} set aside: {reason[0].lower()}{reason[1:]}.")
    unreadable: Counter[str] = Counter()
    examples: dict[str, tuple[str, ...]] = {}
    for entry in ledger.unreadable:
        unreadable[entry.field] += entry.count
        examples.setdefault(entry.field, entry.examples[:3])
    for field, count in unreadable.most_common():
        shown = ", ".join(f"“{text}”" for text in examples[field])
        found.append(f"{label_of(field)}: {some(count, 'value')} could not be read and became unknown ({shown}).")
    statement = (
        "SELECT reason, count(DISTINCT (level, record)) FROM {edits} WHERE now IS NULL GROUP BY 1 ORDER BY 2 DESC, 1"
    )
    for reason, records in side_table(version, statement).to_numpy():
        found.append(f"{reason}: treated as unknown in {some(records, 'record')}.")
    if is_stored(version.table("removed_crash")):
        with cursor(version) as own:
            [(removed,)] = own.sql(f"SELECT count(*) FROM {parquet(version.table('removed_crash'))}").fetchall()
        found.append(f"Crashes removed by a correction, whose rows are kept but no longer counted: {removed:,}.")
    if ledger.left_out:
        found.append(f"Left out as a precaution: {', '.join(ledger.left_out)}. {_WHY_LEFT_OUT}")
    if lapsed := len(version.manifest.lapsed_corrections):
        found.append(f"Corrections that no longer apply: {lapsed:,}. The Quality page lists them.")
    for column, consequence in (
        ("longitude", _without_places(version)),
        ("year", "No crash has a date, so there will be no trends."),
        (
            "severity",
            "No crash has a known severity. If the files hold it as codes, say what they mean on the Import page.",
        ),
    ):
        if not version.has(column):
            found.append(consequence)
    return [*ledger.notes, *found]


def rows_set_aside(version: Version) -> pd.DataFrame:
    """List the rows set aside, restorable ones first. `cells` is the row by header, where a copy was kept."""
    frame = side_table(
        version, "SELECT source, line, reason, cells FROM {set_aside} ORDER BY cells IS NULL, source, line"
    )
    return frame.assign(
        file=[version.manifest.ledger.sources[source].name for source in frame["source"]],
        cells=[json.loads(text) if isinstance(text, str) else {} for text in frame["cells"]],
    )


def values_set_aside(version: Version) -> pd.DataFrame:
    """List the values set aside, by record and rule. `fields` and `values` are lists, as a place spans several."""
    return side_table(
        version,
        """SELECT crash_id, level, record, reason, list(field ORDER BY field) AS fields,
                  list(was ORDER BY field) AS values, any_value(concat_ws(' ', date, time)) AS happened
           FROM {edits} JOIN (SELECT _crash, crash_id, date, time FROM {crash}) USING (_crash)
           WHERE now IS NULL AND reason <> 'Corrected' GROUP BY ALL ORDER BY reason, happened, record""",
    )


def _without_places(version: Version) -> str:
    if version.has("map_code"):
        return "No crash has a location. To place them by their map codes, add the map's squares as a layer."
    if version.has("road_name") and version.has("kilometre_post"):
        return "No crash has a location, so there will be no maps. Black spots are ranked by kilometre post."
    return "No crash has a location, so there will be no maps or black spots."
