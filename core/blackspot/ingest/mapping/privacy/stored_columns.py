"""Deciding which of an import's columns are stored, by applying `personal.py` to all its sheets together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blackspot.disclosure import FEWEST
from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.mapping.privacy import personal
from blackspot.ingest.mapping.profile import DATE_FIELDS, MAPPABLE, PLACE_FIELDS, Profile
from blackspot.ingest.mapping.readers.unmapped import header_key, headers_in, stored_name
from blackspot.ingest.mapping.recognise import Plan
from blackspot.ingest.reading.features import GEOMETRY
from blackspot.ingest.reading.sheet import Sheet
from blackspot.ingest.values.categories import Meanings, without_missing
from blackspot.records.fields import FIELDS, OTHER, field_named
from blackspot.records.spelling import not_on_offer
from blackspot.records.version import Version
from blackspot.store.queries.labels import crashes_by_label

AS_BEFORE = "The dataset has left it out before."
# A value on this many rows is shared by many crashes, however many people each has.
_ROWS_OF_MANY_CRASHES = 1000
_REASONS: WeakKeyDictionary[Sheet, dict[object, dict[str, str]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class PrivacyCheck:
    """A `plan` that stores no personal data, and the `reasons`, by `header_key`, why other columns are left out."""

    plan: Plan
    reasons: dict[str, str]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Column:
    """One sheet's part of a column. `identity` are the headers that tell the sheet's crashes apart."""

    sheet: Sheet
    header: str
    fields: tuple[str, ...]
    identity: tuple[str, ...]
    is_by_hand: bool


def keeping(plan: Plan, headers: Iterable[str]) -> Plan:
    """The plan with these columns kept by the user's choice, whatever they hold."""
    known = {header_key(header): header for sheet in plan.tables for header in sheet.columns}
    chosen = {}
    for header in headers:
        if (key := header_key(header)) not in known:
            raise not_on_offer("column", header, known.values())
        chosen[key] = known[key]
    if not chosen:
        return plan
    profile = plan.profile
    leave_out = tuple(header for header in profile.leave_out if header_key(header) not in chosen)
    keep = tuple(dict.fromkeys([*profile.keep, *chosen.values()]))
    return replace(plan, profile=profile.changed(keep=keep, leave_out=leave_out))


def check_privacy(plan: Plan, before: Version | None = None) -> PrivacyCheck:
    """Decide which columns are safe to store. What the version `before` an append stores or leaves out stays so."""
    profile, before = plan.profile, before and before.as_imported()
    keep, leave_out, ignore = ({*map(header_key, names)} for names in (profile.keep, profile.leave_out, profile.ignore))
    stored = (
        {header_key(n): (level, n) for level, own in before.manifest.columns.items() for n in own} if before else {}
    )
    left_before = {*map(header_key, before.manifest.ledger.left_out)} if before else set()
    reasons, notes, uncopied = {}, [], set()
    cells: dict[Sheet, dict[str, Text]] = defaultdict(dict)
    found = _columns(plan)
    for key, parts in found.items():
        header, fields = parts[0].header, {field for part in parts for field in part.fields}
        free = [field for field in fields if MAPPABLE.get(field, field_named(field)).has_free_labels]
        is_unmapped = not all(part.fields for part in parts)
        # A proposal keeps a copy of the labels that it could not place, which nobody chose.
        is_copy = key in keep and not (is_unmapped or free or parts[0].is_by_hand)
        is_settled = key in keep or (not fields and key in leave_out | ignore)
        if not is_copy and (is_settled or not (is_unmapped or free)):
            continue
        values = _Values(parts, Meanings(profile.values.get(header, {}), {}, profile.missing))
        name = header_key(free[0] if free else stored_name(header))
        if before and name in stored and (stored[name][1] in free or stored[name][1] not in FIELDS):
            if not free and (rare_values := values.rare_values(header, *crashes_by_label(before, *stored[name]))):
                notes.append(f"“{header}” now holds values that few crashes share. They are stored as “{OTHER}”.")
                for part in parts:
                    cells[part.sheet][part.header] = columns.pooled(part.sheet.columns[part.header], rare_values, OTHER)
            continue
        if key in left_before and not is_copy:
            reason = AS_BEFORE
        elif free:
            are_places = all(field in FIELDS and FIELDS[field].role == "place" for field in free)
            is_trusted = parts[0].is_by_hand and not any(field in FIELDS for field in free)
            judge = personal.objection_to_labels
            reason = "" if is_trusted else judge(header, values.labels, values.crashes, are_places=are_places)
        else:
            reason = personal.objection(header, values.labels, values.crashes)
            if reason == personal.NOT_SHARED and (siblings := _numbered_like(key, found)) != parts:
                together = _Values(siblings, Meanings(missing=profile.missing))
                reason = personal.objection(header, together.labels, together.crashes)
        if reason and is_copy:
            uncopied.add(key)
        elif reason:
            reasons[key] = reason
            for part in parts if free else ():
                cells[part.sheet][part.header] = Text.from_arrays(
                    pa.nulls(len(part.sheet), pa.int32()), pa.array([], pa.string())
                )
    headers = {header_key(header): header for sheet in plan.tables for header in sheet.columns}
    unsafe = tuple(headers[key] for key in reasons)
    decided = profile.model_copy(
        update={
            "keep": tuple(header for header in profile.keep if header_key(header) not in uncopied),
            "leave_out": (*profile.leave_out, *unsafe),
        }
    )
    unquotable = _unquotable(found)
    tables = {
        replace(sheet, columns=sheet.columns | cells[sheet], unquotable=unquotable): table
        for sheet, table in plan.tables.items()
    }
    return PrivacyCheck(replace(plan, profile=decided, tables=tables, unsafe=unsafe), reasons, tuple(notes))


def reasons_to_leave_out(plan: Plan, before: Version | None) -> dict[str, str]:
    """Why each unsafe column is left out. It is cached while the sheets last, as the Import page asks at each click."""
    known = _REASONS.setdefault(next(iter(plan.tables)), {}) if plan.tables else {}
    key = (plan.profile, tuple((sheet.name, sheet.sha256, table) for sheet, table in plan.tables.items()), before)
    if key not in known:
        known[key] = check_privacy(plan, before).reasons
    return known[key]


def with_earlier_choices(profile: Profile, earlier: Profile) -> Profile:
    """Carry over the columns that the user chose to keep, so that they need not be chosen again each month."""
    decided = {*map(header_key, (*profile.keep, *profile.leave_out, *profile.ignore))}
    decided |= {key for table in earlier.tables if table.layout for key in headers_in(table.columns)}
    return profile.changed(
        keep=(*profile.keep, *(header for header in earlier.keep if header_key(header) not in decided))
    )


def _columns(plan: Plan) -> dict[str, list[_Column]]:
    found = defaultdict(list)
    for sheet, position in plan.tables.items():
        table = plan.profile.tables[position]
        fields = defaultdict(list)
        for field, options in table.resolve(sheet.columns).items():
            for header in {header for option in options for header in option}:
                fields[header].append(field)
        used = table.first_headers(sheet.columns)
        when = [h for field in DATE_FIELDS for h in used.get(field, ())]
        finer = [h for field in ("time", "hour", *PLACE_FIELDS) for h in used.get(field, ())]
        finer += [header for header in GEOMETRY if header in sheet.columns]
        if "crash_id" in used:
            identity = (*used["crash_id"], *when)
        else:
            identity = (*when, *finer) if table.rows != "crash" or (when and finer) else ()
        for header in sheet.columns:
            if header not in GEOMETRY and (header not in FIELDS or header in MAPPABLE or header in fields):
                column = _Column(sheet, header, tuple(fields.get(header, ())), identity, not table.layout)
                found[header_key(header)].append(column)
    return found


def _unquotable(found: dict[str, list[_Column]]) -> frozenset[str]:
    """A road user can be read from “Robin Ash was driving the van”, though the sentence itself is not stored."""
    texts: set[str] = set()
    for parts in found.values():
        if any(field in MAPPABLE and MAPPABLE[field].values for part in parts for field in part.fields):
            values = _Values(parts, Meanings())
            if len(values.labels) >= FEWEST and personal.objection(parts[0].header, values.labels, values.crashes):
                rare = values.labels.filter(~personal.is_shared(values.crashes())).to_pylist()
                texts |= wordy if len(wordy := {*filter(personal.may_identify, rare)}) >= FEWEST else set()
    return frozenset(texts)


def _numbered_like(key: str, found: dict[str, list[_Column]]) -> list[_Column]:
    """Few crashes fill “Factor 4”, but its labels are those of “Factor 1”."""
    stem = key.rstrip("0123456789")
    return [part for other, parts in found.items() if other.rstrip("0123456789") == stem for part in parts]


class _Values:
    """A column's distinct values in all the sheets that have it, and the crashes that have each."""

    def __init__(self, parts: Sequence[_Column], meanings: Meanings) -> None:
        self._parts, self._cells = parts, [part.sheet.columns[part.header] for part in parts]
        every = [cells.dictionary for cells in self._cells]
        distinct = every[0] if len(every) == 1 else pa.chunked_array(every).unique()
        self.labels = without_missing(Text.from_arrays(pa.array([], pa.int32()), distinct), meanings).dictionary
        self.crashes = cache(self._count)

    def _count(self) -> NDArray[np.intp]:
        positions = [pc.index_in(cells.dictionary, self.labels).fill_null(-1).to_numpy() for cells in self._cells]
        counts = np.zeros(len(self.labels) + 1, np.intp)  # the last is for values that mean “missing”
        for cells, own in zip(self._cells, positions, strict=True):
            counts[own] += columns.counts(cells)
        counts[-1] = 0
        in_doubt = (counts > 1) & (counts < _ROWS_OF_MANY_CRASHES)
        pairs = []
        for part, cells, own in zip(self._parts, self._cells, positions, strict=True):
            if in_doubt[own].any():
                rows = np.flatnonzero(columns.spread(cells, in_doubt[own], False))
                pairs.append(pa.table({"label": own[columns.codes(cells)[rows]], "crash": _crashes_of(part, rows)}))
        if pairs:
            found = pa.concat_tables(pairs)
            crashes = found["crash"].dictionary_encode().combine_chunks().indices.to_numpy()
            distinct = np.unique_counts(found["label"].to_numpy().astype(np.int64) << 32 | crashes).values
            counts[in_doubt] = np.bincount(distinct >> 32, minlength=len(counts))[in_doubt]
        return counts[:-1]

    def rare_values(self, header: str, stored: pa.Array, crashes: NDArray[np.intp]) -> pa.Array | None:
        """The new and rare values of a stored column, if with them it is no longer safe."""
        is_new = ~pc.is_in(self.labels, stored).to_numpy(zero_copy_only=False)
        if not is_new.any():
            return None
        labels = pa.concat_arrays([stored, self.labels.filter(is_new)])
        together = np.concatenate([crashes, self.crashes()[is_new]])
        if not personal.objection(header, labels, lambda: together):
            return None
        return labels[len(stored) :].filter(~personal.is_shared(together)[len(stored) :])


def _crashes_of(part: _Column, rows: NDArray[np.intp]) -> pa.Array:
    """Text that is equal for rows of one crash, in whichever file. A row with no identity continues the one above."""
    if not part.identity:
        return pc.binary_join_element_wise(pa.array(rows).cast(pa.string()), part.sheet.name, " ")
    own = [part.sheet.columns[header] for header in part.identity]
    if own[0].null_count:
        rows = np.maximum.accumulate(np.where(columns.filled(own[0]), np.arange(len(own[0])), 0))[rows]
    return pc.binary_join_element_wise(*(c.take(rows).dictionary_decode().fill_null("") for c in own), " ")
