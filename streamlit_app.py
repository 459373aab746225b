"""The dashboard's router: navigation, the shared filter, and the guard on every request."""

import streamlit as st
from starlette.middleware import Middleware
from streamlit.navigation.page import StreamlitPage

from blackspot.shipped import APP_FOLDER
from blackspot.ui.server.access import may
from blackspot.ui.server.guard import Guard
from blackspot.ui.server.head_start import page_run, working_ahead
from blackspot.ui.server.shell import Shell


def page(name: str, title: str, path: str | None = None, *, is_listed: bool = True) -> StreamlitPage:
    """One that the user may not open is only hidden here, so that its link outlasts signing in. `show` refuses it."""
    return st.Page(
        APP_FOLDER / "pages" / f"{name}.py",
        title=title,
        url_path=path,
        default=name == "overview",
        visibility="visible" if is_listed and may(path or name) else "hidden",
    )


@page_run()
def main() -> None:
    from blackspot.ui.frame import ICON, show

    st.set_page_config(page_icon=ICON, layout="wide", initial_sidebar_state=270)
    navigation = {
        "": [
            page("overview", "Overview"),
            page("heat_map", "Heat map"),
            page("black_spots", "Black spots"),
            page("site", "Site"),
        ],
        "Explain": [
            page("differences", "What is different"),
            page("rules", "Rules"),
            page("review", "Expert review"),
            page("som", "Self-organizing map"),
            page("network", "Bayesian network"),
            page("compare", "Classifiers"),
        ],
        "Act": [
            page("programme", "Programme"),
            page("patrol", "Patrol plan"),
            page("driver_warnings", "Driver warnings"),
        ],
        "Report": [
            page("progress", "Progress"),
            page("briefing", "Briefing"),
            page("presentation", "Slides", is_listed=False),
        ],
        "Data": [
            page("import_files", "Import", path="import"),
            page("quality", "Quality"),
            page("groupings", "Groupings"),
            page("audit", "Audit log"),
        ],
    }
    if not may("records"):  # so few pages need no menus
        navigation = {"": [each for section in navigation.values() for each in section]}
    show(st.navigation(navigation, position="top"))


def explain(error: Exception) -> bool:
    from blackspot.ui.frame import explain_escaped

    return explain_escaped(error)


# As a plain script beside a pages/ folder, a deep link on a cold start would skip this file and its guard.
app = st.App(main, lifespan=working_ahead, middleware=[Middleware(Guard), Middleware(Shell)], on_script_error=explain)
