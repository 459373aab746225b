"""Every section that a briefing may have, in reading order. The command, pages and documents follow `SECTIONS`.

The command's help reads this module, so a section's own module is imported only when the section is written.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from blackspot.disclosure import FEWEST

if TYPE_CHECKING:
    from blackspot.report.briefing import Inputs
    from blackspot.report.document import Section
    from blackspot.store.workspace import Workspace


@dataclass(frozen=True)
class SectionKind:
    title: str
    write: "Callable[[Inputs], list[Section]]"  # raises MissingDataError if the records cannot support it
    needs: str  # printed in place of that error, whose message may reveal a small count
    method: str = ""  # for the closing page
    cost: int = 9  # the cheapest are written first, so that a page can show their findings early
    usual: bool = True  # or else a briefing has it only when it is asked for
    applies: "Callable[[Workspace, str], object] | None" = None  # whether a dataset has what it is about


def _module(name: str) -> Any:
    return import_module(f"{__package__}.{name}")


def _has_targets(workspace: "Workspace", dataset: str) -> bool:
    from blackspot.targets.target import saved_targets

    return bool(saved_targets(workspace, dataset))


def _has_population(workspace: "Workspace", dataset: str) -> bool:
    from blackspot.rates.exposure import saved_tables

    return "population" in saved_tables(workspace, dataset)


SECTIONS = {
    "people": SectionKind(
        "Who is being hurt",
        lambda inputs: [_module("people").people_section(inputs.scope)],
        needs="enough records of the people involved",
        cost=1,
    ),
    "trend": SectionKind(
        "The trend",
        lambda inputs: [_module("trend").trend_section(inputs.scope)],
        needs="crashes with dates",
        method="A rise or fall is claimed only if it is beyond chance, steady, and between whole years recorded alike.",
        cost=2,
    ),
    "targets": SectionKind(
        "Targets",
        lambda inputs: _module("targets").target_sections(inputs.workspace, inputs.scope),
        needs="a saved target, and a filter that is not about people",
        method="A target's forecast carries on the trend of up to ten years. An area is on or off course only if the "
        "goal lies outside the forecast's range.",
        cost=3,
        applies=_has_targets,
    ),
    "rates": SectionKind(
        "Areas, for their population",
        lambda inputs: [_module("rates").rates_section(inputs.workspace, inputs.scope)],
        needs="a table of population, whole areas, and a filter that is not about people",
        method="An area is called higher or lower only if it lies outside the 95% limits of a funnel plot.",
        cost=3,
        applies=_has_population,
    ),
    "map": SectionKind(
        "Where crashes happen",
        lambda inputs: [_module("places").map_section(inputs.scope, inputs.worst)],
        needs=f"located crashes, at least {FEWEST} of them near each other",
        method="The map smooths crashes with a Gaussian kernel. It shows where crashes are, and not the risk of a "
        "journey.",
        cost=4,
    ),
    "sites": SectionKind(
        "The worst sites",
        lambda inputs: inputs.sites_with_sheets(),
        needs=f"a located site with at least {FEWEST} crashes",
        method="Sites share no crash. The worst owe some of their record to chance, and tend to improve by themselves "
        "(regression to the mean).",
        cost=3,
    ),
    "circumstances": SectionKind(
        "When and how crashes happen",
        lambda inputs: [_module("circumstances").circumstances_section(inputs.scope)],
        needs="recorded times or circumstances, and a filter that is not about people",
        cost=2,
    ),
    "patrol": SectionKind(
        "Where and when to patrol",
        lambda inputs: [_module("patrol").patrol_section(inputs.scope_with_shifts)],
        needs="enough serious crashes at one place, kind of day and shift",
        method="Patrol slots are ranked for each hour of patrol, and the way of planning is tried on years held back.",
        usual=False,
    ),
}


def sections_for(workspace: "Workspace", dataset: str) -> list[str]:
    """The names of the sections that are worth offering for a dataset."""
    return [name for name, kind in SECTIONS.items() if not kind.applies or kind.applies(workspace, dataset)]
