"""Adding a table of population or distance travelled to a dataset."""

from pathlib import Path

from blackspot.ingest.reading.archives import File
from blackspot.rates.exposure import Exposure, save_table
from blackspot.rates.joining import join
from blackspot.rates.reading import read_table
from blackspot.records.version import Version
from blackspot.store.workspace import Workspace


def add_table(
    version: Version, file: str | Path | File, figures: str | None = None, unit: str | None = None
) -> Exposure:
    """Read and save a table. One that has none of the dataset's areas is refused, and nothing changes."""
    table = read_table(version, file, figures=figures, unit=unit)
    join(version, table)
    save_table(Workspace.of(version), version.dataset, table)
    return table
