"""Requiring, excluding and re-costing a scheme, and undoing those decisions."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from blackspot.appraisal.decisions import LEAST_MONEY, MOST_MONEY, Decision, decide, saved_decisions, undo_decision
from blackspot.appraisal.measures import measures
from blackspot.appraisal.options import Option
from blackspot.phrasing.quantities import uncapitalised
from blackspot.programme.result import Programme, people
from blackspot.programme.tables import ratio_words
from blackspot.records.version import Version
from blackspot.sites.site import Site
from blackspot.store.workspace import Workspace
from blackspot.ui.state.widgets import bound
from blackspot.ui.views.sites.choosing import open_site
from blackspot.ui.widgets.text import plain

_PICKED, _OPTION, _BEFORE = "programme_site", "programme_option", "programme_before"
_SIGNALS = {"Signals: as recorded": None, "It has signals": True, "It has no signals": False}


def picked_row(programme: Programme) -> int | None:
    """The candidate that was last clicked or chosen, if it still is one."""
    dataset, site = st.session_state.get(_PICKED, (None, None))
    return programme.candidates.row_of(site) if site and dataset == programme.selection.version.dataset else None


def pick(programme: Programme, row: int | None) -> None:
    site = None if row is None else programme.candidates.sites[row]
    st.session_state[_PICKED] = (programme.selection.version.dataset, site)
    st.session_state.pop(_OPTION, None)
    st.session_state.pop(_BEFORE, None)


def scheme_editor(programme: Programme) -> None:
    """Choose any candidate that has a scheme, and decide on it."""
    candidates, row = programme.candidates, picked_row(programme)
    names = {own.row: f"{number}. {own.site.name}" for number, own in enumerate(programme.schemes, 1)}
    others = (i for i, own in enumerate(candidates.appraisal.sites) if i not in names and (own.options or i == row))
    names |= {i: candidates.sites[i].name for i in others}
    labels = {name: i for i, name in names.items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.selectbox(
            "Change a scheme",
            labels,
            index=None,
            placeholder="Change a scheme: click it, or search all candidates",
            label_visibility="collapsed",
            width=420,
            **bound(
                "programme_pick", None if row is None else names[row], lambda new: pick(programme, labels.get(new))
            ),
        )
        if row is not None and st.button("Open the site page", icon=":material/pin_drop:", type="tertiary"):
            open_site(programme.selection.version, candidates.sites[row])
        if row is not None:
            _signals_box(programme, row)
    if row is not None:
        with st.container(border=True):
            _decide_on(programme, row)


def _signals_box(programme: Programme, row: int) -> None:
    def state(label: str) -> None:
        _change(programme, programme.candidates.sites[row], lambda own: own.stating(_SIGNALS[label]))

    decision = programme.offers.decisions.get(row)
    now = next(label for label, own in _SIGNALS.items() if own is (decision.signals if decision else None))
    st.selectbox("Signals", _SIGNALS, label_visibility="collapsed", width=210, **bound("programme_signals", now, state))


def _decide_on(programme: Programme, row: int) -> None:
    site, appraised = programme.candidates.sites[row], programme.appraisal.sites[row]
    decision, currency = programme.offers.decisions.get(row) or Decision(site=site), programme.currency
    if not (options := {own.name: own for own in decision.priced(appraised, currency)}):
        st.markdown("No measure is proposed at this site.")
        return
    chosen = next((own.option.name for own in programme.schemes if own.row == row), None)
    option = options.get(st.session_state.get(_OPTION, "")) or options[chosen or next(iter(options))]
    change = partial(_change, programme, site)

    def recost(cost: float) -> None:
        st.session_state[_OPTION] = option.name
        change(lambda own: own.costing(appraised, option, cost, currency))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        binding = bound("programme_measures", option.name, partial(st.session_state.__setitem__, _OPTION))
        st.selectbox("Measures", options, **binding)
        label = f"{'Example cost' if option.cost_is_example else 'Cost'} ({currency})"
        binding = bound("programme_cost", max(option.cost, float(LEAST_MONEY)), recost)
        st.number_input(label, float(LEAST_MONEY), MOST_MONEY, step=1000.0, format="%.0f", width=170, **binding)
        is_required = decision.ruling == "required" and decision.measures == option.keys
        st.button("Require", on_click=change, args=(lambda own: own.requiring(option.keys),), disabled=is_required)
        with st.popover("Exclude", key=f"programme_exclude:{hash(decision)}"):
            st.button("The whole site", on_click=change, args=(Decision.excluding,), type="tertiary")
            for measure in option.measures:
                only = partial(Decision.excluding, measures=(measure.key,))
                st.button(f"Only: {plain(measure.name)}", on_click=change, args=(only,), type="tertiary")
    standing = "In the programme" if option.name == chosen else "Not chosen" if decision.allows(option) else "Ruled out"
    st.markdown(f"**{standing}.** {plain(_savings(option, programme.appraisal.severe_words))}")
    checks = " ".join(own.check for own in option.measures if own.check)
    checks = checks and f"To check on site: {uncapitalised(checks)}"
    st.caption(plain(f"{appraised.layout.words}. {appraised.expected.central:.1f} crashes expected a year. {checks}"))
    before = st.session_state.get(_BEFORE)
    if before and _question(before) == _question(programme):
        st.info(plain(programme.change_from(before)))


def _question(programme: Programme) -> tuple[object, ...]:
    own = programme.candidates
    return programme.selection, programme.budget, programme.values, own.measures, own.closed, programme.offers.without


def _savings(option: Option, severe: str) -> str:
    low, central, high = map(people, option.ksi_saved)
    return (
        f"It would prevent {central} {severe} a year ({low} to {high}). Its benefit is "
        f"{ratio_words(option.benefit_cost_ratio)} times its cost."
    )


def _change(programme: Programme, site: Site, change: Callable[[Decision], Decision]) -> None:
    version = programme.selection.version
    decide(Workspace.of(version), version.dataset, site, change)
    st.session_state[_BEFORE] = programme


def decision_list(version: Version) -> None:
    """The saved decisions. It needs no programme, since one of them may be why there is none."""
    workspace = Workspace.of(version)
    if not (decisions := saved_decisions(workspace, version.dataset)):
        return

    def undo(site: Site) -> None:
        undo_decision(workspace, version.dataset, site)
        st.session_state.pop(_BEFORE, None)

    st.subheader("Your decisions", anchor=False)
    table = measures(workspace)
    for number, decision in enumerate(decisions):
        button, words = st.columns([1, 11], vertical_alignment="center")
        button.button("Undo", key=f"undo:{number}:{hash(decision)}", on_click=undo, args=(decision.site,))
        words.markdown(f"**{plain(decision.site.name)}**: {plain(decision.words(table))}")
