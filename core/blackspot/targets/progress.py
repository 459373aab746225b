"""Progress towards a target, for the whole area, each district and each ready-made group."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from blackspot.errors import BlackspotError, ChoiceError, MissingDataError
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Filter, Selection
from blackspot.records.spelling import folded, not_on_offer
from blackspot.stats.significance import q_values
from blackspot.store.casualties import records_casualties
from blackspot.store.counts import may_be, tells_serious, values_of
from blackspot.store.people_groups import groups_on_offer, in_groups
from blackspot.store.queries.cells import by_place_only
from blackspot.store.queries.tallies import OF_CASUALTIES, monthly_tallies, years_lacking_casualties
from blackspot.store.results import always_cached
from blackspot.store.workspace import Workspace
from blackspot.targets.standing import MOST_YEARS, Standing, standing, with_verdict
from blackspot.targets.target import MEASURES, Measure, Target, save_target, saved_targets
from blackspot.trends.comparability import RECORDING_TOLERANCE, Break, breaks_in
from blackspot.trends.coverage import EXPECTED_IN_A_GAP, covered_months

_GRADED = ("ksi", "ksi_crashes")
Monthly = dict[str, np.ndarray]


def saved_progress(workspace: Workspace, selection: Selection) -> list[Standing]:
    """Where each of the dataset's saved targets stands. Each has a `title`, a `sentence` and `figures()`."""
    return [progress(selection, target) for target in saved_targets(workspace, selection.version.dataset)]


def progress(selection: Selection, target: Target) -> Standing:
    """Judge the selected records against a target. It has its own years, so the filter's are ignored."""
    selection = over_all_years(selection)
    return _standing(selection, _under_the_filter(selection, target))


def _standing(selection: Selection, target: Target) -> Standing:
    try:
        return _standings(selection, target, by_area=False)[""]
    except MissingDataError as error:
        return Standing(target, reason=str(error).rstrip("."))


@always_cached
def by_district(selection: Selection, target: Target) -> dict[str, Standing]:
    """Each area against the same percentage cut from its own baseline."""
    selection = over_all_years(selection)
    with suppress(MissingDataError):
        found = _standings(selection, _under_the_filter(selection, target), by_area=True)
        word = selection.variable("area").field.word
        return _among_many({word(name): own for name, own in sorted(found.items())}) if len(found) > 1 else {}
    return {}


@always_cached
def by_group(selection: Selection, target: Target) -> dict[str, Standing]:
    """Each ready-made group of people against the same percentage cut from its own baseline."""
    selection, found = over_all_years(selection), {}
    target = _under_the_filter(selection, target)
    for name, group in groups_on_offer(selection.unfiltered()).items():
        with suppress(BlackspotError):  # the filter already limits a field that the group does
            found[group.label] = _standing(in_groups(selection, [name]), target.for_part(name))
    return _among_many(found)


def document(selection: Selection, target: Target) -> dict[str, Any]:
    """A target with its progress in the whole area, its `districts` and its `groups`, as plain values."""
    parts = {"districts": by_district(selection, target), "groups": by_group(selection, target)}
    rows = {kind: [{"name": name, **own.figures()} for name, own in each.items()] for kind, each in parts.items()}
    return {"name": target.name, "target": target.model_dump(), **progress(selection, target).figures(), **rows}


def set_target(workspace: Workspace, selection: Selection, target: Target) -> None:
    """Save a target with the dataset, if that records its measure."""
    if selection.filter != Filter():
        raise ChoiceError("A target is saved for the whole dataset. Set it with no filter, and filter it afterwards.")
    if target.measure not in (able := measures_for(selection)):
        raise ChoiceError(f"These records do not count {MEASURES[target.measure]}. Choose from: {', '.join(able)}.")
    save_target(workspace, selection.version.dataset, target)


def with_part_figures(selection: Selection, target: Target, figures: Iterable[tuple[str, float]]) -> Target:
    """Give a target the baseline figures of districts and groups, whose names are checked."""
    if not (figures := tuple(figures)):
        return target
    whole = Selection(selection.version)
    groups = groups_on_offer(whole)
    names = [*(values_of(whole, "area") if whole.version.has("area") else ()), *groups]
    known = {folded(name): name for name in names} | {folded(own.label): name for name, own in groups.items()}
    if unknown := [name for name, _ in figures if folded(name) not in known]:
        raise not_on_offer("district or group", unknown[0], names)
    return target.changed(part_figures=tuple((known[folded(name)], figure) for name, figure in figures))


def progress_table(parts: Mapping[str, Standing]) -> pd.DataFrame:
    return pd.DataFrame([{"name": name, **own.figures()} for name, own in parts.items()])


def measures_for(selection: Selection) -> list[Measure]:
    """The measures that a dataset can give, the most usual first."""
    whole, people = selection.unfiltered(), records_casualties(selection.version)
    graded = tells_serious(whole.version)
    able = {"ksi": people and graded, "killed": people and may_be(whole, "fatal"), "casualties": people}
    return [name for name in MEASURES if (able | {"ksi_crashes": graded}).get(name, True)]


@always_cached
def example_target(whole: Selection) -> Target:
    """A halving in ten years, from the first three of the latest whole years that were recorded alike."""
    covered = _covered(whole)
    years = [int(year) for year, is_whole in covered.groupby(covered.index.year).all().items() if is_whole]
    if not years:
        raise MissingDataError(f"A target needs a whole year of records, which “{whole.version.dataset}” lacks.")
    years, measure = years[-MOST_YEARS:], measures_for(whole)[0]
    start = max((own.month for own in _breaks(whole)), default=None)
    alike = [year for year in years if start is None or (year, 1) >= (start.year, start.month)]
    first, *later = alike if len(alike) > 3 else years
    last = first + 2 if {first + 1, first + 2} <= {*later[:-1]} else first
    return Target(measure=measure, baseline=(first, last), by=last + 10)


def over_all_years(selection: Selection) -> Selection:
    others = tuple(own for own in selection.filter.conditions if own.variable.column != "year")
    return selection.at("crash").refiltered(years=None, dates=None, conditions=others)


def _under_the_filter(selection: Selection, target: Target) -> Target:
    """Supplied figures do not describe filtered records."""
    return target if selection.filter == Filter() else target.for_part()


@always_cached
def _standings(selection: Selection, target: Target, *, by_area: bool) -> dict[str, Standing]:
    target.require_order()
    covered, measure = _covered(selection), target.measure
    if measure not in measures_for(selection):
        raise MissingDataError(f"“{selection.version.dataset}” does not record them.")
    if measure in OF_CASUALTIES:
        covered &= ~covered.index.year.isin(years_lacking_casualties(selection))
    area = selection.variable("area") if by_area else None
    counts, breaks = monthly_tallies(selection, measure, area), _breaks(selection)
    place = monthly_tallies(by_place_only(selection), "crashes", area)
    has_months = place["count"][place["month"] == 0].sum() <= 0.01 * place["count"].sum()
    by_severity = any(own.variable.field.family == "severity" for own in selection.filter.conditions)
    months, parts, found = covered.index, sorted({*place["part"].unique()} - {UNKNOWN}), {}
    is_since_baseline = months.year >= target.baseline[0]
    tables = (_by_month(own, parts, months, has_months) for own in (counts, place))
    for part, own, crashes in zip(parts, *tables, strict=True):
        known = covered.to_numpy() & ~_silent(crashes["count"]) if by_area and has_months else covered.to_numpy()
        yearly = {name: (sums * (known & is_since_baseline)).reshape(-1, 12).sum(axis=1) for name, sums in own.items()}
        is_graded = measure in _GRADED
        if is_graded and yearly["ungraded"].sum() > RECORDING_TOLERANCE * yearly["records"].sum():
            found[part] = Standing(target, reason="the records do not say how badly many of the injured were hurt")
            continue
        # An adjusted count needs the slight injuries as well as the serious ones.
        adjusted = is_graded and not by_severity and own["adjustable"].sum() > own["count"].sum()
        adjusted = bool(adjusted and (yearly["adjustable"] >= 0.95 * yearly["records"]).all())
        bearing = [b for b in breaks if not b.severity_only]
        if by_severity or (is_graded and not adjusted):
            bearing = [*breaks, *(_regraded(crashes, months) if by_area else ())]
        clustering = max(1.0, own["squares"].sum() / max(own["count"].sum(), 1))
        series = pd.Series(np.where(known, own["adjusted" if adjusted else "count"], np.nan), months)
        own_target = target.for_part(part) if by_area else target
        judged = standing(own_target, series, clustering, bearing, step=1 if has_months else 12)
        found[part] = replace(judged, adjusted=adjusted)
    if not found:
        raise MissingDataError("no crash with a date matches the filter.")
    return found


def _covered(selection: Selection) -> pd.Series:
    if not selection.version.manifest.years:
        raise MissingDataError(f"“{selection.version.dataset}” has no dates.")
    return covered_months(selection) == 1


@always_cached
def _breaks(selection: Selection) -> tuple[Break, ...]:
    covered = covered_months(selection)
    return breaks_in(selection, covered.groupby(covered.index.year).mean())


def _by_month(counts: pd.DataFrame, parts: list[str], months: pd.PeriodIndex, has_months: bool) -> list[Monthly]:
    """Each part's sums for every month of whole years. Crashes with only a year go in its December."""
    month = counts["month"].replace(0, 12).to_numpy(int) if has_months else 12
    positions = (counts["year"].to_numpy(int) - months[0].year) * 12 + month - 1
    names = counts.columns.drop(["part", "year", "month"]).tolist()
    sums = np.zeros((len(parts) + 1, len(months), len(names)))  # the last is for other parts
    np.add.at(sums, (pd.Index(parts).get_indexer(counts["part"]), positions), counts[names].to_numpy(float))
    return [dict(zip(names, own.T, strict=True)) for own in sums[:-1]]


def _silent(crashes: np.ndarray) -> np.ndarray:
    """The months in which one district has no records for longer than chance allows, though others have."""
    usual, silent = crashes @ crashes / max(crashes.sum(), 1) - 1, np.zeros(len(crashes), dtype=bool)
    edges = np.flatnonzero(np.diff(crashes == 0, prepend=False, append=False))
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        silent[start:stop] = (stop - start) * usual >= EXPECTED_IN_A_GAP
    return silent


def _regraded(crashes: Monthly, months: pd.PeriodIndex) -> Sequence[Break]:
    """One district's change to injury-based grading, which may be too small a part of the whole to show there."""
    rows = np.flatnonzero(crashes["records"])
    jumps = rows[1:][np.abs(np.diff(crashes["injury_based"][rows] / crashes["records"][rows])) > 0.5]
    return [Break(months[row], "The way that severity is recorded", True) for row in jumps]


def _among_many(parts: dict[str, Standing]) -> dict[str, Standing]:
    """Control false discoveries, or some of many small parts would be on or off course by chance."""
    chances = {name: own.chance for name, own in parts.items() if own.chance is not None}
    p = np.array([2 * min(chance, 1 - chance) for chance in chances.values()])
    return parts | {name: with_verdict(parts[name], q) for name, q in zip(chances, q_values(p, len(p)), strict=True)}
