import os
from typing import Annotated

from typer import Option

from blackspot.cli.options import Json, WorkspaceFolder
from blackspot.cli.output import print_json


def run(
    port: Annotated[int | None, Option(min=1, max=65535, help="Default: the first free one from 8501.")] = None,
    address: Annotated[str, Option(help="A loopback address.")] = "127.0.0.1",
    tiles: Annotated[str | None, Option(help="The base map: off, public, or your own server's address.")] = None,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Start the dashboard."""
    from blackspot.store.workspace import Workspace
    from blackspot.ui.figures import tile_setting
    from blackspot.ui.server import free_port, serve

    port = free_port(address, port)
    os.environ["BLACKSPOT_WORKSPACE"] = str(Workspace.open(workspace).root)
    if tiles:
        os.environ["BLACKSPOT_TILES"] = tiles
    tile_setting()  # a mistake shows here, and not only when a map is first drawn
    if as_json:
        print_json({"address": address, "port": port})
    serve(address, port, quiet=as_json)
