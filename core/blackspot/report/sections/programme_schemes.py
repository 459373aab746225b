"""The schemes in the committee's paper: their map, their table, and a plan of each."""

from collections.abc import Iterator
from dataclasses import dataclass

from blackspot.disclosure import FEWEST, may_be_told
from blackspot.phrasing.quantities import some, uncapitalised
from blackspot.programme.offers import Scheme
from blackspot.programme.result import Programme, people, times
from blackspot.report.document import Beside, Block, Section, Text, heading, note, side_by_side
from blackspot.report.figures import Label
from blackspot.report.maps import numbered, site_map, street_plan
from blackspot.report.scope import Scope
from blackspot.report.sections.programme_savings import figures
from blackspot.sites import geometry
from blackspot.sites.counts import counted
from blackspot.spots.extents import Circle, Outline
from blackspot.store.results import cached
from blackspot.trends.period import period

MOST_PLANS = 60
_PLAN_MM, _MAP_MM = (84, 48), (174, 105)
UNPLACED = "Place withheld"
WHY_UNPLACED = (
    f"A place is withheld where it could point to fewer than {FEWEST} crashes, and so to the people in them. "
    "It is named once it is kept as a site."
)


@dataclass(frozen=True)
class Listed:
    """A scheme under its `number` in the paper. `crashes` is None where they are too few to tell."""

    number: int
    scheme: Scheme
    crashes: int | None
    may_be_placed: bool

    @property
    def name(self) -> str:
        return self.scheme.site.name if self.may_be_placed else UNPLACED


def listed(scope: Scope, programme: Programme) -> list[Listed]:
    """A found site gives its crashes away if it was drawn around a few, or picked for who was in a few."""
    selected = cached(counted, scope.selection, tuple(scheme.site.parts for scheme in programme.schemes))
    found = []
    for number, (scheme, spot) in enumerate(zip(programme.schemes, selected, strict=True), start=1):
        site, crashes = scheme.site, scheme.appraised.spot.crashes
        is_fitted = any(isinstance(part.extent, Circle | Outline) for part in site.parts)
        is_safe = bool(site.number) or may_be_told(spot.crashes) or not (is_fitted or scope.is_sensitive)
        found.append(Listed(number, scheme, crashes if may_be_told(crashes) else None, is_safe))
    return found


def schemes_section(programme: Programme, schemes: list[Listed]) -> Section:
    money, severe = programme.values.money, programme.appraisal.severe_words
    mixed = len({own.scheme.option.cost_is_example for own in schemes}) > 1
    all_examples = not mixed and schemes[0].scheme.option.cost_is_example
    rows: list[tuple[str, ...]] = [
        (
            str(own.number),
            own.name,
            "\n+ ".join(measure.name for measure in option.measures),
            "*" * (mixed and option.cost_is_example) + money(option.cost),
            people(option.ksi_saved.central),
            times(option.benefit_cost_ratio.central),
        )
        for own in schemes
        for option in [own.scheme.option]
    ]
    ratio = times(programme.benefit.central / programme.cost)
    rows.append(("", "All schemes", "", money(programme.cost), people(programme.ksi_saved.central), ratio))
    cost, saved = "Example\ncost" if all_examples else "Cost", "Spared\na year"
    table = figures({"No.": 0, "Site": 1.2, "Measures": 1, cost: 0, saved: 0, "Savings\nover cost": 0}, rows, 3)
    said = note(
        f"Schemes are in order of the value of their savings. “Spared a year” is the {severe} prevented:",
        "0.10 is one person in ten years.",
        "* An example cost." * mixed,
        WHY_UNPLACED * (not all(own.may_be_placed for own in schemes)),
    )
    return Section("schemes", "The schemes", "", "", (*_map(programme, schemes), said, table))


def _map(programme: Programme, schemes: list[Listed]) -> Iterator[Block]:
    whole = programme.appraisal.selection
    centres = ((own, geometry.centre(own.scheme.site.parts)) for own in schemes[:MOST_PLANS] if own.may_be_placed)
    if not (markers := tuple(Label(str(own.number), *centre) for own, centre in centres if centre)):
        return
    if plan := street_plan(whole.version, markers, size_mm=_MAP_MM):
        yield plan
    elif len(maps := numbered(whole.for_outsiders(), markers)) > 1:
        yield from side_by_side((own,) for own in maps)
    else:
        yield from maps


def plans_section(programme: Programme, schemes: list[Listed]) -> Iterator[Section]:
    placed = [own for own in schemes[:MOST_PLANS] if own.may_be_placed]
    said = note(
        "Each plan outlines the site in blue. It is not a design, and shows no single crash.",
        f"Only the first {MOST_PLANS} schemes are mapped." * (len(schemes) > MOST_PLANS),
    )
    if placed:
        version = programme.selection.version
        plans = (site_map(version, own.scheme.site.parts, _PLAN_MM) for own in placed)
        cards = (
            Beside((tuple(_described(programme, own)), *([(plan,)] if plan else [])))
            for own, plan in zip(placed, plans, strict=True)
        )
        yield Section("plans", "Appendix: each scheme", "", "", (said, *cards), own_page=True)


def _described(programme: Programme, own: Listed) -> Iterator[Block]:
    option, whole = own.scheme.option, programme.appraisal.selection
    yield heading(f"{own.number}. {own.name}")
    low, central, high = map(people, option.ksi_saved)
    yield Text(
        f"{' '.join(f'{measure.name}.' for measure in option.measures)} "
        f"{'Example cost' if option.cost_is_example else 'Cost'}: {programme.values.money(option.cost)}. "
        f"Expected to prevent {central} {programme.appraisal.severe_words} a year ({low} to {high})."
    )
    crashes = f"Fewer than {FEWEST} crashes" if own.crashes is None else some(own.crashes, "crash")
    checks = " ".join(measure.check for measure in option.measures)
    yield note(
        f"{own.scheme.area}." if own.scheme.area else "",
        f"{crashes} in {period(whole)}.",
        "Required by officers." * own.scheme.is_required,
        f"The saving allows for {people(option.crashes_added)} more crashes a year of other kinds."
        * (option.crashes_added >= 0.005),
        checks.strip() and f"To check on site: {uncapitalised(checks.strip())}",
    )
