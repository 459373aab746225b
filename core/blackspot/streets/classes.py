"""What a road's class says of it, in the words of OpenStreetMap and of the usual centre-line files."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blackspot.records.motorways import is_motorway
from blackspot.records.spelling import words

MOTORWAY, LOCAL = 0, 5
_RANKS = ("trunk", "primary|^a( road)?$|principal|arterial", "secondary|^b( road)?$", "tertiary|^c( road)?$|collector")
_NO_STREET = re.compile(
    r"\b(service|driveway|parking|alley|track|path|footway|footpath|cycleway|bridleway|steps|pedestrian|corridor"
    r"|platform|proposed|construction|raceway|trail|walkway|ferry)\b"
)


def is_street(classes: NDArray[np.object_]) -> NDArray[np.bool_]:
    """False for service roads, drives and paths. A road of unknown class is a street."""
    return _each(classes, lambda text: not _NO_STREET.search(text)).astype(bool)


def is_service_road(classes: NDArray[np.object_]) -> NDArray[np.bool_]:
    return _each(classes, lambda text: "service" in text.split()).astype(bool)


def is_slip_road(classes: NDArray[np.object_]) -> NDArray[np.bool_]:
    return _each(classes, lambda text: bool(re.search(r"\w link$|\b(slip|ramp)\b", text))).astype(bool)


def ranks(classes: NDArray[np.object_]) -> NDArray[np.int8]:
    """Importance, from MOTORWAY to LOCAL. A slip road has the rank of the road that it serves."""

    def rank(text: str) -> int:
        if is_motorway(text.removesuffix(" link")):
            return MOTORWAY
        return next((place for place, pattern in enumerate(_RANKS, 1) if re.search(pattern, text)), LOCAL)

    return _each(classes, rank).astype(np.int8)


def _each(classes: NDArray[np.object_], judge: Callable[[str], int]) -> NDArray:
    codes, distinct = pd.factorize(classes, use_na_sentinel=False)
    return np.array([judge(" ".join(words(str(text).replace("_", " ")))) for text in distinct])[codes]
