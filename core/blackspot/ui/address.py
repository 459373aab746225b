"""What the user is looking at. It lives in the URL, and in the session while Streamlit clears the URL between pages."""

from collections.abc import Iterable

import streamlit as st

from blackspot.records.selection import Selection

FILTER_KEYS = ("years", "dates", "where")
SHARED_KEYS = ("dataset", *FILTER_KEYS, "grouping")
LIST_KEYS = ("top", "radius", "method", "rank", "weights")
LASTING = "map_"  # a page's key that starts so says how to draw, not what, and outlasts a change of filter
_STATE, _WRITTEN, _PAGE, _SELECTION = "address", "address_written", "address_page", "address_selection"


def _in_url() -> dict[str, list[str]]:
    return {key: st.query_params.get_all(key) for key in st.query_params}


def read_url(page: str) -> None:
    """Adopt a URL that we did not write: a deep link, the back button, or an edit by hand."""
    state, url = st.session_state.setdefault(_STATE, {}), _in_url()
    if url and url != st.session_state.get(_WRITTEN):
        # Noted as seen at once: a faulty URL is never rewritten, and would otherwise undo the user's way out of it.
        st.session_state[_STATE], st.session_state[_WRITTEN] = url, dict(url)
    elif st.session_state.get(_PAGE) != page:
        st.session_state[_STATE] = {key: values for key, values in state.items() if key in SHARED_KEYS}
    st.session_state[_PAGE] = page


def write_url() -> None:
    state = st.session_state[_STATE]
    if _in_url() != state:
        st.query_params.from_dict(state)
    st.session_state[_WRITTEN] = dict(state)


def get(key: str) -> str | None:
    return next(iter(get_all(key)), None)


def get_all(key: str) -> list[str]:
    return list(st.session_state[_STATE].get(key, ()))


def shared() -> dict[str, list[str]]:
    """The part of the address that a link to another page must carry."""
    return {key: values for key, values in st.session_state[_STATE].items() if key in SHARED_KEYS}


def put(key: str, values: str | Iterable[str] | None) -> None:
    """A change to the filter also drops a page's own keys: spot 3 of another list is another place."""
    listed = [values] if isinstance(values, str) else list(values or ())
    state = st.session_state[_STATE]
    if key in SHARED_KEYS:
        kept = (*SHARED_KEYS, *LIST_KEYS, "view", "group")
        state = {k: v for k, v in state.items() if k in kept or k.startswith(LASTING)}
    st.session_state[_STATE] = {k: v for k, v in (state | {key: listed}).items() if v}


def clear_filter() -> None:
    for key in FILTER_KEYS:
        put(key, None)


def open_dataset(name: str) -> None:
    st.session_state[_STATE] = {"dataset": [name]}


def name_dataset(name: str) -> None:
    """Spell out the default, so that a copied link keeps its meaning after another dataset is imported."""
    st.session_state[_STATE] = {"dataset": [name]} | st.session_state[_STATE]


def set_selection(selection: Selection) -> None:
    st.session_state[_SELECTION] = selection


def selection() -> Selection:
    """What the shared filter selects, at the crash level."""
    return st.session_state[_SELECTION]
