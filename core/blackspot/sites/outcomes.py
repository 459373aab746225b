"""What adopted schemes did, against what was forecast: for each scheme, and pooled over a programme's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from blackspot.errors import MissingDataError
from blackspot.phrasing.quantities import some
from blackspot.records.selection import Selection
from blackspot.sites.schemes import YEARS, comparison_leaves_out
from blackspot.sites.site import Plan, Site
from blackspot.spots.screening.before_after import (
    MOST_YEARS,
    Ratio,
    SchemeEffect,
    change_words,
    evaluate_scheme,
    pooled_ratio,
)
from blackspot.store.results import always_cached

NONE_ADOPTED = "No programme has been adopted yet. Once one is, its schemes are judged here against their forecasts."
TERMS = (
    "Every crash at a scheme's site counts, whatever the filter. The number expected with nothing done allows for the "
    "trend around the site, and for regression to the mean. A ratio of 0.7 means 30% fewer crashes."
)
COLUMNS = {
    "programme": "Programme",
    "site": "Site",
    "measures": "Measures",
    "scheme_date": "Opened",
    "after": "Crashes after",
    "expected_without": "Expected without it",
    "forecast_after": "Forecast with it",
    "ratio": "Ratio",
    "low": "Low",
    "high": "High",
    "forecast_ratio": "Forecast ratio",
    "finding": "Finding",
}


@dataclass(frozen=True)
class SchemeOutcome:
    """A planned scheme's `effect`. While it cannot be judged that is None, and `waiting` says why."""

    site: Site
    plan: Plan
    effect: SchemeEffect | None
    waiting: str = ""

    @property
    def sentence(self) -> str:
        if not (effect := self.effect):
            return self.waiting
        return _against_forecast(
            "From {} to {} the site had".format(*effect.after_period), effect.after, effect, self.plan.crashes.ratio
        )

    def as_row(self) -> dict[str, object]:
        forecast = self.plan.crashes.ratio
        row: dict[str, object] = dict.fromkeys(COLUMNS)
        row |= {"programme": self.plan.programme, "site": self.site.name, "measures": "; ".join(self.plan.measures)}
        row |= {"scheme_date": self.site.scheme_date, "forecast_ratio": forecast, "finding": self.sentence}
        if effect := self.effect:
            row |= {name: getattr(effect, name) for name in ("after", "expected_without", "ratio", "low", "high")}
            row["forecast_after"] = forecast * effect.expected_without
        return row


@dataclass(frozen=True)
class ProgrammeOutcome:
    """An adopted programme's schemes, and the composite estimate for those that can be judged."""

    name: str
    schemes: tuple[SchemeOutcome, ...]

    @property
    def _judged(self) -> list[tuple[SchemeEffect, float]]:
        return [(own.effect, own.plan.crashes.ratio) for own in self.schemes if own.effect]

    @property
    def after(self) -> int:
        return sum(effect.after for effect, _ in self._judged)

    @property
    def pooled(self) -> Ratio | None:
        return pooled_ratio([effect for effect, _ in self._judged]) if self._judged else None

    @property
    def forecast_ratio(self) -> float | None:
        """The schemes' forecasts, weighted as the composite estimate weights their results."""
        if (pooled := self.pooled) is None:
            return None
        return sum(own.expected_without * ratio for own, ratio in self._judged) / pooled.expected_without

    @property
    def sentence(self) -> str:
        schemes, pooled, forecast = some(len(self.schemes), "scheme"), self.pooled, self.forecast_ratio
        if pooled is None or forecast is None:
            dated = [own for own in self.schemes if own.site.scheme_date] or self.schemes
            return f"It has {schemes}, and none can be judged yet. {dated[0].waiting}"
        opening = f"{len(self._judged):,} of its {schemes} can be judged. Since opening, they have had"
        return _against_forecast(opening, self.after, pooled, forecast)

    def document(self) -> dict[str, object]:
        pooled = self.pooled and {**vars(self.pooled), "after": self.after, "forecast_ratio": self.forecast_ratio}
        schemes = [own.as_row() | {"plan": own.plan.model_dump(exclude={"parts"})} for own in self.schemes]
        return {"name": self.name, "sentence": self.sentence, "pooled": pooled, "schemes": schemes}


def _against_forecast(opening: str, after: int, found: Ratio, forecast: float) -> str:
    without = found.expected_without
    counts = (
        f"{opening} {some(after, 'crash')} of all kinds, against {without:,.1f} expected with nothing done and "
        f"{forecast * without:,.1f} forecast."
    )
    if without < 1:
        return f"{counts} That is too few to measure a change by."
    change = (
        f"That is {change_words(found.ratio)} (95% interval: {change_words(found.low)} to {change_words(found.high)}), "
        f"where the forecast was {change_words(forecast)}."
    )
    may_be_nothing, may_be_forecast = (found.low <= own <= found.high for own in (1, forecast))
    if may_be_nothing and may_be_forecast:
        verdict = "It is too soon to tell the forecast effect from none: chance could explain either."
    elif may_be_forecast:
        verdict = "The change is more than chance, and agrees with the forecast."
    else:
        beyond = "could be chance" if may_be_nothing else "is more than chance"
        verdict = (
            f"The change {beyond}, and the result is {'better' if found.high < forecast else 'worse'} than forecast."
        )
    return f"{counts} {change} {verdict}"


def scheme_outcomes(selection: Selection, site: Site, sites: Sequence[Site]) -> tuple[SchemeOutcome, ...]:
    """The outcome of each of a site's plans. A forecast is of all crashes, so the filter plays no part."""
    whole = selection.at("crash").counting("crashes").refiltered(years=None, dates=None, place=None, conditions=())
    return tuple(_outcome(whole, site, plan, tuple(sites)) for plan in site.plans)


def programme_outcomes(selection: Selection, sites: Sequence[Site]) -> tuple[ProgrammeOutcome, ...]:
    """The outcome of each programme that was adopted, from all of a dataset's kept sites."""
    schemes: dict[str, list[SchemeOutcome]] = {}
    for site in sites:
        for own in scheme_outcomes(selection, site, sites):
            schemes.setdefault(own.plan.programme, []).append(own)
    return tuple(ProgrammeOutcome(name, tuple(own)) for name, own in schemes.items())


def outcome_frame(outcomes: Sequence[ProgrammeOutcome]) -> pd.DataFrame:
    return pd.DataFrame([own.as_row() for outcome in outcomes for own in outcome.schemes], columns=list(COLUMNS))


@always_cached
def _outcome(whole: Selection, site: Site, plan: Plan, sites: tuple[Site, ...]) -> SchemeOutcome:
    def waiting(why: str) -> SchemeOutcome:
        return SchemeOutcome(site, plan, None, why)

    if (opened := site.scheme_date) is None:
        return waiting("Give a site its scheme's date once the scheme has opened.")
    if not site.has_opened(plan):
        return waiting(f"The date {opened} is that of another scheme at “{site.name}”, so this forecast is not judged.")
    # The site was chosen on all the forecast's years. Leaving some out would understate the crashes to expect.
    years = min(max(YEARS, math.ceil((opened - plan.period[0]).days / 366)), MOST_YEARS)
    spots, others = [part.spot(whole.version) for part in plan.parts], comparison_leaves_out(whole, site, sites)
    others += [part.spot(whole.version) for part in site.parts if part not in plan.parts]
    try:
        return SchemeOutcome(site, plan, evaluate_scheme(whole, spots, opened, years=years, others=others))
    except MissingDataError as error:
        return waiting(str(error))
