"""Joining a table's areas to those of the crashes, by code or by name, and never by a guess."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from blackspot.errors import MissingDataError
from blackspot.ingest.importer import profile_of
from blackspot.layers.codes import code_key
from blackspot.rates.exposure import Exposure
from blackspot.records.areas import name_in_source
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection
from blackspot.records.spelling import folded, words
from blackspot.records.version import Version
from blackspot.store.counts import values_of
from blackspot.store.queries import layers
from blackspot.store.results import always_cached

_AREA_FIELD = re.compile(r"(?i)^(recorded_area|neighbourhood)$|district|authority|county|municipal|borough|ward\b")
_STYLES = {"city", "of", "the", "county", "borough", "london", "royal", "council", "district", "ua", "ward", "stadt"}


def name_key(name: str) -> str:
    """Equal whatever the case, accents, punctuation, footnote marks, and “&” or “and”."""
    return "".join("st" if w == "saint" else w for w in words(re.sub(r"\[.*?\]", "", name)) if w != "and")


def bare_key(name: str) -> str:
    """Also equal with or without “City of” and the like, and whatever the order of the words."""
    return " ".join(
        sorted(w for w in words(re.sub(r"\[.*?\]", "", name_in_source(name))) if w not in {*_STYLES, "and"})
    )


def _index(pairs: Iterable[tuple[str, str]], key: Callable[[str], str]) -> dict[str, set[str]]:
    found = defaultdict(set)
    for text, area in pairs:
        found[key(text)].add(area)
    return {key: areas for key, areas in found.items() if key}


@dataclass(frozen=True, eq=False)
class KnownAreas:
    """The values of one of a dataset's fields, with pairs of a code and the value that it stands for."""

    field: str
    names: tuple[str, ...]
    codes: tuple[tuple[str, str], ...]

    @cached_property
    def by_code(self) -> dict[str, set[str]]:
        return _index(self.codes, code_key)

    @cached_property
    def by_name(self) -> dict[str, set[str]]:
        return _index(zip(self.names, self.names, strict=True), name_key)

    def recognised(self, cells: Iterable[str]) -> int:
        return sum(code_key(cell) in self.by_code or name_key(cell) in self.by_name for cell in cells)


@dataclass(frozen=True)
class Join:
    """`rows` gives the table's row for each area that has one, and `loose` those joined without “City of” or the like.

    `spare` has the table's other areas, and `missing` the dataset's, each with the reason.
    """

    field: str
    rows: dict[str, int]
    loose: frozenset[str]
    spare: tuple[tuple[str, str], ...]
    missing: dict[str, str]


@always_cached
def known_areas(version: Version) -> list[KnownAreas]:
    """The fields that may hold the table's areas, `area` first. A source's own bare numbers could mean anything."""
    whole, found = Selection(version), []
    for field in ["area"] * version.has("area") + [*filter(_AREA_FIELD.search, version.manifest.columns["crash"])]:
        names = {
            value for value in values_of(whole, field) if value != UNKNOWN and (field == "area" or not value.isdigit())
        }
        codes = [(code, name) for code, name in profile_of(version).values.get("area", {}).items() if name in names]
        if field == "area" and (layer := version.layer("areas")):
            table = layers.read_table(version.table(layer.table)).drop_columns("shape").to_pylist()
            names |= {row["name"] for row in table}
            codes = [(code, row["name"]) for row in table for code in row.get("codes", ())] or codes
        codes += [(name, name) for name in names if re.fullmatch(r"\S*\d\S*", name)]
        found += [KnownAreas(field, tuple(sorted(names)), tuple(codes))] if names else []
    return found


def join(version: Version, table: Exposure) -> Join:
    """Join on the field for which the table has the most areas. Rows of totals and of regions join nothing."""
    best = max((_joined(known, table) for known in known_areas(version)), key=lambda own: len(own.rows), default=None)
    if best and best.rows:
        return best
    theirs = ", ".join(name or code for code, name in table.areas[:3])
    ours = f"The crashes' areas are such as {', '.join(list(best.missing)[:3])}" if best else "The crashes have no area"
    raise MissingDataError(
        f"No area of {table.source} (such as {theirs}) is one of “{version.dataset}”. {ours}. "
        "Add the boundaries of the table's areas as a map layer first."
    )


def _joined(known: KnownAreas, table: Exposure) -> Join:
    coded = [known.by_code.get(code_key(code), set()) for code, _ in table.areas]
    named = [known.by_name.get(name_key(name), set()) for _, name in table.areas]
    agreeing = [bool(one & other) for one, other in zip(coded, named, strict=True) if one and other]
    if sum(agreeing) < len(agreeing) / 2:  # the table numbers its areas in a way of its own
        coded = [set() for _ in coded]
    codes_of = _index(((name, code) for code, name in known.codes), str) if any(coded) else {}
    by_bare = _index(zip(known.names, known.names, strict=True), bare_key)
    claims: dict[str, list[tuple[int, int]]] = defaultdict(list)  # how weak each claim on an area is, and its row
    why: dict[int, str] = {}
    for row, (code, name) in enumerate(table.areas):
        readings = (coded[row], named[row], by_bare.get(bare_key(name), set()))
        weakness, areas = next(((i, own) for i, own in enumerate(readings) if own), (0, set()))
        if len(areas) > 1 or (named[row] and not areas & named[row]):
            why[row] = "It could be more than one area"
        elif row in table.repeated:
            why[row] = "The table has it more than once"
        elif weakness and any(len(folded(own)) == len(folded(code)) for own in codes_of.get(min(areas), ())):
            why[row] = "The area of this name has another code, so perhaps other boundaries"
        elif areas:
            claims[min(areas)].append((weakness, row))
    rows, loose, missing = {}, set(), dict.fromkeys(known.names, "Not in the table")
    with_figures = {figure[0] for figure in table.figures}
    for area, own in claims.items():
        (weakness, row), *others = sorted(own)
        if others and others[0][0] == weakness:
            why |= {each: "Another row could be the same area" for _, each in own}
            missing[area] = "More than one row of the table could be it"
        elif row in with_figures:
            rows[area] = row
            loose |= {area} if weakness == 2 else set()
            del missing[area]
    used = set(rows.values())
    spare = tuple(
        (" ".join(filter(None, area)), why.get(row, "No such area in the records"))
        for row, area in enumerate(table.areas)
        if row not in used
    )
    return Join(known.field, rows, frozenset(loose), spare, missing)
