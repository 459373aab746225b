"""The rules as a table, a scatter and a matrix, any of which picks the one to look at."""

from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from blackspot.charts.rules import rule_matrix, rule_scatter
from blackspot.records.spelling import words
from blackspot.review.claims import Place, rule_claim
from blackspot.rules.mining import Rule, RuleList
from blackspot.rules.report import REASONS, rule_row
from blackspot.rules.wording import briefly, percent
from blackspot.store.export import about
from blackspot.ui.cache import cached
from blackspot.ui.downloads import download_table
from blackspot.ui.evidence import send_button
from blackspot.ui.figures import PLOT_CONFIG

_NUMBER, _TEXT = st.column_config.NumberColumn, st.column_config.TextColumn
COLUMNS = {
    "if": _TEXT("If", width=290),
    "then": _TEXT("Then", width=170),
    "count": _NUMBER("Count", format="localized", help="Records with both the conditions and the outcome."),
    "confidence": _NUMBER(
        "Confidence", format="percent", step=0.001, help="Of those with the conditions, the share with the outcome."
    ),
    "interval": _TEXT("95% interval"),
    "lift": _NUMBER("Lift", format="%.2f", help="How many times as common the outcome is as among all records."),
    "later": _TEXT("Latest years", help="Whether it held in the latest years, when mined without them."),
    "q_value": _NUMBER(
        "q-value", format="%.2g", help="The share of false discoveries to expect among rules this strong."
    ),
    "support": _NUMBER("Support", format="percent", step=0.0001),
    "leverage": _NUMBER("Leverage", format="%.4f"),
    "conviction": _NUMBER("Conviction", format="%.2f"),
    "hidden": _TEXT("Usually hidden, as such rules"),
}


def _frame(found: RuleList) -> pd.DataFrame:
    return pd.DataFrame(
        rule_row(rule)
        | {
            "if": briefly(rule.conditions),
            "then": briefly([rule.outcome]),
            "interval": " to ".join(map(percent, rule.interval)),
        }
        | {"later": rule.later.capitalize(), "hidden": REASONS.get(rule.hidden, "")}
        for rule in found.rules
    )


def explore(found: RuleList, place: Place | None) -> Rule | None:
    """The rule that was last clicked, or else the first."""
    made = hash((found.selection, found.settings))
    with st.container(horizontal=True, vertical_alignment="center"):
        view = st.segmented_control(
            "View", ["Table", "Scatter", "Matrix"], default="Table", required=True, label_visibility="collapsed"
        )
        wanted = words(
            st.text_input(
                "Search", placeholder="Search the rules", label_visibility="collapsed", icon=":material/search:"
            )
        )
    frame = cached(_frame, found)
    texts = (frame["if"] + " " + frame["then"]).map(lambda text: " ".join(words(text)))
    frame = frame[[all(word in text for word in wanted) for text in texts]]
    if frame.empty:
        st.info("No rule has all those words. Try fewer.")
        return None
    numbers, key = frame.index.tolist(), f"rules:{made}:{view}:{wanted}"
    rules, ticked = [found.rules[number] for number in numbers], []

    def choose(position: int) -> None:
        st.session_state["rule_chosen"] = (made, numbers[position])

    if view == "Table":
        shown = [
            name
            for name in COLUMNS
            if not {
                "then": found.settings.then,
                "hidden": not found.settings.plain,
                "later": not found.latest_years,
            }.get(name)
        ]
        ticked = st.dataframe(
            frame,
            hide_index=True,
            column_order=shown,
            column_config=COLUMNS,
            height=min(270, 38 + 33 * len(frame)),
            placeholder="",
            key=key,
            on_select=partial(_row_clicked, key, choose),
            selection_mode=["multi-row", "single-cell"],
            alt="The rules",
        ).selection.rows
    else:
        figure = (rule_scatter if view == "Scatter" else rule_matrix)(rules)
        st.plotly_chart(
            figure,
            config=PLOT_CONFIG,
            key=key,
            on_select=partial(_dot_clicked, key, choose),
            selection_mode="points",
            alt=f"The rules as a {view.lower()}",
        )
    chosen_in, number = st.session_state.get("rule_chosen", (None, None))
    chosen = found.rules[number if chosen_in == made and number in numbers else numbers[0]]
    sending: Sequence[Rule] = [rules[row] for row in ticked] or [chosen]
    with st.container(horizontal=True, vertical_alignment="center"):
        claims = (rule_claim(found.selection, rule.conditions, rule.outcome, place) for rule in sending)
        send_button(
            f"Send the {len(ticked)} ticked for review" if ticked else "Send the rule below for review",
            found.selection.version,
            claims,
            key="send_rules",
        )
        download_table(
            frame,
            "rules",
            about(found.selection, **found.settings.model_dump(mode="json"), place=place and place.words),
        )
    return chosen


def _row_clicked(key: str, choose: Callable[[int], None]) -> None:
    picked = st.session_state[key].selection
    for row in [*picked.rows, *(row for row, _ in picked.cells)][-1:]:
        choose(row)


def _dot_clicked(key: str, choose: Callable[[int], None]) -> None:
    for point in st.session_state[key].selection.points[:1]:
        choose(point["customdata"])
