"""Which road users each row of a sheet says were involved.

One mention is enough for a “yes”. A “no” needs a source that would have mentioned them, with all of its cells read.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pyarrow as pa

from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.derive import LONG_LIST, SOMETIMES_UNLISTED, VEHICLES_INVOLVED, VULNERABLE
from blackspot.ingest.mapping.profile import MAPPABLE
from blackspot.ingest.mapping.proposal.count_columns import count_column_named
from blackspot.ingest.mapping.readers.reader import FieldReader
from blackspot.ingest.parts import ON_FOOT, Mask
from blackspot.ingest.values.categories import Meanings, meanings_of, read_flags
from blackspot.ingest.values.phrases import is_loose_type, named_in_crash_type
from blackspot.ingest.vocabulary import vocabulary
from blackspot.records.fields import INVOLVEMENT_FLAGS
from blackspot.records.spelling import folded

_CLASSED = "main_road_user"
PARTY_FIELDS = ("vehicle_type", "casualty_class")
ROAD_USER_FIELDS = (*PARTY_FIELDS, _CLASSED, *INVOLVEMENT_FLAGS)
_PEDESTRIAN = "involves_pedestrian"
_FLAG_OF = {"pedestrian": _PEDESTRIAN, "cyclist": "involves_cyclist", "motorcyclist": "involves_motorcycle"}


@dataclass(frozen=True)
class Involvement:
    """The rows in which one column says that a road user was involved, and those in which it says not.

    A `loose` yes gives way to another column's no: an “atropello” is a pedestrian's, unless a cyclist was run over.
    """

    flag: str
    yes: Mask
    no: Mask
    loose: Mask | bool = False


def read_road_users(reader: FieldReader) -> dict[str, pa.Array]:
    """Read the road-user flags, and the vehicle's type and the person's class where a row has just one of each."""
    found: dict[str, pa.Array] = {}
    said = [own for flag in INVOLVEMENT_FLAGS for own in _stated(reader, flag)]
    said += _classed(reader)
    for name in PARTY_FIELDS:
        if not (cells := list(reader.each(name).values())):
            continue
        separator = list_separator(cells[0])
        is_list = len(cells) > 1 or separator is not None
        if not is_list:
            found[name] = reader.category(name)
        if is_list or reader.rows_are == "crash":
            said += _listed(reader, name, cells, separator, is_list=is_list)
        elif name == "vehicle_type" and _names_pedestrians(reader, cells[0]):
            parties = list(_listed(reader, name, cells, None, is_list=None))
            said += [own for own in parties if reader.rows_are == "vehicle" or own.flag == _PEDESTRIAN]
            if reader.rows_are == "vehicle" and (on_foot := [own.yes for own in parties if own.flag == _PEDESTRIAN]):
                found[ON_FOOT] = pa.array(on_foot[0])
    said += _riders(reader)
    by_flag = defaultdict(list)
    for own in said:
        by_flag[own.flag].append(own)
    for flag, sources in by_flag.items():
        no = np.logical_or.reduce([s.no for s in sources])
        yes = np.logical_or.reduce([s.yes & ~(no & s.loose) for s in sources])
        verdicts = pa.array(np.where(yes, 0, 1).astype(np.int32), mask=~(yes | no))
        found[flag] = columns.rows_of(Text.from_arrays(verdicts, ["yes", "no"]), np.ones(len(yes), dtype=bool))
    return found


def _classed(reader: FieldReader) -> Iterator[Involvement]:
    """From a code that classes each crash by one road user. A pedestrian's crash may have had a cyclist too."""
    if (kinds := reader.category(_CLASSED)) is None:
        return
    if _CLASSED in reader.findings.unreadable:
        sentence = f"“{reader.headers_of(_CLASSED)[0]}” has codes whose road user is not known."
        reader.tell("road_users", sentence, is_doubt=True)
    # A road user that the source has no class for may be in any of its crashes.
    classes = {*kinds.dictionary.to_pylist(), *reader.meanings(_CLASSED).values.values()}
    for kind, flag in _FLAG_OF.items():
        if kind in classes:
            yield Involvement(flag, columns.matching(kinds, f"^{kind}$"), columns.matching(kinds, "^none_of_these$"))


def _riders(reader: FieldReader) -> Iterator[Involvement]:
    """A person's class may say “cyclist”, in a source whose vehicles are only those with engines."""
    for header, column in reader.each("casualty_class").items():
        if header not in reader.each("vehicle_type"):
            # A profile's codes are its own for each field, so only words are read here.
            kinds = meanings_of(column.dictionary.to_pylist(), MAPPABLE["vehicle_type"], Meanings())
            for flag in ("involves_cyclist", "involves_motorcycle"):
                if any(is_rider := [kind in VEHICLES_INVOLVED[flag] for kind in kinds]):
                    yield Involvement(flag, columns.spread(column, is_rider, False), np.zeros(len(column), dtype=bool))


def _names_pedestrians(reader: FieldReader, types: Text) -> bool:
    """A table of parties may have its pedestrians among the vehicles."""
    labels = types.dictionary.to_pylist()
    return "pedestrian" in meanings_of(labels, MAPPABLE["casualty_class"], _roles(reader, "vehicle_type"))


def _roles(reader: FieldReader, name: str) -> Meanings:
    """A profile's codes for the class of person hold only in that field's own columns."""
    is_own = reader.each(name).keys() == reader.each("casualty_class").keys()
    return reader.meanings("casualty_class") if is_own else Meanings()


def _stated(reader: FieldReader, flag: str) -> Iterator[Involvement]:
    """A flag's own columns: yes or no, counts of such road users or of their casualties, or the type of crash."""
    groups: dict[bool, list[Involvement]] = defaultdict(list)
    counted = set()
    for header, column in reader.each(flag).items():
        values, unreadable = read_flags(column, MAPPABLE[flag], reader.meanings(flag))
        if unreadable.any() and (by_type := _by_crash_type(column, flag, values, unreadable)):
            sentence = f"“{header}” tells the road users only where the type of crash shows them; the rest is unknown."
            reader.tell("road_users", sentence, header)
            yield by_type
            continue
        reader.report(flag, column, unreadable)
        kind = count_column_named(header)
        counted |= {kind.field} if kind else set()
        groups[bool(kind)].append(Involvement(flag, columns.matching(values, "yes"), columns.matching(values, "no")))
    for of_casualties, own in groups.items():
        # That no cyclist was killed, or that nobody on a bus was hurt, does not say that none was there.
        can_deny = not of_casualties or (flag in VULNERABLE and bool(counted - {"killed", "seriously_injured"}))
        no = np.logical_and.reduce([s.no for s in own]) & can_deny
        yield Involvement(flag, np.logical_or.reduce([s.yes for s in own]), no)


def _by_crash_type(column: Text, flag: str, stated: Text, unstated: Mask) -> Involvement | None:
    """A rear-end collision is not a pedestrian's where those have a type of their own. It may still be a cyclist's."""
    named = [named_in_crash_type(label) for label in column.dictionary.to_pylist()]
    if not any(flag in own or "vehicles" in own for own in named):
        return None
    yes = columns.spread(column, [flag in own for own in named], False) & unstated
    no = columns.spread(column, [own == {"vehicles"} for own in named], False) & unstated
    no &= flag == _PEDESTRIAN and bool(yes.any())
    loose = columns.spread(column, [is_loose_type(label) for label in column.dictionary.to_pylist()], False)
    return Involvement(flag, yes | columns.matching(stated, "yes"), no | columns.matching(stated, "no"), loose)


def list_separator(column: Text) -> str | None:
    """The character that separates the items of cells such as “Car; Bus”.

    Other marks are found within single labels too, as in “Bus / coach”. They part a list only if some road user is
    named twice in one cell, or beside two different others, since categories do not overlap.
    """
    texts = column.dictionary[:2000].to_pylist()
    for mark in (";", "|", " vs ", " vs. ", " VS ", " versus "):
        if any(mark in text for text in texts) and columns.matching(column, re.escape(mark)).mean() > 0.05:
            return mark
    known = vocabulary().values["vehicle_type"]
    for mark in (",", "/", "+", " - ", " x ", " & "):
        cells = [[folded(item) for item in text.split(mark)] for text in texts if mark in text]
        company: dict[str, set[str]] = defaultdict(set)
        for items in (items for items in cells if all(item in known for item in items)):
            if len(set(items)) < len(items):
                return mark
            for one, other in permutations(items[:10], 2):
                company[one] |= {known[other]} - {known[one]}
        if any(len(others) > 1 for others in company.values()):
            return mark
    return None


def _listed(
    reader: FieldReader, name: str, cells: list[Text], separator: str | None, *, is_list: bool | None
) -> Iterator[Involvement]:
    """From labels of vehicles or people. `is_list` is None where each row is one party, and so speaks for itself."""
    rows = len(cells[0])
    flags = {**VEHICLES_INVOLVED, _PEDESTRIAN: ()} if name == "vehicle_type" else {_PEDESTRIAN: ()}
    yes = {flag: np.zeros(rows, dtype=bool) for flag in flags}
    unknown, listed = np.zeros(rows, dtype=bool), np.zeros(rows, dtype=np.int32)
    for column in cells:
        texts = column.dictionary.to_pylist()
        items = [[i.strip() for i in text.split(separator) if i.strip()] if separator else [text] for text in texts]
        labels = list({item: None for own in items for item in own})
        kind, role = (
            dict(zip(labels, meanings_of(labels, MAPPABLE[field], meanings), strict=True))
            for field, meanings in ((name, reader.meanings(name)), ("casualty_class", _roles(reader, name)))
        )
        for flag, kinds in flags.items():
            passing = {i for i in labels if (kind[i] in kinds if kinds else role[i] == "pedestrian")}
            yes[flag] |= columns.spread(column, [not passing.isdisjoint(own) for own in items], False)
        unknown |= columns.spread(column, [any(not kind[i] and not role[i] for i in own) for own in items], False)
        listed += columns.spread(column, [sum(bool(kind[i]) for i in own) for own in items], 0)
        if is_list:
            reader.report(name, column, columns.spread(column, [None in map(kind.get, own) for own in items], False))
    if is_list is None:
        is_whole = columns.filled(cells[0]) & ~unknown
    else:
        is_whole = (listed > 0) & ~unknown & _lists_everyone(reader, name, cells, listed, is_list=is_list)
    for flag in flags:
        is_expected = flag not in SOMETIMES_UNLISTED or (rows < LONG_LIST and (flags[flag] or name != "vehicle_type"))
        if is_expected or yes[flag].any():
            yield Involvement(flag, yes[flag], is_whole)


def _lists_everyone(
    reader: FieldReader, name: str, cells: list[Text], listed: np.ndarray, *, is_list: bool
) -> Mask | bool:
    """A single column names one party, such as the one at fault, and numbered columns may run out."""
    if not is_list:
        sentence = (
            f"“{next(iter(reader.each(name)))}” names only one party to each crash, so it says who was involved "
            "but not who was not."
        )
        reader.tell("road_users", sentence)
        return False
    has_room = ~columns.filled(cells[-1]) if len(cells) > 1 else np.ones(len(listed), dtype=bool)
    has_room |= len(cells) < len(reader.each(name, with_empty=True))
    vehicles = reader.numbers("vehicle_count") if name == "vehicle_type" else None
    return has_room if vehicles is None else np.where(np.isnan(vehicles), has_room, listed >= vehicles)
