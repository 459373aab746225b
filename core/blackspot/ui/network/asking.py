"""The query builder, its answer, and the drill down."""

import pandas as pd
import streamlit as st

from blackspot.charts.network import answer_bars, influence_bars
from blackspot.counting.coded import CodedTable
from blackspot.network.learning import Network
from blackspot.network.questions import Answer, Question, answer, drilled, influences
from blackspot.records.fields import UNKNOWN
from blackspot.store.export import about
from blackspot.ui.cache import cached
from blackspot.ui.downloads import download_table
from blackspot.ui.figures import PLOT_CONFIG, chart
from blackspot.ui.filters import bound
from blackspot.ui.network.state import Work
from blackspot.ui.text import plain

MOST_STEPS_SHOWN = 5


def _facts(table: CodedTable) -> dict[str, tuple[str, str]]:
    return {
        f"{field.label}: {field.word(state)}": (field.name, state)
        for field, states in zip(table.fields, table.states, strict=True)
        for state in states
    }


def build_question(table: CodedTable, work: Work) -> Question:
    question, facts = work.question(table), _facts(table)
    labels = {field.name: field.label for field in table.fields}

    def asked(names: list[str]) -> None:
        if names:
            work.ask(
                Question(
                    ask=tuple(names), given={name: own for name, own in question.given.items() if name not in names}
                )
            )

    def given(chosen: list[str]) -> None:
        values: dict[str, tuple[str, ...]] = {}
        for name, value in (facts[words] for words in chosen):
            values[name] = (*values.get(name, ()), value)
        work.ask(question.changed(given=values))

    left, right = st.columns([2, 3])
    left.multiselect(
        "Ask about",
        labels,
        format_func=labels.__getitem__,
        wrap=True,
        **bound("network_ask", list(question.ask), asked),
    )
    shown = [words for words, (name, value) in facts.items() if value in question.given.get(name, ())]
    right.multiselect("Given", facts, placeholder="Nothing", wrap=True, **bound("network_given", shown, given))
    if len(work.trail) > 1:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.caption("Back to:", width="content")
            for step, earlier in list(enumerate(work.trail[:-1]))[-MOST_STEPS_SHOWN:]:
                words = f"{step + 1}. {' and '.join(labels[name] for name in earlier.ask)}"
                st.button(
                    plain(words),
                    key=f"network_back_{step}",
                    on_click=work.back_to,
                    args=(step,),
                    type="tertiary",
                    icon=":material/undo:",
                )
    return question


def show_answer(network: Network, question: Question, work: Work) -> Answer:
    found, key = cached(answer, network, question), f"network_answer:{hash(question)}:{len(work.trail)}"

    def clicked() -> None:
        for point in st.session_state[key].selection.points[:1]:
            if (row := found.rows[point["customdata"]]).is_known:
                work.ask(drilled(network.sample.table, question, row.values))

    if found.warning:
        st.warning(plain(found.warning))
    st.plotly_chart(
        answer_bars(found), config=PLOT_CONFIG, key=key, on_select=clicked, selection_mode="points", alt="The answer"
    )
    st.caption(
        "Click a bar to take it as given and go on. These are shares among recorded crashes, not risks per journey."
    )
    frame = pd.DataFrame(
        [
            (
                r.words,
                r.probability,
                r.baseline,
                r.count,
                r.count / found.records if found.records else None,
                *r.interval,
            )
            for r in found.rows
        ],
        columns=["Answer", "Model", "With no evidence", "Records", "Share of records", "From", "To"],
    )
    with st.expander(
        f"All {len(frame):,} answers, beside the {found.records:,} records that meet the evidence", type="compact"
    ):
        shares = {
            name: st.column_config.NumberColumn(format="percent", step=0.001)
            for name in frame.columns
            if name not in ("Answer", "Records")
        }
        st.dataframe(frame, hide_index=True, column_config=shares, placeholder="", alt="The answer as a table")
        details = about(
            network.sample.selection,
            method=network.method,
            **network.sample.settings.model_dump(mode="json"),
            **question.model_dump(mode="json"),
        )
        download_table(frame, "network answer", details)
    return found


def influences_tab(network: Network, question: Question) -> None:
    table = network.sample.table
    varied = {field.name for field, states in zip(table.fields, table.states, strict=True) if len(states) > 1}
    facts = {words: fact for words, fact in _facts(table).items() if fact[0] in varied and fact[1] != UNKNOWN}
    start = next((i for i, (name, _) in enumerate(facts.values()) if name == "severity"), 0)
    if not (outcome := st.selectbox("Outcome", facts, start, width=420)):
        st.info("No variable varies among these records.")
    elif found := cached(influences, network, question, *facts[outcome]):
        first = found[0]
        st.markdown(plain(f"“{first.words}” moves “{outcome}” most, from {first.before:.1%} to {first.after:.1%}."))
        chart(influence_bars(found), "The facts that move the outcome most")
        st.caption("The question's evidence on other variables still holds. To move an outcome is not to cause it.")
    else:
        st.info(
            "In this network no single fact with enough records moves that outcome. Try another network, or less evidence."
        )
