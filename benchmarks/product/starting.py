"""From the command to a first page drawn in Chromium, and to the help text."""

import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, Error, sync_playwright

from benchmarks.product.dashboard import Dashboard
from benchmarks.product.figures import against
from benchmarks.timing import timed
from tests.browser.driving import Visitor, launch


def start_rows(empty_workspace: Path) -> list[list[str]]:
    asking = partial(subprocess.run, [sys.executable, "-m", "blackspot", "--help"], capture_output=True, check=True)
    rows = [["`blackspot --help`", against(timed(asking).median_s, 0.3, "s")]]
    with sync_playwright() as playwright:
        try:
            browser = launch(playwright)
        except Error:
            return [*rows, ["To a drawn first page", "skipped: Chromium is not installed"]]
        first_s, *later_s = (_drawn_s(browser, empty_workspace) for _ in range(4))
    return [
        *rows,
        ["From the command to a drawn first page", against(statistics.median(later_s), 4, "s")],
        ["The very first time, when the demo is built", against(first_s, 10, "s")],
    ]


def _drawn_s(browser: Browser, workspace: Path) -> float:
    """Until the first chart is on the screen, in a running browser with nothing in its cache."""
    start = time.perf_counter()
    with Dashboard(workspace) as dashboard, Visitor(browser, dashboard.url) as visitor:
        visitor.page.goto(dashboard.url, wait_until="commit")
        visitor.page.wait_for_selector(".js-plotly-plot .main-svg")
        return time.perf_counter() - start
