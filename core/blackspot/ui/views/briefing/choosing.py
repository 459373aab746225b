"""The analyst's choices for the briefing, which its slides follow too, and sharing them with viewers."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from blackspot.errors import MissingDataError
from blackspot.records.selection import Selection
from blackspot.report.briefing import briefing, wanted_sections
from blackspot.report.document import Report, Section
from blackspot.report.drafts import WORDS, drafted_words, save_words
from blackspot.report.sections.registry import SECTIONS, sections_for
from blackspot.spots.find import RADIUS_LIMITS_M
from blackspot.spots.screening.ranking import rankings_for
from blackspot.spots.screening.registry import DEFAULT_RANKING
from blackspot.store.workspace import Workspace
from blackspot.trends.monthly import monthly_figures
from blackspot.ui.frame import selected_crashes
from blackspot.ui.server import access
from blackspot.ui.state import address
from blackspot.ui.state.cache import cached
from blackspot.ui.state.widgets import bound
from blackspot.ui.widgets.confirming import confirmed
from blackspot.ui.widgets.text import plain
from blackspot.workflows.shared_briefing import (
    LONGEST_NOTES,
    LONGEST_TITLE,
    MOST_SHEETS,
    Brief,
    SharedBriefing,
    share_briefing,
    shared_briefing,
    withdraw_briefing,
)


def current_briefing(workspace: Workspace, on_progress: Callable[[Section], None]) -> Report:
    """The briefing to show: the analyst's own, or for anyone else the shared one, whose Selection the frame has set."""
    if access.may("records"):
        return briefing(workspace, selected_crashes(), own_brief(workspace), on_progress)
    if (shared := shared_briefing(workspace)) is None:
        raise MissingDataError("The briefing has just been withdrawn.")
    if _asks_for_another(shared) and st.session_state.get("brief_link") != address.shared():
        st.session_state["brief_link"] = address.shared()  # said once, so that it does not crowd the slides too
        st.info("Your link asks for other crashes, or another document. This is the briefing that has been shared.")
    return briefing(workspace, address.selection(), shared.brief, on_progress)


def _asks_for_another(shared: SharedBriefing) -> bool:
    """By its words alone: to look them up would tell a viewer which datasets and values there are."""
    if address.get("view") == "bulletin":
        return True
    if not address.shared():
        return False
    known = address.selection().version.manifest.years
    every_year = f"{known[0]}-{known[-1]}" if known else None
    years = [set((text or every_year or "").split("-")) for text in (address.get("years"), shared.years)]
    asked = (address.get("dataset") or shared.dataset, years[0], address.get("dates"), set(address.get_all("where")))
    place = {key: address.get(key) for key in address.PLACE_KEYS if address.get(key)}
    if place.keys() - {"within"} and not (shared.place and place.items() <= dict(shared.place.terms).items()):
        return True
    return asked != (shared.dataset, years[1], shared.dates, set(shared.where))


def _key() -> str:
    return f"brief:{address.selection().version.dataset}"


def own_brief(workspace: Workspace) -> Brief:
    """The analyst's choices: this dataset's shared ones at first, with the title and notes that they last typed."""
    selection = address.selection()
    if _key() not in st.session_state:
        shared = shared_briefing(workspace)
        dataset = selection.version.dataset
        start = shared.brief if shared and shared.dataset == dataset else Brief()
        st.session_state[_key()] = start.changed(**drafted_words(workspace, dataset, access.user().address))
    # The slider at its full width selects no years, but on the Black spots page it does mean all of them.
    return st.session_state[_key()].changed(all_years=bool(address.get("years")) and not selection.filter.years)


def _bound(brief: Brief, name: str, value: object = None) -> dict[str, Any]:
    def changed(new: object) -> None:
        st.session_state[_key()] = st.session_state[_key()].changed(**{name: new})
        if name in WORDS and not (workspace := Workspace.open()).obstacle():
            save_words(workspace, address.selection().version.dataset, access.user().address, name, str(new))

    return bound(f"brief_{name}", getattr(brief, name) if value is None else value, changed)


def brief_controls(workspace: Workspace) -> None:
    """Draw the briefing's controls, in a horizontal container."""
    brief, selection = own_brief(workspace), address.selection()
    with st.popover("Title and notes", icon=":material/edit:", type="tertiary"), st.container(width=480):
        st.text_input("Title", max_chars=LONGEST_TITLE, placeholder="Road safety briefing", **_bound(brief, "title"))
        st.text_area("Notes for the first page", max_chars=LONGEST_NOTES, height=160, **_bound(brief, "notes"))
        st.caption("Your words are saved, and printed as they are, so keep names and single crashes out of them.")
    with st.popover("Sections", icon=":material/checklist:", type="tertiary"), st.container(width=480):
        offered = sections_for(workspace, selection.version.dataset)
        binding = _bound(brief, "sections", [name for name in wanted_sections(brief) if name in offered])
        st.pills("Sections", offered, selection_mode="multi", format_func=lambda name: SECTIONS[name].title, **binding)
        rankings = cached(rankings_for, selection.unfiltered(), for_public=True)
        with st.container(horizontal=True):
            st.number_input("Sites with a page each", 0, MOST_SHEETS, **_bound(brief, "sheets"))
            st.number_input(
                "Radius in metres",
                *RADIUS_LIMITS_M,
                step=10.0,
                format="%g",
                value=None,
                placeholder="Automatic",
                **_bound(brief, "radius_m", brief.radius_m and float(brief.radius_m)),
            )
        binding = _bound(brief, "rank_by", brief.rank_by if brief.rank_by in rankings else DEFAULT_RANKING)
        st.selectbox("Rank sites by", rankings, format_func=rankings.__getitem__, **binding)


def choose_month(selection: Selection) -> str | None:
    """Ask for the bulletin's month. None stands for the latest whole one."""
    figures = cached(monthly_figures, selection)
    months = {str(month): month.strftime("%B %Y") for month in reversed(figures.whole) if month <= figures.month}
    month = st.selectbox("Month", months, format_func=months.__getitem__, label_visibility="collapsed", width=180)
    return None if month == str(figures.month) else month


def share_control(workspace: Workspace) -> None:
    own, shared = SharedBriefing.of(address.selection(), own_brief(workspace)), shared_briefing(workspace)
    is_shared = own == shared
    label, icon = ("Shared", ":material/check:") if is_shared else ("Share", ":material/group:")
    with st.popover(label, icon=icon, type="tertiary", key="sharing"), st.container(width=380):
        if is_shared:
            st.markdown("Viewers and experts see this briefing.")
        elif shared:
            st.markdown(f"Viewers and experts see another briefing, of {plain(_described(shared))}.")
        else:
            st.markdown("Viewers and experts see no briefing yet.")
        st.caption("They cannot change its filter. Its figures follow the dataset as it is updated.")
        lost = [f"The shared briefing of {_described(shared)}, with its notes"] if shared else []
        row, below = st.container(horizontal=True), st.container()
        with row:
            if confirmed(
                "Share with viewers",
                lost,
                key="share",
                yes="Replace it",
                ask_in=below,
                type="primary",
                disabled=is_shared,
            ):
                share_briefing(workspace, own)
                st.rerun()
            if confirmed("Withdraw", lost, key="withdraw", yes="Withdraw it", ask_in=below, disabled=not shared):
                withdraw_briefing(workspace)
                st.rerun()


def _described(shared: SharedBriefing) -> str:
    return "; ".join(
        filter(
            None,
            (
                shared.dataset,
                shared.years,
                shared.dates,
                *shared.where,
                shared.place.words if shared.place else "",
                shared.brief.title,
            ),
        )
    )
