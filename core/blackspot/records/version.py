"""A dataset version: immutable files, and what is known about them without a query."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field as Attribute

from blackspot.errors import MissingDataError
from blackspot.records.documents import Document
from blackspot.records.fields import Level
from blackspot.records.layers import Kind, Layer, Settings
from blackspot.records.meanings import CoreMeaning, Meaning

# How the references begin that an import makes up, from its content, for a crash that has none.
NO_REFERENCE = "no-ref-"


class Source(Document):
    """One table that was read: a file, or a sheet or member of one."""

    name: str
    sha256: str
    rows_are: Level
    rows_read: int


class Unreadable(Document):
    """Values of one field in one source that could not be read, and became unknown."""

    source: int
    field: str
    count: int
    examples: tuple[str, ...]


class Ledger(Document):
    """An import's account of its rows. Each is either kept, or listed in the version's `set_aside` table."""

    sources: tuple[Source, ...] = ()
    rows_set_aside: int = 0
    unreadable: tuple[Unreadable, ...] = ()
    left_out: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    meanings: dict[CoreMeaning, Meaning] = Attribute(default_factory=dict)

    @property
    def rows_read(self) -> int:
        return sum(source.rows_read for source in self.sources)

    @property
    def rows_kept(self) -> int:
        return self.rows_read - self.rows_set_aside


class Manifest(Document):
    """What the catalogue keeps about a version. `profile` and `cleaning` are JSON that only ingest reads."""

    columns: dict[Level, tuple[str, ...]]
    years: tuple[int, ...]
    first_date: date | None
    last_date: date | None
    ledger: Ledger
    profile: str
    cleaning: str
    lapsed_corrections: dict[int, str]  # position among the corrections -> why it could not be applied
    credit: str = ""
    visitor_definition: str = ""
    synthetic: bool = False
    derives_conflicts: bool = False  # otherwise a column called “conflict” is the source's own
    never_denied: tuple[str, ...] = ()  # flags of road users that are yes for some crashes and no for none
    derived_by: dict[Level, str] = Attribute(default_factory=dict)  # a hash of the SQL that derived its fields
    layers_in: str = ""  # an earlier version's folder, which keeps the tables that depend on the map layers alone


@dataclass(frozen=True)
class SavedField:
    """A field of crashes that a saved model gives. `digest` is the model's hash, and so stands for its labels too."""

    name: str
    values: tuple[str, ...]
    digest: str

    @property
    def column(self) -> str:
        """The name of its side table, and of the column in that."""
        return f"_field_{self.digest}"


@dataclass(frozen=True)
class Overlay:
    """The map layers of a version. `digest` stands for their content and settings, and names the tables they make."""

    digest: str
    layers: tuple[Layer, ...] = field(compare=False)
    settings: Settings = field(compare=False)
    imported: Manifest = field(compare=False, repr=False)

    @property
    def words(self) -> str:
        """Each layer's file and hash, and the settings that they were joined with."""
        layers = ", ".join(f"{layer.kind} from {layer.source} ({layer.digest})" for layer in self.layers)
        return f"{layers}; " + ", ".join(f"{name} {value:g}" for name, value in self.settings)


@dataclass(frozen=True)
class Version:
    """One immutable version of a dataset.

    Equal versions hold equal records: no table of `folder` ever changes, and its name is never reused. One that is
    `pooled` counts all of a field's rare labels as “other”, and is the one to show to outsiders. Derived tables are
    deleted when a version is no longer recent, and `remake` has the function that writes each again.
    """

    dataset: str
    number: int
    folder: Path
    manifest: Manifest = field(compare=False, repr=False)
    made_at: str = field(default="", compare=False)
    note: str = field(default="", compare=False)
    saved_fields: tuple[SavedField, ...] = ()
    overlay: Overlay | None = None
    pooled: bool = False
    needs_overlay: bool = field(default=False, compare=False)  # its dataset had map layers when it was looked up
    remake: tuple[tuple[str, Callable[[], object]], ...] = field(default=(), compare=False, repr=False)

    @cached_property
    def described(self) -> dict[Hashable, dict[str, Any]]:
        """Where Selections keep its variables, by level and grouping, since a page makes dozens that share them."""
        return {}

    def require_layers(self) -> None:
        """Refuse a version that was opened without its dataset's map layers, as answers would silently differ."""
        if self.needs_overlay and self.overlay is None:
            raise MissingDataError(
                f"“{self.dataset}” was opened without its map layers, and so lacks the fields that they give. "
                "Open it with blackspot.load() or open_dataset(), in place of Workspace.version()."
            )

    def has(self, column: str, level: Level = "crash") -> bool:
        """Whether at least one record has a value in this column."""
        return column in self.manifest.columns.get(level, ())

    @property
    def lists_unhurt_drivers(self) -> bool:
        """Whether unhurt drivers are recorded. If the profile does not say so, flags are `injured_driver_…`."""
        return self.has("driver_male") or self.has("driver_under_18")

    @property
    def needs_conflict(self) -> bool:
        """Whether `conflict` says more than the other fields do, and so is among an analysis's usual variables."""
        return self.has("direction_from", "vehicle") and not self.has("collision_type")

    def table(self, name: str) -> Path:
        """The records of a level, or one of the side tables that docs/architecture.md lists.

        Read it with `store.sql.parquet`, since it may be stored as segments.
        """
        of_layers = name in ("link_flows", "streets") or name.startswith("_layer_")
        if self.overlay and name in ("crash", "link_flows", "streets"):
            name = f"_{name}_{self.overlay.digest}"
        path = (self.layers_folder if of_layers else self.folder) / f"{name}.parquet"
        for derived, write in self.remake:
            if derived == name and not path.exists() and self.folder.exists():
                write()
        return path

    @property
    def layers_folder(self) -> Path:
        return self.folder.with_name(self.manifest.layers_in or self.folder.name)

    def layer(self, kind: Kind) -> Layer | None:
        return next((layer for layer in self.overlay.layers if layer.kind == kind), None) if self.overlay else None

    @property
    def layer_credit(self) -> str:
        """The credit that goes with whatever shows the map layers or their names, if they need one."""
        layers = self.overlay.layers if self.overlay else ()
        return "; ".join(dict.fromkeys(own for layer in layers for own in layer.credit.split("; ") if own))

    def for_outsiders(self) -> "Version":
        return replace(self, pooled=True)

    def as_imported(self) -> "Version":
        """The records without what map layers add, which is what corrections and appends work on."""
        return replace(self, manifest=self.overlay.imported, saved_fields=(), overlay=None) if self.overlay else self
