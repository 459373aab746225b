"""What the rules for conflicts need besides the records: the side of the road, and what a source's crash types mean."""

from collections.abc import Collection, Mapping
from functools import cache

import numpy as np

from blackspot.geo.regions import AT_SEA, country_code, zone_shares
from blackspot.ingest.conflicts import Context, rules
from blackspot.ingest.mapping.profile import Profile
from blackspot.ingest.values.categories import without_code
from blackspot.records.fields import FIELDS, Level
from blackspot.records.spelling import folded, words
from blackspot.shipped import shipped_toml
from blackspot.store.engine import Connection
from blackspot.store.sql import quoted

_PLACES_ASKED, _NEARLY_ALL = 200, 0.98


def context_of(connection: Connection, columns: Mapping[Level, Collection[str]], profile: Profile) -> Context:
    """The context of the records in the table `crash`."""
    stated = {folded(label): meaning for label, meaning in profile.crash_types.items()}
    types = {}
    for name in (name for name in rules()["type_columns"] if name in columns["crash"]):
        found = connection.execute(f"SELECT own::VARCHAR FROM (SELECT DISTINCT {quoted(name)} AS own FROM crash)")
        labels = sorted(label for (label,) in found.fetchall() if label is not None)
        meanings = {label: stated.get(folded(label), type_named(label)) for label in labels}
        types[name] = {label: meaning for label, meaning in meanings.items() if meaning}
    has_turns = any({"left_turn", "right_turn"} & set(own.values()) for own in types.values())
    matters = has_turns or "manoeuvre" in columns.get("vehicle", ())
    return Context(_traffic_side(connection, profile) if matters else None, types)


def _traffic_side(connection: Connection, profile: Profile) -> str | None:
    """As the profile says, or else in the countries of nearly all the places, or else in its time zone's country."""
    if profile.traffic_side:
        return profile.traffic_side
    places = connection.execute(f"""SELECT longitude, latitude FROM crash WHERE longitude + latitude NOT NULL
                                    ORDER BY hash(longitude, latitude) LIMIT {_PLACES_ASKED}""").fetchall()
    zones = zone_shares(*np.array(places, dtype=np.float64).reshape(-1, 2).T)
    zones.pop(AT_SEA, None)
    shares = {"left": 0.0, "right": 0.0}
    for zone, share in (zones or {profile.time_zone or "": 1}).items():
        if country := country_code(zone):
            shares["left" if country in rules()["keeps_left"] else "right"] += share
    return next((side for side, share in shares.items() if share > _NEARLY_ALL * sum(shares.values())), None)


def type_named(label: str) -> str | None:
    """What a source's label for a type of crash means, in any shipped language."""
    known = _types()
    return known.get(type_key(label)) or known.get(type_key(without_code(label)))


def type_key(label: str) -> str:
    return "".join(word for word in words(label) if word not in _fillers())


@cache
def _languages() -> list[dict[str, list[str]]]:
    return list(shipped_toml("crash-types.toml").values())


@cache
def _fillers() -> frozenset[str]:
    return frozenset(word for own in _languages() for filler in own.get("filler", ()) for word in words(filler))


@cache
def _types() -> dict[str, str]:
    own = {type_key(label): value for value, word in FIELDS["conflict"].values.items() for label in (value, word)}
    lists = (item for language in _languages() for item in language.items() if item[0] != "filler")
    return own | {type_key(label): meaning for meaning, labels in lists for label in labels}
