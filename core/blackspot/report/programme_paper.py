"""The committee's paper on a programme: what to approve, what it costs and saves, and what that assumes.

It is handed out, so it lists no crash or person. Its savings are forecasts, which tell of nobody.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from blackspot.disclosure import FEWEST, may_be_told
from blackspot.errors import ChoiceError, MissingDataError
from blackspot.phrasing.quantities import in_series, some, uncapitalised
from blackspot.programme.result import Programme, people, rounded, times
from blackspot.programme.tables import write_schemes
from blackspot.report.document import Block, Points, Report, Section, Text, Tiles, heading
from blackspot.report.rendering import FORMATS, renderer_for
from blackspot.report.scope import Scope, place_name
from blackspot.report.sections.programme_assumptions import assumptions_section
from blackspot.report.sections.programme_savings import savings_section
from blackspot.report.sections.programme_schemes import Listed, listed, plans_section, schemes_section
from blackspot.store import casualties
from blackspot.store.export import exporting
from blackspot.store.results import cached
from blackspot.store.workspace import Workspace
from blackspot.trends.period import period

KIND = "committee paper"
EXAMPLES = "Example costs: they are not estimates for these sites"
_MOST_MEASURES_NAMED = 3


def programme_paper(programme: Programme, title: str = "") -> Report:
    if not programme.schemes:
        raise MissingDataError(f"There is no programme to write a paper on. {programme.finding}")
    selection, whole = programme.selection, programme.appraisal.selection
    scope = Scope.of(Workspace.of(selection.version), selection.counting("crashes"))
    schemes, chosen_on = listed(scope, programme), scope.filter_words
    about = ("Paper for committee", programme.name, f"From the crash records of {period(whole)}")
    return Report(
        title=title.strip() or f"Road safety programme: {place_name(selection)}",
        subtitle=" · ".join([*about, *([f"Sites found from crashes that match “{chosen_on}”"] if chosen_on else [])]),
        marking=scope.marking(*[EXAMPLES] * programme.costs_are_examples),
        sections=(
            _summary(programme, schemes),
            schemes_section(programme, schemes),
            savings_section(programme),
            assumptions_section(scope, programme),
            *plans_section(programme, schemes),
        ),
        made_from=scope.made_from(programme=programme.name, budget=programme.budget, values=programme.values.name),
    )


def write_programme(programme: Programme, path: Path, title: str = "") -> None:
    """Write the paper, or the table of schemes, by the ending of the file's name."""
    if check_ending(path) not in FORMATS:
        write_schemes(programme, path)
        return
    content = renderer_for(path)(programme_paper(programme, title))
    with exporting(programme.selection.version, path, KIND) as sink:
        sink.write(content)


def withheld_words(programme: Programme) -> str:
    """For the officer who asks for the paper: how many places it cannot name, and the way to name them."""
    scope = Scope.of(Workspace.of(programme.selection.version), programme.selection.counting("crashes"))
    hidden = sum(not own.may_be_placed for own in listed(scope, programme))
    return bool(hidden) * (
        f"The paper withholds the places of {hidden:,} of {some(len(programme.schemes), 'scheme')}, as each could "
        f"point to fewer than {FEWEST} crashes. To name them, adopt the programme first, which can be revised later."
    )


def check_ending(path: Path) -> str:
    if (kind := path.suffix.lower().lstrip(".")) not in (*FORMATS, "csv", "xlsx", "geojson"):
        raise ChoiceError(
            f"A programme cannot be written as {path.name}. End the name in .docx, .pdf or .html for the committee's "
            "paper, or in .csv, .xlsx or .geojson for the table of schemes."
        )
    return kind


def _summary(programme: Programme, schemes: list[Listed]) -> Section:
    money, severe = programme.values.money, programme.appraisal.severe_words
    count, (low, central, high) = some(len(schemes), "scheme"), map(people, programme.ksi_saved)
    examples = programme.costs_are_examples
    finding = (
        f"{'At example costs, ' * examples}{money(programme.cost)} pays for {count}, expected to prevent {central} "
        f"{severe} a year (range {low} to {high})."
    )
    tiles = (
        (central, f"fewer {severe} a year"),
        (people(programme.casualties_saved.central), "fewer casualties of all kinds a year"),
        (f"{len(schemes):,}", f"{count.partition(' ')[2]}, costing {money(programme.cost)}"),
        (f"{times(programme.benefit.central / programme.cost)}×", "the cost, in the value of crashes prevented"),
    )
    blocks: list[Block] = [Tiles(tiles), heading("Recommendations"), Text("The committee is asked to:")]
    blocks += [Points(tuple(_recommendations(programme)))]
    blocks += [heading("Why act"), Text(" ".join(_need(programme)))]
    blocks += [heading("What is proposed"), *_proposed(programme)]
    blocks += [heading("What it is worth"), Text(" ".join(_worth(programme)))]
    blocks += [heading("What could change it"), Text(" ".join(_doubts(programme)))]
    return Section("summary", "", "", finding, tuple(blocks), own_page=True)


def _recommendations(programme: Programme) -> Iterator[str]:
    money, examples = programme.values.money, programme.costs_are_examples
    yield (
        f"Approve{' in principle' * examples} the {some(len(programme.schemes), 'scheme')} listed in this paper, at "
        f"{'an example' if examples else 'a'} cost of {money(programme.cost)} from a budget of "
        f"{money(programme.budget)}."
    )
    if examples:
        yield (
            "Ask officers to replace the example costs with local estimates, and to confirm the list, before any "
            "money is committed."
        )
    yield "Ask officers to visit each site, and to make the checks in the appendix, which crash records cannot make."
    yield "Ask for a report, three years after the schemes open, that compares the crashes with this forecast."


def _need(programme: Programme) -> Iterator[str]:
    whole, severe = programme.appraisal.selection, programme.appraisal.severe_words
    if casualties.records_casualties(whole.version):
        hurt = cached(casualties.per_crash, whole.counting("casualties"))[["fatal", "serious"]].sum(axis=1)
        if may_be_told(int((hurt > 0).sum())):
            where = "the area chosen" if whole.filter.place or whole.filter.conditions else "the whole area"
            years = programme.appraisal.years
            yearly = f", which is {people(hurt.sum() / years)} a year" * (round(years, 1) != 1)
            yield f"Police recorded {int(hurt.sum()):,} {severe} in {where} over {period(whole)}{yearly}."
    sites = [scheme.appraised for scheme in programme.schemes]
    yield (
        f"If nothing is done, {'this site' if len(sites) == 1 else f'these {len(sites):,} sites'} can expect "
        f"{people(sum(own.expected_casualties for own in sites))} casualties a year, "
        f"{people(sum(own.expected_ksi for own in sites))} of them {severe}."
    )


def _proposed(programme: Programme) -> tuple[Text, Points]:
    names = [measure.name for scheme in programme.schemes for measure in scheme.option.measures]
    commonest = sorted(dict.fromkeys(names), key=names.count, reverse=True)
    told = [f"{name}: {some(names.count(name), 'site')}" for name in commonest]
    lead = (
        "The commonest measures are"
        if len(told) > _MOST_MEASURES_NAMED
        else "The measures are"
        if len(told) > 1
        else "The measure is"
    )
    required = sum(scheme.is_required for scheme in programme.schemes)
    excluded = sum(own.ruling == "excluded" for own in programme.decisions)
    rulings = [f"required {some(required, 'scheme')}"] * bool(required)
    rulings += [f"ruled out {some(excluded, 'site')}"] * bool(excluded)
    said = (
        f"Measures were appraised at {some(len(programme.candidates.sites), 'site')}. "
        f"{f'Officers {in_series(rulings)}. Given that, of' if rulings else 'Of'} all the ways to spend the budget on "
        f"them, this one is forecast to save the most. {lead}:"
    )
    return Text(said), Points(tuple(told[:_MOST_MEASURES_NAMED]))


def _worth(programme: Programme) -> Iterator[str]:
    money, (low, central, high) = programme.values.money, programme.benefit
    yield (
        f"Over the schemes' lives, the crashes prevented are worth {money(rounded(central))} to society in today's "
        f"money, with a range of {money(rounded(low))} to {money(rounded(high))}. That is mostly the value put on life "
        "and health, and is not a saving to the council's budget."
    )
    yield (
        "Even at the low end, it is more than the cost."
        if low > programme.cost
        else "At the low end, it is less than the cost."
    )


def _doubts(programme: Programme) -> Iterator[str]:
    yield "The forecasts rest on studies made elsewhere, and no scheme has been designed yet."
    spent = Counter[str]()
    for scheme in programme.schemes:
        spent.update(dict.fromkeys(scheme.option.keys, scheme.option.cost))
    [(key, cost)] = spent.most_common(1)
    main = programme.candidates.measures.named(key)
    if main.check and 2 * cost > programme.cost:
        yield f"Most of the money goes on schemes with “{main.name}”. To check on site: {uncapitalised(main.check)}"
    if free := [own for own in programme.firmness if own != "required"]:
        yield (
            f"Whether every saving is at the low end of its range or at the high end, {free.count('firm'):,} of the "
            f"{some(len(free), 'scheme')}{' that officers did not require' * (len(free) < len(programme.schemes))} "
            "would still be chosen."
        )
