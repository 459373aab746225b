"""Columns that count the dead and injured, which sources split by road user and by when the count was taken."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.mapping.profile import MAPPABLE
from blackspot.ingest.mapping.twins import counts_more
from blackspot.ingest.reading.sheet import Sheet
from blackspot.ingest.severity import COUNTS, FLAGS
from blackspot.ingest.values.categories import Meanings, meanings_of, without_missing
from blackspot.ingest.values.numbers import read_numbers
from blackspot.ingest.vocabulary import aliases, header_words, vocabulary, word_list
from blackspot.records.fields import INVOLVEMENT_FLAGS
from blackspot.records.spelling import folded

_THIRTY_DAYS, _UNSTATED, _FIRST_DAY = range(3)  # the fullest count first


@dataclass(frozen=True)
class Tally:
    """`group` is empty for a count of everyone; otherwise it is the flag of the road users counted, or their word."""

    field: str
    group: str
    period: int
    is_addend: bool


@lru_cache(maxsize=4096)
def tally_named(header: str) -> Tally | None:
    """What “No. of pedestrians killed (30 days)” or “CONDHERIDO” counts."""
    header = re.sub(r"(?i)\b(?:no\.|n\.?[º°])", " ", header)
    if vocabulary().values["severity"].get(folded(header)) == "damage_only":
        return None  # "No injury" counts the unhurt
    tokens = [token for token in header_words(header) if token not in word_list("filler") | word_list("crash")]
    # "No" stands for "number", except where it is part of a known header such as "no hospitalizados".
    return _tally("".join(tokens)) or _tally("".join(token for token in tokens if token not in word_list("count")))


def _tally(key: str) -> Tally | None:
    period = _UNSTATED
    for kind, when in (("thirty_days", _THIRTY_DAYS), ("first_day", _FIRST_DAY)):
        for word in sorted(word_list(kind), key=len, reverse=True):
            if key.endswith(word):
                key, period = key.removesuffix(word), when
    for word, group in _groups():
        for rest in (key.removeprefix(word), key.removesuffix(word)):
            if field := vocabulary().addends.get(rest):
                return Tally(field, group, period, is_addend=True)
            if field := next((f for f in vocabulary().headers.get(rest, ()) if f in (*COUNTS, "casualty_count")), None):
                return Tally(field, group, period, is_addend=False)
    return None


@lru_cache(maxsize=1)
def _groups() -> list[tuple[str, str]]:
    everyone = {"", *word_list("everyone"), *aliases("casualty_count"), *(w for w in word_list("count") if len(w) > 2)}
    return [
        *((word, "") for word in sorted(everyone)),
        *((word, flag) for flag in INVOLVEMENT_FLAGS for word in aliases(flag)),
        *((word, word) for word in sorted(word_list("group"))),
    ]


def guess_tallies(sheet: Sheet) -> dict[str, list[str]]:
    """By field, the headers whose numbers add up to it."""
    counts: dict[str, dict[str, Tally]] = defaultdict(dict)
    found: dict[str, list[str]] = defaultdict(list)
    for header, column in sheet.columns.items():
        if (tally := tally_named(header)) is None:
            continue
        if holds_counts(column):
            counts[tally.field][header] = tally
            if tally.group in INVOLVEMENT_FLAGS and column.null_count < len(column):
                found[tally.group].append(header)
        elif tally.field in FLAGS and not tally.group and _holds_flags(column):
            found.setdefault(FLAGS[tally.field], [header])
    for field, tallies in counts.items():
        if headers := _to_add_up(sheet, field, tallies):
            found[field] = headers
    return dict(found)


def _to_add_up(sheet: Sheet, field: str, tallies: dict[str, Tally]) -> list[str]:
    whole = [header for header, tally in tallies.items() if not tally.group and not tally.is_addend]
    if not whole:
        period = min(tally.period for tally in tallies.values())
        parts = [header for header, tally in tallies.items() if tally.period == period]
        # Pedestrians and cyclists alone are not everyone, and a crash that hurt none of them may have hurt others.
        groups = {tallies[header].group for header in parts}
        return parts if len(groups) > 1 and groups - set(INVOLVEMENT_FLAGS) else []
    whole.sort(key=lambda header: (sheet.columns[header].null_count == len(sheet), tallies[header].period))
    chosen = whole[:1]
    for header in whole[1:] if field == "killed" else ():
        if tallies[header] == tallies[whole[0]] and counts_more(sheet.columns[header], sheet.columns[chosen[0]]):
            chosen = [header]
    early = [header for header in whole[1:] if tallies[header].period > tallies[whole[0]].period == _THIRTY_DAYS]
    # Italy's count at 30 days leaves out those who died on the first day, while Spain's includes them.
    if field == "killed" and early:
        first, later = (read_numbers(sheet.columns[header]) for header in (early[0], whole[0]))
        if np.sum(first > later) > 0.5 * np.sum(first > 0):
            chosen.append(early[0])
    return chosen + [header for header, tally in tallies.items() if tally.is_addend and not tally.group]


def holds_counts(column: Text) -> bool:
    """An empty column does: some sources leave a cell blank for nought."""
    column = without_missing(column, Meanings(missing=("-1",)))
    if column.null_count == len(column):
        return True
    if columns.share(column, lambda text: re.fullmatch(r"\d{1,4}(?:[.,]0+)?", text)) < 0.5:
        return False
    numbers = read_numbers(column)
    is_coded = np.isin(numbers, (1, 2)).all() and len(numbers) >= 5 and np.mean(numbers == 2) > 0.6  # 2 for "no"
    return not is_coded


def _holds_flags(column: Text) -> bool:
    found = meanings_of(column.dictionary.to_pylist(), MAPPABLE["any_killed"], Meanings())
    return None not in found


def looks_like_a_tally(header: str, column: Text) -> bool:
    """A count of casualties of some sort, though its header is not known well enough to add it to the others."""
    tokens = header_words(header)
    named = any(set(vocabulary().headers.get(token, ())) & set(COUNTS) for token in tokens if len(token) > 3)
    return named and len(column.dictionary) <= 40 and holds_counts(column) and bool((read_numbers(column) > 0).any())


def counts_crashes(sheet: Sheet) -> str | None:
    """The header of a column that says how many crashes a row stands for, if some row stands for several."""
    for header, column in sheet.columns.items():
        tokens = [token for token in header_words(header) if token not in word_list("filler") | word_list("count")]
        if "".join(tokens) in word_list("crashes") and len(sheet):
            numbers = read_numbers(column, large=True)
            if np.isfinite(numbers).mean() > 0.9 and np.nanmax(numbers) > 1:
                return header
    return None
