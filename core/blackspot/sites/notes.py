"""A kept site's dated notes, such as what a visit found.

They are stored apart from the Site, under its number. So they outlast its name and outline, and nothing that is
made from a Site for the public can carry them.
"""

from collections.abc import Iterable, Sequence
from datetime import date
from sqlite3 import Connection

from blackspot.errors import ChoiceError
from blackspot.records.documents import Document
from blackspot.sites.site import Site
from blackspot.store.persistence import attachments
from blackspot.store.workspace import Workspace

LONGEST_NOTE, MOST_NOTES = 2000, 200
_KIND = "site notes"


class Note(Document):
    """One note. Its `author` is "" where nobody had signed in."""

    day: date
    author: str
    text: str

    @property
    def byline(self) -> str:
        return f"{self.day}, {self.author}" if self.author else str(self.day)


class _Notes(Document):
    notes: tuple[Note, ...]


def site_notes(workspace: Workspace, dataset: str, site: Site) -> tuple[Note, ...]:
    """A site's notes, oldest first. One that is not kept has none."""
    with workspace.transaction() as connection:
        return read_notes(connection, dataset, site)


def numbered_note(notes: Sequence[Note], number: int) -> Note:
    if not 1 <= number <= len(notes):
        raise ChoiceError(f"There is no note {number}: the site has {len(notes)}, numbered from 1.")
    return notes[number - 1]


def note_text(text: str) -> str:
    """The text as it is kept, or an error that says why it cannot be."""
    text = "\n".join(text.encode(errors="replace").decode().strip().splitlines())
    if not text:
        raise ChoiceError("The note is empty. Write something first.")
    if len(text) > LONGEST_NOTE:
        raise ChoiceError(f"A note has at most {LONGEST_NOTE:,} characters, and this has {len(text):,}. Split it.")
    return text


def read_notes(connection: Connection, dataset: str, site: Site) -> tuple[Note, ...]:
    stored = attachments.by_dataset(connection, _KIND, str(site.number)).get(dataset)
    return _Notes.model_validate_json(stored).notes if stored else ()


def write_notes(connection: Connection, dataset: str, site: Site, notes: Iterable[Note]) -> None:
    if len(ordered := tuple(sorted(notes, key=lambda note: note.day))) > MOST_NOTES:
        raise ChoiceError(f"A site keeps at most {MOST_NOTES} notes. Delete some first.")
    if ordered:
        attachments.put(connection, dataset, _KIND, str(site.number), _Notes(notes=ordered).model_dump_json())
    else:
        attachments.remove(connection, dataset, _KIND, str(site.number))
