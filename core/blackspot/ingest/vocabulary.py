"""What headers and values mean in each language, read from data/vocabularies. Only whole values ever match."""

import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache

from blackspot.records.fields import FIELDS
from blackspot.records.spelling import folded, words
from blackspot.shipped import DATA_FOLDER

COUNT_FIELDS = (
    *("killed", "seriously_injured", "slightly_injured", "injured", "casualty_count", "vehicle_count"),
    *(name for name in FIELDS if name.startswith("involves_")),
)
_BLANK_MARKS = " -–—?.*_/\\#"


@dataclass(frozen=True)
class Vocabulary:
    """All languages together, with every key folded."""

    words: dict[str, frozenset[str]]  # kind of word -> words
    headers: dict[str, dict[str, int]]  # header -> field -> its place in that field's list, lower being surer
    values: dict[str, dict[str, str]]  # field -> label -> stored value, "" for a label that says nothing


@cache
def vocabulary() -> Vocabulary:
    languages = [
        tomllib.loads(path.read_text(encoding="utf-8"))
        for path in sorted((DATA_FOLDER / "vocabularies").glob("*.toml"))
    ]
    kinds: dict[str, set[str]] = defaultdict(set)
    headers: dict[str, dict[str, int]] = defaultdict(dict)
    values: dict[str, dict[str, str]] = defaultdict(dict)
    for language in languages:
        for kind, listed in language.get("words", {}).items():
            kinds[kind].update(map(folded, listed))
        for field, meanings in language.get("values", {}).items():
            values[field].update((folded(label), value) for value, labels in meanings.items() for label in labels)
    for language in languages:
        for field, aliases in language.get("headers", {}).items():
            for place, alias in enumerate(aliases):
                key = "".join(_telling(header_words(alias), kinds["filler"]))
                headers[key][field] = min(place, headers[key].get(field, place))
    for field in FIELDS.values():
        own = values["flag" if field.kind == "flag" else field.name]
        own.update((folded(label), value) for value, word in field.values.items() for label in (value, word))
    return Vocabulary({kind: frozenset(found) for kind, found in kinds.items()}, dict(headers), dict(values))


def word_list(kind: str) -> frozenset[str]:
    return vocabulary().words[kind]


def means_missing(text: str) -> bool:
    """Whether a cell only says that the value is not known, as “n/a”, “?” and “Desconegut” do."""
    key = folded(text)
    return key in word_list("missing") if key else not text.strip(_BLANK_MARKS)


def header_words(header: str) -> list[str]:
    """A header's words, without its numbering, and with runTogether words parted."""
    return words(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", re.sub(r"^\d+[.)]\s+", "", header)))


@lru_cache(maxsize=4096)
def fields_for_header(header: str) -> dict[str, tuple[int, int]]:
    """The fields that a header may name, each with how loosely it does so: (words ignored, place in the list)."""
    found: dict[str, tuple[int, int]] = {}
    unbracketed = re.sub(r"[(\[（].*?[)\]）]", " ", header)
    for text in (header, unbracketed):
        tokens = _telling(header_words(text), word_list("filler"))
        plain = [token for token in tokens if token not in word_list("crash")]
        uncounted = [token for token in plain if token not in word_list("count")]
        keys = [(0, "".join(tokens)), (0, "".join(plain)), (1, _without_crash_word("".join(tokens)))]
        for looseness, key in [*keys, (1, "".join(uncounted))]:
            for field, place in vocabulary().headers.get(key, {}).items():
                if (looseness, key) in keys or field in COUNT_FIELDS:
                    found.setdefault(field, (looseness, place))
    return found


def names_a_crash(header: str) -> bool:
    """Whether a header has a word such as “accident” in it, alone or as part of a compound."""
    tokens = header_words(header)
    return any(token in word_list("crash") or _without_crash_word(token) != token for token in tokens)


def _telling(tokens: list[str], filler: frozenset[str] | set[str]) -> list[str]:
    """A lone letter at the end is no filler: “coordenada y” needs it."""
    last = len(tokens) - 1
    return [t for i, t in enumerate(tokens) if t not in filler or (i in (0, last) and len(t) == 1)] or tokens


def _without_crash_word(key: str) -> str:
    for word in sorted(word_list("crash"), key=len, reverse=True):
        if len(word) > 4 and (key.startswith(word) or key.endswith(word)):
            return key.removeprefix(word).removesuffix(word)
    return key
