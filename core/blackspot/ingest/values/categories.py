"""Labels and codes to stored values: by the profile first, then by the shipped vocabularies."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from string import digits

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.values.phrases import vehicle_named_in
from blackspot.ingest.vocabulary import means_missing, vocabulary, word_list
from blackspot.records.fields import UNKNOWN, Field
from blackspot.records.spelling import folded, words

# A column with more values than this holds references or measurements, and only its commonest can mean "missing".
_MANY_VALUES = 2000
_CODE = re.compile(r"^(?:\(\w{1,2}\)|\d{1,2}\s*[-–.:)= ]|[A-Z]\s*[-–:)=]\s)\s*|\s*\(\w{1,2}\)$")
_SAME_WORDS = {"person_severity": "severity", "driver_sex": "sex"}


@dataclass(frozen=True)
class Meanings:
    """What a profile says about one field's cells."""

    values: Mapping[str, str] = field(default_factory=dict)
    patterns: Mapping[str, str] = field(default_factory=dict)
    missing: Sequence[str] = ()


def code_key(text: str) -> str:
    """A key that is equal for spellings of one code, as spreadsheets write 1 as 01 or 1.0."""
    number = re.fullmatch(r"(-?)0*(\d+)(?:[.,]0+)?", text)
    return number[1] + number[2] if number else folded(text) or text


def meanings_of(texts: Sequence[str], target: Field, meanings: Meanings) -> list[str | None]:
    """Each text's stored value; "" if it says that the value is missing, and None if it cannot be read."""
    # A release with labels in place of codes must give the same values, however it spaces and capitalises them.
    own = {code_key(value): value for value in meanings.values.values() if value}
    own |= {code_key(label): value for label, value in meanings.values.items()}
    missing = {code_key(label) for label in meanings.missing}
    name = "flag" if target.kind == "flag" else _SAME_WORDS.get(target.name, target.name)
    shipped = vocabulary().values.get(name, {}) | _letters({name, target.name}, texts)
    patterns = [(re.compile(pattern, re.IGNORECASE), value) for pattern, value in meanings.patterns.items()]

    def meaning(text: str) -> str | None:
        key = code_key(text)
        if text in meanings.values or key in own:
            return meanings.values.get(text, own.get(key))
        if key in missing:
            return ""
        if key in shipped:
            return shipped[key]
        if means_missing(text) or (target.values and means_missing(_CODE.sub("", text) or text)):
            return ""
        for pattern, value in patterns:
            if match := pattern.fullmatch(text):
                return match.expand(value)
        if target.kind == "flag" and re.fullmatch(r"\d+(?:\.0)?(?: \d+(?:\.0)?)*", text):
            return _flag_from_numbers(text, target)
        if target.values:
            known = next((shipped[key] for key in _without_trimmings(text, name) if key in shipped), None)
            return vehicle_named_in(text) if known is None and name == "vehicle_type" else known
        return text

    return ["" if value == UNKNOWN else value for value in map(meaning, texts)]


def _letters(names: set[str], texts: Sequence[str]) -> dict[str, str]:
    """A letter that two of the sets in use read differently is left unread."""
    keys = {folded(_CODE.sub("", text) or text) for text in texts[:_MANY_VALUES] if len(text) <= 12}
    sets = [letters.values for letters in vocabulary().letters if letters.field in names and keys >= set(letters.needs)]
    return {key: value for own in sets for key, value in own.items() if all(s.get(key, value) == value for s in sets)}


def without_code(text: str) -> str:
    """A label without its code, as in “01 - Dry” and “Fatal injury (K)”."""
    return _CODE.sub("", text)


def _without_trimmings(text: str, name: str) -> list[str]:
    """A label without its code, as in “01 - Dry” and “Fatal injury (K)”, and without “accident with” or a plural."""
    label = without_code(text)
    if not re.search(r"[^\W\d_]{2}", label):
        return []
    ignored = word_list("filler") | word_list("crash") if name == "severity" else ()
    singular = [folded(label).removesuffix("s")] if name in ("casualty_class", "vehicle_type") else []
    return [folded(label), "".join(word for word in words(label) if word not in ignored), *singular]


def _flag_from_numbers(text: str, target: Field) -> str | None:
    """Counts of cyclists say whether any was involved. In other flags, numbers past 1 are codes."""
    most = max(map(float, text.split()))
    return None if most > 1 and not target.name.startswith("involves_") else "yes" if most else "no"


def read_categories(column: Text, target: Field, meanings: Meanings) -> tuple[Text, NDArray[np.bool_]]:
    """The stored values, and the rows that could not be read."""
    if len(column.dictionary) > _MANY_VALUES and not (target.values or meanings.values or meanings.patterns):
        return without_missing(column, meanings), np.zeros(len(column), dtype=bool)
    found = meanings_of(column.dictionary.to_pylist(), target, meanings)
    unreadable = columns.spread(column, [value is None for value in found], False)
    return columns.recoded(column, [value or None for value in found]), unreadable


def read_flags(column: Text, target: Field, meanings: Meanings) -> tuple[Text, NDArray[np.bool_]]:
    """As `read_categories`, but a column that says only “yes” is a tick box, whose blank cells say “no”."""
    values, unreadable = read_categories(column, target, meanings)
    if values.dictionary.to_pylist() == ["yes"] and not unreadable.any() and column.null_count:
        is_blank = ~columns.filled(column)
        said = pa.array(is_blank.astype(np.int32), mask=~(is_blank | columns.filled(values)))
        values = Text.from_arrays(said, ["yes", "no"])
    return values, unreadable


def without_missing(column: Text, meanings: Meanings) -> Text:
    """Empty the cells that only say that the value is not known."""
    texts = column.dictionary
    if len(texts) > _MANY_VALUES:
        # Trimming rules out most references and measurements, at a fraction of a pattern's cost.
        texts = texts.filter(pc.equal(pc.binary_length(pc.ascii_trim(texts, digits)), pc.binary_length(texts)))
        wordy = pc.invert(pc.match_substring_regex(texts, r"\d"))
        texts = pa.concat_arrays([texts.filter(wordy)[:_MANY_VALUES], pa.array(meanings.missing, texts.type)])
    missing = {code_key(label) for label in (*meanings.missing, *(k for k, v in meanings.values.items() if not v))}
    if all(key.startswith("-") for key in missing):  # then no date, time or positive number can mean "missing"
        texts = texts.filter(pc.invert(pc.match_substring_regex(texts, r"^\d")))
    unwanted = [text for text in texts.to_pylist() if means_missing(text) or (missing and code_key(text) in missing)]
    return columns.without(column, pc.is_in(column.dictionary, pa.array(unwanted, texts.type))) if unwanted else column
