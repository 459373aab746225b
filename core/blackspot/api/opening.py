"""Getting a Dataset: opening one, importing one, and listing those that there are."""

import io
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from blackspot.api.dataset import Dataset
from blackspot.api.filters import Choices, Names, names_of
from blackspot.errors import ChoiceError, system_faults
from blackspot.records.spelling import not_on_offer
from blackspot.store.workspace import Workspace
from blackspot.workflows.demo.dataset import open_dataset

if TYPE_CHECKING:
    from blackspot.ingest.reading.archives import File

Source: TypeAlias = str | PathLike[str] | pd.DataFrame


def load(name: str, *, workspace: str | Path | None = None, version: int | None = None) -> Dataset:
    """Open a dataset, with its map layers and saved fields. "demo" is a synthetic town, made when first asked for.

    `workspace` is a folder, by default the one that the dashboard and commands use. `version` opens an earlier one.
    """
    return Dataset(Choices(open_dataset(Workspace.open(workspace), name, version)))


def datasets(*, workspace: str | Path | None = None) -> list[str]:
    """List the names of a workspace's datasets, the most recently changed first."""
    return Workspace.open(workspace).datasets()


def prune(name: str, *, keep: int, workspace: str | Path | None = None) -> list[int]:
    """Delete all but the newest `keep` versions of a dataset for good, and return the numbers of those that went.

    A version stays if a kept model or a bulletin needs it. Afterwards, `load` again any Dataset that you hold.
    """
    from blackspot.workflows import pruning

    with system_faults():
        opened = Workspace.open(workspace)
        pruning.prune(opened, plan := pruning.plan_pruning(opened, name, keep))
    return list(plan.pruned)


def import_data(
    source: Source | Iterable[Source],
    name: str,
    *,
    workspace: str | Path | None = None,
    profile: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    keep: Names = (),
    crs: str | None = None,
    append: bool = False,
    **options: Any,
) -> Dataset:
    """Import crash records from files, folders, DataFrames or GeoDataFrames as the dataset `name`, and open it.

    If the dataset exists they become its next version, or with `append` are added to it. `columns` says which header
    holds a meaning, as in {"date": "DT"}. The other `options` are those of the `import` command, such as `date_order`.
    """
    from pydantic import TypeAdapter, ValidationError

    from blackspot.ingest.importer import Options, import_files
    from blackspot.ingest.mapping.profile import Profile
    from blackspot.records.documents import first_problem
    from blackspot.store.persistence.documents import named_or_file

    opened = Workspace.open(workspace)
    for option in options.keys() - Options.__dataclass_fields__.keys():
        raise not_on_offer("import option", option, Options.__dataclass_fields__)
    options |= {"columns": tuple((columns or {}).items()), "keep": names_of(keep), "crs": crs, "append": append}
    if profile == "none":
        options["propose"] = True
    elif profile is not None:
        options["profile"] = named_or_file(opened, Profile, str(profile))
    try:
        checked = TypeAdapter(Options).validate_python(options)
    except ValidationError as error:
        raise ChoiceError(f"That cannot be used: {first_problem(error)}") from error
    sources: list[Any] = [source] if isinstance(source, str | PathLike | pd.DataFrame) else list(source)
    files = [_as_file(own, i) if isinstance(own, pd.DataFrame) else Path(own) for i, own in enumerate(sources, 1)]
    with system_faults():
        import_files(opened, files, name, checked)
    return load(name, workspace=opened.root)


def _as_file(frame: pd.DataFrame, number: int) -> "File":
    """A table as Parquet in memory, so that it is read and screened as any file is. GeoPandas writes GeoParquet."""
    from blackspot.ingest.reading.archives import File
    from blackspot.ingest.reading.typed_files import cell_text

    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = (frame.reset_index(named) if named else frame).rename(columns=str)
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ChoiceError(f"The table has more than one column called “{twice}”. Rename or drop the others.")
    for column in frame.columns[frame.dtypes == "object"]:  # Parquet cannot mix numbers and text in a column
        frame[column] = frame[column].map(cell_text, na_action="ignore").astype("str")
    content = io.BytesIO()
    frame.to_parquet(content, index=False)
    return File(f"table {number}.parquet", content.getvalue())
