"""How often a target's forecast range holds the later count: in simulation, and on a dataset's own past."""

import itertools
from pathlib import Path

import numpy as np

from benchmarks.timing import empty_workspace
from blackspot.ingest.importer import import_files
from blackspot.records.selection import Selection
from blackspot.stats.forecast import forecast
from blackspot.store.people_groups import groups_on_offer, in_groups
from blackspot.store.queries.tallies import monthly_tallies

RUNS, YEARS, AHEAD = 400, 8, 5


def is_held(counts: np.ndarray, known: int, clustering: float = 1) -> np.ndarray:
    """For each count after the first `known`, whether the range forecast from those holds it."""
    times = np.arange(len(counts), dtype=float)
    low, high = forecast(times[:known], counts[:known], times[known:], clustering).range()
    return (low <= counts[known:]) & (counts[known:] <= high)


def simulate() -> None:
    random, years = np.random.default_rng(1), np.arange(YEARS + AHEAD)
    for level, (walk, noise) in itertools.product((5, 50, 500, 5000), ((0, 0), (0, 0.1), (0.05, 0), (0.1, 0))):
        steps, shocks = random.standard_normal((2, RUNS, len(years)))
        series = random.poisson(level * np.exp(-0.03 * years + walk * steps.cumsum(axis=1) + noise * shocks))
        held = np.mean([is_held(counts, YEARS)[-1] for counts in series])
        print(f"{level:>5} a year, walk {walk:.0%}, noise {noise:.0%}: {held:.0%}")


def back_test(whole: Selection) -> None:
    parts, held = [whole, *(in_groups(whole, [group]) for group in groups_on_offer(whole))], []
    for part, measure in itertools.product(parts, ("killed", "ksi", "casualties")):
        years = monthly_tallies(part, measure).groupby("year")[["count", "squares"]].sum()
        for known in range(3, len(years)):
            clustering = max(1, years["squares"][:known].sum() / max(1, years["count"][:known].sum()))
            held += [(measure, own) for own in is_held(years["count"].to_numpy(), known, clustering)]
    for measure in ("killed", "ksi", "casualties"):
        own = [inside for of, inside in held if of == measure]
        print(f"{whole.version.dataset}, {measure}: {np.mean(own):.0%} of {len(own)} forecasts")


def run(data: Path | None) -> None:
    simulate()
    if data is None:
        print("Skipped the back-test: it needs the folder that holds leeds/.")
        return
    with empty_workspace() as workspace:
        back_test(Selection(import_files(workspace, [data / "leeds"], "leeds")))
