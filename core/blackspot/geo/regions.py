"""Which time zone and country a place is in. The boundaries are tzfpy's, and the names the time zone database's."""

import re
from collections import Counter
from functools import cache
from importlib.resources import files

import numpy as np
import tzfpy
from numpy.typing import NDArray

AT_SEA = ""
_PLACES_ASKED = 500
_FOR_SORTING = re.compile(r"(.*) \((North|South|American)\)")
_TAKES_THE_ARTICLE = re.compile(
    r"^(?:United |Netherlands|Philippines|Bahamas|Gambia|Maldives|Isle )|Republic$|Islands$"
)


def clock_zone_at(longitude: float, latitude: float) -> str:
    """The IANA name of the zone. On the open sea it is a nautical one, such as Etc/GMT-2."""
    return tzfpy.get_tz(longitude, latitude) if abs(longitude) <= 180 and abs(latitude) <= 90 else AT_SEA


def zone_at(longitude: float, latitude: float) -> str:
    """The IANA name of the zone, or AT_SEA beyond any country's coastal waters."""
    zone = clock_zone_at(longitude, latitude)
    return AT_SEA if zone.startswith("Etc/") else zone


def zone_shares(longitude: NDArray[np.float64], latitude: NDArray[np.float64]) -> dict[str, float]:
    """The share of the places in each zone, the largest first, from an even sample. NaN is no place."""
    rows = np.flatnonzero(~np.isnan(longitude))
    rows = rows[:: 1 + len(rows) // _PLACES_ASKED]
    zones = Counter(map(zone_at, longitude[rows].tolist(), latitude[rows].tolist()))
    return {zone: count / len(rows) for zone, count in zones.most_common()}


def main_zone(longitude: NDArray[np.float64], latitude: NDArray[np.float64]) -> str:
    """The zone that holds most of the places. It is AT_SEA only if over half of them are."""
    shares = zone_shares(longitude, latitude)
    return AT_SEA if shares.get(AT_SEA, 0) > 0.5 else next(filter(None, shares), AT_SEA)


def country_code(zone: str) -> str:
    """The country's two-letter code, or nothing for the sea."""
    return _countries().get(zone, "")


def country_of(zone: str) -> str:
    """The country's English name as it stands in a sentence, or nothing for the sea."""
    name = country_names().get(country_code(zone), "")
    return f"the {name}" if _TAKES_THE_ARTICLE.search(name) else name


@cache
def country_names() -> dict[str, str]:
    """Countries' names by two-letter code. The database words them for sorting, as in “Korea (South)”."""
    names = {code: _FOR_SORTING.sub(r"\2 \1", name) for code, name in _table("iso3166.tab")}
    return names | {"GB": "United Kingdom"}


@cache
def _countries() -> dict[str, str]:
    return {zone: code for code, _, zone, *_ in _table("zone.tab")}


def _table(name: str) -> list[list[str]]:
    lines = (files("tzdata") / "zoneinfo" / name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]
