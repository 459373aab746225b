"""The committee's paper, and adopting the programme."""

from functools import partial

import streamlit as st

from blackspot.phrasing.quantities import some
from blackspot.programme.adopting import adopt, adopted_plans, is_adopted
from blackspot.programme.choosing import programme_name
from blackspot.programme.result import Programme
from blackspot.report.programme_paper import KIND, programme_paper, withheld_words
from blackspot.sites.kept import has_begun, kept_sites
from blackspot.sites.site import Plan, Site
from blackspot.store.export import about
from blackspot.store.workspace import LONGEST_NAME, Workspace
from blackspot.ui.frame import explained
from blackspot.ui.state import address
from blackspot.ui.state.widgets import bound
from blackspot.ui.views.briefing.printing import report_buttons
from blackspot.ui.widgets.confirming import confirmed
from blackspot.ui.widgets.text import plain

_NAME, _SAID = "programme", "programme:adopted"


def chosen_name() -> str:
    """The name for `choose_programme`. It is in the address, and is empty for this year's."""
    return address.get(_NAME) or ""


def adopting_view(workspace: Workspace, programme: Programme) -> None:
    if not programme.schemes:
        st.markdown("A programme needs a scheme before it can be put to a committee.")
        return
    left, right = st.columns(2, gap="large")
    with left:
        st.markdown(
            "**The committee's paper** has recommendations, each scheme's plan, costs, savings and assumptions."
        )
        with st.container(horizontal=True):
            details = about(programme.selection, budget=programme.budget)
            report_buttons(partial(programme_paper, programme), KIND, details, records=False)
        st.caption("It lists no crash or person, so it may be handed out. The Word file can be edited.")
        if hidden := withheld_words(programme):
            st.info(hidden)
    with right:
        _adopting(programme, kept_sites(workspace, programme.selection.version.dataset))


def _adopting(programme: Programme, sites: tuple[Site, ...]) -> None:
    st.markdown("**Adopting** keeps each site with its measures and forecast, so that the results can be judged.")
    earlier, has_started = adopted_plans(programme, sites), has_begun(programme.name, sites)
    is_done = is_adopted(programme, sites)
    row, below = st.container(horizontal=True, vertical_alignment="bottom"), st.container()
    with row:
        typed = bound("programme:name", programme.name, _rename)
        st.text_input("Name of the programme", max_chars=LONGEST_NAME, width=240, **typed)
        agreed = confirmed(
            "Adopt again" if earlier else "Adopt",
            partial(_commitments, programme, earlier),
            key="programme:adopt",
            yes="Adopt the programme",
            heading="**Adopting this programme will:**",
            ask_in=below,
            icon=":material/task_alt:",
            disabled=is_done or has_started,
        )
    if agreed:
        with explained():
            st.session_state[_SAID] = adopt(programme).sentence
            st.rerun()
    if said := st.session_state.pop(_SAID, ""):
        st.success(plain(said))
    elif has_started:
        st.caption("The programme of this name has a scheme that is built. Give this further one another name.")
    elif is_done:
        st.caption(
            f"Adopted on {max(plan.adopted for _, plan in earlier)}. For a further programme, type another name."
        )
    elif earlier:
        st.caption("This differs from the programme that was adopted under this name.")


def _rename(typed: str) -> None:
    name = " ".join("".join(filter(str.isprintable, typed)).split())
    address.put(_NAME, None if name in ("", programme_name()) else name)


def _commitments(programme: Programme, earlier: list[tuple[Site, Plan]]) -> list[str]:
    grounds, cost = {scheme.site.parts for scheme in programme.schemes}, programme.values.money(programme.cost)
    kept = (
        f"Keep {some(len(grounds), 'site')} as “scheme planned”, with today's forecasts and "
        f"{'example ' * programme.costs_are_examples}costs of {cost}"
    )
    replaced = [f"Replace what was adopted as “{programme.name}”"] * bool(earlier)
    gone = [f"Withdraw the scheme at {site.name}" for site, plan in earlier if plan.parts not in grounds]
    return [kept, *replaced, *gone]
