"""Saving a network with its filter and question, opening it again, and exporting it."""

import streamlit as st

from blackspot.network.learning import Network
from blackspot.network.questions import Question
from blackspot.network.saved import SavedNetwork, delete_network, save_network, saved_networks
from blackspot.store.workspace import LONGEST_NAME, Workspace
from blackspot.ui.frame import explained
from blackspot.ui.state import address
from blackspot.ui.views.network.state import Work
from blackspot.ui.widgets.confirming import confirmed
from blackspot.ui.widgets.downloads import download_file


def saving(network: Network, question: Question, work: Work) -> None:
    workspace, sample = Workspace.open(), network.sample
    dataset = sample.selection.version.dataset

    def reopen(saved: SavedNetwork) -> None:
        for key in (*address.FILTER_KEYS, "grouping"):
            address.put(key, saved.view.get(key))
        work.level, work.settings, work.method = saved.level, saved.settings, saved.method
        work.trail, work.is_asking = [saved.question], True

    with st.popover("Save, open or export", icon=":material/bookmark:", type="tertiary"):
        hint = "For this network, filter and question"
        name = st.text_input("Name", max_chars=LONGEST_NAME, placeholder=hint).strip()
        replaced = _lost(name) if name in saved_networks(workspace, dataset) else []
        if confirmed("Save", replaced, key="save network", yes="Replace it", type="primary"):
            with explained():
                saved = SavedNetwork.checked(
                    view=address.shared(),
                    level=sample.selection.level,
                    settings=sample.settings,
                    method=network.method,
                    question=question,
                )
                save_network(workspace, dataset, name, saved)
                st.toast("Saved. It is learnt again from the day's data whenever it is opened.")
        for name, saved in saved_networks(workspace, dataset).items():
            row, below = st.container(horizontal=True, vertical_alignment="center"), st.container()
            with row:
                st.text(name, width="stretch")
                st.button("Open", key=f"open network {name}", on_click=reopen, args=(saved,))
                key = f"delete network {name}"
                if confirmed("Delete", _lost(name), key=key, yes="Delete the network", ask_in=below, type="tertiary"):
                    delete_network(workspace, dataset, name)
                    st.rerun()
        download_file(
            "Export the network as XMLBIF",
            lambda: _exported(network),
            "network",
            "xml",
            details={"dataset": dataset},
            records=False,
            key="xmlbif",
        )


def _exported(network: Network) -> bytes:
    from blackspot.network.export import as_xmlbif

    return as_xmlbif(network)


def _lost(name: str) -> list[str]:
    return [f"The saved network “{name}”, with its filter and question"]
