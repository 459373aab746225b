"""What the user is looking at. It lives in the URL, and in the session while Streamlit clears the URL between pages."""

from collections.abc import Iterable

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from blackspot.records.selection import Selection

PLACE_KEYS = ("near", "within", "on", "in_site", "inside")
FILTER_KEYS = ("years", "dates", "against", "where", *PLACE_KEYS)
SHARED_KEYS = ("dataset", *FILTER_KEYS, "grouping", "count")
LIST_KEYS = ("top", "radius", "method", "rank", "weights")
LASTING = "map_"  # a page's key that starts so says how to draw, not what, and outlasts a change of filter
_STATE, _UNCONFIRMED, _PAGE, _SELECTION = "address", "address_unconfirmed", "address_page", "address_selection"
_LEFT, _FAULTY = "addresses_left", "address_faulty"
Address = dict[str, list[str]]


def _in_url() -> Address:
    return {key: st.query_params.get_all(key) for key in st.query_params}


def read_url(page: str) -> None:
    """Adopt a URL that we did not write: a deep link, the back button, or an edit by hand.

    Over a slow link the browser still sends an earlier URL of ours, so we keep each until it has sent a later one.
    """
    st.session_state.setdefault(_STATE, {})
    url, unconfirmed = _in_url(), st.session_state.setdefault(_UNCONFIRMED, [])
    context, moved = get_script_run_ctx(), st.session_state.get(_PAGE) != page
    if moved:
        _leave()
    if url in unconfirmed and not moved and not (context and context.is_history_navigation):
        del unconfirmed[: unconfirmed.index(url)]
    elif url:
        # Noted as seen at once: a faulty URL is never rewritten, and would otherwise undo the user's way out of it.
        st.session_state[_STATE] = url
        unconfirmed[:] = [*(unconfirmed if moved else ()), dict(url)]
    elif moved:
        st.session_state[_STATE] = _as_left(page)
    st.session_state.update({_PAGE: page, _FAULTY: False})


def _leave() -> None:
    left = {} if st.session_state.get(_FAULTY) else st.session_state[_STATE]
    st.session_state.setdefault(_LEFT, {})[get("dataset"), st.session_state.get(_PAGE)] = left


def _as_left(page: str) -> Address:
    """The shared filter, with the page's own keys as they were left in this dataset."""
    left = st.session_state[_LEFT].get((get("dataset"), page), {})
    same_filter = all(left.get(key, []) == get_all(key) for key in SHARED_KEYS)
    own = left if same_filter else _outlasting_the_filter(left)
    return shared() | {key: values for key, values in own.items() if key not in SHARED_KEYS}


def left_on(page: str) -> Address:
    """Another page's address as it was left in this dataset. It is empty if that page ended in an error."""
    return dict(st.session_state.get(_LEFT, {}).get((get("dataset"), page), {}))


def mark_faulty() -> None:
    """Note that the page ended in an error, so that opening it again starts it afresh."""
    st.session_state[_FAULTY] = True


def write_url() -> None:
    state, unconfirmed = st.session_state[_STATE], st.session_state[_UNCONFIRMED]
    is_new = unconfirmed[-1:] != [state]
    if is_new:
        unconfirmed.append(dict(state))
    if is_new or _in_url() != state:
        st.query_params.from_dict(state)


def get(key: str) -> str | None:
    return next(iter(get_all(key)), None)


def get_all(key: str) -> list[str]:
    return list(st.session_state[_STATE].get(key, ()))


def shared() -> dict[str, list[str]]:
    """The part of the address that a link to another page must carry."""
    return {key: values for key, values in st.session_state[_STATE].items() if key in SHARED_KEYS}


def put(key: str, values: str | Iterable[str] | None) -> None:
    """Set a key of the address. A new filter also drops a page's own keys: spot 3 of another list is another place."""
    listed = [values] if isinstance(values, str) else list(values or ())
    state = st.session_state[_STATE]
    if key in SHARED_KEYS and listed != get_all(key):
        state = _outlasting_the_filter(state)
    st.session_state[_STATE] = {k: v for k, v in (state | {key: listed}).items() if v}


def _outlasting_the_filter(state: Address) -> Address:
    kept = (*SHARED_KEYS, *LIST_KEYS, "view", "group", "kind", "distance", "budget", "without", "programme")
    return {key: values for key, values in state.items() if key in kept or key.startswith(LASTING)}


def clear_filter() -> None:
    for key in FILTER_KEYS:
        put(key, None)


def open_dataset(name: str) -> None:
    _leave()
    st.session_state[_STATE] = {"dataset": [name]}


def name_dataset(name: str) -> None:
    """Spell out the default, so that a copied link keeps its meaning after another dataset is imported."""
    st.session_state[_STATE] = {"dataset": [name]} | st.session_state[_STATE]


def set_selection(selection: Selection) -> None:
    st.session_state[_SELECTION] = selection


def selection() -> Selection:
    """What the shared filter selects, at the crash level."""
    return st.session_state[_SELECTION]
