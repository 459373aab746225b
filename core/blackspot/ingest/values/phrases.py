"""Known words inside longer labels, such as the bus in “Municipal Transit Bus (TTC)”."""

import re
from collections.abc import Container, Iterator
from functools import cache, lru_cache

from blackspot.ingest.vocabulary import aliases, vocabulary, word_list
from blackspot.records.spelling import folded, words
from blackspot.shipped import shipped_toml

# What follows one of these only qualifies what came before it, as in "Truck - Car Carrier".
_QUALIFIER = re.compile(r"\s[-–]\s|[(,:+（]|(?<=[^\x00-\u2e7f])-")
# Chinese and Japanese have no spaces, so each of their characters may start a word.
_UNIT = re.compile("[\u3041-\u30ff\u4e00-\u9fff]|[^\u3041-\u30ff\u4e00-\u9fff]+")
_LONGEST_PHRASE = 8
_LONGEST_LABEL = 200
_COMPOUND_START = 8  # a word this long is found at the start of a compound too, as in "Fußgängerunfall"


def _phrases(text: str, known: Container[str]) -> Iterator[str]:
    """The known phrases of a text, each as long as possible. What follows a negation is not looked at."""
    units = [unit for word in words(text[:_LONGEST_LABEL]) for unit in _UNIT.findall(word)]
    start = 0
    while start < len(units) and units[start] not in word_list("negation"):
        ends = range(min(len(units), start + _LONGEST_PHRASE), start, -1)
        end = next((end for end in ends if "".join(units[start:end]) in known), start + 1)
        key = "".join(units[start:end])
        if key in known and (end - start == len(units) or (len(key) > 1 and key not in word_list("only_alone"))):
            yield key
        start = end


@lru_cache(maxsize=4096)
def vehicle_named_in(label: str) -> str | None:
    """The one kind of vehicle that a label names. “Other” says too little, since “Other goods” is still a lorry."""
    known = vocabulary().values["vehicle_type"]
    parts = _QUALIFIER.split(label[:_LONGEST_LABEL])
    roles = vocabulary().values["casualty_class"]
    # "Car, Motorcycle" is two road users, and to read the first would deny the second.
    whole = {known.get(key) or roles.get(key) for key in map(folded, parts)} - {None, "other", "driver", "passenger"}
    for part in parts:
        if kinds := {known[key] for key in _phrases(part, known)} - {""}:
            kinds = kinds - {"other"} or kinds
            return kinds.pop() if len(kinds) == 1 and whole <= kinds else None
        if not word_list("negation").isdisjoint(words(part)):
            break
    return None


def is_just_a_vehicle(label: str) -> bool:
    """Whether a label is a vehicle's name, with at most a qualifier. “Bus stop” only mentions one."""
    name = _QUALIFIER.split(label[:_LONGEST_LABEL].lstrip("0123456789 .-–:)"))[0]
    return not vocabulary().values["vehicle_type"].keys().isdisjoint(map(folded, (label, name, *name.split("/"))))


@cache
def _crash_type_words() -> dict[str, str]:
    labels = vocabulary().values
    riders = {"bicycle": "involves_cyclist", "motorcycle": "involves_motorcycle"}
    on_foot = [*word_list("pedestrian_crash"), *aliases("involves_pedestrian")]
    return {
        **dict.fromkeys(word_list("vehicle_crash"), "vehicles"),
        **dict.fromkeys(word_list("animal"), "animal"),
        **{key: riders[kind] for key, kind in labels["vehicle_type"].items() if kind in riders},
        **dict.fromkeys(on_foot, "involves_pedestrian"),
    }


@cache
def _pedestrian_conflicts() -> frozenset[str]:
    """The whole labels that give a crash the conflict of a pedestrian, such as “Atropello y fuga”."""
    return frozenset(
        folded(label) for own in shipped_toml("crash-types.toml").values() for label in own.get("pedestrian", ())
    )


def is_loose_type(label: str) -> bool:
    """Whether a type of crash says that somebody was run over, but not for certain that they were on foot."""
    is_by_conflict = not any(_phrases(label, _crash_type_words())) and folded(label) in _pedestrian_conflicts()
    return is_by_conflict or folded(label) in word_list("only_alone")


@lru_cache(maxsize=4096)
def named_in_crash_type(label: str) -> frozenset[str]:
    """The flags of the road users that a type of crash names, and “vehicles” for a type that has no pedestrian."""
    known = _crash_type_words()
    found = {known[key] for key in _phrases(label, known)}
    if not found and len(words(label)) == 1:
        key = folded(label)[:_LONGEST_LABEL]
        starts = (key[:length] for length in range(_COMPOUND_START, len(key)))
        found = {known[start] for start in starts if start in known}
    if not found and folded(label) in _pedestrian_conflicts():
        found = {"involves_pedestrian"}
    return frozenset({"vehicles"} if "animal" in found and found <= {"animal", "vehicles"} else found)
