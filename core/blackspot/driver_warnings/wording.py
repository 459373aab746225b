"""What drivers are told, from the templates in data/driver_warnings/, in each language."""

import re
import tomllib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from blackspot.driver_warnings.pack import HIGH, RAISED, Message, When
from blackspot.errors import ChoiceError, FileError
from blackspot.records.spelling import folded, not_on_offer
from blackspot.shipped import DATA_FOLDER, shipped_toml

FOLDER = DATA_FOLDER / "driver_warnings"
TEMPLATES = FOLDER / "wording.toml"
LONGEST_TEXT = 300
LONGEST_SPOKEN = 160  # about ten seconds of speech, by when the spot is reached
_SLIPPERY = {"wet", "rain", "snow", "ice"}
_NO_ADVICE = {"serious", "single", "pile_up"}  # their templates say what happens, and not what to do

Texts = dict[str, dict[str, str]]


@dataclass(frozen=True)
class Hazard:
    """A danger, by its `key` in the templates. One with no template is "recorded", with the police's `text`."""

    key: str
    text: str = ""


@cache
def _hazards() -> dict[str, dict[str, str]]:
    fields = shipped_toml(FOLDER / "hazards.toml")
    return {name: {folded(v): key for key, values in keys.items() for v in values} for name, keys in fields.items()}


def hazard_of(column: str, value: str) -> Hazard | None:
    """The hazard that a field's value names, or None if it names no danger."""
    key = _hazards().get(column, {}).get(folded(value))
    if key is None and column in ("collision_type", "cause") and any(map(str.isalpha, value)):
        return Hazard("recorded", value) if len(value) <= LONGEST_SPOKEN // 2 else None
    return Hazard(key) if key and key != "nothing" else None


def describes_crashes(column: str) -> bool:
    return column in _hazards()


def speakable(road: str) -> str:
    """A road's name without what a voice would spell out: "Roundhay Road (A58)" is "Roundhay Road"."""
    return " ".join(re.sub(r"(?<=\S) +\(.*?\)|[][(){}<>/\\|;&_]", " ", road).split())


def read_amendments(path: Path) -> str:
    try:
        return amendments_in(path.name, path.read_bytes())
    except OSError as error:
        raise FileError(f"{path} cannot be read: {error.strerror}. Check the name of the wording's file.") from error


def amendments_in(name: str, data: bytes) -> str:
    """Decode amended wording. It must be Unicode, as a guessed encoding could garble what drivers are told."""
    try:
        return data.decode("utf-16" if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError:
        raise FileError(f"{name} is not in UTF-8. Save it again with that encoding.") from None


@dataclass(frozen=True)
class Wording:
    """The templates for each language, in the sections `page`, `advice` and `reason`."""

    languages: dict[str, Texts]

    @classmethod
    def amended(cls, toml: str = "") -> "Wording":
        """The shipped templates, with any texts that `toml` gives. A new language must give them all."""
        languages = shipped_toml(TEMPLATES)
        try:
            changes = tomllib.loads(toml)
        except tomllib.TOMLDecodeError as error:
            raise FileError(f"The wording is not valid TOML: {error}") from error
        model = languages["en"]
        for code, sections in changes.items():
            if not (2 <= len(code) <= 3 and code.isascii() and code.isalpha() and code.islower()):
                raise FileError(f"The wording's “{code}” is not a language code. Use sections such as [en.advice].")
            languages[code] = _merged(code, model, languages.get(code, {}), sections)
        return cls(languages)

    def require(self, language: str) -> None:
        if language not in self.languages:
            raise ChoiceError(f"There is no wording in “{language}”. Choose from {', '.join(self.languages)}.")

    def by_level(self) -> dict[int, dict[str, Message]]:
        return {
            level: {
                code: Message(advice=texts["advice"][advice], reason=texts["reason"][reason])
                for code, texts in self.languages.items()
            }
            for level, advice, reason in ((RAISED, "care", "raised"), (HIGH, "slow", "high"))
        }

    def of_rule(self, when: When, hazards: Iterable[Hazard], own_words: dict[str, str]) -> dict[str, Message]:
        """A rule's message in each language. `own_words` are an expert's, and replace the advice."""
        dangers, reasons, said = list(hazards), _reasons(when), {}
        if all(hazard.key in _NO_ADVICE for hazard in dangers):
            dangers.insert(0, Hazard("slow"))
        for code, texts in self.languages.items():
            advice = " ".join(texts["advice"][hazard.key].replace("{}", hazard.text) for hazard in dangers)
            listed = ", ".join(texts["reason"][key] for key in reasons)
            said[code] = Message(
                advice=_as_a_sentence(own_words.get(code, "")) or advice,
                reason=listed and texts["reason"]["applies"].replace("{}", listed),
            )
        return said


def _as_a_sentence(words: str) -> str:
    """Without a full stop, speech runs on into the reason."""
    return f"{words}." if words[-1:].isalnum() else words


def _reasons(when: When) -> list[str]:
    keys = {
        "weather": "slippery" if set(when.get("weather", ())) <= _SLIPPERY else "weather",
        "light": "dark" if when.get("light") == ("dark",) else "time",
        "month": "season",
        "day": "day",
        "hour": "time",
        "age": "driver",
        "sex": "driver",
        "visitor": "visitor" if when.get("visitor") == ("yes",) else "driver",
    }
    if "hour" in when:
        del keys["day"]  # "at this time" covers it, in fewer seconds
    return list(dict.fromkeys(key for fact, key in keys.items() if fact in when))


def _merged(code: str, model: Texts, shipped: Texts, changes: Any) -> Texts:
    if not isinstance(changes, dict) or not all(isinstance(texts, dict) for texts in changes.values()):
        raise FileError(f"The wording of “{code}” must be in sections, such as [{code}.advice].")
    for section, texts in changes.items():
        if section not in model:
            raise not_on_offer("section of the wording", section, model)
        for key, text in texts.items():
            if key not in model[section]:
                raise not_on_offer(f"text in [{code}.{section}]", key, model[section])
            if not isinstance(text, str) or not text.strip() or len(text) > LONGEST_TEXT:
                raise FileError(f"{code}.{section}.{key} must be a text of 1 to {LONGEST_TEXT} characters.")
            if "{}" in model[section][key] and "{}" not in text:
                raise FileError(f"{code}.{section}.{key} must keep its {{}}, which is filled in.")
    merged = {section: shipped.get(section, {}) | changes.get(section, {}) for section in model}
    # Wordings written for 0.1.0 lack these. Their roads are spoken with no words around them.
    later = {"sound_check": model["page"]["sound_check"], "on_road": "{}.", "at_junction": "{}.", "and": ","}
    merged["page"] = later | merged["page"]
    if missing := [f"{section}.{key}" for section in model for key in model[section] if key not in merged[section]]:
        raise FileError(f"The new language “{code}” lacks {len(missing)} texts, such as {missing[0]}. Give them all.")
    return merged
