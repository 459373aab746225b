"""The wheel alone, away from the checkout, runs the whole dashboard."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import PATIENCE_S, Server, Visitor, launch

CHECKOUT = Path(__file__).resolve().parents[1]


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", *arguments, "--quiet", "--no-deps"], check=True)


def test_the_wheel_runs_the_dashboard_from_another_folder(tmp_path):
    pip("wheel", CHECKOUT, "--wheel-dir", tmp_path)
    [wheel], site = tmp_path.glob("*.whl"), tmp_path / "site"
    with ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"blackspot"}
    assert "blackspot/_app/.streamlit/config.toml" in names
    pip("install", wheel, "--target", site)

    # The environment lends its libraries. PYTHONPATH puts the wheel's copy of Blackspot before the checkout's.
    where = [sys.executable, "-c", "from blackspot.shipped import APP_FOLDER; print(APP_FOLDER)"]
    folder = subprocess.check_output(where, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, text=True)
    assert Path(folder.strip()).is_relative_to(site.resolve())
    command = [shutil.which("blackspot", path=site / "bin")]
    expect.set_options(timeout=PATIENCE_S * 1000)
    with (
        Server(tmp_path / "empty", command=command, folder=tmp_path, PYTHONPATH=str(site)) as server,
        sync_playwright() as playwright,
        Visitor(launch(playwright), server.url) as visitor,
    ):
        visitor.open()
        expect(visitor.page.get_by_test_id("stMetricValue").first).to_have_text("20,000")
        visitor.go_to("Black spots")
        visitor.sees("Its crashes")
        assert visitor.outside_requests == []

        publish = [*command, "publish", "demo", "--top", "5", "--out", "phone", "--workspace", "empty"]
        subprocess.run(publish, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, check=True)
        visitor.page.goto((tmp_path / "phone" / "index.html").as_uri())
        expect(visitor.page.locator("#start")).to_have_text("Start")
