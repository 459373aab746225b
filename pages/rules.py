"""Rules: what goes with an outcome, tested against chance, with the evidence for each."""

import streamlit as st

from blackspot.review.claims import rule_claim
from blackspot.rules.evidence import rule_evidence
from blackspot.rules.mining import find_rules
from blackspot.rules.report import account, later_words
from blackspot.ui.frame import explained, selected_crashes
from blackspot.ui.server.access import may
from blackspot.ui.state.cache import cached
from blackspot.ui.views.rules.explorer import bring_into_view, explore
from blackspot.ui.views.rules.settings import choose_search, offered, usual_outcome
from blackspot.ui.widgets.evidence import read_map_ahead, send_button, show_evidence
from blackspot.ui.widgets.records import crash_table
from blackspot.ui.widgets.text import plain

st.title("Rules", anchor=False)
crashes, finding = selected_crashes(), st.container()
read_map_ahead(crashes)
selection, place, settings = choose_search(crashes)
stated = None
mined, own = st.tabs(["Rules found", "Test your own"], key="rules_tab", on_change="rerun")

if mined.open:
    with mined, explained():
        with st.spinner("Looking for rules"):
            found = cached(find_rules, selection, settings, at_one_site=place is not None)
        if not found.rules:
            st.info(plain(account(found)))
        else:
            finding.markdown(f"**{plain(found.rules[0].sentence)}**")
            if rule := explore(found, place):
                stated = (rule.conditions, rule.outcome, later_words(found, rule))

if own.open:
    with own:
        choices = offered(selection)
        left, right = st.columns([3, 2])
        conditions = left.multiselect("If", choices, placeholder="Type a condition, such as cyclist or dark")
        usual = usual_outcome(selection)
        outcome = right.selectbox("Then", choices, list(choices).index(usual) if usual else None)
        if conditions and outcome:
            stated = (tuple(choices[words] for words in conditions), choices[outcome], "")

if stated:
    with explained():
        meeting, result, later = stated
        evidence = cached(rule_evidence, selection, meeting, result)
        claim, records = rule_claim(selection, meeting, result, place), selection.meeting(*meeting, result)
        with st.container(key="rule_evidence"):
            st.subheader(plain(claim.title), anchor=False)
            st.markdown(plain(f"{evidence.sentence} {evidence.finding if own.open else later}"))
            show_evidence(claim, evidence, records)
        if own.open:
            send_button("Send it for review", selection.version, [claim], key="send_hypothesis")
        if may("records"):
            with st.expander("Its crashes", key="rule_crashes", on_change="rerun") as listing:
                if listing.open:
                    crash_table(records.at("crash"), "crashes of the rule", rule=claim.title)
st.caption("These are shares among recorded crashes, not risks per journey, and a rule is not a cause.")
bring_into_view("rule_evidence")
