"""An engineer's decisions on a dataset's sites: schemes required, excluded or re-costed, and signals seen there."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from hashlib import sha256
from typing import Literal, Self

from blackspot.appraisal.measures import Measures
from blackspot.appraisal.options import Option, SiteAppraisal
from blackspot.appraisal.values import money
from blackspot.errors import ChoiceError
from blackspot.records.documents import Document
from blackspot.sites.site import Part, Site
from blackspot.store import audit
from blackspot.store.persistence import attachments
from blackspot.store.workspace import Workspace, require_dataset

Ruling = Literal["optional", "required", "excluded"]
StatedSignals = frozenset[tuple[tuple[Part, ...], bool]]
LEAST_MONEY, MOST_MONEY = 1, 1e14
USUAL_BUDGET = 500_000  # what the pages start on
_KIND = "programme decision"


class Decision(Document):
    """A decision on a site, which it keeps whole, so that it means the same place under any filter.

    A required site gets the scheme with exactly these `measures`, or with none named, whichever suits the programme.
    `barred` measures cannot be built there. Each of the `costs` is a measure, a currency and its cost at this site.
    `signals` says whether the site has traffic signals, whatever the streets and records say.
    """

    site: Site
    ruling: Ruling = "optional"
    measures: tuple[str, ...] = ()
    barred: tuple[str, ...] = ()
    costs: tuple[tuple[str, str, float], ...] = ()
    signals: bool | None = None

    @property
    def is_empty(self) -> bool:
        return self.ruling == "optional" and not self.barred and not self.costs and self.signals is None

    def requiring(self, measures: tuple[str, ...] = ()) -> Self:
        barred = tuple(key for key in self.barred if key not in measures)
        return self.changed(ruling="required", measures=measures, barred=barred)

    def excluding(self, measures: tuple[str, ...] = ()) -> Self:
        """Rule out these measures at the site, or with none named, the whole site."""
        if not measures:
            return self.changed(ruling="excluded", measures=())
        required = self.measures if set(self.measures).isdisjoint(measures) else ()
        return self.changed(barred=tuple(dict.fromkeys((*self.barred, *measures))), measures=required)

    def stating(self, signals: bool | None) -> Self:
        """Other measures will fit, so a required site takes whichever suits the programme."""
        return self.changed(signals=signals, measures=()) if signals != self.signals else self

    def costing(self, site: SiteAppraisal, option: Option, cost: float, currency: str) -> Self:
        """Re-cost a scheme. Its measures share the cost as they did before, and keep it in the site's other schemes.

        Otherwise a measure that proved dear would come straight back, at its old price, paired with another.
        """
        check_money(cost, "A scheme's cost")
        now = {own.keys[0]: own.cost for own in self.priced(site, currency) if len(own.keys) == 1}
        whole = sum(now[key] for key in option.keys)
        kept = [own for own in self.costs if own[0] not in option.keys or own[1] != currency]
        return self.changed(costs=(*kept, *((key, currency, cost * now[key] / whole) for key in option.keys)))

    def priced(self, site: SiteAppraisal, currency: str) -> tuple[Option, ...]:
        """The site's options at the costs decided on. A cost in another currency plays no part."""
        own = {key: amount for key, unit, amount in self.costs if unit == currency}
        alone = {o.keys[0]: o for o in site.options if len(o.keys) == 1}
        alone |= {key: alone[key].costing(amount) for key, amount in own.items() if key in alone}
        return tuple(
            option
            if own.keys().isdisjoint(option.keys)
            else replace(
                option,
                cost=round(sum(alone[key].cost for key in option.keys), 2),
                cost_is_example=any(alone[key].cost_is_example for key in option.keys),
            )
            for option in site.options
        )

    def words(self, measures: Measures) -> str:
        """Such as "required, with Speed humps; Speed humps at £9,000"."""
        names = {measure.key: measure.name for measure in measures.measures}
        scheme = " + ".join(names.get(key, key) for key in self.measures)
        said = [f"{self.ruling}{scheme and ', with '}{scheme}"] * (self.ruling != "optional")
        said += ["it has signals" if self.signals else "it has no signals"] * (self.signals is not None)
        said += [f"{names.get(key, key)} excluded" for key in self.barred]
        return "; ".join([*said, *(f"{names.get(key, key)} at {money(cost, unit)}" for key, unit, cost in self.costs)])

    def allows(self, option: Option) -> bool:
        is_another = bool(self.measures) and set(self.measures) != set(option.keys)
        return self.ruling != "excluded" and not is_another and set(self.barred).isdisjoint(option.keys)


def check_money(amount: float, what: str) -> None:
    if not LEAST_MONEY <= amount <= MOST_MONEY:
        raise ChoiceError(f"{what} cannot be {amount:,g}. Give an amount from {LEAST_MONEY} to {MOST_MONEY:,.0f}.")


def saved_decisions(workspace: Workspace, dataset: str) -> tuple[Decision, ...]:
    found = map(Decision.model_validate_json, workspace.attachments(dataset, _KIND).values())
    return tuple(sorted(found, key=lambda decision: decision.site.name))


def stated_signals(decisions: Iterable[Decision]) -> StatedSignals:
    return frozenset((own.site.parts, own.signals) for own in decisions if own.signals is not None)


def decide(workspace: Workspace, dataset: str, site: Site, change: Callable[[Decision], Decision]) -> None:
    """Change the saved decision on a site, as it now stands, so that no user undoes another's."""
    key = sha256("".join(part.model_dump_json() for part in site.parts).encode()).hexdigest()[:16]
    with workspace.transaction(write=True) as connection:
        require_dataset(connection, dataset)
        saved = attachments.texts(connection, dataset, _KIND).get(key)
        decision = change(Decision.model_validate_json(saved) if saved else Decision(site=site))
        if decision.is_empty:
            attachments.remove(connection, dataset, _KIND, key)
        else:
            attachments.put(connection, dataset, _KIND, key, decision.model_dump_json())
        audit.record_in(connection, "save", dataset, f"{_KIND} on “{site.name}”")


def undo_decision(workspace: Workspace, dataset: str, site: Site) -> None:
    decide(workspace, dataset, site, lambda decision: Decision(site=decision.site))
