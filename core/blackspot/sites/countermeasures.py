"""The table of treatable kinds of crash, with what to inspect, which users may edit."""

from collections.abc import Sequence

from blackspot.errors import ChoiceError
from blackspot.records.documents import Document
from blackspot.records.fields import FIELDS, field_named
from blackspot.records.selection import Selection
from blackspot.records.spelling import folded, not_on_offer
from blackspot.records.week import DAY_OF, NIGHT_OF
from blackspot.shipped import DATA_FOLDER
from blackspot.store import audit
from blackspot.store.persistence.documents import parsed
from blackspot.store.workspace import Workspace

MOST_ROWS = 500
_KEY = ("setting", "countermeasures")


class Countermeasure(Document):
    """A row of the table. `when` is like "dark=yes; collision_type=Angle, Side", where any one will do.

    Crashes that meet `unless`, which is written in the same way, are left out. A shipped row has a stable `key`, and
    may have `words` that complete "6 of 8 crashes ...".
    """

    problem: str
    when: str
    unless: str = ""
    look_at: str = ""
    consider: str = ""
    key: str = ""
    words: str = ""

    @property
    def name(self) -> str:
        """What programs and measures call this kind."""
        return self.key or "_".join(self.problem.lower().split())

    @property
    def advice(self) -> str:
        """What to look at on the visit. Only users' own rows have words to `consider`: measures are appraised."""
        return f"{self.look_at} {self.consider and f'Consider: {self.consider}'}".strip()

    @property
    def fields(self) -> list[str]:
        return [name for name, _ in conditions_in(self.when) + conditions_in(self.unless)]


class Countermeasures(Document):
    rows: tuple[Countermeasure, ...] = ()


def countermeasures(workspace: Workspace) -> tuple[Countermeasure, ...]:
    return _rows(workspace.documents(_KEY[0]).get(_KEY[1]))


def shipped_countermeasures() -> tuple[Countermeasure, ...]:
    return _rows(None)


def save_countermeasures(
    workspace: Workspace, selection: Selection, seen: Sequence[Countermeasure], edited: Sequence[Countermeasure]
) -> None:
    """Make the changes from `seen` to `edited` in the table as it now is. A row that two users changed stays twice."""
    for measure in set(edited) - set(seen):
        _check(measure, selection)
    with workspace.transaction(write=True) as connection:
        saved = connection.execute("SELECT content FROM documents WHERE kind = ? AND name = ?", _KEY).fetchone()
        now = _rows(saved and saved[0])
        own = [measure for measure in edited if measure in now or measure not in seen]
        rows = tuple(dict.fromkeys([*own, *(measure for measure in now if measure not in seen)]))
        if len(rows) > MOST_ROWS:
            raise ChoiceError(f"The table of countermeasures has at most {MOST_ROWS} rows. Remove some.")
        connection.execute("REPLACE INTO documents VALUES (?, ?, ?)", (*_KEY, Countermeasures(rows=rows).to_toml()))
        audit.record_in(connection, "save", detail="countermeasures")


def restore_countermeasures(workspace: Workspace) -> None:
    workspace.delete_document(*_KEY)


def _rows(saved: str | None) -> tuple[Countermeasure, ...]:
    text = (DATA_FOLDER / "countermeasures.toml").read_bytes() if saved is None else saved.encode()
    return parsed(Countermeasures, text, "The table of countermeasures").rows


def conditions_in(text: str) -> list[tuple[str, list[str]]]:
    """Each field, with all its values as one text and then apart, since a value may itself have a comma."""
    terms = [term.partition("=") for term in text.split(";") if term.strip()]
    if not all(name.strip() and folded(values) for name, _, values in terms):
        raise ChoiceError(
            f"“{text}” is not a condition. Write FIELD=VALUE, as in dark=yes, with commas between values and "
            "semicolons between fields."
        )
    return [(name.strip(), [values, *filter(folded, values.split(","))]) for name, _, values in terms]


def _check(measure: Countermeasure, selection: Selection) -> None:
    """The table serves every dataset, so a known field need not be in this one."""
    if not (measure.problem and conditions_in(measure.when) and (measure.look_at or measure.consider)):
        raise ChoiceError("Each row needs Problem, When, and Look at or Consider. Fill them in, or delete the row.")
    own = Selection(selection.version).variables
    known = [name for name, variable in own.items() if variable.countable]
    absent = {n: field for n, field in FIELDS.items() if n not in (*own, NIGHT_OF, DAY_OF)}
    known += [n for n, field in absent.items() if field.level == "crash" or field.role == "pattern"]
    for name, values in conditions_in(measure.when) + conditions_in(measure.unless):
        if name not in known:
            raise not_on_offer("field of crashes", name, known)
        vocabulary = field_named(name).values
        allowed = {folded(word) for pair in vocabulary.items() for word in pair}
        if (
            allowed
            and folded(values[0]) not in allowed
            and (odd := [v for v in values[1:] if folded(v) not in allowed])
        ):
            raise not_on_offer(f"value of {name}", odd[0].strip(), vocabulary)
