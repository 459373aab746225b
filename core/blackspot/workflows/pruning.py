"""Deleting a dataset's old versions, but for those that something saved still needs."""

import json
from dataclasses import dataclass

from blackspot.errors import ChoiceError
from blackspot.phrasing.quantities import in_series, some
from blackspot.records.version import Version
from blackspot.store.persistence import datasets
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
    needed = dict.fromkeys(_last_issued(workspace, history[0]), "a bulletin reports the changes from it")
    for name, text in workspace.attachments(dataset, "model").items():  # importing the classifiers takes a second
        needed[json.loads(text)["version"]] = f"the model “{name}” learns from it"
    old = {version.number for version in history[keep:]}
    return Pruning(history, tuple(sorted(old - needed.keys())), {n: why for n, why in needed.items() if n in old})


def prune(workspace: Workspace, plan: Pruning) -> None:
    """Carry out a plan, unless the dataset has changed since it was made. The versions that stay keep their numbers."""
    if plan.pruned:
        datasets.prune(workspace, plan.history, plan.pruned)


def _last_issued(workspace: Workspace, current: Version) -> set[int]:
    """For each series of bulletins, the version that the current one's bulletin starts at."""
    with workspace.transaction() as connection:
        rows = connection.execute(
            "SELECT max(CAST(name AS INTEGER)) FROM attachments WHERE dataset = ? AND kind LIKE ? "
            "AND name NOT GLOB '*[^0-9]*' AND CAST(name AS INTEGER) < ? GROUP BY kind",
            (current.dataset, f"{ISSUED}{'_' * 16}", current.number),
        )
        return {number for (number,) in rows}
