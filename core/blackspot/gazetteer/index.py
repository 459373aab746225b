"""Matching typed words to many names at once, whatever their order, case, accents and abbreviations."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from blackspot.records.spelling import words
from blackspot.shipped import shipped_toml

_WORDS = shipped_toml("street-words.toml")
BETWEEN = frozenset(_WORDS["between"])
_ENDING = re.compile(rf"(?<=\w\w)({'|'.join(_WORDS['endings'])})\b")
_APOSTROPHE, _SIGN = re.compile("['’`]"), re.compile(r"[^\w ]")
_ROAD_NUMBER = r" ([a-z]{1,2}) (\d)", r" \1\2"  # “B 96” and “N-340” are one word each


def _spaced(text: str) -> str:
    return _ENDING.sub(r" \1", _SIGN.sub(" ", " ".join(words(_APOSTROPHE.sub("", text)))))


def terms(text: str) -> list[str]:
    """A name's words as they are compared."""
    return re.sub(*_ROAD_NUMBER, " " + " ".join(_spaced(text).split())).split()


def spellings(term: str) -> set[str]:
    """The whole words that a typed one stands for. “Mueller” may be “Müller” on a keyboard without the letter."""
    alike = {word for group in _WORDS["alike"] if term in group for word in group}
    return {term, re.sub("(?<=[aou])e", "", term) if len(term) > 4 else term, *alike}


def words_left(typed: Sequence[str], name: str) -> int | None:
    """How many words of a name were not typed. None unless each typed word is a different whole word of it."""
    left = terms(name)
    for term in sorted(typed, key=lambda term: term not in left):
        if not (found := [term] if term in left else sorted(spellings(term).intersection(left))):
            return None
        left.remove(found[0])
    return len(left)


@dataclass(frozen=True, eq=False)
class NameIndex:
    """Names as their terms, with a space on each side of every term."""

    texts: pa.Array

    @classmethod
    def of(cls, names: pa.Array | np.ndarray | Sequence[str]) -> "NameIndex":
        """Each distinct word is normalised once, since a few thousand make up most names."""
        split = pc.utf8_split_whitespace(pa.array(names, pa.string()).fill_null(""))
        coded = split.flatten().dictionary_encode()
        spaced = pa.array([" ".join(_spaced(word).split()) for word in coded.dictionary.to_pylist()], pa.string())
        own = spaced.take(coded.indices)
        is_word = pc.not_equal(own, "")
        offsets = np.append(0, np.cumsum(is_word.to_numpy(zero_copy_only=False)))[split.offsets.to_numpy()]
        joined = pc.binary_join(pa.ListArray.from_arrays(offsets.astype(np.int32), own.filter(is_word)), " ")
        return cls(pc.replace_substring_regex(pc.binary_join_element_wise("", joined, "", " "), *_ROAD_NUMBER))

    def matches(self, typed: Sequence[str], most: int, weights: np.ndarray | None = None) -> list[tuple[int, bool]]:
        """The rows in which each typed word begins a word, and whether all were whole.

        Whole words come first, then the heaviest rows, and then the shortest.
        A number is always whole, as the A58 is no part of the A580.
        """
        rows, texts, is_whole = np.arange(len(self.texts)), self.texts, np.ones(len(self.texts), bool)
        for term in sorted(set(typed), key=len, reverse=True):
            whole = f" (?:{'|'.join(spellings(term))}) "  # terms hold only letters and digits
            # Chinese and Japanese are written without spaces, so a word may begin anywhere.
            begun = whole if term[-1].isdigit() else f"{whole}|{'' if term[0] >= chr(0x2E80) else ' '}{term}"
            found = _holding(texts, begun)
            rows, texts = rows[found], texts.filter(found)
            is_whole = is_whole[found] & _holding(texts, whole)
        lengths = pc.count_substring(texts, " ").to_numpy()
        best = np.lexsort((lengths, *([] if weights is None else [-weights[rows]]), ~is_whole))[:most]
        return list(zip(rows[best].tolist(), is_whole[best].tolist(), strict=True))


def _holding(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)
