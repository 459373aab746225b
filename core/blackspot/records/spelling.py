"""Comparing words as people type them."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

from blackspot.errors import ChoiceError

_WORD = re.compile(r"(?<![^\s(])-?\d+(?:[.,]\d+)*(?![^\W_])|[^\W_]+|[<>+]")


def words(text: str) -> list[str]:
    """The words of a text, without case, accents or punctuation. Signs stay: -1 is not 1, nor <18 the same as >18."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return _WORD.findall(text.casefold())


def folded(text: str) -> str:
    """A key that is equal for spellings that differ only in case, accents, spacing or punctuation."""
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
