"""The rules as a table, a scatter and a matrix, any of which picks the one to look at."""

from collections.abc import Callable
from functools import partial
from uuid import uuid4

import pandas as pd
import streamlit as st

from blackspot.charts.rules import rule_matrix, rule_scatter
from blackspot.phrasing.quantities import fine_percent
from blackspot.records.spelling import words
from blackspot.review.claims import Place, rule_claim
from blackspot.rules.mining import Rule, RuleList
from blackspot.rules.report import REASONS, account, rule_row
from blackspot.rules.wording import briefly
from blackspot.store.export import about
from blackspot.ui.state.cache import cached
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.evidence import send_button
from blackspot.ui.widgets.figures import PLOT_CONFIG
from blackspot.ui.widgets.tables import fitted, text_px
from blackspot.ui.widgets.text import plain

_CLICKED = "rule_clicked"
_WORDS_PX, _LEAST_IF_PX, _MOST_THEN_PX = 640, 290, 220  # the words leave room for the count, confidence and lift
_NUMBER, _TEXT = st.column_config.NumberColumn, st.column_config.TextColumn
COLUMNS = {
    "if": _TEXT("If"),
    "then": _TEXT("Then"),
    "count": _NUMBER("Count", format="localized", help="Records with both the conditions and the outcome."),
    "confidence": _NUMBER(
        "Confidence", format="%.1f%%", help="Of those with the conditions, the share with the outcome."
    ),
    "lift": _NUMBER("Lift", format="%.2f", help="How many times as common the outcome is as among all records."),
    "interval": _TEXT("95% interval", help="Of the confidence."),
    "later": _TEXT("Latest years", help="Whether it held in the latest years, when mined without them."),
    "q_value": _NUMBER(
        "q-value", format="%.2g", help="The share of false discoveries to expect among rules this strong."
    ),
    "support": _NUMBER("Support", format="%.2f%%"),
    "leverage": _NUMBER("Leverage", format="%.4f"),
    "conviction": _NUMBER("Conviction", format="%.2f"),
    "hidden": _TEXT("Usually hidden among those that"),
}


def _frame(found: RuleList) -> pd.DataFrame:
    def in_words(rule: Rule) -> dict[str, str]:
        return {
            "if": briefly(rule.conditions),
            "then": briefly([rule.outcome]),
            "interval": " to ".join(map(fine_percent, rule.interval)),
            "later": rule.later.capitalize(),
            "hidden": REASONS.get(rule.hidden, ""),
        }

    return pd.DataFrame(rule_row(rule) | in_words(rule) for rule in found.rules)


def explore(found: RuleList, place: Place | None) -> Rule | None:
    """Show the rules, and return the one that was last clicked, or else the first."""
    made = hash((found.selection, found.settings))
    tools = st.container(horizontal=True, vertical_alignment="center")
    view = tools.segmented_control(
        "View", ["Table", "Scatter", "Matrix"], default="Table", required=True, label_visibility="collapsed"
    )
    search = tools.text_input(
        "Search", placeholder="Search the rules", label_visibility="collapsed", icon=":material/search:"
    )
    st.caption(plain(f"{account(found)} Click a rule for its evidence."))
    frame = _matching(cached(_frame, found), search)
    if frame.empty:
        st.info(f"None of the {len(found.rules):,} rules shown has all those words. Try fewer, or test your own.")
        return None
    numbers, key = frame.index.tolist(), f"rules:{made}:{view}:{words(search)}"
    rules, ticked = [found.rules[number] for number in numbers], []

    def choose(position: int) -> None:
        st.session_state["rule_chosen"] = (made, numbers[position])
        st.session_state[_CLICKED] = True

    if view == "Table":
        ticked = _table(found, frame, key, choose)
    else:
        st.plotly_chart(
            (rule_scatter if view == "Scatter" else rule_matrix)(rules),
            config=PLOT_CONFIG,
            key=key,
            on_select=partial(_dot_clicked, key, choose),
            selection_mode="points",
            alt=f"The rules as a {view.lower()}",
        )
    chosen_in, number = st.session_state.get("rule_chosen", (None, None))
    chosen = found.rules[number if chosen_in == made and number in numbers else numbers[0]]
    sending = [rules[row] for row in ticked] or [chosen]
    with tools:
        send_button(
            f"Send the {len(ticked)} ticked for review" if ticked else "Send for review",
            found.selection.version,
            (rule_claim(found.selection, rule.conditions, rule.outcome, place) for rule in sending),
            key="send_rules",
        )
        recipe = about(found.selection, **found.settings.model_dump(mode="json"), place=place and place.words)
        download_table(frame, "rules", recipe | {"search": search})
    return chosen


def bring_into_view(container_key: str) -> None:
    """After a click on a rule, scrolls no further than its evidence needs: on a laptop it starts below the fold."""
    if st.session_state.pop(_CLICKED, False):
        scroll = f'document.querySelector(".st-key-{container_key}")?.scrollIntoView({{block: "nearest"}})'
        # The browser runs a script only when its text changes.
        st.html(f"<script>setTimeout(() => {scroll}, 200) // {uuid4()}</script>", unsafe_allow_javascript=True)


def _matching(frame: pd.DataFrame, search: str) -> pd.DataFrame:
    """The rules in which each word sought begins a word, so that "male" does not find "female"."""
    texts = (f" {' '.join(words(text))}" for text in frame["if"] + " " + frame["then"])
    wanted = words(search)
    return frame[[all(f" {word}" in text for word in wanted) for text in texts]]


def _table(found: RuleList, frame: pd.DataFrame, key: str, choose: Callable[[int], None]) -> list[int]:
    """The rows that are ticked."""
    needless = {"then": found.settings.then, "hidden": not found.settings.plain, "later": not found.latest_years}
    widths = {} if found.settings.then else {"then": min(text_px(frame["then"]), _MOST_THEN_PX)}
    room, longest = _WORDS_PX - sum(widths.values()), text_px(frame["if"])
    widths["if"] = min(room, max(_LEAST_IF_PX, longest if longest <= room else longest // 2))  # or else on three lines
    rows = fitted(frame, widths, most_px=300)
    table = st.dataframe(
        # Streamlit's own percentages cut digits off, so that 16 of 18 would read 88.8%.
        frame.assign(confidence=100 * frame["confidence"], support=100 * frame["support"]),
        hide_index=True,
        column_order=[name for name in COLUMNS if not needless.get(name)],
        column_config=COLUMNS | {name: _TEXT(name.capitalize(), width=px) for name, px in widths.items()},
        row_height=rows["row_height"],
        height=rows["height"],
        placeholder="",
        key=key,
        on_select=partial(_row_clicked, key, choose),
        selection_mode=["multi-row", "single-cell"],
        alt="The rules",
    )
    return table.selection.rows


def _row_clicked(key: str, choose: Callable[[int], None]) -> None:
    """A tick is for sending, so only a cell that was not selected before chooses a rule."""
    cells = [tuple(cell) for cell in st.session_state[key].selection.cells]
    if cells and (key, cells) != st.session_state.get("rule_cells"):
        choose(cells[0][0])
    st.session_state["rule_cells"] = (key, cells)


def _dot_clicked(key: str, choose: Callable[[int], None]) -> None:
    for point in st.session_state[key].selection.points[:1]:
        choose(point["customdata"])
