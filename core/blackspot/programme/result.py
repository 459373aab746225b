"""A programme: the schemes chosen for a budget, what they save, and what other assumptions would choose."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from blackspot.appraisal.decisions import Decision
from blackspot.appraisal.options import EXAMPLE_COSTS, Appraisal, Range
from blackspot.appraisal.values import Valuation
from blackspot.phrasing.quantities import first_few, some
from blackspot.programme.candidates import Candidates
from blackspot.programme.offers import Offers, Scheme
from blackspot.records.selection import Selection

Firmness = Literal["required", "firm", "site firm", "marginal"]
_MOST_NAMED = 3
FIRMNESS = (
    "The choice is made again with every saving at the low end of its range, and at the high end. A firm scheme is "
    "chosen all three times. “Site firm” means that the site is, with other measures. The rest are marginal."
)


@dataclass(frozen=True, eq=False)
class Programme:
    """The `schemes` with the most benefit for the `budget`, the greatest benefit first. Outputs must show the `notes`.

    `selection` is what was asked for. The figures are of the appraisal's, which has every kind of crash. It is
    adopted under its `name`.
    """

    selection: Selection
    budget: float
    schemes: tuple[Scheme, ...]
    offers: Offers = field(repr=False)
    name: str = ""

    @property
    def candidates(self) -> Candidates:
        return self.offers.candidates

    @property
    def appraisal(self) -> Appraisal:
        return self.candidates.appraisal

    @property
    def decisions(self) -> tuple[Decision, ...]:
        return tuple(self.offers.decisions.values())

    @property
    def values(self) -> Valuation:
        return self.appraisal.values

    @property
    def currency(self) -> str:
        return self.values.currency

    @property
    def cost(self) -> float:
        return round(sum(scheme.option.cost for scheme in self.schemes), 2)

    @property
    def benefit(self) -> Range:
        return _total(scheme.option.benefit for scheme in self.schemes)

    @property
    def benefit_cost_ratio(self) -> Range | None:
        return self.benefit.over(self.cost) if self.schemes else None

    @property
    def ksi_saved(self) -> Range:
        """People a year who would have been killed or seriously injured."""
        return _total(scheme.option.ksi_saved for scheme in self.schemes)

    @property
    def ksi_saved_in_life(self) -> Range:
        return _total(scheme.option.ksi_saved_in_life for scheme in self.schemes)

    @property
    def casualties_saved(self) -> Range:
        return _total(scheme.option.casualties_saved for scheme in self.schemes)

    @property
    def costs_are_examples(self) -> bool:
        """Whether any cost that bore on the choice is an example, be its scheme chosen or not."""
        return any(scheme.option.cost_is_example for scheme in self.offers.schemes)

    @cached_property
    def with_a_tenth_more(self) -> "Programme":
        budget = round(1.1 * self.budget, 2)
        return Programme(self.selection, budget, self.offers.best(budget), self.offers, self.name)

    @cached_property
    def firmness(self) -> tuple[Firmness, ...]:
        """For each scheme, whether it is still chosen at each end of the ranges. See FIRMNESS."""
        with ThreadPoolExecutor(1) as pool:  # the solver lets go of the interpreter's lock
            low = pool.submit(self.offers.best, self.budget, "low")
            ends = [{own.row: own for own in end} for end in (self.offers.best(self.budget, "high"), low.result())]

        def of(scheme: Scheme) -> Firmness:
            if scheme.is_required:
                return "required"
            if not all(scheme.row in end for end in ends):
                return "marginal"
            return "firm" if all(end[scheme.row] is scheme for end in ends) else "site firm"

        return tuple(map(of, self.schemes))

    def beyond(self, other: "Programme") -> tuple[Scheme, ...]:
        """The schemes that another programme lacks, or has other measures for."""
        theirs = {(own.site.parts, own.option.keys) for own in other.schemes}
        return tuple(own for own in self.schemes if (own.site.parts, own.option.keys) not in theirs)

    def change_from(self, before: "Programme") -> str:
        """What came in and went out since another programme, and what that does to the benefit."""

        def named(schemes: tuple[Scheme, ...]) -> str:
            return first_few([f"{own.site.name}, with “{own.option.name}”" for own in schemes], _MOST_NAMED, "; ")

        moves = {"In": self.beyond(before), "Out": before.beyond(self)}
        if not any(moves.values()):
            return "The same schemes are chosen."
        gain = self.benefit.central - before.benefit.central
        said = f"The programme's benefit {'rises' if gain > 0 else 'falls'} by {self.values.money(rounded(abs(gain)))}."
        return " ".join([said, *(f"{way}: {named(schemes)}." for way, schemes in moves.items() if schemes)])

    @property
    def finding(self) -> str:
        money = self.values.money
        if not self.schemes:
            paying = [own.option.cost for own in self.offers.schemes if own.option.net_benefit >= 0]
            if paying:
                cheapest = money(min(paying))
                return f"{money(self.budget)} buys no scheme. The cheapest that pays for itself costs {cheapest}."
            sites = some(len(self.candidates.sites), "candidate site")
            if (appraised := self.appraisal.sites) and not any(own.options or own.layout.form for own in appraised):
                return (
                    f"No measure fits any of {sites}, since these records do not say which are junctions. "
                    "Add a layer of streets, or add measures that suit any site."
                )
            return (
                f"No scheme at {sites} would save more than it costs. "
                "Try more years or a wider area, or check the costs and values."
            )
        low, central, high = map(people, self.ksi_saved)
        return (
            f"{'At example costs, ' * self.costs_are_examples}{money(self.cost)} buys "
            f"{some(len(self.schemes), 'scheme')}, expected to prevent {central} {self.appraisal.severe_words} a year "
            f"({low} to {high}) and to save {times(self.benefit.central / self.cost)} times the cost."
        )

    @property
    def next_tenth_words(self) -> str:
        more, money = self.with_a_tenth_more, self.values.money
        extra, gain = more.budget - self.budget, more.benefit.central - self.benefit.central
        if gain < 1:
            return f"Another {money(extra)} would buy nothing more that pays for itself."
        ksi, severe = more.ksi_saved.central - self.ksi_saved.central, self.appraisal.severe_words
        return (
            f"Another {money(extra)} would save {money(rounded(gain))} more, which is {times(gain / extra)} times that "
            f"sum{f', and prevent {people(ksi)} more {severe} a year' * (ksi >= 0.005)}."
            f"{f' It would prevent {people(-ksi)} fewer {severe} a year at first.' * (ksi < -0.005)}"
        )

    @property
    def firmness_words(self) -> str:
        free = [(own, firm) for own, firm in zip(self.schemes, self.firmness, strict=True) if firm != "required"]
        if not free:
            return ""
        firm = [own.option.cost for own, firmness in free if firmness == "firm"]
        return (
            f"Chosen at both ends of the ranges too: {len(firm):,} of {some(len(free), 'scheme')}"
            f"{' that were free to choose' * (len(free) < len(self.schemes))}, costing {self.values.money(sum(firm))}."
        )

    @property
    def notes(self) -> tuple[str, ...]:
        chosen = {scheme.row for scheme in self.schemes}
        paying = {own.row for own in self.offers.schemes if own.option.net_benefit >= 0}
        left, sites = self.budget - self.cost, some(len(self.candidates.sites), "candidate site")
        unknown = sum(any("signals_unknown" in m.only_where for m in own.option.measures) for own in self.schemes)
        why = "every site with a scheme that pays for itself has one" if paying <= chosen else "nothing more fits"
        said = (
            EXAMPLE_COSTS * self.costs_are_examples,
            f"{self.values.money(left)} is unspent: among the {sites}, {why}."
            * (bool(self.schemes) and left > self.budget / 10),
            f"It is not known whether there are signals at {unknown:,} of these sites, so each takes the weaker effect "
            "and the higher cost of the measures with and without. Saying which have them sharpens the choice."
            * bool(unknown),
            *self.offers.notes,
            *self.candidates.notes,
            *self.appraisal.assumptions,
        )
        return tuple(filter(None, said))


def times(ratio: float) -> str:
    return f"{ratio:,.{0 if abs(ratio) >= 10 else 1}f}".replace("-0.0", "0.0")


def people(number: float) -> str:
    """An expected number of people, to about two digits."""
    size = abs(number)
    return f"{number:z,.{0 if size >= 20 else 1 if size >= 1 else 3 if 0.0005 <= size < 0.0095 else 2}f}"


def rounded(amount: float) -> float:
    """A forecast sum of money, to three digits."""
    return float(f"{amount:.3g}")


def _total(ranges: Iterable[Range]) -> Range:
    return Range(*map(sum, zip((0.0, 0.0, 0.0), *ranges, strict=True)))
