"""Profiles and groupings by name: those that ship, and those that users saved in the workspace."""

from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from blackspot.errors import FileError
from blackspot.records.documents import Document
from blackspot.records.spelling import not_on_offer
from blackspot.shipped import DATA_FOLDER
from blackspot.store.workspace import Workspace

MOST_BYTES = 5 * 10**6
D = TypeVar("D", bound=Document)


def available(workspace: Workspace, kind: type[D]) -> dict[str, D]:
    """The documents of one kind, the user's own first and newest first. Theirs hide shipped ones of the same name."""
    texts = {name: text.encode() for name, text in workspace.documents(_noun(kind)).items()}
    for path in sorted((DATA_FOLDER / f"{_noun(kind)}s").glob("*.toml")):
        texts.setdefault(path.stem, path.read_bytes())
    return {name: parsed(kind, text, name) for name, text in texts.items()}


def named(workspace: Workspace, kind: type[D], name: str) -> D:
    known = available(workspace, kind)
    if name not in known:
        raise not_on_offer(_noun(kind), name, known)
    return known[name]


def named_or_file(workspace: Workspace, kind: type[D], name: str) -> D:
    """Load a document by name or, as the command line allows, from a file whose name ends in .toml."""
    if not name.lower().endswith(".toml"):
        return named(workspace, kind, name)
    return parsed(kind, read_file(name), name)


def read_file(path: str | Path) -> bytes:
    """A user's TOML file. One that is too large is refused without being read whole."""
    try:
        with Path(path).open("rb") as stream:
            text = stream.read(MOST_BYTES + 1)
    except OSError as error:
        raise FileError(f"{path} cannot be opened: {error.strerror}.") from error
    if len(text) > MOST_BYTES:
        raise FileError(
            f"{path} holds over {MOST_BYTES // 10**6} MB, the limit for a TOML file. Check that it is the right one."
        )
    return text


def save(workspace: Workspace, name: str, document: Document) -> None:
    workspace.save_document(_noun(type(document)), name, document.model_copy(update={"name": name}).to_toml())


def parsed(kind: type[D], text: bytes, origin: str) -> D:
    document = _parsed(kind, text, origin)
    assert isinstance(document, kind)
    return document


@lru_cache(maxsize=64)
def _parsed(kind: type[Document], text: bytes, origin: str) -> Document:
    return kind.from_toml(text, origin)


def _noun(kind: type[Document]) -> str:
    return kind.__name__.lower()
