"""The `download` command, which fetches published records, or a dataset's streets."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from blackspot.cli.importing import report
from blackspot.cli.layers import show_layers
from blackspot.cli.options import Append, Json, WorkspaceFolder, open_workspace
from blackspot.errors import ChoiceError

if TYPE_CHECKING:
    from blackspot.ingest.fetching import Progress


def run(
    source: Annotated[str, Argument(help="stats19 for Great Britain's records, or streets for OpenStreetMap's.")],
    name: Annotated[str, Option(help="The dataset that gets the records or the streets.")],
    years: Annotated[str | None, Option(help="For records: one year, or a span such as 2022-2024.")] = None,
    area: Annotated[str | None, Option(help="One highway authority or police force, by name or code.")] = None,
    mirror: Annotated[str | None, Option(metavar="URL", help="Another server to ask.")] = None,
    append: Append = False,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Fetch published records and import them, or add streets to a dataset."""
    from blackspot.ingest.download import Publisher, download
    from blackspot.store.persistence.documents import named
    from blackspot.store.selecting import span_of_years
    from blackspot.workflows.demo.dataset import open_dataset

    opened = open_workspace(workspace)
    if source == "streets":
        from blackspot.layers.osm.overpass import download_streets

        if years or area or append:
            raise ChoiceError("--years, --area and --append are for records. Streets cover the dataset's own area.")
        with _progress_bar() as progress:
            download_streets(opened, name, mirror=mirror, progress=progress)
        show_layers(opened, open_dataset(opened, name), as_json=as_json)
        return
    before, publisher = opened.latest(name), named(opened, Publisher, source)
    if years is None:
        raise ChoiceError("Say which years to download, as in --years 2022-2024.")
    with _progress_bar() as progress:
        span = span_of_years(years)
        version = download(opened, publisher, span, name, area=area, append=append, mirror=mirror, progress=progress)
    report(opened, version, before, as_json, append)


@contextmanager
def _progress_bar() -> Iterator["Progress"]:
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    with progress.Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Connecting", total=1)
        yield lambda share, doing: bar.update(task, completed=share, description=doing)
