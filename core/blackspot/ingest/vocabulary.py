"""What headers and values mean in each language, read from data/vocabularies. Only whole values ever match."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from blackspot.records.fields import FIELDS
from blackspot.records.spelling import folded, words
from blackspot.shipped import DATA_FOLDER, shipped_toml

# Fields whose header may have words such as "number of" in it.
_COUNT_FIELDS = (
    *("killed", "seriously_injured", "slightly_injured", "injured", "casualty_count", "vehicle_count"),
    *(name for name in FIELDS if name.startswith("involves_")),
)
# Chinese, Japanese and Korean headers have no spaces between their words.
_UNSPACED = re.compile("[\u3041-\u30ff\u4e00-\u9fff\uac00-\ud7a3]")
_NOT_IN_HEADERS = ("missing", "date_filler", "total")
_NUMBERING_OR_JOINT = re.compile(r"^\d+[.)]\s+|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z][a-z])(?=[A-Z][a-z])")
_LONGEST_WORD = 30
_BLANK_MARKS = " -–—?.*_/\\#"


@dataclass(frozen=True)
class Letters:
    """Abbreviations that hold only in a column that has all those that it `needs`."""

    field: str
    needs: list[str]
    values: dict[str, str]


@dataclass(frozen=True)
class Vocabulary:
    """The known headers and values of all languages together, with every key folded."""

    words: dict[str, frozenset[str]]  # kind of word -> words
    headers: dict[str, dict[str, int]]  # header -> field -> its place in that field's list, lower being surer
    values: dict[str, dict[str, str]]  # field -> label -> stored value, "" for a label that says nothing
    hints: dict[str, set[str]]  # header -> fields that it names only if its values agree
    addends: dict[str, str]  # header -> the count that it adds to
    systems: dict[str, str]  # word in a header -> coordinate system
    letters: list[Letters]


@cache
def _languages() -> list[dict[str, Any]]:
    return [shipped_toml(path) for path in sorted((DATA_FOLDER / "vocabularies").glob("*.toml"))]


@cache
def vocabulary() -> Vocabulary:
    languages = _languages()
    kinds: dict[str, set[str]] = defaultdict(set)
    headers: dict[str, dict[str, int]] = defaultdict(dict)
    values: dict[str, dict[str, str]] = defaultdict(dict)
    hints: dict[str, set[str]] = defaultdict(set)
    for language in languages:
        for kind, listed in language.get("words", {}).items():
            kinds[kind].update(map(folded, listed))
        for field, meanings in language.get("values", {}).items():
            values[field].update((folded(label), value) for value, labels in meanings.items() for label in labels)

    def entries(section: str) -> Iterator[tuple[str, str, int]]:
        for language in languages:
            for meaning, listed in language.get(section, {}).items():
                for place, alias in enumerate(listed):
                    yield "".join(_telling(header_words(alias), kinds["filler"])), meaning, place

    for key, name, place in entries("headers"):
        headers[key][name] = min(place, headers[key].get(name, place))
    for key, name, _ in entries("hints"):
        hints[key].add(name)
    for kind in ("first_day", "thirty_days"):  # they are looked for in headers that have lost their fillers
        listed = (word for language in languages for word in language["words"].get(kind, ()))
        kinds[kind] = {"".join(t for t in header_words(word) if t not in kinds["filler"]) for word in listed}
    for field in FIELDS.values():
        own = values["flag" if field.kind == "flag" else field.name]
        own.update((folded(label), value) for value, word in field.values.items() for label in (value, word))
    return Vocabulary(
        words={kind: frozenset(found) for kind, found in kinds.items()},
        headers=dict(headers),
        values=dict(values),
        hints=dict(hints),
        addends={key: name for key, name, _ in entries("addends")},
        systems={key: system for key, system, _ in entries("systems")},
        letters=[Letters(**entry) for language in languages for entry in language.get("letters", ())],
    )


def aliases(field: str) -> list[str]:
    return [key for key, fields in vocabulary().headers.items() if field in fields]


def word_list(kind: str) -> frozenset[str]:
    return vocabulary().words[kind]


def means_missing(text: str) -> bool:
    """Whether a cell only says that the value is not known, as “n/a”, “?” and “Desconegut” do."""
    if text[:1].isdigit():
        return False
    key = folded(text)
    return key in word_list("missing") if key else not text.strip(_BLANK_MARKS)


def header_words(header: str) -> list[str]:
    """A header's words, without its numbering, and with runTogether words parted."""
    found = words(_NUMBERING_OR_JOINT.sub(" ", header))
    if header.isascii() or not _UNSPACED.search(header):
        return found
    return [part for word in found for part in _unspaced_words().split(word) if part]


@cache
def _unspaced_words() -> re.Pattern[str]:
    """Finds the listed words of scripts without spaces, the longest first. One character alone is too often a part."""
    lists = (item for language in _languages() for item in language["words"].items())
    listed = (word for kind, own in lists if kind not in _NOT_IN_HEADERS for word in own)
    known = {folded(word) for word in listed if len(word) > 1 and _UNSPACED.search(word)}
    return re.compile(f"({'|'.join(sorted(known, key=len, reverse=True))})")


@lru_cache(maxsize=4096)
def fields_for_header(header: str) -> dict[str, tuple[int, int]]:
    """The fields that a header may name, each with how loosely it does so: (words ignored, place in the list)."""
    found: dict[str, tuple[int, int]] = {}
    # Brackets usually hold a unit or a format, but "Date (reported)" is not the date.
    qualified = has_word(header, "other_event") or has_word(header, "reporting")
    for text in (header,) if qualified else (header, re.sub(r"[(\[（].*?[)\]）]", " ", header)):
        tokens = _telling(header_words(text), word_list("filler"))
        plain = [token for token in tokens if token not in word_list("crash")]
        uncounted = [token for token in plain if token not in word_list("count")]
        keys = [(0, "".join(tokens)), (0, "".join(plain)), (1, _without_crash_word("".join(tokens)))]
        for looseness, key in [*keys, (1, "".join(uncounted))]:
            for field, place in vocabulary().headers.get(key, {}).items():
                if (looseness, key) in keys or field in _COUNT_FIELDS:
                    found.setdefault(field, (looseness, place))
    return found


def hinted_fields(header: str) -> set[str]:
    filler, crash = word_list("filler"), word_list("crash")
    key = "".join(token for token in header_words(header) if token not in filler and token not in crash)
    return vocabulary().hints.get(key) or vocabulary().hints.get(_without_crash_word(key), set())


def has_word(header: str, kind: str) -> bool:
    return not word_list(kind).isdisjoint(header_words(header))


def names_a_crash(header: str) -> bool:
    """Whether a header has a word such as “accident” in it, alone or as part of a compound."""
    tokens = header_words(header)
    return any(token in word_list("crash") or _without_crash_word(token) != token for token in tokens)


def _telling(tokens: list[str], filler: frozenset[str] | set[str]) -> list[str]:
    """A lone letter at the end is no filler: “coordenada y” needs it."""
    last = len(tokens) - 1
    return [t for i, t in enumerate(tokens) if t not in filler or (i in (0, last) and len(t) == 1)] or tokens


def _without_crash_word(key: str) -> str:
    crash_words = word_list("crash")
    for length in range(min(len(key), _LONGEST_WORD), 4, -1):
        for word in (key[:length], key[-length:]):
            if word in crash_words:
                return key.removeprefix(word).removesuffix(word)
    return key
