"""Saved clusterings as fields of a dataset. Each version is labelled the first time that it is opened."""

import hashlib
import json
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import pyarrow as pa

from blackspot.cluster.saved import SavedCategoryClusters
from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.clustering import Clustering
from blackspot.records.fields import FIELDS
from blackspot.records.spelling import folded, not_on_offer
from blackspot.records.version import SavedField, Version
from blackspot.store.persistence.integrity import is_intact
from blackspot.store.persistence.overlays import atomic_create
from blackspot.store.workspace import Workspace, check_name

_KIND = "clustering"
MOST_SAVED_FIELDS = 10


def save_field(workspace: Workspace, version: Version, name: str, clustering: Clustering) -> None:
    """Save a clustering as a field of the dataset, replacing any saved field of the same name."""
    check_name(name)
    others = workspace.attachments(version.dataset, _KIND).keys() - {name}
    taken = {
        *others,
        *FIELDS,
        *(f.label for f in FIELDS.values()),
        *(n for names in version.manifest.columns.values() for n in names),
    }
    if folded(name) in map(folded, taken):
        raise ChoiceError(f"A field cannot be called “{name}”, as that is another field's name. Choose another.")
    if not folded(name) or "=" in name or name.startswith("_"):
        raise ChoiceError(f"A field cannot be called “{name}”. Use letters or digits, with no = and no _ in front.")
    if len(others) >= MOST_SAVED_FIELDS:
        raise ChoiceError(f"A dataset holds at most {MOST_SAVED_FIELDS} saved clusterings. Delete one first.")
    workspace.attach(version.dataset, _KIND, name, clustering.model_dump_json())


def lost_with_field(workspace: Workspace, version: Version, name: str) -> list[str]:
    """In words, what goes if the saved field of this name is deleted or replaced; nothing if there is none."""
    from blackspot.review.register import resting_on_saved_fields  # too slow to import for every dataset opened

    if name not in workspace.attachments(version.dataset, _KIND):
        return []
    return [f"The saved field “{name}”", *resting_on_saved_fields(workspace, version, [name])]


def delete_field(workspace: Workspace, dataset: str, name: str) -> None:
    if name not in (saved := workspace.attachments(dataset, _KIND)):
        raise not_on_offer("saved field", name, saved)
    workspace.detach(dataset, _KIND, name)


def with_saved_fields(workspace: Workspace, version: Version) -> Version:
    fields, remake = [], list(version.remake)
    for name, text in workspace.attachments(version.dataset, _KIND).items():
        clustering = _parsed(text)
        inputs = text + (version.overlay.digest if version.overlay else "")  # a layer may give one of its variables
        field = SavedField(name, clustering.names, hashlib.sha256(inputs.encode()).hexdigest()[:16])
        if not is_intact(version.table(field.column)):
            _write_labels(workspace, version, field, clustering)
        fields.append(field)
        remake.append((field.column, partial(_write_labels, workspace, version, field, clustering)))
    return replace(version, saved_fields=tuple(fields), remake=tuple(remake))


def columns_behind(workspace: Workspace, version: Version) -> dict[str, set[str]]:
    """For each saved field's column, the stored columns that its clustering was made from or filtered by."""
    texts = workspace.attachments(version.dataset, _KIND)
    return {own.column: _parsed(texts[own.name]).columns() for own in version.saved_fields if own.name in texts}


@lru_cache(maxsize=4 * MOST_SAVED_FIELDS)
def _parsed(text: str) -> Clustering:
    if "method" in json.loads(text):  # a map has none
        return SavedCategoryClusters.model_validate_json(text)
    from blackspot.som.saved import SavedSomClusters  # only datasets that have one pay for importing the map

    return SavedSomClusters.model_validate_json(text)


def _write_labels(workspace: Workspace, version: Version, field: SavedField, clustering: Clustering) -> None:
    import pyarrow.parquet as pq

    try:
        crashes, clusters = clustering.label(version)
    except (MissingDataError, ChoiceError):  # this version lacks one of its variables, so no crash can be labelled
        crashes, clusters = np.empty(0, np.int32), np.empty(0, np.intp)
    labels = pa.array(clustering.names).take(pa.array(clusters, pa.int64()))
    with atomic_create(workspace, version.table(field.column)) as draft:
        pq.write_table(pa.table({"_crash": pa.array(crashes, pa.int32()), field.column: labels}), draft)
