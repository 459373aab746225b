"""The manifests in the catalogue. Each lists its version's files and corrections, so the next repeats most of it.

A recent one is its JSON. An older one is a JSON list of what to take from the next newer manifest, as ranges of that
one's pieces, and of the pieces that are its own.
"""

import json
import re
import sqlite3
from collections.abc import Iterable, Mapping

from blackspot.errors import WorkspaceError

RECENT = 2  # so many versions keep all their whole forms: a bulletin compares the last two
_BETWEEN_PIECES = re.compile(r"(?<=[}\]],)")


def expanded(stored: Iterable[str]) -> list[str]:
    """The JSON of a dataset's manifests, from their stored forms. Both run from the newest, with none left out."""
    texts: list[str] = []
    for own in stored:
        try:
            texts.append(_applied(own, texts[-1]) if own.startswith("[") else own)
        except (ValueError, TypeError, IndexError) as error:
            raise WorkspaceError("The workspace's catalogue is damaged. Restore a backup into a new folder.") from error
    return texts


def read(connection: sqlite3.Connection, dataset: str, most: int = -1) -> dict[int, str]:
    """The JSON of a dataset's newest manifests, by their versions' numbers."""
    statement = "SELECT number, manifest FROM versions WHERE dataset = ? ORDER BY number DESC LIMIT ?"
    stored = dict(connection.execute(statement, (dataset, most)))
    return dict(zip(stored, expanded(stored.values()), strict=True))


def write(connection: sqlite3.Connection, dataset: str, texts: Mapping[int, str]) -> None:
    """Store the manifests of a dataset's newest versions. Whenever one changes or goes, all must be given."""
    newer = ""
    for position, number in enumerate(sorted(texts, reverse=True)):
        stored = texts[number] if position < RECENT else _difference(texts[number], newer)
        connection.execute(
            "UPDATE versions SET manifest = ? WHERE dataset = ? AND number = ?", (stored, dataset, number)
        )
        newer = texts[number]


def _difference(text: str, newer: str) -> str:
    pieces = _BETWEEN_PIECES.split(newer)
    positions = {piece: position for position, piece in enumerate(pieces)}
    steps: list[str | tuple[int, int]] = []
    for piece in _BETWEEN_PIECES.split(text):
        if steps and isinstance(last := steps[-1], tuple) and pieces[last[1] : last[1] + 1] == [piece]:
            steps[-1] = (last[0], last[1] + 1)
        else:
            steps.append((positions[piece], positions[piece] + 1) if piece in positions else piece)
    return json.dumps(steps, ensure_ascii=False, separators=(",", ":"))


def _applied(difference: str, newer: str) -> str:
    pieces = _BETWEEN_PIECES.split(newer)
    return "".join(step if isinstance(step, str) else "".join(pieces[slice(*step)]) for step in json.loads(difference))
