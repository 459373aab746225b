import contextlib
import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from blackspot.cli import main
from blackspot.store.results import RESULTS
from tests.pages.conftest import open_page  # noqa: F401


@dataclass
class Ended:
    out: str
    error: str | None


@pytest.fixture
def command(monkeypatch):
    """Runs a command in this process. What would be a traceback for a user is an exception here."""

    def run(*arguments):
        RESULTS.clear()
        monkeypatch.setattr(sys, "argv", ["blackspot", *map(str, arguments)])
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), pytest.raises(SystemExit) as ended:
            main()
        code = ended.value.code
        return Ended(out.getvalue(), None if not code else code if isinstance(code, str) else err.getvalue())

    return run


@pytest.fixture(scope="session")
def worker():
    """Runs one of `jobs.JOBS` in a process of its own, and returns what that reported."""
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    with subprocess.Popen(
        [sys.executable, "-m", "tests.faults.worker"],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "BLACKSPOT_TILES": "off"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:

        def run(job, n, root, outside, **fault):
            order = {"job": job, "n": n, "root": str(root), "outside": str(outside), **fault}
            print(json.dumps(order), file=server.stdin, flush=True)
            report = json.loads(server.stdout.readline())
            assert "traceback" not in report, (order, report)
            return report

        yield run
