from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from blackspot.cli.options import Json, WorkspaceFolder
from blackspot.cli.output import note
from blackspot.cli.summary import show

if TYPE_CHECKING:
    from blackspot.records.version import Version


def run(
    files: Annotated[list[Path], Argument(help="Files, archives or folders.")],
    name: Annotated[str, Option(help="The dataset to make, or to give a new version.")],
    profile: Annotated[str | None, Option(help="A profile's name, or a .toml file. Default: recognised.")] = None,
    crs: Annotated[str | None, Option(help="The coordinate system, such as EPSG:27700.")] = None,
    axes: Annotated[Literal["as-given", "swapped"] | None, Option(help="Whether x and y are swapped.")] = None,
    date_order: Annotated[
        Literal["day-first", "month-first"] | None, Option(help="For files whose dates do not show it.")
    ] = None,
    encoding: Annotated[str | None, Option(help="Such as cp1252. Default: detected.")] = None,
    skip_ragged: Annotated[
        bool, Option("--skip-ragged", help="Set aside rows with too many or too few cells.")
    ] = False,
    append: Annotated[bool, Option("--append", help="Add to the dataset's records.")] = False,
    on_clash: Annotated[
        Literal["replace", "skip", "keep-both"] | None, Option(help="When a reference is there already.")
    ] = None,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Import crash records."""
    from blackspot.ingest.importer import Options, import_files
    from blackspot.ingest.mapping.profile import Profile
    from blackspot.store.documents import named_or_file
    from blackspot.store.workspace import Workspace

    opened = Workspace.open(workspace)
    options = Options(
        profile=named_or_file(opened, Profile, profile) if profile else None,
        crs=crs,
        axes=axes,
        date_order=date_order,
        encoding=encoding,
        skip_ragged=skip_ragged,
        append=append,
        on_clash=on_clash,
    )
    before = opened.latest(name)
    report(import_files(opened, files, name, options), before, as_json)


def report(version: "Version", before: "Version | None", as_json: bool) -> None:
    from blackspot.quality.account import remarks
    from blackspot.records.selection import Selection

    if version == before:
        note("The dataset has all these crashes already, so nothing was changed.")
    else:
        note(f"Saved as version {version.number} of “{version.dataset}”.", *remarks(version))
    show(Selection(version), as_json)
