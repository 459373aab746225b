"""What preventing a casualty or a crash is worth, in one currency and price year, with its discount rate."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from blackspot.appraisal.measures import OURS, Amount, Currency, Severity
from blackspot.errors import ChoiceError
from blackspot.records.documents import Document
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.shipped import DATA_FOLDER
from blackspot.store.persistence import documents
from blackspot.store.queries.cells import bounds
from blackspot.store.results import cached
from blackspot.store.workspace import Workspace

INCOME_RULE = "income:AMOUNT:CURRENCY:YEAR"
_SYMBOLS = {"GBP": "£", "USD": "$", "EUR": "€"}
_ALIASES = {"us": "usa", "uk": "gb"}
_CHOSEN = ("setting", "values")
_MAINLAND_USA = (-125, 24, -66, 50)
_DEATH_IN_INCOMES, _SERIOUS_IN_DEATHS, _EXAMPLE_RATE = 70, 0.25, 0.05


class Valuation(Document):
    """A set of casualty values. A crash is worth its casualties' values, and its own by its worst injury.

    A source that gives whole values for each crash has none `per_casualty`. "injury" is one of unrecorded degree.
    """

    name: str = ""
    label: str = ""
    currency: Currency
    price_year: int = Field(ge=1950, le=2200)
    discount_rate: float = Field(ge=0, le=0.3)
    per_casualty: dict[Severity, Amount] = Field(default_factory=dict)
    per_crash: dict[Severity, Amount] = Field(default_factory=dict)
    source: str = ""
    second_hand: bool = False
    discount_source: str = ""

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        if not (self.per_casualty.get("fatal") or self.per_crash.get("fatal")):
            raise ValueError("give a value for “fatal”, for each casualty or for each crash")
        return self

    def money(self, amount: float) -> str:
        return money(amount, self.currency)

    @property
    def sentence(self) -> str:
        seen = " (seen second-hand)" * self.second_hand
        rate = " (an assumed rate)" * self.discount_source.startswith(OURS)
        return (
            f"Values: {self.label or self.name}, in {self.currency} at {self.price_year} prices, discounted at "
            f"{100 * self.discount_rate:g}% a year{rate}.{self.source and f' Source: {self.source}{seen}.'}"
        )


def money(amount: float, currency: str) -> str:
    """Such as "£12,000" or "SEK 12,000"."""
    return f"{'-' * (round(amount) < 0)}{_SYMBOLS.get(currency, currency + ' ')}{abs(amount):,.0f}"


def valuations(workspace: Workspace) -> dict[str, Valuation]:
    """The sets of values by name, the users' own first."""
    return documents.available(workspace, Valuation)


def values_named(workspace: Workspace, name: str) -> Valuation:
    """A saved or shipped set, a TOML file, or the rule from national income, as in "income:52000:EUR:2024"."""
    rule, *parts = name.split(":")
    if name.lower().endswith(".toml"):
        found = documents.named_or_file(workspace, Valuation, name)
        return found.changed(name=found.name or Path(name).stem)
    if rule != "income":
        return documents.named(
            workspace, Valuation, name if name in valuations(workspace) else _ALIASES.get(name, name)
        )
    try:
        amount, currency, year = parts
        return from_income(float(amount), currency, int(year))
    except ValueError as error:
        raise ChoiceError(
            f"Write the rule from national income as {INCOME_RULE}, with GDP a head, as in income:52000:EUR:2024."
        ) from error


def chosen_name(workspace: Workspace, version: Version | None = None) -> str:
    """The name of the values that the workspace uses. Until some are chosen, those of the USA there, or else GB's."""
    if (name := workspace.documents(_CHOSEN[0]).get(_CHOSEN[1])) in valuations(workspace):
        return str(name)
    west, south, east, north = _MAINLAND_USA
    box = cached(bounds, Selection(version)) if version and version.has("longitude") else None
    return "usa" if box and west < (box[0] + box[2]) / 2 < east and south < (box[1] + box[3]) / 2 < north else "gb"


def chosen_values(workspace: Workspace, version: Version | None = None, name: str | None = None) -> Valuation:
    """The values of this name, or with none, those that the workspace uses."""
    return values_named(workspace, name or chosen_name(workspace, version))


def choose_values(workspace: Workspace, values: Valuation) -> None:
    """Use these values from now on, for every dataset. They are saved under their name if they are new or changed."""
    if valuations(workspace).get(values.name) != values:
        if not values.name or values.name in {own.stem for own in (DATA_FOLDER / "valuations").glob("*.toml")}:
            raise ChoiceError("Give these values a name of your own, so that they are not taken for published ones.")
        documents.save(workspace, values.name, values)
    workspace.save_document(*_CHOSEN, values.name)


def from_income(gdp_a_head: float, currency: str, year: int) -> Valuation:
    """iRAP's rule of thumb, which gives no value to a slight injury."""
    if not gdp_a_head > 0:
        raise ChoiceError("GDP a head must be more than 0.")
    death = _DEATH_IN_INCOMES * gdp_a_head
    return Valuation.checked(
        name="income rule",
        label=f"A death at {_DEATH_IN_INCOMES} times a GDP a head of {gdp_a_head:,.0f}",
        currency=currency.strip().upper(),
        price_year=year,
        discount_rate=_EXAMPLE_RATE,
        per_casualty={"fatal": death, "serious": _SERIOUS_IN_DEATHS * death},
        source="iRAP Toolkit, Crash Costing",
        second_hand=True,
        discount_source=OURS,
    )
