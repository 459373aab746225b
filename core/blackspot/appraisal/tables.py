"""An appraisal and its measures as plain values: rows for files and notebooks, and words for people."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from blackspot.appraisal.measures import ALL, OURS, Effect, Measure
from blackspot.appraisal.options import Appraisal, Option, Range, SiteAppraisal
from blackspot.appraisal.values import Valuation, money
from blackspot.phrasing.quantities import in_series, some

_RANGED = ("crashes_saved", "casualties_saved", "ksi_saved", "benefit", "benefit_cost_ratio", "first_year_return")
_COLUMNS = (
    *("spot", "site", "layout", "expected_crashes", "measures", "measure_keys", "cost", "currency", "cost_is_example"),
    *(f"{name}{end}" for name in _RANGED for end in ("_low", "", "_high")),
    *("crashes_added", "longitude", "latitude"),
)
_MOST_SHOWN = 5
_INJURIES = {"fatal", "serious", "slight", "injury"}


def option_rows(appraisal: Appraisal) -> list[dict[str, Any]]:
    """Every option of every site. Crashes and people are a year, and `benefit` is a present value."""
    rows = []
    for site in appraisal.sites:
        for option in site.options:
            cells = (
                *(site.spot.rank or None, site.spot.name, site.layout.words, site.expected.central),
                *([own.name for own in option.measures], list(option.keys)),
                *(option.cost, appraisal.currency, option.cost_is_example),
                *(figure for name in _RANGED for figure in getattr(option, name)),
                *(option.crashes_added, *site.spot.centre.values()),
            )
            rows.append(dict(zip(_COLUMNS, cells, strict=True)))
    return rows


def option_frame(appraisal: Appraisal) -> pd.DataFrame:
    return with_measures_as_text(pd.DataFrame(option_rows(appraisal), columns=list(_COLUMNS)))


def with_measures_as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Join each row's lists of measures and of their keys, so that each fits one cell of a spreadsheet."""
    return frame.assign(measures=frame["measures"].map(" + ".join), measure_keys=frame["measure_keys"].map("+".join))


def proposed(site: SiteAppraisal) -> list[Option]:
    """The options to show: those that repay their cost, with a pair only if it is the best of all."""
    paying = [own for own in site.options if own.net_benefit >= 0]
    return [own for own in paying if len(own.measures) == 1 or own is paying[0]][:_MOST_SHOWN]


def proposal_table(site: SiteAppraisal, values: Valuation) -> pd.DataFrame:
    """The proposed options as text, with each range on a line of its own."""
    rows = [
        (
            own.name,
            values.money(own.cost) + "\n(example)" * own.cost_is_example,
            _ranged(own.casualties_saved),
            _ranged(own.ksi_saved),
            _ranged(own.benefit, lambda amount: _short_money(amount, values.currency)),
            _ranged(own.benefit_cost_ratio),
            _ranged(own.first_year_return, lambda share: f"{_figure(100 * share)}%"),
        )
        for own in proposed(site)
    ]
    titles = ["Measure", "Cost", "Casualties saved a year", "Of them killed or seriously injured"]
    return pd.DataFrame(rows, columns=[*titles, "Present value", "Benefit-cost ratio", "First-year return"])


def outlook(site: SiteAppraisal) -> str:
    low, crashes, high = map(_figure, site.expected)
    return f"{site.layout.words}. If nothing is done, expect {crashes} crashes a year ({low} to {high})."


def remarks(site: SiteAppraisal) -> list[str]:
    """What the table leaves unsaid: harms, measures that do not pay, and why there are none."""
    shown = proposed(site)
    said = [
        f"{own.name} adds {_figure(own.crashes_added)} crashes a year of another kind, which is allowed for."
        for own in shown
        if own.crashes_added and len(own.measures) == 1
    ]
    if dear := [own.name for own in site.options if len(own.measures) == 1 and own.net_benefit < 0]:
        said.append(f"Would fit, but not repay the cost: {'; '.join(dear)}.")
    if site.layout.is_area:
        said.append("No one measure treats an area. Appraise its junctions and roads.")
    elif not site.options:
        said.append("No measure in the table fits this diagnosis and layout. You can add your own.")
    if site.layout.form is None and not site.layout.is_area:
        said.append("With a layer of streets, or a site of one junction or road, more measures can be tried.")
    return said


def checks(site: SiteAppraisal) -> dict[str, str]:
    """What a visit must confirm, by the name of each proposed measure."""
    return {measure.name: measure.check for own in proposed(site) for measure in own.measures if measure.check}


def effect_words(effect: Effect, kinds: Mapping[str, str]) -> str:
    """Such as "Rear-end crashes: 58% more"."""
    title = kinds.get(effect.kind, effect.kind)
    if degrees := [own.replace("_", " ") for own in effect.severities]:
        of = "with injury" if set(degrees) == _INJURIES else in_series(degrees)
        title = f"{'Crashes' if effect.kind == ALL else title} ({of})"
    change = f"{abs(1 - effect.factor):.0%} {'more' if effect.factor > 1 else 'fewer'}"
    return f"{title}: {'no change' if effect.factor == 1 else change}"


def evidence(measure: Measure, currency: str, kinds: Mapping[str, str]) -> list[str]:
    """Each of a measure's figures, with its source."""

    def sourced(text: str, source: str, second_hand: bool = False) -> str:
        origin = source if source.startswith(OURS) else f"Source: {source}" if source else "Your own figure"
        return f"{text}. {origin}{' (seen second-hand)' * second_hand}."

    said = []
    for own in measure.effects:
        low, factor, high = sorted(own.cases)
        spread = f"factor {factor:g}, {'range' if own.low else 'our assumed range'} {low:.2f} to {high:.2f}"
        said.append(sourced(f"{effect_words(own, kinds)} ({spread})", own.source, own.second_hand))
    said.append(sourced(f"Life: {measure.life} years", measure.life_source))
    if cost := measure.costs.get(currency):
        said.append(sourced(f"Cost: {cost_words(measure, currency)}", cost.source))
    return said


def life_words(measure: Measure) -> str:
    return some(measure.life, "year") + " (assumed)" * measure.life_source.startswith(OURS)


def cost_words(measure: Measure, currency: str) -> str:
    if not (cost := measure.costs.get(currency)):
        return f"none in {currency}"
    every = f", assuming one every {measure.every_m:,.0f} m" if measure.every_m else ""
    upkeep = f", and {money(cost.upkeep, currency)} a year" if cost.upkeep else ""
    return f"{money(cost.amount, currency)}{' a km' if cost.per_km else every}{upkeep}{' (example)' * cost.example}"


def _figure(number: float) -> str:
    """Two significant figures, which is all that a forecast bears."""
    rounded = float(f"{number:.2g}")
    return (
        f"{rounded:,.0f}" if abs(rounded) >= 10 else f"{rounded:.1f}" if abs(rounded) >= 1 else f"{round(rounded, 3):g}"
    )


def _short_money(amount: float, currency: str) -> str:
    if abs(rounded := float(f"{amount:.2g}")) < 1e6:
        return money(rounded, currency)
    return money(amount, currency).rstrip("0123456789,") + f"{_figure(abs(amount) / 1e6)}m"


def _ranged(figures: Range, words: Callable[[float], str] = _figure) -> str:
    return f"{words(figures.central)}\n({words(figures.low)} to {words(figures.high)})"
