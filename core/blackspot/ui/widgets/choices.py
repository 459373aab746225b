"""Widgets that choose among a Selection's variables."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from blackspot.errors import ChoiceError
from blackspot.records.fields import Level
from blackspot.records.selection import Selection
from blackspot.records.weights import MOST_WEIGHT, SeverityWeights
from blackspot.store import casualties
from blackspot.ui.state import address
from blackspot.ui.state.widgets import bound


def choose_variable(
    label: str, selection: Selection, preferred: Sequence[str], *, without: Sequence[str] = ()
) -> str | None:
    """Ask for a variable, starting on the first of `preferred` that the dataset has."""
    variables = casualties.variables(selection) if selection.counts_casualties else selection.variables
    names = [name for name, variable in variables.items() if variable.countable and name not in without]
    start = next((names.index(name) for name in preferred if name in names), 0)
    return st.selectbox(label, names, start, format_func=lambda name: variables[name].label)


def choose_level(selection: Selection, label: str = "Count", among: Sequence[Level] = ()) -> Selection:
    levels = among or [level for level in selection.version.manifest.columns if selection.at(level).countable]
    if len(levels) < 2:
        return selection.at(levels[0]) if among else selection
    return selection.at(
        st.segmented_control(
            label,
            levels,
            default=levels[0] if among else "crash",
            required=True,
            format_func=lambda level: selection.at(level).unit.capitalize(),
        )
    )


def number_in_address(label: str, key: str, default: int, least: int, most: int, *, step: int, resets: str) -> int:
    """Ask for a number that links must carry. Changing it drops `resets`, whose meaning depends on it."""

    def changed(value: int) -> None:
        address.put(key, None if value == default else str(value))
        address.put(resets, None)

    value = number_from_address(label, key, default, least, most)
    return st.number_input(label, least, most, step=step, **bound(f"setting:{key}", value, changed))


def number_from_address(label: str, key: str, default: int, least: int, most: int) -> int:
    text = address.get(key) or str(default)
    if not (text.isascii() and text.isdigit() and len(text) < 20 and least <= int(text) <= most):
        address.put(key, None)
        raise ChoiceError(f"{label} cannot be “{text}”. Choose from {least:,} to {most:,}, or open this page again.")
    return int(text)


def severity_weights(weights: SeverityWeights, on_change: Callable[[str], None]) -> None:
    """A box for each severity's weight. `on_change` receives all three as text, if they are valid."""

    def changed(name: str, weight: float) -> None:
        try:
            on_change(str(replace(weights, **{name: weight})))
        except ChoiceError as error:
            st.toast(str(error))

    with st.container(horizontal=True):
        for name, label in {"fatal": "Fatal", "serious": "Serious", "slight": "Any other"}.items():
            binding = bound(f"weight:{name}", float(getattr(weights, name)), partial(changed, name))
            st.number_input(label, 0.0, float(MOST_WEIGHT), step=1.0, format="%g", **binding)
