"""Deleting a dataset's old versions, but for those that something saved still needs."""

import json
from dataclasses import dataclass
from sqlite3 import Connection

from blackspot.errors import ChoiceError, WorkspaceError
from blackspot.phrasing.quantities import in_series, some
from blackspot.records.version import Version
from blackspot.store.persistence import attachments, datasets
from blackspot.store.workspace import Workspace

# How the kind of attachment begins that marks, by its number, a version for which a bulletin was issued.
ISSUED = "bulletin "


@dataclass(frozen=True)
class Pruning:
    """Which versions go. `needed` are older ones that stay, each with the reason."""

    history: tuple[Version, ...]
    pruned: tuple[int, ...]
    needed: dict[int, str]

    @property
    def kept(self) -> list[int]:
        return sorted(version.number for version in self.history if version.number not in self.pruned)

    def losses(self) -> list[str]:
        """What goes, in words; nothing if no version does."""
        if not self.pruned:
            return []
        numbers = in_series([str(number) for number in self.pruned]) if len(self.pruned) <= 5 else ""
        return [
            f"{some(len(self.pruned), 'old version')} ({numbers or f'from {self.pruned[0]} to {self.pruned[-1]}'})",
            "Any records and withdrawn corrections that no other version holds",
        ]

    def notes(self) -> list[str]:
        return [f"Version {number} stays, since {why}." for number, why in sorted(self.needed.items())]


def plan_pruning(workspace: Workspace, dataset: str, keep: int) -> Pruning:
    """Work out what keeping only the newest `keep` versions would delete."""
    if isinstance(keep, bool) or not isinstance(keep, int) or keep < 1:
        raise ChoiceError(f"The number of versions to keep must be a whole number of at least 1, not {keep!r}.")
    history = tuple(workspace.history(workspace.version(dataset).dataset))
    with workspace.transaction() as connection:
        needed = _needed(connection, history[0])
    old = {version.number for version in history[keep:]}
    return Pruning(history, tuple(sorted(old - needed.keys())), {n: why for n, why in needed.items() if n in old})


def prune(workspace: Workspace, plan: Pruning) -> None:
    """Carry out a plan, unless the dataset has changed since it was made. The versions that stay keep their numbers."""
    from blackspot.ingest.inbox import superseded_states  # a bulletin need not wait for the importer

    if not plan.pruned:
        return
    current, states = plan.history[0], superseded_states(plan.history, plan.pruned)

    def alongside(connection: Connection) -> None:
        for number, why in _needed(connection, current).items():
            if number in plan.pruned:
                raise WorkspaceError(f"Version {number} is needed now, since {why}, so nothing was pruned. Try again.")
        for state in states:
            attachments.put(connection, current.dataset, datasets.PRUNED_STATE, state, "")

    datasets.prune(workspace, plan.history, plan.pruned, alongside)


def _needed(connection: Connection, current: Version) -> dict[int, str]:
    """The versions that kept models learn from, and that each series of bulletins starts at, with the reason."""
    issued = connection.execute(
        "SELECT max(CAST(name AS INTEGER)) FROM attachments WHERE dataset = ? AND kind LIKE ? "
        "AND name NOT GLOB '*[^0-9]*' AND CAST(name AS INTEGER) < ? GROUP BY kind",
        (current.dataset, f"{ISSUED}{'_' * 16}", current.number),
    )
    needed = {number: "a bulletin reports the changes from it" for (number,) in issued}
    for name, text in attachments.texts(connection, current.dataset, "model").items():  # the classifiers load slowly
        needed[json.loads(text)["version"]] = f"the model “{name}” learns from it"
    return needed
