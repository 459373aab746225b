"""The `find` command, which looks up places by name."""

from typing import Annotated

from typer import Argument, Option

from blackspot.cli.options import Json, Name, WorkspaceFolder, open_workspace
from blackspot.cli.output import print_json, print_table, say


def run(
    name: Name,
    text: Annotated[str, Argument(help="A street, junction, landmark, area, kept site, reference, or LAT,LON.")],
    top: Annotated[int, Option(min=1, max=1000, help="How many places.")] = 20,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Find places by name."""
    from blackspot.gazetteer.search import find_places, nothing_found
    from blackspot.sites.kept import kept_sites
    from blackspot.workflows.demo.dataset import open_dataset

    opened = open_workspace(workspace)
    version = open_dataset(opened, name)
    places = find_places(version, text, kept_sites(opened, version.dataset), most=top)
    rows = [place.as_row() for place in places]
    if as_json:
        print_json({"places": rows})
    elif rows:
        points = ["" if row["latitude"] is None else f"{row['latitude']}, {row['longitude']}" for row in rows]
        print_table(("Place", "Kind", "At"), [(p.title, p.kind, at) for p, at in zip(places, points, strict=True)])
    else:
        say(nothing_found(version, text))
