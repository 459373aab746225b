"""Keeps what the user typed or chose in any widget, and stops the browser and the server undoing each other.

Streamlit has no public way to do this for every widget at once, so three of its internal functions are wrapped at the
foot of this file. Check them when raising its pin: `tests/browser/test_state.py` fails if one has changed.
"""

import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st
from streamlit.elements.lib import utils as identities
from streamlit.proto.WidgetStates_pb2 import WidgetStates
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.scriptrunner_utils.script_run_context import ThreadState
from streamlit.runtime.state import SafeSessionState, SessionState
from streamlit.runtime.state.common import RegisterWidgetResult, WidgetMetadata

FLEETING = "fleeting:"  # a widget whose key starts so, such as a confirmation, is empty each time that it appears
_KINDS = {
    *("selectbox", "multiselect", "radio", "pills", "segmented_control", "slider", "select_slider", "tabs"),
    *("toggle", "checkbox", "text_input", "text_area", "number_input", "date_input", "time_input"),
}
_MEMORY = "widget_memory"
_Slot = tuple[str | None, str, str, str]  # the dataset, the page, the kind of widget, and its key or else its label


@dataclass(frozen=True)
class _Choice:
    """A value other than the widget's default, both as they are sent to the browser."""

    widget_id: str
    default: object
    value: Any


@dataclass
class _Memory:
    page: str = ""
    dataset: str | None = None
    page_is_new: bool = False
    slots: dict[str, _Slot] = field(default_factory=dict)  # by widget id
    choices: dict[_Slot, _Choice] = field(default_factory=dict)
    editions: dict[str, str] = field(default_factory=dict)  # by the key of a bound widget
    in_browser: frozenset[str] = frozenset()  # the ids that came with the latest message
    callbacks: threading.Lock = field(default_factory=threading.Lock)


def start_page(page: str) -> None:
    """Begin a page. Its widgets belong to no dataset, and are not remembered, until `belong_to` names one."""
    memory = _memory(_state())
    memory.page, memory.dataset, memory.page_is_new = page, None, page != memory.page


def belong_to(dataset: str) -> None:
    _memory(_state()).dataset = dataset


def bound(key: str, value: object, changed: Callable[[Any], None]) -> dict[str, Any]:
    """Arguments for a widget that shows `value`, and passes the user's choice to `changed`.

    If the value was changed some other way, a new edition of the widget takes the place of the old. Setting the old
    one would not do: in a closed pop-up the browser keeps its value, and sends that back as if it were a new choice.
    """
    if key in st.session_state and _alike(held := st.session_state[key], value):
        value = held
    else:
        state = _state()
        _memory(state).editions[key] = uuid.uuid4().hex
        state._new_widget_state.widget_metadata.pop(state.get_widget_id_from_key(key) or "", None)  # and its callback
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: changed(st.session_state[key])}


def _alike(one: object, other: object) -> bool:
    """The order in which values were ticked does not matter."""
    if isinstance(one, list) and isinstance(other, list):
        return set(one) == set(other)
    return one == other


def _state() -> SessionState:
    context = get_script_run_ctx()
    assert context is not None
    return context.session_state._state


def _memory(state: SessionState) -> _Memory:
    if _MEMORY not in state:
        state.reset_state_value(_MEMORY, _Memory())
    return state[_MEMORY]


def _identify(element_type: str, user_key: str | None = None, **arguments: Any) -> str:
    """In another dataset, or another edition, a widget is another widget."""
    if element_type not in _KINDS or get_script_run_ctx(suppress_warning=True) is None:
        return _streamlit_identify(element_type, user_key, **arguments)
    memory = _memory(_state())
    edition = memory.editions.get(user_key or "")
    widget_id = _streamlit_identify(element_type, user_key, **arguments, dataset=memory.dataset, edition=edition)
    memory.slots[widget_id] = (memory.dataset, memory.page, element_type, user_key or str(arguments.get("label")))
    return widget_id


def _register(session: SafeSessionState, widget: WidgetMetadata[Any], key: str | None) -> RegisterWidgetResult[Any]:
    """`value_changed`, in the result, makes the browser take the server's value."""
    state = session._state
    memory = _memory(state)
    if (slot := memory.slots.get(widget.id)) is None:
        return _streamlit_register(session, widget, key)
    if key in memory.editions:
        result = _streamlit_register(session, widget, key)
        # An echo of the browser's own value could arrive after the user's next choice, and undo it.
        return replace(result, value_changed=not (_is_in_browser(memory, widget) and _same_words(widget, result)))
    if widget.persist_state and key:  # it belongs to the session, whatever the dataset
        if key in state and not _has_value(state, widget.id):
            state.reset_state_value(key, state[key])
        return _streamlit_register(session, widget, key)
    if memory.dataset is None or widget.fragment_id or (key or "").startswith(FLEETING):  # a dialog is a fragment
        return _streamlit_register(session, widget, key)

    default, choice = widget.serializer(widget.deserializer(None)), memory.choices.get(slot)
    restored = bool(choice and _was_dropped(state, widget.id, key) and _fits(choice, widget, default))
    if choice and restored:
        state._new_widget_state.set_from_value(widget.id, widget.deserializer(choice.value))
    result = _streamlit_register(session, widget, key)
    if (value := widget.serializer(result.value)) == default:
        memory.choices.pop(slot, None)
        return result
    memory.choices[slot] = _Choice(widget.id, default, value)
    return replace(result, value_changed=result.value_changed or restored or not _is_in_browser(memory, widget))


def _is_in_browser(memory: _Memory, widget: WidgetMetadata[Any]) -> bool:
    """It is not before its pop-up is first opened. On a change of page, the browser keeps only the frame's widgets."""
    context = get_script_run_ctx()
    on_the_page = context is not None and ThreadState.get().active_script_hash == context.page_script_hash
    return widget.id in memory.in_browser and not (memory.page_is_new and on_the_page)


def _same_words(widget: WidgetMetadata[Any], result: RegisterWidgetResult[Any]) -> bool:
    """The browser knows an option by its words, which can change while its value does not."""
    sent = result.incoming_serialized_value or result.incoming_serialized_values
    return not sent or _alike(sent, widget.serializer(result.value))


def _has_value(state: SessionState, widget_id: str) -> bool:
    return widget_id in state._new_widget_state.states or widget_id in state._old_state


def _was_dropped(state: SessionState, widget_id: str, key: str | None) -> bool:
    """By Streamlit, because the widget was not drawn. A page that sets or deletes the key has the last word."""
    if key and (state.is_new_state_value(key) or key in state._old_state or not state.get_widget_id_from_key(key)):
        return False
    return not _has_value(state, widget_id)


def _fits(choice: _Choice, widget: WidgetMetadata[Any], default: object) -> bool:
    """A new default means that what was being edited has changed. New options must still hold all that was chosen."""
    if choice.default != default:
        return False
    if widget.formatted_options is None:
        return choice.widget_id == widget.id
    chosen = choice.value if isinstance(choice.value, list) else [choice.value]
    return set(chosen) <= {*widget.formatted_options, None}


def _receive(session: SafeSessionState, sent: WidgetStates | None, **options: Any) -> None:
    """Runs a message's callbacks to their end, which Streamlit would cut short when the next message came."""
    state, interrupt = session._state, session._yield_callback
    memory = _memory(state)
    with memory.callbacks:
        interrupt()
        if sent is not None:
            # A message can be older than the run that removed one of its widgets, whose value would seem to be new.
            current = [each for each in sent.widgets if each.id not in memory.slots or each.id in state]
            sent, memory.in_browser = WidgetStates(widgets=current), frozenset(each.id for each in current)
        object.__setattr__(session, "_yield_callback", lambda: None)
        try:
            _streamlit_receive(session, sent, **options)
        finally:
            object.__setattr__(session, "_yield_callback", interrupt)
        _forget_removed(state)


def _forget_removed(state: SessionState) -> None:
    """Streamlit keeps the callbacks of every widget that a session has drawn, and so the tables of their pages."""
    known = state._new_widget_state.widget_metadata
    for widget_id in [each for each in list(known) if not _has_value(state, each)]:
        known.pop(widget_id, None)


_streamlit_identify, identities._compute_element_id = identities._compute_element_id, _identify
_streamlit_register, _streamlit_receive = SafeSessionState.register_widget, SafeSessionState.on_script_will_rerun
SafeSessionState.register_widget = _register  # type: ignore[method-assign,assignment]
SafeSessionState.on_script_will_rerun = _receive  # type: ignore[method-assign,assignment]
