"""Placebo schemes, empirical Bayes as a forecast, and the time that each ranking takes."""

from datetime import date
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.timing import empty_workspace, print_table, timed
from blackspot.ingest.importer import import_files
from blackspot.records.selection import Selection
from blackspot.spots.find import find_spots
from blackspot.spots.members import crashes_in
from blackspot.spots.screening.before_after import SchemeEffect, evaluate_scheme
from blackspot.spots.screening.ranking import Listing, rankings_for, screen
from blackspot.store.counts import total
from blackspot.workflows.demo.dataset import open_dataset


def placebos(selection: Selection, first_year: int) -> list[SchemeEffect]:
    """A scheme that does nothing at each of the top 50 spots of three years, judged on the next three."""
    spots, opened = find_spots(selection.during(first_year, first_year + 2), top=50).spots, date(first_year + 3, 1, 1)
    return [evaluate_scheme(selection, [spot], opened, others=[s for s in spots if s is not spot]) for spot in spots]


def pooled(effects: list[SchemeEffect]) -> float:
    return sum(effect.after for effect in effects) / sum(effect.expected_without for effect in effects)


def forecast(selection: Selection, first_year: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For the top 100 of three years: their counts, expected crashes, and the next three's counts without the trend."""
    before, after = selection.during(first_year, first_year + 2), selection.during(first_year + 3, first_year + 5)
    screening = screen(before, Listing(rank_by="expected"))
    spots = screening.spot_list.spots
    later = np.array([len(own) for own in crashes_in(after, spots)]) * total(before) / total(after)
    return np.array([spot.crashes for spot in spots]), np.array([row["expected"] for row in screening.figures]), later


def _row(name: str, selection: Selection, year: int) -> list[str]:
    effects, (counts, expected, later) = placebos(selection, year), forecast(selection, year)
    means = [np.mean([getattr(effect, ratio) for effect in effects]) for ratio in ("naive_ratio", "ratio")]
    errors = ((expected - later) ** 2).sum() / ((counts - later) ** 2).sum()
    covering = sum(effect.low <= 1 <= effect.high for effect in effects)
    return [f"{name} {year}-{year + 2}", *(f"{x:.2f}" for x in (*means, pooled(effects))), covering, f"{errors:.2f}"]


def run(data: Path | None) -> None:
    with empty_workspace() as workspace:
        found = {"demo": Selection(open_dataset(workspace, "demo"))}
        for name in ("leeds", "gb_2015") if data else ():
            found[name] = Selection(import_files(workspace, [data / name], name))
        print_table(
            [
                "Chosen on",
                "Naive",
                "Mean θ",
                "ΣL / Σπ",
                "Intervals with 1, of 50",
                "Forecast's squared error / counts'",
            ],
            (_row(name, each, year) for name, each in found.items() for year in each.version.manifest.years[:-5]),
        )
        print()
        print_table(
            ["Top 100 of", "Ranking", "Time"],
            (
                [name, rank_by, timed(partial(screen, each, Listing(rank_by=rank_by)), runs=3)]
                for name, each in found.items()
                for rank_by in rankings_for(each)
            ),
        )
