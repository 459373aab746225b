"""The settings of a self-organizing map."""

from typing import Literal

from pydantic import Field

from blackspot.records.documents import Document
from blackspot.records.selection import Selection

SIZES = (3, 40)
MOST_EPOCHS = 10_000
MOST_VARIABLES = 30
# The first of each group that a dataset records.
_USUAL = (
    ("severity",),
    ("weekend",),
    ("time_band",),
    ("involves_pedestrian",),
    ("involves_cyclist",),
    ("driver_18_to_35", "casualty_18_to_35"),
    ("slippery",),
)


class SomSettings(Document):
    """At a `location_weight` of 1, place counts as much as one variable; at 0 it is left out.

    With no `epochs`, training stops once the map has settled.
    """

    variables: tuple[str, ...] = Field(max_length=MOST_VARIABLES)
    location_weight: float = Field(1, ge=0, le=100)
    size: int = Field(15, ge=SIZES[0], le=SIZES[1])
    epochs: int | None = Field(None, ge=1, le=MOST_EPOCHS)
    training: Literal["batch", "online"] = "batch"
    seed: int = Field(0, ge=0, lt=2**32)


def usual_variables(selection: Selection) -> tuple[str, ...]:
    found = [next((name for name in names if name in selection.variables), None) for names in _USUAL]
    others = (name for name, variable in selection.variables.items() if variable.countable)
    return tuple(filter(None, found)) or tuple(others)[:4]
