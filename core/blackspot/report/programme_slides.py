"""A presentation that ends on the programme. Its slides are taken from the committee's paper, so the two agree."""

from dataclasses import replace

from blackspot.programme.result import Programme
from blackspot.report.document import Beside, Report, Section, Table, Text, Tiles, note
from blackspot.report.figures import Map
from blackspot.report.programme_paper import EXAMPLES, programme_paper
from blackspot.report.sections.programme_schemes import UNPLACED, WHY_UNPLACED

_ON_A_SLIDE = 6


def ending_on(report: Report, programme: Programme) -> Report:
    """The briefing with closing slides: where the schemes are, the first of them, and what they cost and save."""
    paper = {section.name: section for section in programme_paper(programme).sections}
    summary, schemes = paper["summary"], paper["schemes"].blocks
    table = next(block for block in schemes if isinstance(block, Table))
    *rows, whole = table.rows
    first = replace(table, rows=(*rows[:_ON_A_SLIDE], whole))
    said = note(
        f"The first {_ON_A_SLIDE} of {len(rows):,} schemes." * (len(rows) > _ON_A_SLIDE),
        f"{EXAMPLES}." * programme.costs_are_examples,
        "“Spared a year” is people saved from the worst injuries: 0.10 is one person in ten years.",
        WHY_UNPLACED * any(UNPLACED in row for row in first.rows),
    )
    maps = tuple((block,) for block in schemes if isinstance(block, Map | Beside))
    tiles = next(block for block in summary.blocks if isinstance(block, Tiles))
    budget = Text(f"The schemes are paid for from a budget of {programme.values.money(programme.budget)}.")
    doubt = note("The forecasts rest on studies made elsewhere, and no scheme has been designed yet.")
    closing = (
        Section("schemes", "The schemes", "", "", (), (*maps, (first, said))),
        Section("programme", "The programme", "", summary.finding, (), ((tiles, budget, doubt),)),
    )
    return replace(
        report, sections=(*report.sections, *closing), made_from={**report.made_from, "budget": programme.budget}
    )
