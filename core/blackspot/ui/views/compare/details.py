"""One model's results in detail."""

import streamlit as st

from blackspot.charts.classifiers import curve, importance_bars
from blackspot.classify import diagnostics
from blackspot.classify.counted_tree import counted_tree
from blackspot.classify.evaluation import Result
from blackspot.classify.task import Task
from blackspot.classify.tree_words import rules_in_words, tree_as_dot
from blackspot.store.export import about
from blackspot.ui.state.cache import cached, cached_with_progress
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.figures import chart
from blackspot.ui.widgets.text import plain

_TREES = {"chaid": "CHAID", "c50": "C5.0-style tree"}  # CHAID first, since it tests each split against chance


def classes_tab(result: Result) -> None:
    table = cached(diagnostics.per_class, result)
    three_places = dict.fromkeys(table.columns[2:], st.column_config.NumberColumn(format="%.3f"))
    st.dataframe(table, hide_index=True, column_config=three_places, placeholder="", alt="Measures for each class")
    st.dataframe(cached(diagnostics.confusion, result), alt="The confusion matrix")
    download_table(table, "classes", about(result.task.selection, model=result.title, target=result.task.title))


def curves_tab(result: Result) -> None:
    task, left, right = result.task, *st.columns([1, 2])
    tested = sorted(result.roc_area_of_class, key=lambda label: task.prevalence[label])
    label = left.selectbox("Class", tested, format_func=task.classes.__getitem__)
    share = float((result.labels == label).mean())
    top = max(1.0, round(100 * float(result.probabilities[:, label].max()), 1))
    threshold = right.slider("Flag from a probability of", 0.0, top, min(top, round(100 * share, 1)), 0.1, "%.1f%%")
    st.markdown(plain(diagnostics.at_threshold(result, label, threshold / 100)))
    found = cached(diagnostics.curves, result, label)
    charts = {
        "ROC curve": curve(found.roc, "FP rate", "TP rate"),
        "Precision and recall": curve(found.precision_recall, "Recall", "Precision", chance=share),
        "Calibration": curve(found.calibration, "Predicted", "Observed", dots=True),
    }
    for column, (title, figure) in zip(st.columns(3), charts.items(), strict=True):
        with column:
            st.caption(title)
            chart(figure, title)


def importance_tab(result: Result) -> None:
    falls = cached_with_progress("Shuffling each variable", diagnostics.importance, result)
    chart(importance_bars(falls), "The importance of each variable")
    st.caption("Variables that say the same thing cover for each other, so each of them looks less important.")


def tree_tab(task: Task) -> None:
    left, right = st.columns(2)
    name = left.segmented_control("Tree", _TREES, default="chaid", required=True, format_func=_TREES.__getitem__)
    depth = right.slider("Levels drawn", 1, 5, 3)
    with st.spinner("Growing the tree on all the records"):
        described = (cached(counted_tree, task, name), task.table.fields, task.table.states, task.classes)
    if name == "c50":
        st.caption("This tree does not test its splits against chance, so read nothing into a box with few records.")
    st.graphviz_chart(tree_as_dot(*described, depth=depth))
    named = "commonest class" if task.sampling == "none" else "class that is most above its usual share there"
    st.caption(f"Each box and rule names the {named}, and its share of the records that the tree was grown on.")
    rules = rules_in_words(*described).round({"Records": 0, "Confidence": 4})
    formats = {
        "If": st.column_config.TextColumn(width=560),
        "Confidence": st.column_config.NumberColumn(format="percent"),
    }
    st.dataframe(rules, hide_index=True, column_config=formats, row_height=76, alt="The tree's rules")
    download_table(rules, "tree rules", about(task.selection, model=_TREES[name], target=task.title))
