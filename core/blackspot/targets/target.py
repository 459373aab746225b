"""A target, and those that are saved with a dataset."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import Field

from blackspot.errors import ChoiceError
from blackspot.phrasing.years import span_words
from blackspot.records.documents import Document
from blackspot.records.spelling import not_on_offer
from blackspot.store.workspace import Workspace, check_name

Measure = Literal["ksi", "killed", "casualties", "ksi_crashes", "crashes"]
MEASURES: dict[Measure, str] = {
    "ksi": "people killed or seriously injured",
    "killed": "people killed",
    "casualties": "casualties",
    "ksi_crashes": "fatal or serious crashes",
    "crashes": "crashes",
}
LONGEST_YEARS = 50
_KIND = "target"


class Target(Document):
    """A cut of `reduction` per cent in a measure by the year `by`, from its yearly average in the `baseline` years.

    A `baseline_figure` is that average as the user supplies it, for the whole dataset. `part_figures` are those of
    districts and ready-made groups, by name.
    """

    name: str = ""
    measure: Measure = "ksi"
    baseline: tuple[int, int]
    baseline_figure: float | None = Field(default=None, gt=0, lt=1e9)
    part_figures: tuple[tuple[str, Annotated[float, Field(gt=0, lt=1e9)]], ...] = ()
    reduction: float = Field(default=50, gt=0, le=100)
    by: int

    @property
    def goal_words(self) -> str:
        """Such as "50% fewer people killed by 2030 than in 2017-2019"."""
        if self.reduction == 100:
            return f"no {MEASURES[self.measure]} by {self.by}"
        return f"{self.reduction:g}% fewer {MEASURES[self.measure]} by {self.by} than in {span_words(self.baseline)}"

    def for_part(self, name: str | None = None) -> Self:
        """The target as it holds for a part of the dataset, which a figure supplied for the whole does not describe."""
        figure = dict(self.part_figures).get(name) if name else None
        return self.model_copy(update={"baseline_figure": figure, "part_figures": ()})

    def require_order(self) -> None:
        if not self.baseline[0] <= self.baseline[1] < self.by <= self.baseline[0] + LONGEST_YEARS:
            raise ChoiceError(
                f"The goal's year, {self.by}, must come after the baseline, {span_words(self.baseline)}, and within "
                f"{LONGEST_YEARS} years of it."
            )


def figures_typed(terms: Iterable[str]) -> tuple[tuple[str, float], ...]:
    """Baseline figures for parts, from terms such as Leeds=330."""
    figures = []
    for term in filter(str.strip, terms):
        name, _, figure = term.rpartition("=")
        if not name.strip() or not re.fullmatch(r"\d+(\.\d+)?", figure.strip()):
            raise ChoiceError(f"“{term}” is not a district's or group's baseline. Write it as in Leeds=330.")
        figures.append((name.strip(), float(figure)))
    return tuple(figures)


def saved_targets(workspace: Workspace, dataset: str) -> tuple[Target, ...]:
    """A dataset's targets, in order of name."""
    return tuple(map(Target.model_validate_json, workspace.attachments(dataset, _KIND).values()))


def save_target(workspace: Workspace, dataset: str, target: Target) -> None:
    check_name(target.name)
    target.require_order()
    if any(own.name.casefold() == target.name.casefold() for own in saved_targets(workspace, dataset)):
        raise ChoiceError(f"There is a target called “{target.name}” already. Remove it, or choose another name.")
    workspace.attach(dataset, _KIND, target.name, target.model_dump_json())


def remove_target(workspace: Workspace, dataset: str, name: str) -> None:
    if name not in (names := [own.name for own in saved_targets(workspace, dataset)]):
        raise not_on_offer("target", name, names)
    workspace.detach(dataset, _KIND, name)
