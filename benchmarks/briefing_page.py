"""CPU seconds of the Briefing page, opened after the Overview in a new process: `briefing_page.py FOLDER DATASET`.

FOLDER is a copy of the repository, so that two releases can be compared. It imports only Streamlit for that reason.
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch


def main(folder: Path, dataset: str) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as `blackspot serve` does
    import streamlit as st
    from streamlit.testing.v1 import AppTest

    with tempfile.TemporaryDirectory() as scratch:
        entry = Path(scratch, "entry.py")
        entry.write_text(f"import runpy\nrunpy.run_path({str(folder / 'streamlit_app.py')!r})['main']()", "utf-8")
        app = AppTest.from_file(entry, default_timeout=300)
        app.query_params["dataset"] = dataset
        app.run().switch_page(str(folder / "pages" / "briefing.py"))
        shown, start = list[float](), time.process_time()
        with patch.object(st, "subheader", lambda *_, **__: shown.append(time.process_time())):
            app.run()
        end = time.process_time()
    assert app.get("iframe") and not app.exception
    print(f"First findings {min(shown, default=end) - start:.2f} s, whole document {end - start:.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2])
