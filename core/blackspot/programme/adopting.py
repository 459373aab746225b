"""Adopt a programme: keep its sites with their measures and forecasts, so that the results can be judged later."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from blackspot.errors import ChoiceError
from blackspot.phrasing.quantities import some
from blackspot.programme.offers import Scheme
from blackspot.programme.result import Programme
from blackspot.records.selection import Selection
from blackspot.sites.kept import keep_plans
from blackspot.sites.site import Forecast, Plan, Site
from blackspot.store.workspace import Workspace
from blackspot.trends.period import years_covered


@dataclass(frozen=True)
class Adoption:
    """What adopting the programme `name` did. Its `changed` sites are new, planned afresh, or no longer in it."""

    name: str
    schemes: int
    changed: tuple[Site, ...]

    @property
    def withdrawn(self) -> list[str]:
        return [site.name for site in self.changed if not site.plans_in(self.name)]

    @property
    def sentence(self) -> str:
        if not self.changed:
            return f"“{self.name}” was adopted already, just as it stands, so nothing changed."
        gone = f" It no longer has a scheme at {some(len(self.withdrawn), 'site')}." if self.withdrawn else ""
        return (
            f"Adopted “{self.name}”, with {some(self.schemes, 'scheme')}.{gone} Each is kept as a site, with its "
            "forecast. Give a site its scheme's date when the scheme opens."
        )

    def document(self) -> dict[str, object]:
        changed = [site.name for site in self.changed]
        return {"name": self.name, "schemes": self.schemes, "changed": changed, "withdrawn": self.withdrawn}


def adopt(programme: Programme) -> Adoption:
    """Keep all the schemes or none. They replace those of any programme that was adopted under the same name."""
    if not programme.schemes:
        raise ChoiceError(f"There is nothing to adopt. {programme.finding}")
    version = programme.selection.version
    plans = [(scheme.site.name, _plan(programme, scheme)) for scheme in programme.schemes]
    return Adoption(programme.name, len(plans), keep_plans(Workspace.of(version), version.dataset, plans))


def adopted_plans(programme: Programme, sites: Sequence[Site]) -> list[tuple[Site, Plan]]:
    """What the kept sites hold under this programme's name."""
    return [(site, plan) for site in sites for plan in site.plans_in(programme.name)]


def is_adopted(programme: Programme, sites: Sequence[Site]) -> bool:
    """Whether it was adopted with these very schemes, costs and forecasts."""
    held = {plan.changed(adopted=date.today()) for _, plan in adopted_plans(programme, sites)}
    return bool(held) and held == {_plan(programme, scheme) for scheme in programme.schemes}


def _plan(programme: Programme, scheme: Scheme) -> Plan:
    option, site = scheme.option, scheme.appraised

    def forecast(expected: float, low: float, saved: float, high: float) -> Forecast:
        # Rounded, so that the order in which sums were taken does not make the same forecast seem a new one.
        return Forecast(expected=round(expected, 6), saved=round(saved, 6), low=round(low, 6), high=round(high, 6))

    return Plan(
        programme=programme.name,
        adopted=date.today(),
        parts=scheme.site.parts,
        measures=tuple(measure.name for measure in option.measures),
        cost=option.cost,
        currency=programme.currency,
        cost_is_example=option.cost_is_example,
        period=_period(programme.appraisal.selection),
        crashes=forecast(site.expected.central, *option.crashes_saved),
        ksi=forecast(site.expected_ksi, *option.ksi_saved) if site.expected_ksi else None,
        ksi_words=programme.appraisal.severe_words,
    )


def _period(selection: Selection) -> tuple[date, date]:
    years, manifest = years_covered(selection), selection.version.manifest
    since, until = selection.filter.dates or (date.min, date.max)
    first = max(date(years[0], 1, 1), since, manifest.first_date or date.min)
    return first, min(date(years[-1], 12, 31), until, manifest.last_date or date.max)
