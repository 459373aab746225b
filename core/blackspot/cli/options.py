"""The options that commands share."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from blackspot.records.selection import Selection
    from blackspot.store.workspace import Workspace

Name = Annotated[str, Argument(help="A dataset, or demo for the synthetic town.")]
WorkspaceFolder = Annotated[
    Path | None, Option("--workspace", help="Default: BLACKSPOT_WORKSPACE, else your data folder.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
LevelName = Annotated[str, Option("--level", help="crash, vehicle or person.")]
Count = Annotated[str, Option("--count", help="crashes or casualties.")]
Top = Annotated[int, Option(help="How many black spots.")]
Radius = Annotated[float, Option(help="A black spot's radius in metres.")]
Method = Annotated[
    str | None,
    Option(
        help="coverage, junctions, sections, dbscan, cells, links, squares, posts or som. "
        "Default: coverage, where the records allow."
    ),
]
Variables = Annotated[str | None, Option(help="Fields, separated by commas.")]
NewName = Annotated[str, Option(help="The dataset to make, or to give a new version.")]
Append = Annotated[bool, Option("--append", help="Add to the dataset's records.")]
Seed = Annotated[int, Option(min=0, help="For methods that involve chance.")]


def open_workspace(folder: Path | None) -> "Workspace":
    from blackspot.store.workspace import Workspace  # late, like all of the library, so that --help is quick

    return Workspace.open(folder)


@dataclass(frozen=True)
class DatasetOptions:
    """The dataset that a command analyses, and the filter on its records."""

    name: Name
    years: Annotated[str | None, Option(help="One year, or a span such as 2011-2015.")] = None
    dates: Annotated[str | None, Option(help="A span such as 2015-01-01..2015-06-30.")] = None
    where: Annotated[
        list[str] | None, Option(metavar="FIELD=VALUE", help="Repeat it; values of one field are alternatives.")
    ] = None
    group: Annotated[
        list[str] | None, Option(metavar="NAME", help="A ready-made group of people, such as children or cyclists.")
    ] = None
    near: Annotated[str | None, Option(metavar="LAT,LON|PLACE", help="Only near a point or a named place.")] = None
    within: Annotated[float | None, Option(help="How near, in metres. Default: 300.")] = None
    on: Annotated[str | None, Option(metavar="STREET", help="Only on a street, by its name or number.")] = None
    in_site: Annotated[str | None, Option(metavar="NAME", help="Only inside a kept site.")] = None
    grouping: Annotated[str | None, Option(help="A grouping's name, or a .toml file.")] = None
    workspace: WorkspaceFolder = None

    def open_workspace(self) -> "Workspace":
        return open_workspace(self.workspace)

    def selection(self, level: str = "crash", count: str = "crashes") -> "Selection":
        from blackspot.records.grouping import Grouping
        from blackspot.store.people_groups import in_groups
        from blackspot.store.persistence.documents import named_or_file
        from blackspot.store.selecting import select
        from blackspot.workflows.demo.dataset import open_dataset

        workspace = self.open_workspace()
        groups = named_or_file(workspace, Grouping, self.grouping) if self.grouping else None
        version = open_dataset(workspace, self.name)
        found = select(
            version,
            level=level,
            years=self.years,
            dates=self.dates,
            where=self.where or (),
            grouping=groups,
            count=count,
        )
        found = in_groups(found, self.group or ())
        place = {"near": self.near, "within": self.within, "on": self.on, "in_site": self.in_site}
        return found if set(place.values()) == {None} else _in_place(found, place)


def _in_place(selection: "Selection", asked: Mapping[str, object]) -> "Selection":
    """Limit a Selection to a place, and say how that was read."""
    from blackspot.cli.output import note
    from blackspot.gazetteer.localities import placed
    from blackspot.store.queries.localities import untold_words

    selection = placed(selection, asked)
    if place := selection.filter.place:
        note(f"Only crashes {place.words}.", *untold_words(selection))
    return selection


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass of options, such as DatasetOptions, as one parameter.

    Typer has no groups of options, and reads them from a function's signature. So each field is put there, after the
    command's own parameters. A field whose name the command uses already gets the group's name in front.
    """
    own = dict(inspect.signature(command).parameters)
    groups = {name: own.pop(name).annotation for name in list(own) if is_dataclass(own[name].annotation)}
    names = {
        group: {field: f"{group}_{field}" if field in own else field for field in inspect.signature(kind).parameters}
        for group, kind in groups.items()
    }
    for group, kind in groups.items():
        own |= {names[group][field]: option for field, option in inspect.signature(kind).parameters.items()}

    @wraps(command)
    def run(**given: Any) -> None:
        for group, kind in groups.items():
            given[group] = kind(**{field: given.pop(name) for field, name in names[group].items()})
        command(**given)

    parameters = [option.replace(name=name, kind=option.KEYWORD_ONLY) for name, option in own.items()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {option.name: option.annotation for option in parameters}
    return run


def names_in(text: str | None) -> list[str] | None:
    return [name.strip() for name in text.split(",") if name.strip()] if text else None
