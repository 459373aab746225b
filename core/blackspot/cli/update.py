"""The `update` command, which does the month's routine for a scheduler."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from blackspot.cli.importing import say_changes
from blackspot.cli.options import Count, DatasetOptions, Json
from blackspot.cli.output import note, print_json, say


@dataclass(frozen=True, kw_only=True)
class DatasetAndFolder(DatasetOptions):
    """The folder is here so that it follows the dataset's name. The filter is the bulletin's."""

    folder: Annotated[Path, Argument(help="The folder that exports are saved in.")]


def run(
    dataset: DatasetAndFolder,
    out: Annotated[Path, Option(help="The bulletin's .pdf, .docx or .html file.")],
    title: Annotated[str, Option(help="Default: from the dataset's name.")] = "",
    on_clash: Annotated[
        Literal["replace", "skip", "keep-both", "add-people"] | None, Option(help="When a reference is there already.")
    ] = None,
    date_order: Annotated[
        Literal["day-first", "month-first"] | None, Option(help="For files whose dates do not show it.")
    ] = None,
    count: Count = "crashes",
    as_json: Json = False,
) -> None:
    """Append a folder's new files, then write the bulletin."""
    from blackspot.ingest.importer import Options
    from blackspot.report.routine import update

    name, options = dataset.name, Options(on_clash=on_clash, date_order=date_order)
    done = update(
        dataset.open_workspace(), name, dataset.folder, out, options, title, lambda _: dataset.selection(count=count)
    )
    note(*(f"Passed over: {why}" for why in done.passed_over), *done.notes)
    if as_json:
        files = {"appended": done.appended, "passed_over": done.passed_over}
        changes = {"changes": done.changes and done.changes.as_json()}
        written = {"file": str(out), "written": done.is_written}
        print_json({"dataset": name, "version": done.version.number} | files | changes | written)
        return
    if done.changes:
        say(f"Appended {', '.join(done.appended)} as version {done.version.number} of “{name}”.")
        say_changes(done.changes)
    else:
        say(f"There is nothing new to add to “{name}”.")
    say(f"Wrote the bulletin to {out}." if done.is_written else f"The bulletin {out} is up to date.")
