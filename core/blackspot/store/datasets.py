"""What can be done to a dataset as a whole: roll it back, rename it, or delete it for good."""

from blackspot.errors import ChoiceError
from blackspot.records.version import Version
from blackspot.store import audit
from blackspot.store.catalogue import DATASET_TABLES
from blackspot.store.workspace import DEMO, Workspace, check_name


def roll_back(workspace: Workspace, dataset: str, number: int) -> Version:
    """The earlier version becomes the newest, so the roll-back can itself be undone."""
    current, earlier = workspace.version(dataset), workspace.version(dataset, number)
    note = f"Rolled back to version {number}"
    return workspace.commit(dataset, earlier, note, after=current, action="roll-back", detail=note)


def rename(workspace: Workspace, dataset: str, name: str) -> None:
    check_name(name)
    workspace.version(dataset)
    with workspace.transaction(write=True) as connection:
        if name == DEMO or connection.execute("SELECT 1 FROM versions WHERE dataset = ?", (name,)).fetchone():
            raise ChoiceError(f"The name “{name}” is taken. Choose another.")
        for table in DATASET_TABLES:
            connection.execute(f"UPDATE {table} SET dataset = ? WHERE dataset = ?", (name, dataset))
        audit.record_in(connection, "rename", dataset, f"To “{name}”")
        audit.record_in(connection, "rename", name, f"From “{dataset}”")


def delete(workspace: Workspace, dataset: str) -> None:
    """With all its versions, ledgers, corrections and models."""
    workspace.version(dataset)
    with workspace.writing():
        folders = [folder.name for folder in (workspace.root / "versions").iterdir()]
    with workspace.settling(folders), workspace.transaction(write=True) as connection:
        for table in DATASET_TABLES:
            connection.execute(f"DELETE FROM {table} WHERE dataset = ?", (dataset,))
        audit.record_in(connection, "deletion", dataset, "The whole dataset")
