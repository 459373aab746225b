"""The warning site with 1,000 spots: its size, and the time that Chromium takes over a GPS fix."""

import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.timing import empty_workspace, print_table
from blackspot.alerts.settings import Settings
from blackspot.ingest.importer import import_files
from blackspot.ingest.reading.archives import File
from blackspot.records.selection import Selection
from blackspot.workflows.warnings.publishing import publish
from tests.browser.driving import launch

# The page's whole handler, as the car approaches each spot in turn from 100 m south.
_DRIVE = """() => {
    start();
    return pack.spots.map(({at}, number) => {
        const coords = {longitude: at[0], latitude: at[1] - 0.0009, accuracy: 5, speed: 14, heading: 0};
        const before = performance.now();
        onFix({coords, timestamp: number * 1000});
        return performance.now() - before;
    });
}"""


def _town() -> File:
    """Eight crashes at each crossing of a grid of 40 by 25 streets."""
    rows = [
        f"{n},2024-06-{13 + n % 17},{n % 24:02}:10,{33.3 + n % 40 / 300:.5f},{35.1 + n // 40 % 25 / 300:.5f}"
        for n in range(8000)
    ]
    return File("town.csv", "\n".join(["crash_id,date,time,longitude,latitude", *rows]).encode())


def run(data: Path | None) -> None:
    with empty_workspace() as workspace, sync_playwright() as playwright:
        town, folder = Selection(import_files(workspace, [_town()], "town")), workspace.root / "site"
        start = time.process_time()
        published = publish(workspace, town, Settings(top=1000, weather="off"), folder)
        cpu_s = time.process_time() - start
        page = launch(playwright).new_page(viewport={"width": 390, "height": 760}, permissions=["geolocation"])
        page.goto((folder / "index.html").as_uri())
        times_ms = page.evaluate(_DRIVE)
    size_kb = sum(map(len, published.files.values())) / 1000
    figures = (size_kb, cpu_s, np.mean(times_ms), np.percentile(times_ms, 95))
    print_table(
        ["Spots", "Site, KB", "Publishing, CPU s", "A fix, mean ms", "95th percentile, ms"],
        [[len(published.plan.pack.spots), *(f"{figure:.2f}" for figure in figures)]],
    )
