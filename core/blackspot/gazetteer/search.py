"""Searching a dataset for places by name, on this computer alone."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

import shapely

from blackspot.errors import ChoiceError
from blackspot.gazetteer.index import BETWEEN, NameIndex, terms, words_left
from blackspot.gazetteer.place import KINDS, Kind, Place
from blackspot.gazetteer.sources import Source, source
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.sites.drawing import typed_point
from blackspot.sites.geometry import outline
from blackspot.sites.site import Site
from blackspot.store.queries.listing import first_records
from blackspot.store.queries.place_names import with_reference

LONGEST_TEXT, _MOST_WORDS = 400, 40
_MOST_LISTED = 10
_KIND_NAMED = re.compile(rf"\s*\[({'|'.join(KINDS)})\]$")
_SUPERSEDED: dict[Kind, Kind] = {"recorded road": "street", "recorded area": "area"}
_EXACT, _WHOLE_WORDS, _BEGINNINGS = range(3)
_Match = tuple[int, Place]


def find_places(
    version: Version, text: str, sites: Sequence[Site] = (), *, kinds: Collection[Kind] = KINDS, most: int = 20
) -> list[Place]:
    """The places that a text may mean, the best match first. `sites` are the dataset's kept sites.

    Words may come in any order, and a name may be followed by its neighbourhood. A version for outsiders gives
    nothing from the records: no crash, and no recorded road or area.
    """
    return [place for _, place in _ranked(version, text, sites, kinds, most)]


def one_place(version: Version, text: str, sites: Sequence[Site] = (), *, kinds: Collection[Kind] = KINDS) -> Place:
    """The one place that a text names in full, or else an error that lists the candidates by their labels.

    “Mill Lane” is never taken for “Old Mill Lane”. Only a junction may be named in part, as in “roundhay harehills”.
    """
    found = _ranked(version, text, sites, kinds, _MOST_LISTED + 1)
    exact = [place for match, place in found if match == _EXACT]
    if len(labelled := [place for place in exact if place.label == text.strip()] or exact) == 1:
        return labelled[0]
    if not found:
        raise ChoiceError(nothing_found(version, text))
    first = found[0][1]
    if (len(found), first.kind) == (1, "junction") and words_left(_of_streets(terms(text)), first.name) is not None:
        return first
    places = exact or [place for _, place in found]
    listed = "; ".join(f"“{place.label}”" for place in places[:_MOST_LISTED]) + "; and more" * (
        len(places) > _MOST_LISTED
    )
    problem = "names several places" if exact else "is no place's whole name"
    raise ChoiceError(f"“{text}” {problem}. Write one of: {listed}.")


def nothing_found(version: Version, text: str) -> str:
    advice = "Try fewer words." if version.layer("roads") else "Add streets on the Import page to find them by name."
    return f"Nothing in “{version.dataset}” has the name or the reference “{text}”. {advice}"


def _ranked(version: Version, text: str, sites: Sequence[Site], kinds: Collection[Kind], most: int) -> list[_Match]:
    if len(text) > LONGEST_TEXT or len(terms(text)) > _MOST_WORDS:
        raise ChoiceError(f"A search has at most {LONGEST_TEXT} characters and {_MOST_WORDS} words.")
    if most < 1:
        raise ChoiceError(f"A search cannot list {most} places. Ask for one or more.")
    if named := _KIND_NAMED.search(text := text.strip()):
        text, kinds = text[: named.start()], [kind for kind in kinds if kind == named[1]]
    found = [match for kind in KINDS if kind in kinds for match in _of_kind(version, kind, text, sites, most)]
    mapped = {(place.kind, *terms(place.name)) for _, place in found}
    found = [(match, own) for match, own in found if (_SUPERSEDED.get(own.kind), *terms(own.name)) not in mapped]
    if street := next((own for match, own in found if (match, own.kind) == (_EXACT, "street")), None):
        # “Church Lane” has the words of “Morris Lane / Church Street” only by chance.
        found = [(match, own) for match, own in found if own.kind != "junction" or _is_on(own, street)]
    return sorted(found, key=lambda match: (match[0], match[1].title != text))[:most]


def _is_on(junction: Place, street: Place) -> bool:
    return f" {' '.join(terms(street.name))} " in f" {' '.join(terms(junction.name))} "


def _of_kind(version: Version, kind: Kind, text: str, sites: Sequence[Site], most: int) -> list[_Match]:
    if kind == "coordinates":
        point = typed_point(text)
        return [(_EXACT, Place(kind, f"{point[1]:.6f}, {point[0]:.6f}", shapely.Point(point)))] if point else []
    if not (typed := terms(text)):
        return []
    if kind == "crash":
        return [(_EXACT, place) for place in _crashes(version, text, most)]
    if (names := _kept(sites) if kind == "site" else source(version, kind)) is None:
        return []
    if kind == "junction":
        return list(islice(_by_name(names, typed, most), most)) or list(_by_name(names, _of_streets(typed), most))
    found = list(islice(_by_name(names, typed, most), most))
    return found if found and found[0][0] == _EXACT else [*islice(_by_name_and_place(names, typed), most), *found]


def _of_streets(typed: list[str]) -> list[str]:
    return [term for term in typed if term not in BETWEEN] or typed


def _by_name(names: Source, typed: list[str], most: int) -> Iterator[_Match]:
    for row, is_whole in names.index.matches(typed, most, names.weights):
        for place in names.places(row):
            is_exact = is_whole and words_left(typed, place.name) == 0
            yield _EXACT if is_exact else _WHOLE_WORDS if is_whole else _BEGINNINGS, place


def _by_name_and_place(names: Source, typed: list[str]) -> Iterator[_Match]:
    """A whole name followed by where it is, or by its road number, as in “Church Lane, Headingley”."""
    for split in range(len(typed) - 1, 0, -1):
        name, rest = typed[:split], typed[split:]
        rows = [row for row, _ in names.index.matches(name, 4) if words_left(name, names.index.texts[row].as_py()) == 0]
        places = [place for row in rows for place in names.places(row)]
        wheres = [" ".join([place.where, *place.numbers]) for place in places]
        for row, is_whole in NameIndex.of(wheres).matches(rest, len(places)):
            # “Mill Lane Road” is no name of Mill Lane, even if that is near Park Road.
            is_exact = is_whole and any(words_left(rest, own) == 0 for own in _qualifiers(places[row]))
            yield _EXACT if is_exact else _BEGINNINGS, places[row]


def _qualifiers(place: Place) -> tuple[str, ...]:
    return place.where, place.where.partition(", ")[0], *place.numbers


def _kept(sites: Sequence[Site]) -> Source:
    def places(row: int) -> list[Place]:
        return [Place("site", sites[row].name, outline(sites[row].parts), parts=sites[row].parts)]

    return Source(NameIndex.of([site.name for site in sites]), places)


def _crashes(version: Version, text: str, most: int) -> Iterator[Place]:
    if version.pooled or not (found := with_reference(Selection(version), text)).filter.among:
        return
    for row in first_records(found, most, ("crash_id", "longitude", "latitude")).to_pylist():
        point = shapely.Point() if row["longitude"] is None else shapely.Point(row["longitude"], row["latitude"])
        yield Place("crash", row["crash_id"], point)
