"""The results of an appraisal: each site's options, with what they cost, save and are worth."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from blackspot.appraisal.layout import Layout
from blackspot.appraisal.measures import Measure
from blackspot.appraisal.values import Valuation
from blackspot.records.selection import Selection
from blackspot.spots.find import Spot
from blackspot.store import counts

DEATHS = "deaths"
EXAMPLE_COSTS = "Costs are examples, not estimates for these sites. Set your own before money follows them."
RANGES = (
    "A range joins the weakest published effect with few expected crashes, and the strongest with many. Where a "
    "study gives no range, Blackspot assumes one."
)


class Range(NamedTuple):
    """A figure in the pessimistic, central and optimistic cases."""

    low: float
    central: float
    high: float

    def over(self, divisor: float) -> "Range":
        return Range(*(own / divisor for own in self))


@dataclass(frozen=True)
class Option:
    """One or two measures at a site. Savings are a year while all of them last, and net of harms.

    `cost` is to build them once. `benefit` is the present value of what each saves in its own life, less upkeep, so
    it is what that money buys whatever the lives. `ksi_saved` counts people killed or seriously injured, and
    `ksi_saved_in_life` adds those up over the lives. `crashes_added` is the harm, which `crashes_saved` allows for.
    """

    measures: tuple[Measure, ...]
    cost: float
    cost_is_example: bool
    benefit: Range
    first_year_benefit: Range
    crashes_saved: Range
    casualties_saved: Range
    ksi_saved: Range
    ksi_saved_in_life: Range
    crashes_added: float
    saved_by_road_user: Mapping[str, float] = field(hash=False)
    ksi_saved_by_road_user: Mapping[str, float] = field(hash=False)

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(measure.key for measure in self.measures)

    @property
    def name(self) -> str:
        return " + ".join(measure.name for measure in self.measures)

    @property
    def net_benefit(self) -> float:
        return self.benefit.central - self.cost

    @property
    def benefit_cost_ratio(self) -> Range:
        return self.benefit.over(self.cost)

    @property
    def first_year_return(self) -> Range:
        """The first year's saving over the cost, where 1 is 100%."""
        return self.first_year_benefit.over(self.cost)

    def costing(self, cost: float) -> Self:
        """The same option at the user's own cost."""
        return replace(self, cost=cost, cost_is_example=False)


@dataclass(frozen=True)
class SiteAppraisal:
    """A site's `options`, the greatest net benefit first, and what to expect there a year if nothing is done.

    `expected` is of crashes.
    """

    spot: Spot
    layout: Layout
    expected: Range
    expected_casualties: float
    expected_ksi: float
    options: tuple[Option, ...]


@dataclass(frozen=True)
class Appraisal:
    """The `sites`, in the order asked for, from `years` of the `selection`. Every output must show the `notes`."""

    selection: Selection
    values: Valuation
    years: float
    sites: tuple[SiteAppraisal, ...]
    assumptions: tuple[str, ...]

    @property
    def currency(self) -> str:
        return self.values.currency

    @property
    def severe_words(self) -> str:
        """Whom the figures for the killed or seriously injured count: only the killed, if no injury is graded."""
        return "deaths and serious injuries" if counts.tells_serious(self.selection.version) else DEATHS

    @property
    def severe_crash_words(self) -> str:
        return "fatal crashes" if self.severe_words == DEATHS else "fatal and serious crashes"

    @property
    def costs_are_examples(self) -> bool:
        return any(option.cost_is_example for site in self.sites for option in site.options)

    @property
    def notes(self) -> tuple[str, ...]:
        return (EXAMPLE_COSTS,) * self.costs_are_examples + self.assumptions
