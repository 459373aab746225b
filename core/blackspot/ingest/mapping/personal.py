"""Columns that identify people, which are left out unless a profile keeps them."""

import re

from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.vocabulary import header_words, word_list
from blackspot.records.spelling import folded

_EMAIL = re.compile(r"\S+@\S+\.\w+")
_PLATE = re.compile(
    r"[A-Z]{2}\d\d ?[A-Z]{3}|\d{4}[ -]?[A-Z]{3}|[A-ZΑ-Ω]{3}[ -]?\d{3,4}|[A-Z]{2}[ -]?\d{3}[ -]?[A-Z]{2}"
)
_PHONE = re.compile(r"\+\d[\d ()-]{8,}|\(?\d{3}\)?[ -]\d{3}[ -]\d{4}")


def looks_personal(header: str, column: Text) -> bool:
    """Names, addresses, plates, contact details, dates of birth and narrative, by header or by content."""
    tokens = header_words(header)
    runs = [tokens[i : i + n] for n in (1, 2, 3) for i in range(len(tokens))]
    # The initials of an abbreviated header spell words by chance.
    phrases = {"".join(run) for run in runs if any(len(token) > 1 for token in run)} | {folded(header)}
    if phrases & word_list("personal"):
        return True
    others = set(tokens) - word_list("name") - word_list("filler")
    if set(tokens) & word_list("name") and (not others or others & word_list("person")) and not _is_numeric(column):
        return not others & word_list("count") or not _repeats(column)
    if any(folded(header) in (a + b, b + a) for a in word_list("name") for b in word_list("person")):
        return True
    if _repeats(column):
        return False
    sample = column.dictionary[:200].to_pylist()
    if phrases & word_list("narrative") and not _is_numeric(column):
        return True
    telling = sum(
        bool(_EMAIL.fullmatch(text) or _PLATE.fullmatch(text) or _PHONE.fullmatch(text)) or text.count(" ") >= 11
        for text in sample
    )
    return telling > len(sample) / 2


def _repeats(column: Text) -> bool:
    """A category's few labels come again and again, however long they are."""
    return len(column.dictionary) <= 0.5 * (len(column) - column.null_count)


def _is_numeric(column: Text) -> bool:
    return not any(re.search(r"[^\W\d_]", text) for text in columns.commonest(column, 20))
