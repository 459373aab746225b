"""Measures as data: what each acts on, where it can be built, its life and its cost, with the source of each figure."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from blackspot.errors import ChoiceError, FileError
from blackspot.records.documents import Document
from blackspot.records.spelling import not_on_offer
from blackspot.shipped import DATA_FOLDER
from blackspot.sites.countermeasures import Countermeasure, countermeasures, shipped_countermeasures
from blackspot.store import audit
from blackspot.store.persistence.documents import parsed
from blackspot.store.workspace import Workspace

ALL = "all"
OURS = "Blackspot's example"  # how the source of a figure that has none begins
MOST_MEASURES = 200
_KEY = ("setting", "measures")

Severity = Literal["fatal", "serious", "slight", "injury", "damage_only"]
Form = Literal["junction", "t_junction", "crossroads", "staggered", "roundabout", "multi_arm", "slip_road", "section"]
RoadClass = Literal["motorway", "trunk", "primary", "secondary", "tertiary", "local"]
Control = Literal["signals", "no_signals", "signals_unknown"]
Feature = Literal[
    Form, RoadClass, Control, "urban", "rural", "slow", "fast", "unlit", "crossing", "dual", "straight", "long"
]
Currency = Annotated[str, Field(pattern="^[A-Z]{3}$")]
Positive = Annotated[float, Field(ge=0.01, le=1e15)]
Amount = Annotated[float, Field(ge=0, le=1e15)]
Factor = Annotated[float, Field(gt=0, le=10)]


class Effect(Document):
    """A crash modification factor, which is crashes after over crashes before. One above 1 is a harm.

    It applies to one `kind` of the diagnosis, or to all crashes, and to the `severities` listed, or to all.
    """

    kind: str = ALL
    severities: tuple[Severity, ...] = ()
    factor: Factor
    low: Factor | None = None
    high: Factor | None = None
    source: str = ""
    second_hand: bool = False

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if (self.low is None) != (self.high is None):
            raise ValueError("give both ends of the factor's range, or neither")
        if self.low and self.high and not self.low <= self.factor <= self.high:
            raise ValueError("the factor must lie between the ends of its range")
        return self

    @property
    def cases(self) -> tuple[float, float, float]:
        """The worst, central and best factors. With no range given, an example one is half the log factor each way."""
        ends = (self.low, self.high) if self.low and self.high else (self.factor**0.5, self.factor**1.5)
        return max(ends), self.factor, min(ends)


class Cost(Document):
    """What one costs to build, or a kilometre does, and its `upkeep` a year. A shipped cost is an `example`."""

    amount: Positive
    per_km: bool = False
    upkeep: Amount = 0
    source: str = ""
    example: bool = False


class Measure(Document):
    """Something that can be built. Where several `effects` apply to a crash, the last one listed holds.

    It is proposed where one of the kinds that it `needs` is a problem, if it names any, and none in `not_with` is.
    A problem is a kind of crash that is in excess at the site, or makes up most of its expected crashes.
    The site must be known to have one of its `forms`, if it names any, and every feature in `only_where`, and not be
    known to have any in `not_where`. Measures that share one of their `groups` are never combined.
    Along a road, one is needed `every_m` metres. `check` is what the records cannot tell, and a visit must.
    """

    key: str = Field(pattern=r"^\w+$")
    name: str = Field(min_length=1)
    effects: tuple[Effect, ...] = Field(min_length=1)
    needs: tuple[str, ...] = ()
    not_with: tuple[str, ...] = ()
    forms: tuple[Form, ...] = ()
    only_where: tuple[Feature, ...] = ()
    not_where: tuple[Feature, ...] = ()
    groups: tuple[str, ...] = ()
    check: str = ""
    life: int = Field(ge=1, le=30)
    life_source: str = ""
    every_m: Positive | None = None
    costs: dict[Currency, Cost] = Field(default_factory=dict)

    @property
    def kinds(self) -> set[str]:
        return {*self.needs, *self.not_with, *(effect.kind for effect in self.effects)} - {ALL}

    def answers(self, problems: frozenset[str]) -> bool:
        """Whether it fits a site whose problems are these kinds of crash."""
        return (not self.needs or not problems.isdisjoint(self.needs)) and problems.isdisjoint(self.not_with)

    def excludes(self, other: "Measure") -> bool:
        return self.key == other.key or not set(self.groups).isdisjoint(other.groups)


class Measures(Document):
    """The table of measures. `kinds` define the crashes that they act on, and are stored apart from them."""

    measures: tuple[Measure, ...] = Field(default=(), max_length=MOST_MEASURES)
    kinds: tuple[Countermeasure, ...] = Field(default=(), exclude=True)

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        keys = [measure.key for measure in self.measures]
        if twice := [key for key in keys if keys.count(key) > 1]:
            raise ValueError(f"two measures have the key “{twice[0]}”")
        return self

    def __hash__(self) -> int:
        return hash((self.measures, self.kinds))

    def new_key(self, name: str) -> str:
        """A key for a new measure of this name, which no other has."""
        stem, taken = "_".join(re.findall(r"\w+", name.lower())) or "measure", {own.key for own in self.measures}
        return next(key for key in (stem, *(f"{stem}_{n}" for n in range(2, len(taken) + 3))) if key not in taken)

    def named(self, key: str) -> Measure:
        known = {measure.key: measure for measure in self.measures}
        if key not in known:
            raise not_on_offer("measure", key, known)
        return known[key]


def shipped_measures() -> Measures:
    return _with_kinds(_table(None), shipped_countermeasures())


def measures(workspace: Workspace) -> Measures:
    """The workspace's measures, which serve every dataset."""
    return _with_kinds(_table(workspace.documents(_KEY[0]).get(_KEY[1])), countermeasures(workspace))


def kind_names(workspace: Workspace) -> dict[str, str]:
    """The kinds of crash that a measure may name, each with its title."""
    rows = (*shipped_countermeasures(), *countermeasures(workspace))
    return {ALL: "All crashes"} | {row.name: row.problem for row in rows}


def save_measures(workspace: Workspace, changed: Sequence[Measure] = (), removed: Sequence[str] = ()) -> None:
    """Replace or add measures by their keys, and remove others. The rest stay as they now are."""
    known = list(kind_names(workspace))
    for measure in changed:
        if odd := sorted(measure.kinds.difference(known)):
            raise not_on_offer("kind of crash", odd[0], known)
    with workspace.transaction(write=True) as connection:
        saved = connection.execute("SELECT content FROM documents WHERE kind = ? AND name = ?", _KEY).fetchone()
        now = _table(saved and saved[0])
        gone = {now.named(key).key for key in removed}
        merged = {measure.key: measure for measure in (*now.measures, *changed) if measure.key not in gone}
        if len(merged) > MOST_MEASURES:
            raise ChoiceError(f"The table has at most {MOST_MEASURES} measures. Remove some.")
        text = Measures(measures=tuple(merged.values())).to_toml()
        connection.execute("REPLACE INTO documents VALUES (?, ?, ?)", (*_KEY, text))
        audit.record_in(connection, "save", detail="measures")


def load_measures(workspace: Workspace, data: bytes, origin: str) -> tuple[Measure, ...]:
    """Save the measures of a TOML file, and return them. A figure that was changed is the user's own."""
    now = {measure.key: measure for measure in measures(workspace).measures}
    loaded = tuple(as_edited(own, now.get(own.key)) for own in Measures.from_toml(data, origin).measures)
    if not loaded:
        raise FileError(f"{origin} has no measures. Each starts with a line that reads [[measures]].")
    save_measures(workspace, loaded)
    return loaded


def as_edited(measure: Measure, before: Measure | None) -> Measure:
    """The measure, with each figure that was changed no longer credited to its old source, or marked as an example."""
    if before is None:
        return measure
    costs, effects = dict(measure.costs), list(measure.effects)
    for currency, old in before.costs.items():
        new = costs.get(currency)
        if new and (new.amount, new.upkeep, new.per_km) != (old.amount, old.upkeep, old.per_km):
            costs[currency] = new.changed(example=False, source="" if new.source == old.source else new.source)
    for i, effect in enumerate(effects):
        credited = [own for own in before.effects if own.source == effect.source]
        if credited and effect.changed(second_hand=False) not in [own.changed(second_hand=False) for own in credited]:
            effects[i] = effect.changed(source="", second_hand=False)
    is_stale = measure.life != before.life and measure.life_source == before.life_source
    return measure.changed(costs=costs, effects=effects, life_source="" if is_stale else measure.life_source)


def set_costs(workspace: Workspace, amounts: Mapping[str, float], currency: str) -> None:
    """Give measures, by key, the user's own costs. One that is priced by the kilometre in any currency stays so."""
    table, changed = measures(workspace), []
    for key, amount in amounts.items():
        measure = table.named(key)
        now = measure.costs.get(currency)
        per_km = now.per_km if now else any(own.per_km for own in measure.costs.values())
        cost = Cost.checked(amount=amount, per_km=per_km, upkeep=now.upkeep if now else 0)
        changed.append(measure.changed(costs=measure.costs | {currency: cost}))
    save_measures(workspace, changed)


def add_example_costs(workspace: Workspace, currency: str, to_a_pound: float) -> None:
    """Give each measure with no cost in a currency an example one: its cost in pounds, at the user's rate."""
    if not 0 < to_a_pound < 1e9:
        raise ChoiceError(f"A pound cannot be worth {to_a_pound:g} {currency}. Give a rate above 0.")
    changed, source = [], f"{OURS}: the cost in pounds, at {to_a_pound:g} {currency} to the pound"
    for measure in measures(workspace).measures:
        if currency not in measure.costs and (own := measure.costs.get("GBP")):
            amount, upkeep = (float(f"{each * to_a_pound:.2g}") for each in (own.amount, own.upkeep))
            cost = own.changed(amount=amount, upkeep=upkeep, source=source, example=True)
            changed.append(measure.changed(costs=measure.costs | {currency: cost}))
    save_measures(workspace, changed)


def restore_measures(workspace: Workspace) -> None:
    workspace.delete_document(*_KEY)


def _table(saved: str | None) -> Measures:
    text = (DATA_FOLDER / "measures.toml").read_bytes() if saved is None else saved.encode()
    return parsed(Measures, text, "The table of measures")


def _with_kinds(table: Measures, kinds: tuple[Countermeasure, ...]) -> Measures:
    """A shipped kind stands in for one that a measure names and the user's table lacks.

    A user's row with no key, as 0.1.0 saved them, adds its crashes to the shipped kind of the same title.
    """
    lacking = {kind for measure in table.measures for kind in measure.kinds} - {row.name for row in kinds}
    stand_ins = [row for row in shipped_countermeasures() if row.name in lacking]
    keys = {row.problem: row.key for row in stand_ins}
    keyed = (row.changed(key=keys[row.problem]) if not row.key and row.problem in keys else row for row in kinds)
    return table.model_copy(update={"kinds": (*keyed, *stand_ins)})
