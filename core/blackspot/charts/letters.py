"""Names for deck.gl, which sets text one letter at a time from the left, with no joining and no marks."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise

_FROM_THE_RIGHT = re.compile(r"[\u0590-\u06ff]")
_RUNS = re.compile(r"[0-9A-Za-z\u0660-\u0669\u06f0-\u06f9]+(?:[ ./-][0-9A-Za-z]+)*|.")
_MIRRORED = {"(": ")", ")": "("}


@lru_cache(maxsize=4096)
def letter_by_letter(name: str) -> str:
    """The letters that show a name rightly, or "" for a script that cannot be set so, such as Devanagari."""
    name = "".join(filter(str.isprintable, unicodedata.normalize("NFC", name)))
    if _FROM_THE_RIGHT.search(name):
        joined = _joined("".join(letter for letter in name if unicodedata.category(letter) != "Mn"))
        name = "".join(_MIRRORED.get(run, run) for run in reversed(_RUNS.findall(joined)))
    if any(unicodedata.category(letter)[0] == "M" for letter in name):
        return ""
    return f" {name}" if name.startswith("@@") else name  # deck.gl would read that as an instruction


def _joined(text: str) -> str:
    """Each Arabic letter in the form that its neighbours call for."""
    forms = _forms()
    joins = [(a, "<initial>") in forms and (b, "<final>") in forms for a, b in pairwise(text)]
    kinds = {(True, True): "<medial>", (True, False): "<final>", (False, True): "<initial>"}
    sides = zip([False, *joins], [*joins, False], strict=True)
    return "".join(forms.get((letter, kinds.get(side, "")), letter) for letter, side in zip(text, sides, strict=False))


@cache
def _forms() -> dict[tuple[str, str], str]:
    """Unicode's presentation forms, by letter and position."""
    described = {chr(code): unicodedata.decomposition(chr(code)).split() for code in range(0xFB50, 0xFEFD)}
    return {(chr(int(parts[1], 16)), parts[0]): form for form, parts in described.items() if len(parts) == 2}
