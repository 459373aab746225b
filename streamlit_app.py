"""The dashboard's router: navigation, the shared filter, and the guard on every request."""

import streamlit as st
from starlette.middleware import Middleware

from blackspot.shipped import APP_FOLDER
from blackspot.ui.frame import ICON, show
from blackspot.ui.server import LoopbackOnly


def main() -> None:
    st.set_page_config(page_icon=ICON, layout="wide", initial_sidebar_state=270)
    pages = APP_FOLDER / "pages"
    navigation = {
        "": [
            st.Page(pages / "overview.py", title="Overview", default=True),
            st.Page(pages / "heat_map.py", title="Heat map"),
            st.Page(pages / "black_spots.py", title="Black spots"),
            st.Page(pages / "site.py", title="Site"),
        ],
        "Explain": [
            st.Page(pages / "som.py", title="Self-organizing map"),
            st.Page(pages / "rules.py", title="Rules"),
            st.Page(pages / "review.py", title="Expert review"),
            st.Page(pages / "network.py", title="Bayesian network"),
            st.Page(pages / "compare.py", title="Classifiers"),
        ],
        "Act": [
            st.Page(pages / "patrol.py", title="Patrol plan"),
            st.Page(pages / "driver_warnings.py", title="Driver warnings"),
            st.Page(pages / "briefing.py", title="Briefing"),
            st.Page(pages / "presentation.py", title="Presentation"),
        ],
        "Data": [
            st.Page(pages / "import_files.py", title="Import", url_path="import"),
            st.Page(pages / "quality.py", title="Quality"),
            st.Page(pages / "groupings.py", title="Groupings"),
        ],
    }
    show(st.navigation(navigation, position="top"))


# As a plain script beside a pages/ folder, a deep link on a cold start would skip this file and its guard.
app = st.App(main, middleware=[Middleware(LoopbackOnly)])
