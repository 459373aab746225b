"""A version with its dataset's layers. They are joined to its crashes the first time that it is opened with them."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from blackspot.records.fields import FIELDS
from blackspot.records.layers import Findings, Layer, Settings
from blackspot.records.version import Overlay, Version
from blackspot.store.persistence import overlays
from blackspot.store.persistence.integrity import checked, is_intact
from blackspot.store.persistence.manifests import RECENT
from blackspot.store.persistence.segments import is_readable
from blackspot.store.workspace import Workspace

# Raise it when the rules for joining or for building streets change, so that the old tables are made again.
_RULES = 7


@dataclass(frozen=True)
class Joined:
    """A version to which some layers have been joined, and what was found."""

    version: Version
    findings: Findings


def with_layers(workspace: Workspace, version: Version) -> Version:
    return overlaid(workspace, version.as_imported(), *overlays.layers_of(workspace, version.dataset))


def overlaid(workspace: Workspace, version: Version, layers: tuple[Layer, ...], settings: Settings) -> Version:
    if not layers:
        return version
    inputs = f"{_RULES} {[(layer.kind, layer.digest) for layer in layers]} {settings.model_dump_json()}"
    imported, plain = version.manifest, version
    digest = hashlib.sha256(inputs.encode()).hexdigest()[:16]
    version = replace(version, overlay=Overlay(digest, layers, settings, imported))
    for layer in layers:
        overlays.copy_layer(workspace, version, layer)
    tables: tuple[str, ...] = ("crash", "link_flows") if version.layer("flows") else ("crash",)
    tables += ("streets",) if version.layer("roads") else ()
    if not (is_intact(_findings_file(version)) and all(is_readable(version.table(name)) for name in tables)):
        from blackspot.layers.joining import join  # opening a version that has its tables need not pay for this

        found = join(workspace, version, settings, _joined_before(workspace, version))
        with overlays.atomic_create(workspace, _findings_file(version)) as draft:
            draft.write_text(found.model_dump_json(), encoding="utf-8")
    names = dict.fromkeys([*imported.columns["crash"], *findings(version).columns])
    columns = (*(name for name in FIELDS if name in names), *(name for name in names if name not in FIELDS))
    manifest = imported.model_copy(update={"columns": imported.columns | {"crash": columns}})
    crashes = version.table("crash")

    def remake() -> None:
        if not is_readable(crashes):
            overlaid(workspace, plain, layers, settings)

    return replace(version, manifest=manifest, remake=((crashes.stem, remake),))


def _joined_before(workspace: Workspace, version: Version) -> Joined | None:
    """The last version before this one that has these layers joined, if this one was written as changes to it."""
    if version.overlay is None or version.as_imported().table("crash").exists():
        return None
    for own in workspace.history(version.dataset, most=RECENT + 1):
        earlier = replace(own, overlay=replace(version.overlay, imported=own.manifest))
        is_related = own.number < version.number and own.layers_folder == version.layers_folder
        tables = own.table("crash"), earlier.table("crash")
        if is_related and is_intact(_findings_file(earlier)) and all(map(is_readable, tables)):
            return Joined(earlier, findings(earlier))
    return None


def findings(version: Version) -> Findings:
    if version.overlay is None:
        return Findings(columns=(), of={})
    return Findings.model_validate_json(checked(_findings_file(version)).read_bytes())


def _findings_file(version: Version) -> Path:
    return replace(version, remake=()).table("crash").with_suffix(".json")
