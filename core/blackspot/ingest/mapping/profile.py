"""A profile: how one source's columns and codes map to Blackspot's fields. docs/profiles.md is its manual."""

import math
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any, Literal, Self

from pydantic import Field as Attribute
from pydantic import field_validator, model_validator

from blackspot.geo.time_zones import checked_zone
from blackspot.ingest.mapping.cases import Case
from blackspot.ingest.severity import COUNTS, FLAGS
from blackspot.ingest.values.dates import DateOrder
from blackspot.ingest.values.places import Axes, Hemisphere
from blackspot.records.documents import Document
from blackspot.records.fields import DISPLACED, FIELDS, INVOLVEMENT_FLAGS, Field, Level
from blackspot.records.meanings import CoreMeaning
from blackspot.records.spelling import folded

_YES_OR_NO = {"yes": "Yes", "no": "No"}
_MAIN_ROAD_USERS = {
    "pedestrian": "Pedestrian",
    "cyclist": "Cyclist",
    "motorcyclist": "Motorcyclist",
    "none_of_these": "None of these",
}
# What a file may hold besides the stored fields; each is turned into those.
INPUTS = {
    field.name: field
    for field in (
        Field("day", "Day of the month", kind="integer"),
        Field("minute", "Minute", kind="integer"),
        Field("easting", "Easting (x)", kind="number"),
        Field("northing", "Northing (y)", kind="number"),
        Field("position", "Both coordinates", kind="text"),
        Field("person_severity", "Person's severity", "person", values=FIELDS["severity"].values),
        Field("person_ref", "Person's reference", "person", kind="text"),
        Field("any_killed", "Anyone killed", kind="flag", values=_YES_OR_NO),
        Field("any_seriously_injured", "Anyone seriously injured", kind="flag", values=_YES_OR_NO),
        Field("any_slightly_injured", "Anyone slightly injured", kind="flag", values=_YES_OR_NO),
        Field("any_injured", "Anyone injured", kind="flag", values=_YES_OR_NO),
        Field("main_road_user", "Crash's main road user", values=_MAIN_ROAD_USERS),
    )
}
MAPPABLE = {name: field for name, field in FIELDS.items() if not field.derived} | INPUTS
# Releases often leave out how vehicles moved, so a file is no less likely to be a source's for lacking these.
_OFTEN_WITHHELD = ("direction_from", "direction_to", "manoeuvre", "impact")
PLACE_FIELDS = ("longitude", "latitude", "easting", "northing", "position")
DATE_FIELDS = ("date", "year", "month", "day")
# The fields that each core meaning is read from.
CORE_FIELDS: dict[CoreMeaning, tuple[str, ...]] = {
    "date": DATE_FIELDS,
    "time": ("time", "hour", "minute"),
    "place": PLACE_FIELDS,
    "severity": ("severity", "person_severity", *COUNTS, *FLAGS.values()),
    "road_users": ("casualty_class", "vehicle_type", "main_road_user", *INVOLVEMENT_FLAGS),
}

# A header, or several whose cells are read together: counts are added up, and texts joined with a space.
Headers = str | tuple[str, ...]


def needed(fields: Iterable[str]) -> tuple[str, ...]:
    """Those of a mapping's fields without which a later file would give wrong counts, not just fewer details."""
    vital = ("crash_id", "severity", "person_severity", "killed", "any_killed", *DATE_FIELDS)
    return tuple(name for name in fields if name in vital)


class Table(Document):
    """One kind of file. Each field lists the headers that it may have; the first that holds anything is read."""

    rows: Level
    columns: dict[str, tuple[Headers, ...]]
    needs: tuple[str, ...] = ()
    layout: tuple[str, ...] = ()
    cases: dict[str, tuple[Case, ...]] = Attribute(default_factory=dict)

    @field_validator("columns", mode="before")
    @classmethod
    def _one_header_needs_no_list(cls, columns: object) -> object:
        if not isinstance(columns, dict):
            return columns
        return {field: (headers,) if isinstance(headers, str) else headers for field, headers in columns.items()}

    @model_validator(mode="after")
    def _fields_can_be_read(self) -> Self:
        for name in self.columns:
            if not name or name.startswith("_") or (name.lower() in FIELDS and name not in MAPPABLE):
                raise ValueError(f"“{name}” is worked out by Blackspot and cannot be read from a file")
        if unmapped := [name for name in self.needs if name not in self.columns]:
            raise ValueError(f"“{unmapped[0]}” is needed, but has no column")
        for name in self.cases:
            if name not in self.columns or name in (*COUNTS, "casualty_count"):
                raise ValueError(f"“{name}” cannot have cases: it must have a column, and not be a count of casualties")
        return self

    def changed(self, **changes: object) -> Self:
        """A copy with these changes. A field's cases are dropped when it is given other columns."""
        if isinstance(mapping := changes.get("columns"), dict):
            cases = {name: own for name, own in self.cases.items() if mapping.get(name) == self.columns[name]}
            changes = {"cases": cases} | changes
        return super().changed(**changes)

    def resolve(self, headers: Iterable[str]) -> dict[str, list[tuple[str, ...]]]:
        """For each field that a sheet has, its alternatives in the sheet's own spelling."""
        exact = dict.fromkeys(headers)
        spelling = {folded(header): header for header in reversed(exact)}
        found: dict[str, list[tuple[str, ...]]] = {}
        for name, alternatives in self.columns.items():
            for alternative in alternatives:
                wanted = (alternative,) if isinstance(alternative, str) else alternative
                own = tuple(header if header in exact else spelling.get(folded(header), "") for header in wanted)
                if own and all(own) and own not in found.get(name, []):
                    found.setdefault(name, []).append(own)
        return found

    def first_headers(self, headers: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """For each field that a sheet has, the first of its alternatives."""
        return {name: options[0] for name, options in self.resolve(headers).items()}

    def was_made_for(self, headers: Iterable[str]) -> bool:
        return {*map(folded, headers)} == {*map(folded, self.layout)}

    def fit(self, headers: Sequence[str], *, strict: bool) -> float:
        """How well a sheet's headers suit this table; 0 if not at all. `strict` is for recognising it unasked."""
        found = self.resolve(headers)
        if not found or any(name not in found for name in self.needs):
            return 0
        own, remembered = {folded(header) for header in headers}, {folded(header) for header in self.layout}
        shared = len(own & remembered)
        # Another source may well have all the headers of a narrow file, among many of its own.
        is_alike = not remembered or shared >= max(0.8 * len(remembered), 0.5 * len(own))
        usual = [name for name in self.columns if name in found or not name.endswith(_OFTEN_WITHHELD)]
        if strict and (len(found) < 0.5 * len(usual) or not is_alike):
            return 0
        return math.inf if self.was_made_for(headers) else len(found) + shared / len(own | remembered)


class Profile(Document):
    name: str = "proposed"
    title: str = ""
    credit: str = ""
    synthetic: bool = False
    encoding: str | None = None
    date_order: DateOrder | None = None
    time_zone: str | None = None
    crs: str | None = None
    axes: Axes | None = None
    hemisphere: Hemisphere | None = None
    traffic_side: Literal["left", "right"] | None = None
    stable_key: bool = False
    yearly_references: bool = False
    uninjured_drivers: bool = False
    visitor_definition: str = ""
    missing: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    leave_out: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    other_files: tuple[str, ...] = ()
    tables: tuple[Table, ...] = Attribute(min_length=1)
    values: dict[str, dict[str, str]] = Attribute(default_factory=dict)
    patterns: dict[str, dict[str, str]] = Attribute(default_factory=dict)
    labels: dict[str, dict[str, str]] = Attribute(default_factory=dict)
    crash_types: dict[str, str] = Attribute(default_factory=dict)

    _zone_exists = field_validator("time_zone")(checked_zone)

    @model_validator(mode="before")
    @classmethod
    def _own_columns_give_way(cls, profile: Any) -> Any:
        """Earlier profiles may keep a column of their own under a name that Blackspot now works out."""
        if not isinstance(profile, dict):
            return profile

        def renamed(holder: Any, *keys: str) -> Any:
            if not isinstance(holder, dict):
                return holder
            found = {key: own for key in keys if isinstance(own := holder.get(key), dict)}
            return holder | {key: {DISPLACED.get(n, n): v for n, v in own.items()} for key, own in found.items()}

        if isinstance(tables := profile.get("tables"), list):
            profile = profile | {"tables": [renamed(table, "columns", "cases") for table in tables]}
        return renamed(profile, "values", "patterns", "labels")

    @model_validator(mode="after")
    def _meanings_are_known(self) -> Self:
        for name, meanings in (*self.values.items(), *self.patterns.items()):
            allowed = MAPPABLE[name].values if name in MAPPABLE else {}
            if allowed and (wrong := set(meanings.values()) - {"", *allowed}):
                raise ValueError(f"“{min(wrong)}” is not a value of {name}. Choose from: {', '.join(allowed)}")
        conflicts = FIELDS["conflict"].values
        if wrong := set(self.crash_types.values()) - {"", "left_turn", "right_turn", *conflicts}:
            raise ValueError(f"“{min(wrong)}” is not a conflict. Choose from: {', '.join(conflicts)}")
        for pattern, replacement in (pair for patterns in self.patterns.values() for pair in patterns.items()):
            try:
                re.compile(pattern).sub(replacement, "")
            except (re.error, IndexError) as error:
                raise ValueError(f"“{pattern}” is not a usable regular expression ({error})") from error
        return self

    def passes_over(self, file_name: str) -> bool:
        """Whether a file is one that the publisher issues beside the records, and that is not read."""
        stem = PurePosixPath(file_name.casefold()).stem
        return any(fnmatchcase(stem, pattern.casefold()) for pattern in self.other_files)

    def table_for(self, headers: Sequence[str], *, strict: bool = False) -> int | None:
        """The position of the table that suits a sheet best."""
        fits = [table.fit(headers, strict=strict) for table in self.tables]
        return fits.index(max(fits)) if max(fits) else None
