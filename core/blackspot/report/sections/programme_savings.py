"""The part of the committee's paper on what a programme saves, for whom and where."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import pandas as pd

from blackspot.appraisal.options import Range
from blackspot.disclosure import may_be_told
from blackspot.programme.result import Programme, people, rounded, times
from blackspot.programme.shares import by_area, by_road_user
from blackspot.report.document import Block, Section, Table, Text, heading, note, side_by_side
from blackspot.store.queries.arrays import severe_crashes
from blackspot.store.results import cached

_MOST_ROWS = 8


def figures(columns: dict[str, float], rows: list[tuple[str, ...]], first: int = 1) -> Table:
    """A table whose columns hold figures from the `first` on."""
    return replace(Table.of(columns, rows), numeric=tuple(range(first, len(columns))))


def savings_section(programme: Programme) -> Section:
    money, severe = programme.values.money, programme.appraisal.severe_words

    def row(label: str, figure: Range, words: Callable[[float], str] = people) -> tuple[str, ...]:
        return (label, *map(words, figure))

    rows = [
        row(f"{severe.capitalize()} prevented a year", programme.ksi_saved),
        row(f"{severe.capitalize()} prevented over the schemes' lives", programme.ksi_saved_in_life),
        row("Casualties of all kinds prevented a year", programme.casualties_saved),
        row("Present value of the savings, less upkeep", programme.benefit, lambda own: money(rounded(own))),
        row("Savings over cost (benefit-cost ratio)", programme.benefit.over(programme.cost), times),
    ]
    blocks: list[Block] = [figures({"Saving": 1, "Low": 0, "Expected": 0, "High": 0}, rows)]
    blocks += [note("The low case has every scheme do badly at once, and the high case has every one do well.")]
    blocks += side_by_side(_shares(programme, severe))
    blocks += [heading("With a larger budget"), Text(programme.next_tenth_words)]
    return Section("savings", "What it is expected to save", "", "", tuple(blocks))


def _shares(programme: Programme, severe: str) -> Iterator[tuple[Block, ...]]:
    """The money for each road user and area, beside their share of the harm if enough crashes make that."""
    is_told = may_be_told(len(cached(severe_crashes, programme.appraisal.selection)))
    splits = (
        ("Who it is for", "Road user", by_road_user(programme), severe),
        ("Where it goes", "Area", by_area(programme), programme.appraisal.severe_crash_words),
    )
    for title, label, table, harm in splits:
        shares = table.set_index(table.columns[0])[["share_of_cost", "share_of_harm"]]
        if len(shares := shares[(shares >= 0.005).any(axis=1) | (label == "Area")]) < 2:
            continue
        funded = min(int((shares["share_of_cost"] > 0).sum()), _MOST_ROWS)
        if len(rest := shares[funded:]) > 1:
            shares = pd.concat([shares[:funded], rest.sum(min_count=1).to_frame(f"The other {len(rest):,}").T])
        has_harm = is_told and shares["share_of_harm"].notna().all()
        columns = {label: 1.0, "Share of\nthe money": 0} | ({"Share of\nthe harm": 0} if has_harm else {})
        rows = [(str(name), *map("{:.0%}".format, own))[: len(columns)] for name, *own in shares.itertuples()]
        yield heading(title), figures(columns, rows), *([note(f"The harm is {harm}.")] if has_harm else [])
