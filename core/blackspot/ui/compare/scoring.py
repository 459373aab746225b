"""Keeping a model, and using a kept one on a what-if form or another dataset."""

import streamlit as st

from blackspot.classify.evaluation import Result
from blackspot.classify.scoring import Scorer, delete_model, keep_model, kept_models, scorer_of
from blackspot.layers.overlay import with_layers
from blackspot.records.fields import UNKNOWN
from blackspot.store.export import about
from blackspot.store.workspace import LONGEST_NAME, Workspace
from blackspot.ui.cache import cached
from blackspot.ui.downloads import download_table
from blackspot.ui.text import plain

_ROWS_SHOWN = 200


def scoring_tab(result: Result) -> None:
    workspace, dataset = Workspace.open(), result.task.selection.version.dataset
    row = st.container(horizontal=True, vertical_alignment="bottom")
    name = row.text_input("Name for this model", f"{result.title}: {result.task.title}"[:LONGEST_NAME], LONGEST_NAME)
    if row.button("Keep it"):
        keep_model(workspace, name.strip(), result)
        st.session_state[f"kept_model:{dataset}"] = name.strip()
    if not (kept := kept_models(workspace, dataset)):
        st.caption("Keep a model to try it on a case of your own, or to score another dataset.")
        return
    chosen = row.selectbox("Kept model", kept, key=f"kept_model:{dataset}")
    row.button("Delete it", type="tertiary", on_click=delete_model, args=(workspace, dataset, chosen))
    with st.spinner("Training it on all its records"):
        scorer = cached(
            scorer_of, with_layers(workspace, workspace.version(dataset, kept[chosen].version)), kept[chosen]
        )
    if st.segmented_control("Score", ["What if", "A dataset"], default="What if", required=True) == "What if":
        _what_if(scorer, chosen)
    elif other := st.selectbox("Dataset", workspace.datasets(), None, placeholder="Import a new file first"):
        scores, notes = cached(scorer.score, with_layers(workspace, workspace.version(other)))
        st.caption(plain(" ".join([f"{len(scores):,} records; the download has them all.", *notes])))
        st.dataframe(scores.head(_ROWS_SHOWN), hide_index=True, alt="The first scores")
        download_table(scores, "scores", about(scorer.task.selection, model=chosen, scored=other), records=True)


def _what_if(scorer: Scorer, name: str) -> None:
    task, answer, columns, values = scorer.task, st.empty(), st.columns(4), {}
    for j, (field, states) in enumerate(zip(task.table.fields, task.table.states, strict=True)):
        values[field.name] = columns[j % 4].selectbox(
            plain(field.label),
            dict.fromkeys([*states, UNKNOWN]),
            scorer.commonest[j],
            format_func=field.word,
            key=f"what_if:{name}:{field.name}",
        )
    found = zip(scorer.what_if(values).items(), task.prevalence, strict=True)
    shares = "; ".join(f"{word} {share:.1%} (all records: {usual:.1%})" for (word, share), usual in found)
    answer.markdown(f"**{plain(shares)}**")
