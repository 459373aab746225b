"""Commands that act on a dataset as a whole."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from blackspot.cli.options import Json, Name, WorkspaceFolder, open_workspace
from blackspot.cli.output import note, print_json, print_table, say
from blackspot.errors import ChoiceError, WorkspaceError

if TYPE_CHECKING:
    from blackspot.records.version import Version


def versions(
    name: Annotated[str | None, Argument(help="Default: the current version of every dataset.")] = None,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """List the datasets, or one dataset's versions."""
    opened = open_workspace(workspace)
    found = (
        opened.history(opened.version(name).dataset) if name else [opened.version(name) for name in opened.datasets()]
    )
    rows = [
        {
            "dataset": v.dataset,
            "version": v.number,
            "made_at": v.made_at,
            "crashes": _crashes(v),
            "change": v.note,
        }
        for v in found
    ]
    if as_json:
        print_json({"versions": rows})
    else:
        cells = [["damaged" if value is None else value for value in row.values()] for row in rows]
        print_table(["Dataset", "Version", "Made", "Crashes", "Change"], cells)


def _crashes(version: "Version") -> int | None:
    """A damaged version must not hide those that can be rolled back to."""
    from blackspot.records.selection import Selection
    from blackspot.store.counts import total

    try:
        return total(Selection(version))
    except WorkspaceError as error:
        note(f"Warning: {error}")
        return None


def rollback(
    name: Name,
    to: Annotated[int, Option(help="The version to go back to.")],
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Make an earlier version of a dataset the current one."""
    from blackspot.ingest.rolling_back import lost_by_rolling_back
    from blackspot.store.persistence.datasets import roll_back

    opened = open_workspace(workspace)
    before = opened.version(name)
    version = roll_back(opened, name, to)
    if dropped := lost_by_rolling_back(before, version):
        note(f"Warning: this drops what follows. To undo it, roll back to version {before.number}.")
        for words in dropped:
            note(f"- {words}")
    _done(
        as_json, f"{version.note}, as version {version.number}.", dataset=name, version=version.number, dropped=dropped
    )


def prune(
    name: Name,
    keep: Annotated[int, Option(help="How many of the newest versions to keep.")],
    yes: Annotated[bool, Option("--yes", help="Confirm it; it cannot be undone.")] = False,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Delete a dataset's old versions for good."""
    from blackspot.workflows import pruning

    opened = open_workspace(workspace)
    plan = pruning.plan_pruning(opened, name, keep)
    if plan.pruned and not yes:
        raise ChoiceError(
            f"This deletes {plan.losses()[0]} of “{name}”, and cannot be undone. Add --yes to confirm it."
        )
    pruning.prune(opened, plan)
    done = f"Deleted {plan.losses()[0]} of “{name}”." if plan.pruned else f"“{name}” has no version to prune."
    _done(as_json, " ".join([done, *plan.notes()]), dataset=name, pruned=list(plan.pruned), kept=plan.kept)


def rename(name: Name, new_name: str, workspace: WorkspaceFolder = None, as_json: Json = False) -> None:
    """Rename a dataset."""
    from blackspot.store.persistence import datasets

    datasets.rename(open_workspace(workspace), name, new_name)
    _done(as_json, f"“{name}” is now “{new_name}”.", dataset=new_name)


def delete(
    name: Name,
    yes: Annotated[bool, Option("--yes", help="Confirm it; it cannot be undone.")] = False,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Delete a dataset for good, with all its versions."""
    from blackspot.store.persistence import datasets

    if not yes:
        raise ChoiceError(f"Deleting “{name}” cannot be undone. Add --yes to confirm it.")
    datasets.delete(open_workspace(workspace), name)
    _done(as_json, f"“{name}” was deleted.", deleted=name)


def _done(as_json: bool, sentence: str, **facts: object) -> None:
    print_json(facts) if as_json else say(sentence)
