"""Where the dashboard and its data files are: inside an installed package, or at the top of a checkout."""

from pathlib import Path
from typing import Any

import tomli  # tomllib, compiled

_PACKAGE = Path(__file__).resolve().parent

APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent.parent
DATA_FOLDER = APP_FOLDER / "data"


def shipped_toml(path: str | Path) -> dict[str, Any]:
    """A file in `DATA_FOLDER`. One that a user may have written is read as a `records.documents.Document` instead."""
    return tomli.loads((DATA_FOLDER / path).read_text(encoding="utf-8"))
