"""Knowing a layer's roads by the names and numbers that records give them, however those are spelt."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.layers.codes import NONE
from blackspot.records.spelling import words
from blackspot.store.queries.layers import Roads

_SPELLINGS = (
    *("rd road", "st street stre saint", "av ave aven avenue avenida avda", "ln lane", "dr drive driv", "pl place"),
    *("bd blvd boul boulevard", "cres crescent", "ct crt court", "sq square", "ter terr terrace", "trl trail"),
    *("hwy highway", "pkwy parkway", "expy expwy expressway", "gdns gardens", "mt mount", "cl close", "cir circle"),
    *("n north", "e east", "s south", "w west"),
)
_SHORTEST = {word: group.split()[0] for group in _SPELLINGS for word in group.split()}
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)$")
_NUMBER_AND_NAME = re.compile(r"([A-Z]{1,2}\d+(?:\(M\))?)[ ,-]+(.+)|(.+?) *\(([A-Z]{1,2} ?\d+)\)")


@dataclass(frozen=True, eq=False)
class RoadNames:
    """The layer's names and road numbers, numbered together. `of_links` has each link's name and two numbers."""

    numbers: dict[str, int]
    of_links: NDArray[np.intp]

    def numbered(self, names: Text) -> NDArray[np.intp]:
        return columns.spread(names, [self.number(name) for name in names.dictionary.to_pylist()], NONE)

    def number(self, name: str) -> int:
        """The road that a text names, as “Roundhay Rd”, “A58” or “A58 Roundhay Road” do, or NONE."""
        parts = sorted(filter(None, both.groups()), key=len) if (both := _NUMBER_AND_NAME.fullmatch(name)) else []
        keys = map(road_key, [name, *reversed(parts)])
        return next((self.numbers[key] for key in keys if key in self.numbers), NONE)


@lru_cache(maxsize=1)
def road_names(roads: Roads) -> RoadNames:
    numbers: dict[str, int] = {}

    def numbered(column: Text, texts: list[str]) -> NDArray[np.intp]:
        keys = map(road_key, texts)
        return columns.spread(column, [numbers.setdefault(key, len(numbers)) if key else NONE for key in keys], NONE)

    names, refs = columns.text_column(roads.names), columns.text_column(roads.numbers)
    several = [[*text.split(";"), ""] for text in refs.dictionary.to_pylist()]  # two routes may share a road
    found = [numbered(refs, [each[nth] for each in several]) for nth in range(2)]
    return RoadNames(numbers, np.column_stack([numbered(names, names.dictionary.to_pylist()), *found]))


def road_key(name: str) -> str:
    """A key that ignores case, accents and abbreviations: “W 49th St” is “West 49 Street”."""
    return "".join(_SHORTEST.get(word) or _ORDINAL.sub("", word) for word in words(name)).replace("strasse", "str")


def shares(one: NDArray[np.intp], other: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Whether each row of one table has a number, other than NONE, that the same row of the other has."""
    found = np.zeros(len(one), bool)
    for column in one.T:
        found |= (column != NONE) & (column[:, None] == other).any(axis=1)
    return found
