"""Each page's server time after a change of filter, with nothing about the new Selection in the cache."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from streamlit.testing.v1 import AppTest

from benchmarks.timing import Timing, empty_workspace, print_table, seconds
from blackspot.ingest.importer import import_files
from blackspot.shipped import APP_FOLDER
from blackspot.store.workspace import DEMO, Workspace
from blackspot.ui.cache import forget_all

PAGES = {"overview": "Overview", "heat_map": "Heat map", "black_spots": "Black spots"}
REAL = ("leeds", "gb_2015")
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_ENTRY = f"import runpy\nrunpy.run_path({str(APP_FOLDER / 'streamlit_app.py')!r})['main']()\n"


def run(data: Path | None) -> None:
    logging.getLogger("streamlit.runtime.scriptrunner_utils.script_run_context").disabled = True
    with (
        empty_workspace() as workspace,
        patch.dict(os.environ, BLACKSPOT_WORKSPACE=str(workspace.root), BLACKSPOT_TILES="off"),
    ):
        names = [name for name in REAL if data and (data / name).is_dir()]
        for name in names:
            import_files(workspace, [Path(data or "") / name], name)
        rows = ([name, *_timings(workspace, name)] for name in [DEMO, *names])
        print_table(["Dataset", *PAGES.values()], rows)


def _timings(workspace: Workspace, dataset: str) -> Iterator[Timing]:
    """Each run leaves out another day of the week, so it counts six sevenths of the crashes afresh."""
    entry = workspace.root / "entry.py"
    entry.write_text(_ENTRY, encoding="utf-8")
    for page in PAGES:
        forget_all()
        app = AppTest.from_file(entry, default_timeout=600)
        app.query_params["dataset"] = dataset
        app.switch_page(str(APP_FOLDER / "pages" / f"{page}.py")).run()
        runs = []
        for left_out in DAYS:
            app.multiselect(key="filter:weekday").set_value([day for day in DAYS if day != left_out])
            runs.append(seconds(app.run))
            if app.exception or app.error or app.title[0].value != PAGES[page]:
                raise RuntimeError(f"{PAGES[page]} did not draw on {dataset}")
        yield Timing(tuple(runs))
