"""Telling a motorway by its road class, in any of the languages of data/motorways.toml."""

from functools import cache

from blackspot.records.spelling import words
from blackspot.shipped import shipped_toml


def is_motorway(road_class: str) -> bool:
    spaced = _spaced(road_class)
    return any(sign in spaced for sign in _signs())


@cache
def _signs() -> list[str]:
    return [_spaced(word) for word in shipped_toml("motorways.toml")["words"]]


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "
