"""The casualties at black spots and sites: those of their crashes who meet the Selection's conditions on people."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection
from blackspot.spots.find import Spot
from blackspot.store import casualties
from blackspot.store.results import always_cached

_GRADES = {"killed": "fatal", "seriously_injured": "serious", "slightly_injured": "slight"}


@dataclass(frozen=True)
class Hurt:
    """A place's casualties by their own severity, worst first, and the number of `crashes` that they were in."""

    by_severity: dict[str, int]
    crashes: int

    @property
    def casualties(self) -> int:
        return sum(self.by_severity.values())

    @property
    def ksi(self) -> int:
        return self.by_severity.get("fatal", 0) + self.by_severity.get("serious", 0)


def hurt_at(selection: Selection, spots: Sequence[Spot]) -> list[Hurt]:
    """The casualties at each spot."""
    return _hurt(selection, tuple(spot.members for spot in spots))


@always_cached
def _hurt(selection: Selection, members: tuple[tuple[int, ...], ...]) -> list[Hurt]:
    each = casualties.per_crash(selection.among(sorted({crash for own in members for crash in own})))
    graded = each[list(casualties.HURT)]
    table = graded.assign(**{UNKNOWN: each["casualties"] - graded.sum(axis=1)})
    numbers = table.to_numpy()
    found = []
    for own in members:
        rows = numbers[np.isin(table.index, own)]
        found.append(Hurt({name: n for name, n in zip(table, rows.sum(axis=0).tolist(), strict=True) if n}, len(rows)))
    return found


def hurt_columns(selection: Selection, spots: Sequence[Spot]) -> list[dict[str, int | None]]:
    """What each spot's row gains where casualties are counted. A severity that the source never gives is None."""
    if not selection.counts_casualties:
        return [{} for _ in spots]
    given = casualties.severities(selection.version)
    return [
        {"casualties": hurt.casualties}
        | {key: hurt.by_severity.get(own, 0) if own in given else None for key, own in _GRADES.items()}
        for hurt in hurt_at(selection, spots)
    ]


def hurt_headings(selection: Selection) -> dict[str, str]:
    """The headings of `hurt_columns`, by key."""
    headings = {"casualties": "Casualties", "killed": "Killed", "seriously_injured": "Seriously"}
    return headings | {"slightly_injured": "Slightly"} if selection.counts_casualties else {}
