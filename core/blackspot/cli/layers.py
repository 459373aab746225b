"""The `layers` command, which manages a dataset's map layers."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from blackspot.cli.options import Json, Name, WorkspaceFolder, open_workspace
from blackspot.cli.output import note, print_json, print_table, say
from blackspot.cli.rates import Figures, Unit
from blackspot.errors import ChoiceError, FileError, MissingDataError

if TYPE_CHECKING:
    from blackspot.records.version import Version
    from blackspot.store.workspace import Workspace

_ROWS_PRINTED = 20
_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")


def run(
    name: Name,
    action: Annotated[Literal["list", "add", "remove", "report"], Argument(help="What to do.")] = "list",
    what: Annotated[list[str] | None, Argument(help="The files to add, or the kind of layer to remove.")] = None,
    kind: Annotated[
        Literal["squares", "roads", "flows", "areas", "landmarks"] | None,
        Option(help="Default: worked out from each file."),
    ] = None,
    crs: Annotated[str | None, Option(help="The files' coordinate system, such as EPSG:27700.")] = None,
    column: Annotated[
        list[str] | None, Option(metavar="MEANING=HEADER", help="Such as link=ID or daily=AADT. Repeat it.")
    ] = None,
    flows_are: Annotated[
        Literal["hourly", "totals"] | None, Option(help="For periods that are not an hour long.")
    ] = None,
    tolerance: Annotated[float | None, Option(help="Set how many metres a crash may lie from its link.")] = None,
    low_below: Annotated[float | None, Option(help="Set where low flow ends, in vehicles an hour.")] = None,
    high_from: Annotated[float | None, Option(help="Set where high flow starts, in vehicles an hour.")] = None,
    link_digits: Annotated[int | None, Option(help="Set how many digits follow the square in a map code.")] = None,
    figures: Figures = None,
    unit: Unit = None,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """List, add or remove map squares, streets, traffic flows, areas and landmarks."""
    from blackspot.layers import adding
    from blackspot.layers.source import Options
    from blackspot.rates.reading import lists_areas
    from blackspot.store.persistence.overlays import layers_of, save_settings
    from blackspot.store.workspace import DEMO
    from blackspot.workflows.demo.dataset import open_dataset

    if bool(what) != (action in ("add", "remove")):
        raise ChoiceError("Give files after “add”, a kind of layer after “remove”, and nothing after the others.")
    if action != "add" and (kind or crs or column or flows_are):
        raise ChoiceError("--kind, --crs, --column and --flows-are say how files are read, so they go with “add”.")
    if malformed := [pair for pair in column or () if "=" not in pair]:
        raise ChoiceError(f"--column takes MEANING=HEADER, such as link=ID, and not “{malformed[0]}”.")
    opened = open_workspace(workspace)
    open_dataset(opened, name) if name == DEMO else opened.version(name)
    given = {"tolerance_m": tolerance, "low_below": low_below, "high_from": high_from, "link_digits": link_digits}
    before = layers_of(opened, name)[1]
    settings = before.changed(**{key: value for key, value in given.items() if value is not None})
    if action == "add":
        columns = dict(pair.split("=", 1) for pair in column or ())
        options = Options(kind=kind, crs=crs, columns=columns, flows_are=flows_are)
        files = [Path(each) for each in what or ()]
        may_be_table = options == Options() and len(files) == 1 and files[0].suffix.lower() in _TABLES
        try:
            if may_be_table and (figures or unit):
                return _add_for_rates(open_dataset(opened, name), files[0], figures, unit, as_json)
            adding.add_layers(opened, name, files, options, settings)
        except (ChoiceError, FileError, MissingDataError):
            if figures or unit or not may_be_table or not lists_areas(version := open_dataset(opened, name), files[0]):
                raise
            return _add_for_rates(version, files[0], None, None, as_json)
    else:
        adding.remove_layers(opened, name, what or ())
        if settings != before:
            save_settings(opened, name, settings)
    return show_layers(opened, open_dataset(opened, name), in_full=action == "report", as_json=as_json)


def _add_for_rates(version: "Version", file: Path, figures: str | None, unit: str | None, as_json: bool) -> None:
    """A table of population or travel by area is no map layer, but users bring it here."""
    from blackspot.rates.adding import add_table

    table = add_table(version, file, figures, unit)
    if as_json:
        return print_json({"dataset": version.dataset, "table": table.kind, "areas": len(table.areas)})
    further = f"For the rates, and the areas that did not match: blackspot rates {version.dataset} --per {table.kind}"
    return say(f"Saved as the table of {table.kind}: {table.description}.", *table.notes, further)


def show_layers(workspace: "Workspace", version: "Version", *, in_full: bool = False, as_json: bool) -> None:
    from blackspot.layers import report
    from blackspot.layers.overlay import findings
    from blackspot.records.layers import TITLES
    from blackspot.store.persistence.overlays import layers_of

    lists = (
        {title: frame.astype(object).fillna("") for title, frame in report.listed(version).items()} if in_full else {}
    )
    if as_json:
        listed = {report.LISTS[title]: frame.to_dict("records") for title, frame in lists.items()}
        settings = layers_of(workspace, version.dataset)[1]
        about = {"dataset": version.dataset, "version": version.number, "settings": settings.model_dump()}
        print_json(about | {"layers": report.summary(version)} | listed)
        return
    if version.overlay is None:
        note(f"“{version.dataset}” has no layers.")
        return
    for layer in version.overlay.layers:
        sentences = (
            *findings(version).of[layer.kind].sentences,
            report.columns_read(layer),
            *layer.notes,
            layer.credit,
        )
        say(
            f"{TITLES[layer.kind]}: {report.described(layer)}", *(f"  {sentence}" for sentence in sentences if sentence)
        )
    for title, frame in lists.items():
        if len(frame):
            say("", title + (f" (the first {_ROWS_PRINTED}; --json has more)" if len(frame) > _ROWS_PRINTED else ""))
            print_table(list(frame.columns), frame.head(_ROWS_PRINTED).to_numpy().tolist())
