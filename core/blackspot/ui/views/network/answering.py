"""An answer, the drill down from it, and the facts that move an outcome."""

import streamlit as st

from blackspot.charts.network import answer_bars, influence_bars, rows_drawn
from blackspot.network.learning import Network
from blackspot.network.questions import Answer, Question, drilled, influences
from blackspot.network.readout import SHARES, answer_table, count_sentence, network_sentence
from blackspot.records.fields import UNKNOWN
from blackspot.stats.contingency import RARER
from blackspot.ui.state.cache import cached
from blackspot.ui.views.network.state import Work
from blackspot.ui.views.network.structure import about_network
from blackspot.ui.views.network.words import facts_of
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.figures import PLOT_CONFIG, chart
from blackspot.ui.widgets.tables import table_of_shares
from blackspot.ui.widgets.text import plain


def answer_tab(network: Network, found: Answer, work: Work) -> None:
    rows, key = rows_drawn(found), f"network_answer:{hash(found.question)}:{len(work.trail)}"

    def clicked() -> None:
        for point in st.session_state[key].selection.points[:1]:
            work.ask(drilled(network.sample.named, found.question, rows[point["point_index"]].values))

    bars, words = st.columns([7, 3])
    if rows:
        figure = answer_bars(found)
        bars.plotly_chart(
            figure, config=PLOT_CONFIG, key=key, on_select=clicked, selection_mode="points", alt="The answer"
        )
    with words:
        if found.warning:
            st.warning(plain(found.warning))
        if count := count_sentence(found):
            st.markdown(plain(count))
            st.markdown(plain(network_sentence(found)))
        if rows:
            st.caption("Click a bar to take it as given and go on.")
    cut = f"The bars are the likeliest known answers, {len(rows)} of {len(found.rows):,}. " * (
        len(rows) < len(found.rows)
    )
    st.caption(f"{cut}These are shares among recorded {found.unit}, not risks per journey.")
    table = st.expander("Every answer, as a table", type="compact", key="network_table", on_change="rerun")
    if table.open:
        with table:
            frame = answer_table(found)
            table_of_shares(frame, SHARES, "Every answer")
            download_table(frame, "network answer", about_network(network, **found.question.model_dump(mode="json")))


def influences_tab(network: Network, question: Question) -> None:
    table = network.sample.table
    varied = {field.name for field, states in zip(table.fields, table.states, strict=True) if len(states) > 1}
    facts = {
        words: (name, value)
        for words, (name, value) in facts_of(table).items()
        if name in varied and value not in (UNKNOWN, RARER)
    }
    names = [name for name, _ in facts.values()]
    start = next((names.index(name) for name in ("severity", *question.ask) if name in names), 0)
    if not (outcome := st.selectbox("Outcome", facts, start, width=420)):
        st.info("No variable varies among these records.")
    elif found := cached(influences, network, question, *facts[outcome]):
        first = found[0]
        held = "With the evidence above, " if question.given.keys() - {facts[outcome][0]} else ""
        st.markdown(
            plain(f"{held}“{first.words}” moves “{outcome}” most, from {first.before:.1%} to {first.after:.1%}.")
        )
        chart(influence_bars(found), "The facts that move the outcome most")
        st.caption("Evidence on the outcome's own variable is set aside. To move an outcome is not to cause it.")
    else:
        st.info("No single fact with enough records moves that outcome here. Try another network, or less evidence.")
