"""The `serve` command, which starts the dashboard."""

import os
from typing import Annotated

from typer import Option

from blackspot.cli.options import Json, WorkspaceFolder, open_workspace
from blackspot.cli.output import note, print_json, say


def run(
    port: Annotated[int | None, Option(min=1, max=65535, help="Default: the first free one from 8501.")] = None,
    address: Annotated[str, Option(help="Where to listen. Any but a loopback address needs sign-in.")] = "127.0.0.1",
    tiles: Annotated[str | None, Option(help="The base map: off, public, or your own server's address.")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open it in your browser.")] = False,
    set_up_sign_in: Annotated[
        bool, Option("--set-up-sign-in", help="Write the workspace's sign-in.toml, to be filled in, and stop.")
    ] = False,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Start the dashboard."""
    from blackspot.charts.tiles import tile_setting
    from blackspot.store.persistence.default_folder import is_redirected, windows_folder
    from blackspot.ui.server import sign_in
    from blackspot.ui.server.starting import listen, open_browser, serve

    root = open_workspace(workspace).root
    os.environ["BLACKSPOT_WORKSPACE"] = str(root)
    if is_redirected(root):
        advice = f"Stop Blackspot, and move that folder so that it becomes {windows_folder()}."
        note(f"Windows deletes the workspace {root} if its Python is reset or uninstalled. {advice}")
    if set_up_sign_in:
        path = sign_in.write_template()
        if as_json:
            return print_json({"file": str(path)})
        return say(f"Wrote {path}. Fill it in: the dashboard lets nobody in until you have, or have deleted it.")
    if tiles:
        os.environ["BLACKSPOT_TILES"] = tiles
    tile_setting()  # a mistake shows here, and not only when a map is first drawn
    listener = listen(address, port)
    port = listener.getsockname()[1]
    if as_json:
        print_json({"address": address, "port": port})
    elif settings := sign_in.settings():
        note(f"Listening on {address}, port {port}, with sign-in. Open {settings.url}")
    elif not no_browser:
        open_browser(address, port)
    return serve(listener, address, quiet=as_json)
