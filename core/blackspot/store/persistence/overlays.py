"""Keeping map layers. They live in the catalogue with their dataset, and each version gets the tables they make."""

import hashlib
import io
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import numpy as np
import pyarrow as pa
from duckdb.func import PythonUDFType
from duckdb.sqltypes import BIGINT

from blackspot.errors import WorkspaceError
from blackspot.records.layers import ATTACHED_AS, KINDS, Kind, Layer, Settings
from blackspot.records.version import Version
from blackspot.store import audit, engine
from blackspot.store.persistence import attachments, files, integrity, segments, sharing, writing
from blackspot.store.sql import listed, parquet, quoted
from blackspot.store.workspace import Workspace, require_dataset

_ABOUT, _TABLE, _SETTINGS = ATTACHED_AS, "map layer table", "settings"


def packed(table: pa.Table) -> tuple[bytes, str]:
    """A layer's table as the bytes that are stored, and their hash."""
    import pyarrow.parquet as pq

    sink = io.BytesIO()
    pq.write_table(table, sink, compression="zstd")
    return sink.getvalue(), hashlib.sha256(sink.getvalue()).hexdigest()[:16]


def save_layers(workspace: Workspace, dataset: str, layers: Sequence[tuple[Layer, bytes]], settings: Settings) -> None:
    """Save all the layers or none. Each replaces the dataset's layer of its kind."""
    with workspace.transaction(write=True) as connection:
        require_dataset(connection, dataset)
        attachments.put(connection, dataset, _ABOUT, _SETTINGS, settings.model_dump_json())
        for layer, data in layers:
            attachments.put(connection, dataset, _ABOUT, layer.kind, layer.model_dump_json())
            attachments.put(connection, dataset, _TABLE, layer.kind, data)
        audit.record_in(connection, "import", dataset, f"Map layers: {', '.join(layer.kind for layer, _ in layers)}")


def delete_layer(workspace: Workspace, dataset: str, kind: Kind) -> None:
    with workspace.transaction(write=True) as connection:
        attachments.remove(connection, dataset, _TABLE, kind)
        if attachments.remove(connection, dataset, _ABOUT, kind):
            audit.record_in(connection, "deletion", dataset, f"Map layer: {kind}")


def save_settings(workspace: Workspace, dataset: str, settings: Settings) -> None:
    workspace.attach(dataset, _ABOUT, _SETTINGS, settings.model_dump_json())


def layers_of(workspace: Workspace, dataset: str) -> tuple[tuple[Layer, ...], Settings]:
    texts = workspace.attachments(dataset, _ABOUT)
    layers = tuple(Layer.model_validate_json(texts[kind]) for kind in KINDS if kind in texts)
    return layers, Settings.model_validate_json(texts.get(_SETTINGS, "{}"))


def copy_layer(workspace: Workspace, version: Version, layer: Layer) -> None:
    """Copy a layer into the version's folder, where it stays readable after the layer is replaced."""
    if integrity.is_intact(version.table(layer.table)):
        return
    with workspace.transaction() as connection:
        data = attachments.binary(connection, version.dataset, _TABLE, layer.kind)
    if not hashlib.sha256(data).hexdigest().startswith(layer.digest):
        raise WorkspaceError(f"Someone else changed the layers of “{version.dataset}” meanwhile. Try again.")
    with atomic_create(workspace, version.table(layer.table)) as draft:
        draft.write_bytes(data)


def crash_columns(version: Version, names: Sequence[str], chosen: pa.Table | None = None) -> pa.Table:
    """`_crash` and those of the named columns that hold a value, for all or the `chosen` crashes, in order.

    Text is in dictionaries.
    """
    wanted = ", ".join(["_crash", *(quoted(name) for name in names if version.has(name))])
    with engine.cursor(version) as own:
        statement = f"SELECT {wanted} FROM {parquet(version.table('crash'))}"
        if chosen is not None:
            own.register("chosen", chosen)
            statement += f" WHERE {sharing.among(own, 'chosen')}"
        table = own.sql(statement).to_arrow_table()
    # Sorted here, a column at a time: for ten million crashes, DuckDB's sort and plain text took a gigabyte more.
    order = table["_crash"].to_numpy().argsort()
    for position, field in enumerate(table.schema):
        column = table[position].dictionary_encode() if pa.types.is_string(field.type) else table[position]
        table = table.set_column(position, field.name, column.combine_chunks().take(order))
    pa.default_memory_pool().release_unused()
    return table


def changed_crashes(version: Version, earlier: Version) -> pa.Table | None:
    """The `_crash` of all whose rows may differ, and of one more from each so that neither has none. None if many."""
    tables = version.table("crash"), earlier.table("crash")
    firsts = "".join(f" UNION (SELECT _crash FROM {parquet(table)} LIMIT 1)" for table in tables)
    with engine.cursor(version) as own:
        counts = [sharing.count_rows(own, table) for table in tables]
        found = own.sql(sharing.differences(*tables) + firsts).to_arrow_table()
    return found if len(found) <= sharing.MOST_CHANGED_SHARE * min(counts) else None


def write_crashes(workspace: Workspace, version: Version, columns: Mapping[str, pa.Array]) -> None:
    """Write the version's crash table: the imported one, with `columns` joined by their `_crash`."""
    path = version.table("crash")
    with atomic_create(workspace, path) as draft, engine.staging_db(workspace.root, draft.parent) as own:
        joined = _with_columns(own, version, columns, "true")
        if len(columns["_crash"]) >= writing.FEWEST_ROWS:
            joined = writing.with_enums(joined, _labels(own, version, joined, columns))
        writing.write_table(own, joined, draft)


def _labels(
    connection: engine.Connection, version: Version, joined: str, added: Collection[str]
) -> dict[str, list[str]]:
    """The labels of the imported columns of text. Those that layers add are mostly names, and too many."""
    types = sharing.types_of(connection, f"({joined})")
    names = [name for name, kind in types.items() if kind == "VARCHAR" and name not in (*added, "crash_id")]
    return writing.labels_in(connection, parquet(version.as_imported().table("crash")), names)


def write_changed_crashes(
    workspace: Workspace, version: Version, earlier: Version, columns: Mapping[str, pa.Array]
) -> bool:
    """As `write_crashes`, given the `columns` of the `changed_crashes`. False if `earlier` cannot give the rest."""
    path, imported = version.table("crash"), [own.as_imported().table("crash") for own in (version, earlier)]
    with workspace.scratch() as scratch, engine.staging_db(workspace.root, scratch) as own, workspace.writing():
        own.execute(f"CREATE TABLE differing AS {sharing.differences(*imported)}")
        own.execute(f"CREATE TABLE fresh AS {_with_columns(own, version, columns, sharing.among(own, 'differing'))}")
        if not (old := sharing.shareable(own, earlier.table("crash"), sharing.types_of(own, "fresh"))):
            return False
        found = sharing.write_changes(own, draft := scratch / path.name, old, "fresh", "differing")
        if draft.exists():  # its name is never used again, since a later version's list may outlast it
            found[-1] = replace(found[-1], file=path.with_name(f"{path.stem}-{uuid4().hex}.parquet"))
            with atomic_create(workspace, found[-1].file) as file:
                files.move(draft, file)
        if not segments.are_sound(path):
            segments.list_path(path).unlink(missing_ok=True)
        with atomic_create(workspace, segments.list_path(path)) as file:
            segments.write_list(file, found)
    return True


def _with_columns(connection: engine.Connection, version: Version, columns: Mapping[str, pa.Array], test: str) -> str:
    """SQL for the imported crashes that pass a test, with `columns`, which are in order of their `_crash`.

    They are looked up as the rows pass, since a join would hold them all as text: 3 GB for ten million crashes.
    """
    crashes, names = columns["_crash"].to_numpy(), [name for name in columns if name != "_crash"]
    kept = f"COLUMNS(lambda name: coalesce(lower(name) NOT IN {listed(names)}, true))"
    source = f"FROM {parquet(version.as_imported().table('crash'))} WHERE {test}"
    if not names:
        return f"SELECT * {source}"

    def look_up(asked: pa.ChunkedArray) -> pa.StructArray:
        rows = pa.array(crashes.searchsorted(numbers := asked.to_numpy().astype(crashes.dtype)))
        assert np.array_equal(crashes[rows], numbers), "the layers were not joined to every crash"
        found = (columns[name].take(rows) for name in names)
        return pa.StructArray.from_arrays(
            [own.dictionary_decode() if pa.types.is_dictionary(own.type) else own for own in found], names
        )

    [kind] = connection.from_arrow(pa.table({"added": look_up(pa.chunked_array([], pa.int32()))})).types
    connection.create_function("added", look_up, [BIGINT], kind, type=PythonUDFType.ARROW)
    return f"SELECT {kept}, unnest(added(_crash)) {source}"


@contextmanager
def atomic_create(workspace: Workspace, path: Path) -> Iterator[Path]:
    """Yield a file to write, which then appears at `path` atomically. If another process was first, its file stays."""
    with (
        workspace.scratch() as folder,
        workspace.writing(),
        ExitStack() as lock,
        files.atomic_write(path, folder / path.name, is_wanted=lambda: not path.exists()) as draft,
    ):
        yield draft
        integrity.write_checksum(draft)
        lock.enter_context(workspace.transaction(write=True))  # or the file and its checksum could be of two processes
        if not integrity.is_intact(path):
            files.retrying(lambda: path.unlink(missing_ok=True))
            files.move(integrity.checksum_path(draft), integrity.checksum_path(path))
