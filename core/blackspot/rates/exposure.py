"""A table of population or distance travelled, as it is saved with a dataset."""

from typing import Literal

import pandas as pd

from blackspot.errors import MissingDataError
from blackspot.phrasing.quantities import some
from blackspot.phrasing.years import years_in_words
from blackspot.records.documents import Document
from blackspot.records.spelling import not_on_offer
from blackspot.store.workspace import Workspace

Kind = Literal["population", "travel"]
KINDS: tuple[Kind, ...] = ("population", "travel")
Ages = tuple[int, int]  # both ends included
OLDEST, ANY_YEAR = 120, 0
ALL_AGES = (0, OLDEST)
_ATTACHED_AS = "table for rates"


class Exposure(Document):
    """`areas` are pairs of a code and a name, either of which may be empty.

    Each of `figures` is an area's position, a year, the youngest and oldest age, and people or vehicle-km a year.
    `repeated` are the positions of areas for which the file gave conflicting figures.
    """

    kind: Kind
    source: str
    areas: tuple[tuple[str, str], ...]
    figures: tuple[tuple[int, int, int, int, float], ...]
    repeated: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(list(self.figures), columns=["area", "year", "youngest", "oldest", "figure"])

    @property
    def years(self) -> list[int]:
        return sorted({row[1] for row in self.figures} - {ANY_YEAR})

    @property
    def description(self) -> str:
        years = years_in_words(self.years) if self.years else "no year stated"
        return f"{some(len(self.areas), 'area')} from {self.source}, {years}"


def saved_tables(workspace: Workspace, dataset: str) -> dict[str, Exposure]:
    """A dataset's tables by kind, population first."""
    return {k: Exposure.model_validate_json(text) for k, text in workspace.attachments(dataset, _ATTACHED_AS).items()}


def saved_table(workspace: Workspace, dataset: str, kind: str | None) -> Exposure:
    """The table of this kind, or with None the first that the dataset has."""
    if kind is not None and kind not in KINDS:
        raise not_on_offer("kind of rate", kind, KINDS)
    tables = saved_tables(workspace, dataset)
    if found := [table for table in tables.values() if kind in (None, table.kind)]:
        return found[0]
    raise MissingDataError(
        f"“{dataset}” has no table of {kind or 'population or travel'}. Add one with: "
        f"blackspot rates {dataset} --add FILE"
    )


def save_table(workspace: Workspace, dataset: str, table: Exposure) -> None:
    """Save a table in place of the dataset's other one of its kind."""
    workspace.attach(dataset, _ATTACHED_AS, table.kind, table.model_dump_json())


def remove_table(workspace: Workspace, dataset: str, kind: str) -> None:
    workspace.detach(dataset, _ATTACHED_AS, saved_table(workspace, dataset, kind).kind)
