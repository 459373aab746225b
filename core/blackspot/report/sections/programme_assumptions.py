"""What the committee's paper assumes: its method, the values of casualties, and each measure's effect and cost."""

from blackspot.appraisal.measures import ALL, Effect, Measure, Severity
from blackspot.appraisal.tables import life_words
from blackspot.disclosure import FEWEST
from blackspot.phrasing.quantities import in_series
from blackspot.programme.result import Programme
from blackspot.report.document import Block, Points, Section, Table, heading, note
from blackspot.report.scope import Scope
from blackspot.report.sections.programme_savings import figures

_SEVERITIES: dict[Severity, str] = {
    "fatal": "Fatal",
    "serious": "Serious",
    "slight": "Slight",
    "injury": "Injury of unrecorded degree",
    "damage_only": "Damage only",
}
_METHOD = (
    "A site's forecast blends its own crashes with those of like places (the empirical Bayes method), since a site "
    "that was picked after bad years tends to improve by chance alone. With nothing done, crashes are taken to go on "
    "at their average for the years of the records.",
    "A measure acts only on its own kind of crash. Crashes that it adds are set against it, and two measures never "
    "save the same crash twice. No allowance is made for delay, noise, or crashes that move to other roads.",
    "Police records miss crashes that nobody reported, above all slight ones and those of cyclists.",
    f"This paper lists no crash or person, and withholds counts under {FEWEST}.",
)
_SECOND_HAND = " (seen second-hand)"


def assumptions_section(scope: Scope, programme: Programme) -> Section:
    values, version = programme.values, scope.selection.version
    particular = [said for said in programme.notes if said != values.sentence]
    blocks: list[Block] = [Points((*particular, *_METHOD))]
    blocks += [heading("The value of preventing an injury"), _values(programme)]
    blocks += [note(values.sentence, values.discount_source and f"Discount rate: {values.discount_source}.")]
    used = {measure.key: measure for scheme in programme.schemes for measure in scheme.option.measures}
    kinds = {row.name: row.problem for row in programme.candidates.measures.kinds}
    rows = [_measure(programme, measure, kinds) for measure in used.values()]
    blocks += [
        heading("The measures"),
        Table.of({"Measure": 0.6, "Effect on crashes": 1.5, "Cost": 1, "Life": 0}, rows),
    ]
    blocks += [
        note(
            "Check a figure that was seen second-hand against its source before money follows it.",
            f"Crash records: {version.manifest.credit or 'police records'} "
            f"({version.dataset}, version {version.number}).",
        )
    ]
    return Section("assumptions", "Assumptions", "", "", tuple(blocks))


def _values(programme: Programme) -> Table:
    values = programme.values
    given = {"Each casualty": values.per_casualty, "Each crash": values.per_crash}
    if all(given.values()):
        given["And for each crash"] = given.pop("Each crash")
    severities = [name for name in _SEVERITIES if any(name in table for table in given.values())]
    rows = [
        (label, *(values.money(table[name]) if name in table else "" for name in severities))
        for label, table in given.items()
        if table
    ]
    return figures({"Value": 1} | dict.fromkeys(map(_SEVERITIES.__getitem__, severities), 0), [*rows])


def _measure(programme: Programme, measure: Measure, kinds: dict[str, str]) -> tuple[str, ...]:
    cost, money = measure.costs[programme.currency], programme.values.money
    every = f" each, assuming one to every {measure.every_m:,.0f} m of road" if measure.every_m else ""
    unit = " a km" if cost.per_km else every
    upkeep = f", and {money(cost.upkeep)} a year" if cost.upkeep else ""
    example = " (example)" * (cost.example and "example" not in cost.source)
    price = f"{money(cost.amount)}{unit}{upkeep}{example}.{cost.source and f' {cost.source}.'}"
    effects = "\n".join(_effect(effect, kinds) for effect in measure.effects)
    return measure.name, effects, price, life_words(measure).replace(" (", "\n(")


def _effect(effect: Effect, kinds: dict[str, str]) -> str:
    which = "All crashes" if effect.kind == ALL else kinds.get(effect.kind, effect.kind)
    if set(effect.severities) == set(_SEVERITIES) - {"damage_only"}:
        which += " (with injury)"
    elif effect.severities:
        which += f" ({in_series([_SEVERITIES[own].lower() for own in effect.severities])})"
    change = f"{abs(1 - effect.factor):.0%} {'more' if effect.factor > 1 else 'fewer'}"
    return f"{which}: {change}.{effect.source and f' {effect.source}{_SECOND_HAND * effect.second_hand}.'}"
