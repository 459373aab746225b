"""What is known about a dataset's map layer without reading it."""

from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from blackspot.records.documents import Document

Kind = Literal["squares", "roads", "flows", "areas", "landmarks"]
KINDS: tuple[Kind, ...] = get_args(Kind)
ATTACHED_AS = "map layer"  # the kind of attachment that describes a layer in the catalogue
TITLES: dict[Kind, str] = {
    "squares": "Map squares",
    "roads": "Road links",
    "flows": "Traffic flows",
    "areas": "Areas",
    "landmarks": "Landmarks",
}


class Settings(Document):
    """How layers are joined to crashes. The cut points of the flow bands are in vehicles an hour."""

    tolerance_m: float = Field(default=20.0, ge=1, le=200)
    low_below: float = Field(default=250.0, ge=1, allow_inf_nan=False)
    high_from: float = Field(default=700.0, ge=1, allow_inf_nan=False)
    link_digits: int = Field(default=2, ge=0, le=6)  # at the end of a map code, after its square

    @model_validator(mode="after")
    def _cuts_are_in_order(self) -> Self:
        if self.low_below >= self.high_from:
            raise ValueError("high flow must start above the end of low flow")
        return self


class Layer(Document):
    """A stored map layer. `digest` is its table's hash; `columns` says which of the file's columns was read as what."""

    kind: Kind
    source: str
    digest: str
    features: int
    columns: dict[str, str]
    notes: tuple[str, ...] = ()
    credit: str = ""  # what every map and document that shows it must print

    @property
    def table(self) -> str:
        """The name of its side table in a version."""
        return f"_layer_{self.digest}"


class Finding(Document):
    """One result of the join: `sentences` for a reader, the main one first, and `counts` for a program."""

    sentences: tuple[str, ...]
    counts: dict[str, int]


class Findings(Document):
    """All the results of the join. `columns` are those that the layers added or changed.

    `tallies` are the sums over all crashes that the join was decided from, and let the next version's carry on from it.
    """

    columns: tuple[str, ...]
    of: dict[Kind, Finding]
    tallies: dict[str, int] | None = None
