"""The one way to ask before something is lost: a button that names the loss and waits for a second press."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from blackspot.ui.state.widgets import FLEETING
from blackspot.ui.widgets.text import plain

_ASKING = "confirming"  # the key of the button whose question is open
_MOST_NAMED = 8


def confirmed(
    label: str,
    lost: Sequence[str] | Callable[[], Sequence[str]],
    *,
    key: str,
    yes: str,
    note: str = "",
    heading: str = ":red[:material/warning:] **This will be lost:**",
    name_to_type: str = "",
    ask_in: DeltaGenerator | None = None,
    draw_button: Callable[..., bool] | None = None,
    **button: Any,
) -> bool:
    """Draw a button, and return True on the one run in which the user agrees to lose what `lost` names.

    With nothing to lose, the first press is enough. `lost` is plain text; as a function it is called only after a
    press. `yes` labels the button that agrees, and `name_to_type` must be typed first if it is given.

    The question is drawn in place, so it works in a pop-up or a dialog. For a button in a row, give a container below
    the row as `ask_in`. `draw_button` takes the place of `st.button`. A step that loses nothing, but is a
    commitment, gives its own `heading`.
    """
    draw_button = draw_button or st.button
    is_pressed = draw_button(label, key=key, **button)
    if button.get("disabled") or not (is_pressed or st.session_state.get(_ASKING) == key):
        return False
    if not (items := list(lost() if callable(lost) else lost)):
        _close()
        return is_pressed
    st.session_state[_ASKING] = key
    place = (ask_in or st).empty()
    with place.container(border=True):
        named = [plain(item) for item in items[:_MOST_NAMED]]
        named += [f"and {len(items) - _MOST_NAMED:,} more"] * (len(items) > _MOST_NAMED)
        st.markdown(f"{heading}\n" + "\n".join(f"- {item}" for item in named))
        if note:
            st.caption(plain(note))
        prompt = f"Type “{plain(name_to_type)}” to confirm"
        typed = st.text_input(prompt, key=f"{FLEETING}{key}") if name_to_type else ""
        with st.container(horizontal=True):
            # The key holds the list, so a press agrees only to what was on screen.
            agreed = draw_button(
                yes, key=f"{key}:yes:{hash(tuple(items))}", type="primary", disabled=typed != name_to_type
            )
            st.button("Cancel", key=f"{key}:no", on_click=_close)
    if not agreed or typed != name_to_type:
        return False
    _close()
    place.empty()
    return True


def _close() -> None:
    st.session_state.pop(_ASKING, None)
