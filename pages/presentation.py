"""The address of the briefing's slides, which links and bookmarks use. It is in no menu."""

import streamlit as st

from blackspot.shipped import APP_FOLDER
from blackspot.ui.state import address

st.switch_page(APP_FOLDER / "pages/briefing.py", query_params=address.shared() | {"view": ["slides"]})
