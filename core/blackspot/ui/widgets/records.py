"""Single records on screen, in the reader's words."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import streamlit as st

from blackspot.records.fields import Field
from blackspot.records.selection import Selection
from blackspot.store.counts import total
from blackspot.store.queries.listing import exported, first_records
from blackspot.ui.server.access import may
from blackspot.ui.state.cache import cached
from blackspot.ui.widgets.downloads import download_records
from blackspot.ui.widgets.tables import fitted, widths_that_fit

MOST_SHOWN = 1000
_FIRST = ("crash_id", "date", "time", "weekday", "severity")
_NEXT = ("collision_type", "cause", "light", "surface", "weather")
_INVOLVED = "involves_"


def in_words(selection: Selection, names: tuple[str, ...]) -> pd.DataFrame:
    variables, table = exported(selection), first_records(selection, MOST_SHOWN, names)
    flags = [name for name in names if name.startswith(_INVOLVED) and "yes" in variables[name].field.involved]
    columns = [
        _worded(table[name], variables[name].field).rename(variables[name].label)
        if variables[name].field.kind not in ("integer", "number") or variables[name].field.values
        else table[name].to_pandas().rename(variables[name].label)
        for name in names
    ]
    frame = pd.concat([column for name, column in zip(names, columns, strict=True) if name not in flags], axis=1)
    if flags:
        involved = [
            ", ".join(variables[name].field.involved["yes"] for name in flags if row[name] == "yes")
            for row in table.select(flags).to_pylist()
        ]
        frame.insert(sum(name in _FIRST for name in names), "Involved", involved, allow_duplicates=True)
    # Streamlit refuses two columns of one name, which a source's own column and a known field can have.
    return frame.set_axis(
        [label + " " * list(frame.columns[:i]).count(label) for i, label in enumerate(frame.columns)], axis=1
    )


def _worded(values: pa.ChunkedArray, field: Field) -> pd.Series:
    distinct = values.unique().drop_null()
    words = pa.array([field.word(str(value)) for value in distinct.to_pylist()], pa.string())
    return pd.Series(words.take(pc.index_in(values, distinct)), dtype="str")


def _recorded(selection: Selection) -> list[str]:
    """A level's own fields, the most informative first, without those that are worked out from others."""
    own = [
        name
        for name, variable in selection.variables.items()
        if variable.level == selection.level
        and (not variable.field.derived or name == "road_user")
        and name not in ("year", "month", "hour")
    ]
    own += (
        []
        if selection.version.has("date")
        else [n for n in ("year", "month") if n in selection.variables and selection.level == "crash"]
    )
    return sorted(
        own, key=lambda n: (n not in _FIRST, n not in _NEXT, selection.variables[n].field.role == "technical")
    )


def crash_table(selection: Selection, stem: str, **settings: object) -> None:
    """Show crashes as a table. `settings` are those that picked them, for the download to state."""
    if not may("records"):
        st.caption("Only analysts see single crashes.")
        return
    count = total(selection)
    table = cached(in_words, selection, tuple(_recorded(selection)))
    widths = widths_that_fit(table)
    st.dataframe(table, hide_index=True, placeholder="", alt="The crashes, one a row", **fitted(table, widths))
    if len(widths) < len(table.columns):
        st.caption("The eye in the table's toolbar shows more fields. The download has them all.")
    if count > MOST_SHOWN:
        st.caption(f"The first {MOST_SHOWN:,} of {count:,} are shown. The download has them all.")
    download_records(selection, stem, label="Download these crashes", **settings)


def crash_record(found: Selection) -> None:
    """Show all that is recorded of the crash, or crashes, with one reference."""
    count = total(found)
    if count > 1:
        st.text(f"{count:,} crashes have this reference.")
    for level in found.version.manifest.columns:
        records = found.at(level)
        if (names := _recorded(records)) and total(records):
            st.subheader(records.unit.capitalize() if level != "crash" or count > 1 else "Crash", anchor=False)
            told_apart = ["date"] if count > 1 and level != "crash" else []
            shown = in_words(records, (*told_apart, *names)).dropna(axis=1, how="all")
            if level == "crash" and count == 1:  # one long row would need scrolling sideways
                values = [shown[label].iloc[0] for label in shown]
                shown = pd.DataFrame({"Field": shown.columns, "Value": [_as_text(value) for value in values]})
            st.dataframe(shown, hide_index=True, placeholder="", alt=f"The record's {records.unit}")


def _as_text(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)
