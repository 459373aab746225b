"""Confirming a change that makes the page run again. A toast that is sent just before a quick rerun is never drawn."""

from typing import NoReturn

import streamlit as st

_WAITING = "waiting_toast"


def rerun_saying(message: str) -> NoReturn:
    st.session_state[_WAITING] = message
    st.rerun()


def show_waiting_toast() -> None:
    if message := st.session_state.pop(_WAITING, None):
        st.toast(message)
