"""What a briefing is to hold, and the one that an analyst has shared with the workspace's viewers."""

from typing import Self

from pydantic import Field

from blackspot.records.documents import Document
from blackspot.records.grouping import Grouping
from blackspot.records.locality import Locality
from blackspot.records.selection import Count, Selection
from blackspot.spots.find import RADIUS_LIMITS_M
from blackspot.spots.screening.ranking import Listing
from blackspot.spots.screening.registry import DEFAULT_RANKING, ranking_named
from blackspot.store import audit
from blackspot.store.persistence import attachments
from blackspot.store.queries.labels import require_no_rare_label
from blackspot.store.selecting import select
from blackspot.store.workspace import Workspace
from blackspot.workflows.demo.dataset import open_dataset

LONGEST_TITLE, LONGEST_NOTES, MOST_SHEETS = 120, 4000, 20
_KIND, _NAME = "briefing", "shared"


class Brief(Document):
    """The analyst's choices. Black spots are those of the latest years, unless a period is selected or `all_years`.

    With no `radius_m` it is the Black spots page's own, or a wider one if that gives too few sites.
    """

    title: str = Field(default="", max_length=LONGEST_TITLE)
    notes: str = Field(default="", max_length=LONGEST_NOTES)
    sections: tuple[str, ...] | None = None  # None for the usual ones
    sheets: int = Field(default=5, ge=0, le=MOST_SHEETS)
    rank_by: str = DEFAULT_RANKING
    radius_m: float | None = Field(default=None, ge=RADIUS_LIMITS_M[0], le=RADIUS_LIMITS_M[1])
    top: int | None = None
    method: str | None = None
    weights: str | None = None
    seed: int | None = None
    all_years: bool = False

    @property
    def listing(self) -> Listing:
        ranking_named(self.rank_by, for_public=True)
        return Listing.of(vars(self))


class SharedBriefing(Document):
    """Settings and no figures, so that it follows the dataset's latest version."""

    dataset: str
    years: str | None = None
    dates: str | None = None
    where: tuple[str, ...] = ()
    grouping: Grouping | None = None
    brief: Brief = Brief()
    place: Locality | None = None
    count: Count = "crashes"

    @classmethod
    def of(cls, selection: Selection, brief: Brief) -> Self:
        chosen = selection.filter
        return cls(
            dataset=selection.version.dataset,
            years=chosen.years and "{}-{}".format(*chosen.years),
            dates=chosen.dates and "{}..{}".format(*chosen.dates),
            where=tuple(chosen.terms()),
            grouping=selection.grouping,
            brief=brief,
            place=chosen.place,
            count=selection.count,
        )

    def selection(self, workspace: Workspace) -> Selection:
        version = open_dataset(workspace, self.dataset)
        chosen = select(
            version, years=self.years, dates=self.dates, where=self.where, grouping=self.grouping, count=self.count
        )
        require_no_rare_label(version, chosen.filter.conditions)
        return chosen.in_place(self.place).for_outsiders()


def shared_briefing(workspace: Workspace) -> SharedBriefing | None:
    """The briefing that is shared with viewers, if any. It is renamed and deleted with its dataset."""
    with workspace.transaction() as connection:
        saved = attachments.by_dataset(connection, _KIND, _NAME).items()
    return next((SharedBriefing.model_validate_json(text).changed(dataset=name) for name, text in saved), None)


def share_briefing(workspace: Workspace, shared: SharedBriefing) -> None:
    """Share a briefing, in place of any earlier one. It is refused if viewers could not be shown it."""
    if shared.where:
        shared.selection(workspace)
    with workspace.transaction(write=True) as connection:
        for dataset in attachments.by_dataset(connection, _KIND, _NAME):
            attachments.remove(connection, dataset, _KIND, _NAME)
        attachments.put(connection, shared.dataset, _KIND, _NAME, shared.model_dump_json())
        audit.record_in(connection, "publish", shared.dataset, "Shared the briefing with viewers")


def withdraw_briefing(workspace: Workspace) -> None:
    with workspace.transaction(write=True) as connection:
        for dataset in attachments.by_dataset(connection, _KIND, _NAME):
            attachments.remove(connection, dataset, _KIND, _NAME)
            audit.record_in(connection, "publish", dataset, "Withdrew the briefing from viewers")
