import json
import subprocess
import sys

import pytest


class Command:
    """Runs blackspot as a script would, in the test's own workspace."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments):
        command = [sys.executable, "-X", "utf8", "-m", "blackspot", *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", timeout=300
        )

    def text(self, *arguments):
        done = self(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))


@pytest.fixture
def blackspot(tmp_path):
    return Command(tmp_path)
