"""Classifiers: how well an outcome can be predicted, by which model, and from what."""

import streamlit as st

from blackspot.store.export import about
from blackspot.ui.frame import explained, selected_crashes
from blackspot.ui.state.cache import cached
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.text import plain

st.title("Classifiers", anchor=False)
crashes, headline = selected_crashes(), st.empty()
with headline, st.spinner("Loading"):  # scikit-learn takes a second to import, the first time
    from blackspot.classify.evaluation import entries, leaderboard, method_words, ranked
    from blackspot.classify.task import make_task
    from blackspot.rules.duplicate_columns import without_copied_places
    from blackspot.ui.views.compare.clusters import clusters_tab
    from blackspot.ui.views.compare.details import classes_tab, curves_tab, importance_tab, tree_tab
    from blackspot.ui.views.compare.running import run_models
    from blackspot.ui.views.compare.scoring import kept_models_tab, scoring_tab
    from blackspot.ui.views.compare.settings import choose_comparison

ROC_AREA = "A ROC area of 0.5 is a guess, and 1 ranks every record rightly."
OF_ONE_MODEL = {"Classes": classes_tab, "Curves": curves_tab, "Importance": importance_tab, "Scoring": scoring_tab}

selection, settings, models = choose_comparison(crashes)
above, titles = st.container(), ["Comparison", "Trees and rules", "Clusters", "Kept models"]
compared, trees, clusters, kept = st.tabs(titles, key="compare_tab", on_change="rerun")

if kept.open:
    with kept, explained():
        kept_models_tab(crashes.version.dataset)
else:  # a kept model needs nothing of the comparison, which the filter may even make impossible
    task = cached(make_task, selection, settings)
    for warning in task.warnings:
        above.warning(plain(warning))
if compared.open:
    with compared, explained():
        results = ranked(run_models(task, entries(task, models), headline))
        st.caption(plain(" ".join([method_words(task), *task.notes, ROC_AREA])))
        row = st.container(horizontal=True, vertical_alignment="center")
        with (
            row,
            st.popover(f"Variables: {len(task.table.fields)} used, {len(task.left_out)} left out", type="tertiary"),
        ):
            st.markdown(plain(", ".join(field.label for field in task.table.fields)))
            st.markdown("\n".join(f"- {plain(f'{label} is left out: {why}.')}" for label, why in task.left_out.items()))
        if results:
            with row:
                download_table(
                    leaderboard(results), "leaderboard", about(selection, **settings.model_dump(mode="json"))
                )
            by_title = {result.title: result for result in results}
            result = by_title[st.selectbox("In detail", by_title, width=360)]
            tabs = st.tabs(list(OF_ONE_MODEL), key="compare_detail", on_change="rerun")
            for tab, draw in zip(tabs, OF_ONE_MODEL.values(), strict=True):
                if tab.open:
                    with tab, explained():
                        draw(result)
if trees.open:
    with trees, explained():
        tree_tab(task)
if clusters.open:
    with clusters, explained():
        names = tuple(field.name for field in task.table.fields)
        clusters_tab(selection, names if settings.variables else cached(without_copied_places, selection, names))
