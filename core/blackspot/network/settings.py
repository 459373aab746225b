"""What a network is learnt from, and what an expert says about it beforehand."""

from typing import Literal, get_args

from pydantic import Field

from blackspot.records.documents import Document
from blackspot.records.selection import Selection

Score = Literal["bic", "k2", "bdeu"]
Method = Literal["bic", "k2", "bdeu", "chow-liu"]  # hill climbing under one of the scores, or a tree
SCORES: tuple[Score, ...] = get_args(Score)
SCORE_NAMES: dict[Score, str] = {"bic": "BIC", "k2": "K2", "bdeu": "BDeu"}
METHODS: dict[Method, str] = {score: f"Hill climbing, {name}" for score, name in SCORE_NAMES.items()} | {
    "chow-liu": "Chow-Liu tree"
}
Arc = tuple[str, str]
MOST_VARIABLES, MOST_PARENTS = 25, 8
# The Lima study's variables, then others to make up for those that a source lacks. The first of each group is taken.
_USUAL = (
    ("weekday",),
    ("shift", "time_band"),
    ("direction",),
    ("vehicle_band",),
    ("cause",),
    ("area",),
    ("collision_type", "conflict"),
    ("severity",),
    ("road_user", "involves_pedestrian"),
    ("dark",),
    ("road_class",),
    ("slippery",),
    ("age_band", "involves_cyclist"),
    ("sex", "involves_motorcycle"),
)
_USUALLY = 10


class NetworkSettings(Document):
    """How to learn a network. No arc runs to an earlier tier; `tiers` is None for the usual ones, and () for none.

    `prior` is the number of imagined records that are spread evenly over each table, and BDeu's too.
    """

    variables: tuple[str, ...] = Field(min_length=1, max_length=MOST_VARIABLES)
    required: tuple[Arc, ...] = ()
    forbidden: tuple[Arc, ...] = ()
    tiers: tuple[tuple[str, ...], ...] | None = None
    most_parents: int = Field(4, ge=1, le=MOST_PARENTS)
    prior: float = Field(1, ge=0.001, le=10_000)
    restarts: int = Field(4, ge=0, le=100)
    seed: int = Field(0, ge=0)


def usual_variables(selection: Selection) -> tuple[str, ...]:
    offered = selection.variables.keys() - (() if selection.version.needs_conflict else {"conflict"})
    found = [next((name for name in names if name in offered), None) for names in _USUAL]
    return tuple(filter(None, found))[:_USUALLY] or tuple(selection.countable[:_USUALLY])
