"""Where and when to patrol: the Lima study's conclusion as a list of slots, tried on later years."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blackspot.counting.coded import CodedTable
from blackspot.counting.wording import phrase
from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.fields import UNKNOWN
from blackspot.records.grouping import GroupedField, Grouping
from blackspot.records.regrouping import bins_of
from blackspot.records.selection import Selection
from blackspot.review.claims import Place
from blackspot.review.evidence import spot_at
from blackspot.spots.find import find_spots
from blackspot.spots.profile import spot_names
from blackspot.store.arrays import coded_table
from blackspot.store.counts import count_by, total, values_of, worst_crashes

Sites = Literal["areas", "spots"]
MOST_SLOTS = 20  # what fits on one page
BEAT_RADIUS_M, BEATS = 500, 40
DAYS = {"no": ("Monday to Friday", 5), "yes": ("Saturday and Sunday", 2)}
# A slot's count is drawn towards what its site and its time of week would give, as if that were seen this many times.
SHRINKAGE = 5
LEAST_SHARE_TO_LOOK_FOR = 0.25
_CLUES = ("cause", "collision_type", "involves_pedestrian", "involves_cyclist", "involves_motorcycle", "slippery")


@dataclass(frozen=True)
class Slot:
    site: str
    days: str
    shift: str
    hours: str
    crashes: int
    look_for: str
    place: Place | None


@dataclass(frozen=True)
class Trial:
    """A plan made without `years` had `covered` of their `crashes` in its slots."""

    years: tuple[int, int]
    covered: int
    crashes: int


@dataclass(frozen=True)
class PatrolPlan:
    """`selection` holds the crashes that it is made from, which `subject` names."""

    selection: Selection
    subject: str
    sites: Sites
    crashes: int
    slots: tuple[Slot, ...]
    trial: Trial | None

    @property
    def finding(self) -> str:
        first, held = self.slots[0], sum(slot.crashes for slot in self.slots)
        return (
            f"Patrol {first.site} first: {first.days}, {first.hours}. The {len(self.slots)} slots hold "
            f"{held:,} of {self.crashes:,} {self.subject} ({held / self.crashes:.1%})."
        )

    @property
    def trial_words(self) -> str:
        if self.trial is None:
            return "There are too few years of records to try such a plan on later ones."
        years, (covered, crashes) = (
            "-".join(dict.fromkeys(map(str, self.trial.years))),
            (self.trial.covered, self.trial.crashes),
        )
        return (
            f"A plan made the same way without {years} would have covered {covered:,} of the {crashes:,} {self.subject} "
            f"of that time ({covered / crashes:.1%}). That is the share to expect; to cover a crash is not to prevent it."
        )

    def table(self) -> pd.DataFrame:
        rows = [
            (rank, s.site, s.days, f"{s.hours} ({s.shift})", s.crashes, s.look_for)
            for rank, s in enumerate(self.slots, start=1)
        ]
        return pd.DataFrame(rows, columns=["Slot", "Site", "Days", "Hours", "Crashes", "Look for"])


def _basis(selection: Selection) -> tuple[Selection, str]:
    """The fatal and serious crashes, where they can be told, with the shifts as the only grouped field."""
    shift = selection.at("crash").variables.get("shift")
    if shift is None or shift.grouped is None or shift.column != "hour":
        raise MissingDataError(
            "A patrol plan needs the hour of each crash, and shifts that are ranges of it (see Groupings)."
        )
    crashes = replace(
        selection.at("crash"),
        grouping=Grouping(name=selection.grouping.name if selection.grouping else "", fields={"shift": shift.grouped}),
    )
    if worst := worst_crashes(selection):
        return crashes.where("severity", "fatal", "serious"), f"{worst.lower()} crashes"
    return crashes, "crashes"


def areas_by_shift(selection: Selection) -> pd.DataFrame:
    """Fatal or serious crashes for each area and shift, the most first."""
    crashes, _ = _basis(selection)
    counts = count_by(crashes, "area", "shift").rename("Crashes").rename_axis(["Area", "Shift"]).reset_index()
    counts["Share"] = counts["Crashes"] / counts["Crashes"].sum()
    known = counts[(counts["Area"] != UNKNOWN) & (counts["Shift"] != UNKNOWN)]
    return known.sort_values("Crashes", ascending=False, kind="stable", ignore_index=True)


def patrol_plan(selection: Selection, *, slots: int = 10, sites: Sites | None = None) -> PatrolPlan:
    """`selection` needs the variable `shift`. By default the sites are areas where there are any."""
    if not 1 <= slots <= MOST_SLOTS:
        raise ChoiceError(f"A plan cannot have {slots} slots. Choose from 1 to {MOST_SLOTS}.")
    crashes, subject = _basis(selection)
    sites = sites or ("areas" if "area" in crashes.variables and len(values_of(crashes, "area")) > 2 else "spots")
    chosen = _best_slots(crashes, slots, sites)
    if not chosen:
        raise MissingDataError(f"Too few of the selected {subject} have a site, a day and an hour. Widen the filter.")
    described = tuple(replace(slot, look_for=_look_for(_crashes_in(crashes, slot))) for slot in chosen)
    return PatrolPlan(crashes, subject, sites, total(crashes), described, _trial(crashes, slots, sites))


def _sites_of(
    crashes: Selection, table: CodedTable, sites: Sites
) -> tuple[NDArray[np.intp], list[tuple[str, Place | None]]]:
    """Each crash's site, or one past the last if it has none, and the sites."""
    if sites == "areas":
        areas = coded_table(crashes, ["area"])
        return areas.codes[:, 0].astype(np.intp), [(area, None) for area in areas.states[0] if area != UNKNOWN]
    found = find_spots(crashes, top=BEATS, radius_m=BEAT_RADIUS_M)
    names, numbers = spot_names(found), np.full(len(table), len(found.spots))
    for spot in found.spots:
        numbers[np.searchsorted(table.crashes, spot.members)] = spot.rank - 1
    places = [Place.of(spot, names[spot.rank]) for spot in found.spots]
    return numbers, [(f"{p.name} around {p.latitude:.4f}, {p.longitude:.4f}".strip(), p) for p in places]


def _best_slots(crashes: Selection, slots: int, sites: Sites) -> list[Slot]:
    """By crashes expected for each hour of patrol, so that a weekend or a short shift competes fairly."""
    table, shifts = coded_table(crashes, ["weekend", "shift"]), crashes.variable("shift").grouped
    assert shifts is not None
    site_of, names = _sites_of(crashes, table, sites)
    days, times = ([state for state in states if state != UNKNOWN] for states in table.states)
    counts = np.zeros((len(names) + 1, len(days) + 1, len(times) + 1))
    np.add.at(counts, (site_of, table.codes[:, 0], table.codes[:, 1]), 1)
    everywhere, counts = counts[:, :-1, :-1].sum(axis=0), counts[:-1, :-1, :-1]
    expected = counts.sum(axis=(1, 2), keepdims=True) * everywhere / max(everywhere.sum(), 1)
    hours = np.outer(
        [DAYS[day][1] for day in days],
        [sum(end - start for start, end in _spans(shifts, time)) or 24 for time in times],
    )
    rate = expected * (counts + SHRINKAGE) / (expected + SHRINKAGE) / hours * (counts > 0)
    best = np.argsort(-rate, axis=None, kind="stable")[: min(slots, np.count_nonzero(rate))]
    return [
        Slot(
            names[site][0],
            DAYS[days[day]][0],
            times[time],
            _hours(shifts, times[time]),
            int(counts[site, day, time]),
            "",
            names[site][1],
        )
        for site, day, time in zip(*np.unravel_index(best, rate.shape), strict=True)
    ]


def _spans(shifts: GroupedField, name: str) -> list[tuple[int, int]]:
    own = [
        (max(0, round(start or 0)), 24 if end is None else min(24, round(end)))
        for group, start, end in bins_of(shifts)
        if group == name
    ]
    return sorted(own, reverse=True)


def _hours(shifts: GroupedField, name: str) -> str:
    """A shift that runs past midnight is one span."""
    spans = _spans(shifts, name)
    if len(spans) == 2 and spans[0][1] == 24 and spans[1][0] == 0:
        spans = [(spans[0][0], spans[1][1])]
    return " and ".join(f"{start:02}:00-{end:02}:00" for start, end in sorted(spans)) or "other hours"


def _crashes_in(crashes: Selection, slot: Slot) -> Selection:
    weekend = next(value for value, (words, _) in DAYS.items() if words == slot.days)
    at_the_time = crashes.where("weekend", weekend).where("shift", slot.shift)
    return (
        at_the_time.among(spot_at(at_the_time, slot.place).members)
        if slot.place
        else at_the_time.where("area", slot.site)
    )


def _look_for(crashes: Selection) -> str:
    """The commonest known cause and type, and the road users most often involved, each with its count."""
    table, clues = coded_table(crashes, [name for name in _CLUES if name in crashes.variables]), []
    for column, (field, states) in enumerate(zip(table.fields, table.states, strict=True)):
        counts = dict(zip(states, np.bincount(table.codes[:, column]).tolist(), strict=True))
        known = {
            state: count
            for state, count in counts.items()
            if state != UNKNOWN and (field.kind != "flag" or state == "yes")
        }
        state = max(known, key=known.__getitem__, default=None)
        if state and known[state] >= max(2, LEAST_SHARE_TO_LOOK_FOR * (len(table) - counts.get(UNKNOWN, 0))):
            unknown = f"; {counts[UNKNOWN]} unknown" if counts.get(UNKNOWN, 0) >= 0.2 * len(table) else ""
            clues.append(f"{phrase(field, state) if field.kind == 'flag' else state} ({known[state]}{unknown})")
    return ", ".join(clues[:3])


def _trial(crashes: Selection, slots: int, sites: Sites) -> Trial | None:
    """The sites too are chosen without the latest third of the years."""
    years = (
        [int(year) for year in count_by(crashes, "year").index if year != UNKNOWN]
        if "year" in crashes.variables
        else []
    )
    if len(years) < 2:
        return None
    first = years[-max(1, len(years) // 3)]
    later, planned = crashes.during(first, years[-1]), _best_slots(crashes.during(years[0], first - 1), slots, sites)
    return Trial((first, years[-1]), sum(total(_crashes_in(later, slot)) for slot in planned), total(later))
