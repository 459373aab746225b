"""Normalising text, so that words compare equal whatever their case, accents or punctuation."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

from blackspot.errors import ChoiceError

_WORD = re.compile(r"(?<![^\s(])-?\d+(?:[.,]\d+)*(?![^\W_])|[^\W_]+|[<>+]")
# Letters that Unicode does not take apart, as they are typed on a keyboard that lacks them.
_PLAIN_LETTERS = {"ł": "l", "ø": "o", "đ": "d", "ı": "i", "ħ": "h"}
# Here what Unicode would take off makes another letter: Cyrillic й and ї, voiced kana, and Korean syllables.
_WHOLE_LETTERS = re.compile("[йї\u3041-\u30ff\uac00-\ud7a3]")


class _Unaccented(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        letter = chr(code).casefold()
        if not _WHOLE_LETTERS.match(letter):
            parts = unicodedata.normalize("NFKD", chr(code))
            bare = "".join(part for part in parts if not unicodedata.combining(part)).casefold()
            letter = _PLAIN_LETTERS.get(bare, bare)
        self[code] = letter
        return letter


_UNACCENTED = _Unaccented()


def words(text: str) -> list[str]:
    """The words of a text, without case, accents or punctuation. Signs stay: -1 is not 1, nor <18 the same as >18."""
    text = text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).translate(_UNACCENTED)
    return [text] if text.isalpha() else _WORD.findall(text)


def folded(text: str) -> str:
    """A key that is equal for spellings that differ only in case, accents, spacing or punctuation."""
    if text.isascii() and (letters := text.replace(" ", "")).isalpha():  # most labels, at a fifth of the cost
        return letters.lower()
    return "".join(words(text))


def not_on_offer(what: str, given: str, choices: Iterable[str]) -> ChoiceError:
    """The error for a name that is not among `choices`, listing them, or the nearest when there are many."""
    names = list(choices)
    if not names:
        return ChoiceError(f"There is no {what} “{given}”, nor any other yet.")
    shown = names if len(names) <= 15 else get_close_matches(given, names, n=8, cutoff=0)
    return ChoiceError(
        f"There is no {what} “{given}”. Choose from: {', '.join(shown)}{'' if shown is names else ', …'}"
    )
