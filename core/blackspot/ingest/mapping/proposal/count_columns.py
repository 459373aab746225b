"""Recognising columns of casualty counts, which sources split by road user and by when the count was taken."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.mapping.profile import MAPPABLE
from blackspot.ingest.mapping.proposal.redundant_columns import counts_more
from blackspot.ingest.reading.sheet import Sheet
from blackspot.ingest.severity import COUNTS, FLAGS
from blackspot.ingest.values.categories import Meanings, meanings_of, without_missing
from blackspot.ingest.values.numbers import read_numbers
from blackspot.ingest.vocabulary import aliases, fields_for_header, has_word, header_words, vocabulary, word_list
from blackspot.records.fields import INVOLVEMENT_FLAGS
from blackspot.records.spelling import folded

_THIRTY_DAYS, _UNSTATED, _FIRST_DAY = range(3)  # the fullest count first
_USUAL_MOST_KILLED, _USUAL_MOST_INJURED = 6, 12  # medians past these are of something else
_AROUND_A_NAME = " ,;:=/|.-，；：、人名명"  # marks, and the words that East Asian languages count people with
# Other ways to split a count than by road user.
_SPLITS = (("male", "female"), ("child", "adult", "elderly"))
_MOST_TEXTS, _LONGEST_TEXT = 2000, 120


@dataclass(frozen=True)
class CountColumn:
    """What a column counts. `group` is empty for everyone, or else the flag, role, sex or age of those counted."""

    field: str
    group: str
    period: int
    is_addend: bool


@lru_cache(maxsize=4096)
def count_column_named(header: str) -> CountColumn | None:
    """Read what a header such as “No. of pedestrians killed (30 days)” or “CONDHERIDO” counts."""
    header = re.sub(r"(?i)\b(?:no\.|n\.?[º°])", " ", header)
    if vocabulary().values["severity"].get(folded(header)) == "damage_only":
        return None  # "No injury" counts the unhurt
    ignored = word_list("filler") | word_list("crash")
    tokens = [token for token in header_words(header) if token not in ignored]
    # "No" stands for "number", except where it is part of a known header such as "no hospitalizados".
    return _parsed("".join(tokens)) or _parsed("".join(token for token in tokens if token not in word_list("count")))


def _parsed(key: str) -> CountColumn | None:
    period = _UNSTATED
    for kind, when in (("thirty_days", _THIRTY_DAYS), ("first_day", _FIRST_DAY)):
        for word in sorted(word_list(kind), key=len, reverse=True):
            if key.endswith(word):
                key, period = key.removesuffix(word), when
    for word, group in (entry for entry in _groups() if entry[0] in key):
        for rest in (key.removeprefix(word), key.removesuffix(word)):
            if field := vocabulary().addends.get(rest):
                return CountColumn(field, group, period, is_addend=True)
            if field := next((f for f in vocabulary().headers.get(rest, ()) if f in (*COUNTS, "casualty_count")), None):
                return CountColumn(field, group, period, is_addend=False)
    return None


@lru_cache(maxsize=1)
def _groups() -> list[tuple[str, str]]:
    everyone = {"", *word_list("everyone"), *aliases("casualty_count"), *(w for w in word_list("count") if len(w) > 2)}
    return [
        *((word, "") for word in sorted(everyone)),
        *((word, flag) for flag in INVOLVEMENT_FLAGS for word in aliases(flag)),
        *((word, word) for word in sorted(word_list("group"))),
        *((word, sex) for word, sex in vocabulary().values["sex"].items() if len(word) > 1 and sex in _SPLITS[0]),
        *((word, part) for split in _SPLITS for part in split for word in sorted(word_list(part))),
    ]


def names_a_role(header: str) -> bool:
    """Whether a header is about some of a crash's people only, such as its drivers or its pedestrians."""
    named = {field for word in header_words(header) for field in fields_for_header(word)}
    return has_word(header, "group") or not named.isdisjoint(INVOLVEMENT_FLAGS)


def guess_count_columns(sheet: Sheet) -> dict[str, list[str]]:
    """Guess the columns of casualty counts: for each field, the headers whose numbers add up to it."""
    counts: dict[str, dict[str, CountColumn]] = defaultdict(dict)
    found: dict[str, list[str]] = defaultdict(list)
    abbreviated = _abbreviated(sheet)
    for header, column in sheet.columns.items():
        if fields := _fields_in_words(column):
            for field in fields:
                found.setdefault(field, [header])
        elif (kind := count_column_named(header) or abbreviated.get(header)) is None:
            continue
        elif holds_counts(column):
            if is_too_large(read_numbers(column), kind.field):
                continue
            counts[kind.field][header] = kind
            if kind.group in INVOLVEMENT_FLAGS and column.null_count < len(column):
                found[kind.group].append(header)
        elif kind.field in FLAGS and not kind.group and _holds_flags(column):
            found.setdefault(FLAGS[kind.field], [header])
    # Where 1 and 2 are plainly yes and no under one header, they are so under its neighbours, whichever is commoner.
    is_coded = any(count_column_named(header) and _says_two_for_no(column) for header, column in sheet.columns.items())
    for field, every in counts.items():
        kinds = {h: kind for h, kind in every.items() if not (is_coded and _holds_one_and_two(sheet.columns[h]))}
        if kinds and (headers := _to_add_up(sheet, field, kinds)):
            found[field] = headers
    return dict(found)


def _abbreviated(sheet: Sheet) -> dict[str, CountColumn]:
    """Headers such as “SI” and “nbh”, which count casualties only beside the others of their set."""
    ignored = word_list("count") | word_list("filler")
    keys = {"".join(word for word in header_words(h) if word not in ignored): h for h in sheet.columns}
    present = {*keys, *(kind.field for header in sheet.columns if (kind := count_column_named(header)))}
    return {
        keys[key]: CountColumn(field, "", _UNSTATED, is_addend=False)
        for letters in vocabulary().letters
        if letters.field == "counts" and present >= set(letters.needs)
        for key, field in letters.values.items()
        if key in keys
    }


def is_too_large(numbers: NDArray[np.number], field: str) -> bool:
    """Whether numbers are ages, codes or serial numbers, not casualties. Most fatal crashes kill one or two."""
    above_nought = numbers[(numbers > 0) & (numbers != 99) & (numbers != 999)]
    if len(above_nought) < 2:
        return False
    if field != "killed":
        return bool(np.median(above_nought) > _USUAL_MOST_INJURED)
    is_seldom_few = len(above_nought) >= 8 and np.mean(above_nought <= 2) < 0.4
    return bool(is_seldom_few or np.median(above_nought) > _USUAL_MOST_KILLED)


@lru_cache(maxsize=4096)
def _counts_in_words(text: str) -> dict[str, int] | None:
    """What “死亡1;受傷0” or “1 killed, 2 injured” counts. None unless every word of it is understood."""
    first, *rest = re.split(r"(\d{1,3})", text[:_LONGEST_TEXT])
    numbers, names = rest[::2], rest[1::2]
    if folded(first):
        *names, last = first, *names
        if not numbers or folded(last.strip(_AROUND_A_NAME)) not in word_list("count") | {""}:
            return None
    found: dict[str, int] = defaultdict(int)
    for number, name in zip(numbers, names, strict=True):
        kind = count_column_named(name.strip(_AROUND_A_NAME)) if folded(name) else None
        if kind is None or len(text) > _LONGEST_TEXT:
            return None
        found[kind.field] += int(number)
    return dict(found) or None


def _fields_in_words(column: Text) -> list[str]:
    """The counts that a column of text holds, if nearly all of its cells hold some."""
    if len(column.dictionary) > _MOST_TEXTS or not any(map(_counts_in_words, column.dictionary[:5].to_pylist())):
        return []
    told = without_missing(column, Meanings())
    if columns.share(told, lambda text: _counts_in_words(text) or _says_unhurt(text)) < 0.8:
        return []
    counts = {text: found for text in told.dictionary.to_pylist() if (found := _counts_in_words(text))}
    return [] if _are_coded_labels(counts) else sorted({field for found in counts.values() for field in found})


def _are_coded_labels(counts: dict[str, dict[str, int]]) -> bool:
    """In “1 Fatal”, “2: Serious” and “Slight (3)” the numbers are codes: each label has its own, and no other."""
    pairs = {pair for found in counts.values() for pair in found.items()}
    is_one_for_one = len(pairs) == len(dict(pairs)) == len({number for _, number in pairs})
    return is_one_for_one and all(len(found) == 1 for found in counts.values())


def _says_unhurt(text: str) -> bool:
    return text == "0" or vocabulary().values["severity"].get(folded(text)) == "damage_only"


def counted_in_words(column: Text, field: str) -> Text:
    """A column with its counts in words turned into the numbers of one field. “2 injured” says that none died."""
    texts = column.dictionary.to_pylist() if len(column.dictionary) <= _MOST_TEXTS else []
    counts = [None if text.isdigit() else _counts_in_words(text) for text in texts]
    if not any(counts):
        return column
    pairs = zip(texts, counts, strict=True)
    return columns.recoded(column, [str(n.get(field, 0)) if n else "0" if _says_unhurt(t) else t for t, n in pairs])


def _to_add_up(sheet: Sheet, field: str, kinds: dict[str, CountColumn]) -> list[str]:
    whole = [header for header, kind in kinds.items() if not kind.group and not kind.is_addend]
    if not whole:
        period = min(kind.period for kind in kinds.values())
        return _parts_of_everyone({header: kind.group for header, kind in kinds.items() if kind.period == period})
    whole.sort(key=lambda header: (sheet.columns[header].null_count == len(sheet), kinds[header].period))
    chosen = whole[:1]
    for header in whole[1:] if field == "killed" else ():
        if kinds[header] == kinds[whole[0]] and counts_more(sheet.columns[header], sheet.columns[chosen[0]]):
            chosen = [header]
    early = [header for header in whole[1:] if kinds[header].period > kinds[whole[0]].period == _THIRTY_DAYS]
    # Italy's count at 30 days leaves out those who died on the first day, while Spain's includes them.
    if field == "killed" and early:
        first, later = (read_numbers(sheet.columns[header]) for header in (early[0], whole[0]))
        if np.sum(first > later) > 0.5 * np.sum(first > 0):
            chosen.append(early[0])
    return chosen + [header for header, kind in kinds.items() if kind.is_addend and not kind.group]


def _parts_of_everyone(groups: dict[str, str]) -> list[str]:
    """The headers of one way of splitting a count that takes in everyone, and nobody twice."""
    sexes, ages = ({h: group for h, group in groups.items() if group in split} for split in _SPLITS)
    roles = {h: group for h, group in groups.items() if h not in sexes and h not in ages}
    # Pedestrians and cyclists alone are not everyone, and a crash that hurt none of them may have hurt others.
    if len(set(roles.values())) > 1 and set(roles.values()) - set(INVOLVEMENT_FLAGS):
        return list(roles)
    # One part more, as in “men, women, children” or “male, female, other”, may or may not overlap with the rest.
    if set(roles.values()) - set(INVOLVEMENT_FLAGS):
        return []
    if {"child", "adult"} <= set(ages.values()):
        return list(ages)
    return list(sexes) if len(set(sexes.values())) == len(sexes) == 2 and not ages else []


def holds_counts(column: Text) -> bool:
    """Whether a column's values can be counts. An empty column's can, as some sources leave a cell blank for zero."""
    column = without_missing(column, Meanings(missing=("-1",)))
    if column.null_count == len(column):
        return True
    if columns.share(column, lambda text: re.fullmatch(r"\d{1,4}(?:[.,]0+)?", text)) < 0.5:
        return False
    return not _says_two_for_no(column)


def _holds_one_and_two(column: Text) -> bool:
    return len(column) >= 5 and len(column.dictionary) <= 4 and bool(np.isin(read_numbers(column), (1, 2)).all())


def _says_two_for_no(column: Text) -> bool:
    return _holds_one_and_two(column) and bool(np.mean(read_numbers(column) == 2) > 0.6)


def _holds_flags(column: Text) -> bool:
    found = meanings_of(column.dictionary.to_pylist(), MAPPABLE["any_killed"], Meanings())
    return None not in found


def looks_like_a_count(header: str, column: Text) -> bool:
    """Whether a column seems to count casualties, though its header is too unclear to add it to the others."""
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
