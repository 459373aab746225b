"""From the command to a first page drawn in Chromium, beside an empty Streamlit app; and to the help text."""

import shutil
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, Error, sync_playwright

from benchmarks.product.dashboard import Dashboard
from benchmarks.product.figures import against
from benchmarks.timing import timed
from blackspot.shipped import APP_FOLDER
from tests.browser.driving import Visitor, launch

PAIRS = 5
ONE_CHART = """import plotly.graph_objects as go
import streamlit as st

st.plotly_chart(go.Figure(go.Bar(y=[1, 3, 2])))
"""
# The page tells the time itself. Playwright's own waiting polls every half second, and loads a large script to do it.
PAINTED = """() => new Promise(resolve => new MutationObserver((_, observer) => {
    if (!document.querySelector(".js-plotly-plot .main-svg")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
}).observe(document, {childList: true, subtree: true}))"""


class EmptyApp(Dashboard):
    """Streamlit with one Plotly chart and no data, under the dashboard's own configuration."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        shutil.copytree(APP_FOLDER / ".streamlit", folder / ".streamlit", dirs_exist_ok=True)
        (folder / "app.py").write_text(ONE_CHART, "utf-8")
        self._command = [sys.executable, "-m", "streamlit", "run", "app.py", f"--server.port={self.port}"]


def start_rows(empty_workspace: Path) -> list[list[str]]:
    asking = partial(subprocess.run, [sys.executable, "-m", "blackspot", "--help"], capture_output=True, check=True)
    rows = [["`blackspot --help`", against(timed(asking).median_s, 0.3, "s")]]
    with sync_playwright() as playwright, TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            browser = launch(playwright)
        except Error:
            return [*rows, ["To a drawn first page", "skipped: Chromium is not installed"]]
        own = partial(Dashboard, empty_workspace, PYTHONDONTWRITEBYTECODE="")  # an installed copy has bytecode
        (first_s, _), *pairs = (
            (_drawn_s(browser, own()), _drawn_s(browser, EmptyApp(Path(folder)))) for _ in range(1 + PAIRS)
        )
    ours_s, empty_s = map(statistics.median, zip(*pairs, strict=True))
    ratios = sorted(ours / empty for ours, empty in pairs)
    ratio = f"{against(statistics.median(ratios), 1.3, 'times')}; pairs from {ratios[0]:.2f} to {ratios[-1]:.2f}"
    return [
        *rows,
        ["From the command to a drawn first page", against(ours_s, 4, "s")],
        [f"Against an empty Streamlit app with one Plotly chart, which took {empty_s:.2f} s", ratio],
        ["The very first time, when the demo is built", against(first_s, 10, "s")],
    ]


def _drawn_s(browser: Browser, server: Dashboard) -> float:
    """Until the first chart is on the screen, in a running browser with nothing in its cache."""
    start = time.time()
    with server, Visitor(browser, server.url) as visitor:
        visitor.page.goto(server.url, wait_until="commit")
        return visitor.page.evaluate(PAINTED) / 1000 - start
