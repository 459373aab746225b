"""The measures proposed at a site, with their figures and the evidence for them."""

import streamlit as st

from blackspot.appraisal import tables
from blackspot.appraisal.measures import kind_names
from blackspot.appraisal.options import RANGES
from blackspot.appraisal.proposals import appraise_sheets
from blackspot.sites.sheet import SiteSheet
from blackspot.store.export import about
from blackspot.store.workspace import Workspace
from blackspot.ui.frame import explained
from blackspot.ui.views.programme.assumptions import assumptions_view
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.text import plain


def measures_view(sheet: SiteSheet) -> None:
    with explained():  # the assumptions below are the way out of most faults
        _proposals(sheet)
    assumptions_view(sheet.selection.version)


def _proposals(sheet: SiteSheet) -> None:
    workspace = Workspace.open()
    with st.spinner("Appraising the measures"):
        appraisal = appraise_sheets(workspace, [sheet])
    [site] = appraisal.sites
    st.markdown(plain(tables.outlook(site)))
    if len(table := tables.proposal_table(site, appraisal.values)):
        st.table(table.map(_cell), hide_index=True, border="horizontal")
    for remark in tables.remarks(site):
        st.markdown(plain(remark))
    kinds = kind_names(workspace)
    for measure in dict.fromkeys(own for option in tables.proposed(site) for own in option.measures):
        with st.expander(plain(f"{measure.name}: what to check, and the evidence")):
            said = [f"Check on the visit: {measure.check}"] * bool(measure.check)
            said += tables.evidence(measure, appraisal.currency, kinds)
            st.markdown("\n".join(f"- {plain(own)}" for own in said))
    notes = [note for note in appraisal.notes if site.options or note not in (appraisal.values.sentence, RANGES)]
    if notes:
        st.caption("  \n".join(map(plain, notes)))
    if site.options:
        details = about(appraisal.selection, site=sheet.site.name, notes=" ".join(appraisal.notes))
        download_table(tables.option_frame(appraisal), "site measures", details, label="Download every option")


def _cell(text: str) -> str:
    figure, _, spread = text.partition("\n")
    return plain(figure) + f"  \n:small[:gray[{plain(spread)}]]" * bool(spread)
