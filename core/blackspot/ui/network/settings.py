"""Choosing the network's variables and an expert's knowledge, and saving them."""

from collections.abc import Callable
from functools import partial
from itertools import permutations
from typing import Any

import streamlit as st

from blackspot.network.knowledge import TIERS, usual_tier
from blackspot.network.saved import SavedNetwork, delete_network, save_network, saved_networks
from blackspot.network.settings import MOST_PARENTS, MOST_VARIABLES, Method, NetworkSettings, usual_variables
from blackspot.records.selection import Selection
from blackspot.store.workspace import LONGEST_NAME, Workspace
from blackspot.ui import address
from blackspot.ui.choices import countable
from blackspot.ui.filters import bound
from blackspot.ui.frame import explained
from blackspot.ui.network.state import Work


def choose_settings(crashes: Selection, work: Work) -> tuple[Selection, NetworkSettings]:
    levels = [level for level in crashes.version.manifest.columns if countable(crashes.at(level))]
    selection = crashes.at(work.level if work.level in levels else "crash")
    settings = work.settings or NetworkSettings.checked(variables=usual_variables(selection))
    settings = _restricted(
        settings, [name for name in settings.variables if name in selection.variables] or [*usual_variables(selection)]
    )
    labels = {name: selection.variables[name].label for name in countable(selection)}

    def setting(
        name: str, shown: object = None, stored: Callable[[Any], object] = lambda value: value
    ) -> dict[str, Any]:
        def change(value: object) -> None:
            work.settings = settings.changed(**{name: stored(value)})

        return bound(f"network_{name}", getattr(settings, name) if shown is None else shown, change)

    def with_variables(names: list[str]) -> None:
        work.settings = _restricted(settings, names) if names else None

    def at_level(level: Any) -> None:
        work.level, work.settings, work.trail = level, None, []

    with st.popover("Variables and settings", icon=":material/tune:", type="tertiary"):
        if len(levels) > 1:
            st.segmented_control(
                "A record is one", levels, required=True, **bound("network_level", selection.level, at_level)
            )
        chosen = bound("network_variables", list(settings.variables), with_variables)
        st.multiselect(
            "Variables", labels, format_func=labels.__getitem__, max_selections=MOST_VARIABLES, wrap=True, **chosen
        )
        with st.container(horizontal=True):
            st.number_input("Most parents", 1, MOST_PARENTS, **setting("most_parents"))
            st.number_input(
                "Prior",
                0.001,
                10_000.0,
                step=1.0,
                format="%g",
                help="Imagined records, spread evenly over each table.",
                **setting("prior", float(settings.prior)),
            )
            st.number_input("Restarts", 0, 100, **setting("restarts"))
            st.number_input("Seed", 0, **setting("seed"))
    with st.popover("Expert knowledge", icon=":material/psychology:", type="tertiary"):
        arcs = {f"{labels[a]} → {labels[b]}": (a, b) for a, b in permutations(settings.variables, 2)}
        for name in ("required", "forbidden"):
            shown = [words for words, arc in arcs.items() if arc in getattr(settings, name)]
            st.multiselect(
                f"{name.capitalize()} arcs",
                arcs,
                wrap=True,
                **setting(name, shown, lambda chosen: [arcs[words] for words in chosen]),
            )
        st.caption("Tiers: no arc runs from a later one to an earlier one. A variable in none is free.")
        usual = [
            [n for n in settings.variables if usual_tier(selection.variables[n].field) == tier]
            for tier in range(len(TIERS))
        ]
        tiers = usual if settings.tiers is None else [*map(list, settings.tiers), [], [], []][: len(TIERS)]
        for tier, title in enumerate(TIERS):
            moved = bound(f"network_tier_{tier}", tiers[tier], partial(_move, work, settings, tiers, tier))
            st.multiselect(
                f"{tier + 1}\\. {title}", settings.variables, format_func=labels.__getitem__, wrap=True, **moved
            )
    return selection, settings


def _move(work: Work, settings: NetworkSettings, tiers: list[list[str]], tier: int, names: list[str]) -> None:
    work.settings = settings.changed(
        tiers=[names if i == tier else [n for n in own if n not in names] for i, own in enumerate(tiers)]
    )


def _restricted(settings: NetworkSettings, variables: list[str]) -> NetworkSettings:
    """Without the knowledge about variables that have gone."""
    arcs = {
        key: [arc for arc in getattr(settings, key) if set(arc) <= set(variables)] for key in ("required", "forbidden")
    }
    tiers = settings.tiers and [[name for name in tier if name in variables] for tier in settings.tiers]
    return settings.changed(variables=variables, tiers=tiers, **arcs)


def saving(selection: Selection, settings: NetworkSettings, method: Method, work: Work) -> None:
    workspace, dataset = Workspace.open(), selection.version.dataset

    def reopen(saved: SavedNetwork) -> None:
        for key in (*address.FILTER_KEYS, "grouping"):
            address.put(key, saved.view.get(key))
        work.level, work.settings, work.method, work.trail = saved.level, saved.settings, saved.method, [saved.question]

    with st.popover("Save or open", icon=":material/bookmark:", type="tertiary"), explained():
        name = st.text_input(
            "Name", max_chars=LONGEST_NAME, placeholder="For this network, filter and question"
        ).strip()
        if st.button("Replace it" if name in saved_networks(workspace, dataset) else "Save", type="primary"):
            saved = SavedNetwork.checked(
                view=address.shared(), level=selection.level, settings=settings, method=method, question=work.trail[-1]
            )
            save_network(workspace, dataset, name, saved)
        for name, saved in saved_networks(workspace, dataset).items():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(name, width="stretch")
                st.button("Open", key=f"open network {name}", on_click=reopen, args=(saved,))
                st.button(
                    "Delete",
                    key=f"delete network {name}",
                    type="tertiary",
                    on_click=delete_network,
                    args=(workspace, dataset, name),
                )
