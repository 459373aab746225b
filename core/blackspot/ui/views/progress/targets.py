"""The Targets view of the Progress page."""

from collections.abc import Mapping, Sequence

import streamlit as st

from blackspot.charts.targets import progress_chart
from blackspot.phrasing.quantities import capitalised
from blackspot.records.selection import Filter, Selection
from blackspot.store.export import about
from blackspot.store.selecting import span_of_years
from blackspot.store.workspace import LONGEST_NAME, Workspace, free_name
from blackspot.targets import progress
from blackspot.targets.standing import VERDICTS, Standing
from blackspot.targets.target import MEASURES, Target, figures_typed, remove_target, saved_targets
from blackspot.ui.frame import explained
from blackspot.ui.state import address
from blackspot.ui.state.widgets import bound
from blackspot.ui.widgets.confirming import confirmed
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.figures import chart
from blackspot.ui.widgets.text import plain

_KEY = f"{address.LASTING}target"
_FIGURES = {"baseline": "Baseline", "latest": "Latest", "path": "Path", "goal": "Goal", "forecast": "Forecast"}
_FIGURES |= {"low": "From", "high": "To"}


def targets_view(selection: Selection) -> None:
    workspace, dataset = Workspace.open(), selection.version.dataset
    saved = {own.name: own for own in saved_targets(workspace, dataset)}
    target = saved.get(address.get(_KEY) or "") or next(iter(saved.values()), None)
    target = target or progress.example_target(selection.unfiltered())
    row, question = st.container(horizontal=True, vertical_alignment="center"), st.container()
    with row:
        if saved:
            choice = bound("target_choice", target.name, lambda name: address.put(_KEY, name))
            st.selectbox("Target", list(saved), label_visibility="collapsed", width=240, **choice)
        st.markdown(f"{'Goal' if saved else 'An example, as no target is saved'}: {target.goal_words}.")
        _new_target(selection, target, list(saved))
        lost = [f"the target “{target.name}”"]
        if saved and confirmed("Remove", lost, key="remove_target", yes="Remove it", ask_in=question, type="tertiary"):
            remove_target(workspace, dataset, target.name)
            st.rerun()
    whole = progress.over_all_years(selection)
    found = progress.progress(whole, target)
    st.markdown(f"**{plain(found.sentence)}**")
    if found.rolling is not None:
        chart(progress_chart(found), "Progress towards the target")
    notes = ["A target has its own years, so those on the left do not apply."] * (whole != selection)
    notes += ["The same cut is applied to the filtered records' own baseline."] * (whole.filter != Filter())
    notes += ["The forecast carries the trend on. It knows of no future scheme or law."] * (found.outlook is not None)
    if notes:
        st.caption(" ".join(notes))
    details = about(whole, target=target.goal_words)
    download_table(progress.progress_table({"All": found}), "target", details)
    parts = {"Districts": progress.by_district} if "area" in whole.variables else {}
    parts["Groups"] = progress.by_group
    for tab, (title, judge) in zip(st.tabs(list(parts), key="parts", on_change="rerun"), parts.items(), strict=True):
        if tab.open:
            with tab, st.spinner("Judging each"):
                _parts(title.lower(), judge(whole, target), details)


def _parts(title: str, parts: Mapping[str, Standing], details: dict[str, object]) -> None:
    if not parts:
        st.caption(f"These records have no {title} to tell apart.")
        return
    table = progress.progress_table(parts)
    shown = table.assign(verdict=table["verdict"].map(VERDICTS), reason=table["reason"].map(capitalised))
    figures = [name for name in _FIGURES if table[name].notna().any()]
    columns = {name: st.column_config.NumberColumn(_FIGURES[name], format="%,.0f") for name in figures}
    st.dataframe(
        shown[["name", "verdict", *figures, *["reason"] * bool(shown["reason"].any())]],
        hide_index=True,
        placeholder="",
        column_config={"name": title[:-1].capitalize(), "verdict": "Verdict", "reason": "Why", **columns},
        alt=f"Progress of the {title}",
    )
    st.caption(
        "Each has the same cut from its own baseline. Figures are for twelve months, and verdicts allow for chance."
    )
    download_table(table, f"target by {title}", details, label=f"Download the {title}")


def _new_target(selection: Selection, like: Target, taken: Sequence[str]) -> None:
    with st.popover("Set a target", icon=":material/flag:"), st.form("new_target", border=False, width=440):
        left, right = st.columns(2)
        name = left.text_input("Name", free_name("Target", taken), max_chars=LONGEST_NAME)
        measures = progress.measures_for(selection)
        measure = right.selectbox("Measure", measures, format_func=lambda own: capitalised(MEASURES[own]))
        years = left.text_input("Baseline years", "{}-{}".format(*like.baseline))
        supplied = "The yearly average, if you have a published or adjusted one. Otherwise the records give it."
        figure = right.number_input("Baseline figure", 0.0, value=None, placeholder="From the records", help=supplied)
        reduction = left.number_input("Reduction, per cent", 1.0, 100.0, float(like.reduction), 5.0, format="%g")
        by = right.number_input("By the year", value=like.by)
        parts = st.text_input("Baseline figures of districts and groups", placeholder="Such as North=330; children=120")
        if st.form_submit_button("Save", type="primary"):
            with explained():
                goal = {"measure": measure, "reduction": reduction, "by": by, "baseline_figure": figure}
                target = Target.checked(name=name.strip(), baseline=span_of_years(years), **goal)
                target = progress.with_part_figures(selection, target, figures_typed(parts.split(";")))
                progress.set_target(Workspace.open(), selection.unfiltered(), target)
                address.put(_KEY, target.name)
                st.rerun()
