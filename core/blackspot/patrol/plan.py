"""The patrol plan, and the ranking of areas by shift behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.patrol.backtest import PatrolBacktest, backtest_of
from blackspot.patrol.crash_factors import look_for
from blackspot.patrol.hours import staffed_periods
from blackspot.patrol.sites import Basis, PatrolSite, Sites, area_sizes
from blackspot.patrol.slots import LEAST_CRASHES, Slot, Staffing, best_slots
from blackspot.phrasing.quantities import some
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection
from blackspot.spots.street_places import street_places
from blackspot.store.counts import count_by, total, worst_crashes
from blackspot.store.results import cached
from blackspot.trends.period import period

USUAL_SLOTS, MOST_SLOTS = 10, 20  # the most that fit on one page
_MOST_ON_STREETS = 0.5  # the share of the crashes that streets must hold, for routes to be the default
_SAID_BELOW = 0.95
_READ_AS_STORED = ("severity", "year", "hour")


@dataclass(frozen=True)
class PatrolPlan:
    """The slots to staff, with a `look_for` text for each. `subject` names the crashes in `selection`.

    `hours` are those that the force has each week, if it said. `on_streets` of the `crashes` could be on a route.
    """

    selection: Selection
    subject: str
    sites: Sites
    crashes: int
    slots: tuple[Slot, ...]
    look_for: tuple[str, ...]
    trial: PatrolBacktest | None
    hours: int | None
    on_streets: int | None

    @property
    def hours_a_week(self) -> int:
        return sum(slot.hours_a_week for slot in self.slots)

    @property
    def mapped_sites(self) -> dict[PatrolSite, int]:
        """Each site that has a position, with the number of its first slot."""
        found: dict[PatrolSite, int] = {}
        for number, slot in enumerate(self.slots, start=1):
            if slot.site.middle:
                found.setdefault(slot.site, number)
        return found

    def headline(self, slot: Slot) -> str:
        """What to make of the leading slot. It is an instruction only if the trial bears the plan out."""
        times = f"{slot.days}, {slot.hours}"
        if self.trial and self.trial.shows_gain:
            if route := slot.site.route:
                return f"Patrol {route.roads} first, {route.ends} ({route.km:.1f} km): {times}."
            return f"Patrol {slot.site.name} first: {times}."
        verdict = "This plan is untried, as the records are too short or too few"
        if self.trial:
            gain = "no clear gain" if self.trial.covered > self.trial.without_plan else "no gain"
            verdict = f"Tried on {self.trial.period}, a plan like this showed {gain} over patrolling without one"
        return f"{verdict}. Its leading slot is {slot.site.name}: {times}."

    @property
    def finding(self) -> str:
        held = sum(slot.crashes for slot in self.slots)
        share = f"{held / self.crashes:.1%}" if held >= self.crashes / 1000 or not held else "under 0.1%"
        slots = f"The {len(self.slots)} slots take" if len(self.slots) > 1 else "That slot takes"
        hours, when = some(self.hours_a_week, "hour"), period(self.selection)
        if self.hours:
            spare = self.hours_a_week < self.hours
            hours = f"{self.hours_a_week:,} of your {self.hours:,} hours" if spare else f"your {hours}"
        return (
            f"{self.headline(self.slots[0])} {slots} {hours} a week, and held {held:,} of the "
            f"{self.crashes:,} {self.subject}{when and f' of {when}'} ({share})."
        )

    @property
    def trial_words(self) -> str:
        untried = "There are too few years of records, or too few crashes in them, to try such a plan on later ones."
        return self.trial.words(self.subject, self.sites) if self.trial else untried

    @property
    def coverage_words(self) -> str:
        """Which crashes no route can reach, if they are many."""
        if self.on_streets is None or self.on_streets >= _SAID_BELOW * self.crashes:
            return ""
        return (
            f"The dataset's streets hold {self.on_streets / self.crashes:.0%} of the {self.subject}, and routes keep "
            "to them. Areas or beats take in the rest."
        )

    @property
    def advice(self) -> str:
        """What to try when a plan of areas has failed its trial."""
        has_failed = self.sites == "areas" and self.trial and not self.trial.shows_gain
        can_be_smaller = has_failed and self.selection.version.has("longitude")
        return "Areas may be too large to single out the worst places, so try beats." if can_be_smaller else ""

    @property
    def ranking_words(self) -> str:
        size = {"routes": " and kilometre", "areas": " and square kilometre", "spots": ""}[self.sites]
        if self.sites == "areas" and not area_sizes(self.selection):
            size = ", since the areas' sizes are unknown"
        return (
            f"Slots are ranked by the {self.subject} to expect for each hour of patrol{size}. Each further slot at a "
            "site counts half as much. Hours that cross midnight are named by the day on which they start."
        ) + (self.sites == "routes" and self.subject != "crashes") * (
            " “Look for” counts the slot's crashes of every severity."
        )

    def table(self) -> pd.DataFrame:
        """`Crashes` are those that `subject` names."""
        rows = [
            (rank, slot.site.name, slot.days, f"{slot.hours} ({slot.shift})", slot.crashes, factors)
            for rank, (slot, factors) in enumerate(zip(self.slots, self.look_for, strict=True), start=1)
        ]
        return pd.DataFrame(rows, columns=["Slot", "Site", "Days", "Hours", "Crashes", "Look for"])


def patrol_plan(
    selection: Selection,
    *,
    slots: int | None = None,
    sites: Sites | None = None,
    hours: int | None = None,
    shifts: Sequence[str] = (),
    days: Sequence[str] = (),
) -> PatrolPlan:
    """Plan where and when to patrol. `selection` needs the variable `shift`.

    The plan takes at most `hours` a week, in the named `shifts` and `days` if any are named. It has at most `slots`
    slots: by default ten, or with `hours` as many as fit on a page.
    """
    if slots is None:
        slots = MOST_SLOTS if hours else USUAL_SLOTS
    if not 1 <= slots <= MOST_SLOTS:
        raise ChoiceError(f"A plan cannot have {slots} slots. Choose from 1 to {MOST_SLOTS}.")
    if hours is not None and not (hours >= 1 and hours % 1 == 0):
        raise ChoiceError(f"A plan cannot have {hours} hours a week. Give a whole number from 1 up.")
    every, crashes, subject = _basis(selection)
    if "area" not in crashes.variables and not selection.version.has("longitude"):
        raise MissingDataError(
            f"A patrol plan needs areas or locations, and “{selection.version.dataset}” has neither."
        )
    if sites == "routes" and not has_streets(selection):
        raise MissingDataError(f"Routes need streets. Add those of “{selection.version.dataset}” on the Import page.")
    staffing = Staffing(slots, hours and int(hours), staffed_periods(crashes, shifts, days))
    basis = Basis(every, crashes, sites or usual_sites(selection))
    chosen = tuple(best_slots(basis, staffing))
    if not chosen and not sites and basis.sites == "routes":  # the streets are too short, or their crashes too few
        basis = replace(basis, sites=_areas_or_beats(selection))
        chosen = tuple(best_slots(basis, staffing))
    if not chosen:
        raise MissingDataError(
            f"No site has {LEAST_CRASHES} of the selected {subject} on one kind of day and shift. Select more records."
        )
    factors = look_for(
        basis.evidence, [slot.members(basis.evidence) for slot in chosen], of_total=basis.evidence != crashes
    )
    trial, on_streets = backtest_of(basis, staffing), _on_streets(crashes) if basis.sites == "routes" else None
    return PatrolPlan(crashes, subject, basis.sites, total(crashes), chosen, factors, trial, staffing.hours, on_streets)


def has_streets(selection: Selection) -> bool:
    return any(street_places(selection.version, kind) for kind in ("junctions", "sections"))


def _on_streets(crashes: Selection) -> int:
    from blackspot.patrol.routes import placed  # datasets without streets do not pay for its imports

    return len(placed(crashes)[0])


def usual_sites(selection: Selection) -> Sites:
    """The default type of patrol site: routes if the streets hold most of the crashes, and else areas or beats."""
    if has_streets(selection):
        _, crashes, _ = _basis(selection)
        if _on_streets(crashes) > _MOST_ON_STREETS * total(crashes):
            return "routes"
    return _areas_or_beats(selection)


def _areas_or_beats(selection: Selection) -> Sites:
    """Areas, or beats if the crashes have under three areas and can be mapped."""
    crashes = selection.at("crash")
    areas = set(cached(count_by, crashes, "area").index) - {UNKNOWN} if "area" in crashes.variables else set()
    return "areas" if len(areas) > 2 or not selection.version.has("longitude") else "spots"


def areas_by_shift(selection: Selection) -> pd.DataFrame:
    """Fatal or serious crashes for each area and shift, the most first."""
    _, crashes, _ = _basis(selection)
    found = count_by(crashes, "area", "shift")
    counts = found.rename("Crashes").rename_axis(["Area", "Shift"]).reset_index()
    counts["Share"] = counts["Crashes"] / counts["Crashes"].sum()
    known = counts[(counts["Area"] != UNKNOWN) & (counts["Shift"] != UNKNOWN)]
    return known.sort_values("Crashes", ascending=False, kind="stable", ignore_index=True)


def _basis(selection: Selection) -> tuple[Selection, Selection, str]:
    """All the crashes, the fatal and serious ones where they can be told, and the name of those."""
    crashes = selection.at("crash")
    shift = crashes.variables.get("shift")
    if crashes.grouping is None or shift is None or shift.grouped is None or shift.column != "hour":
        raise MissingDataError("A patrol plan needs the hour of each crash, and shifts made of hours (see Groupings).")
    kept = {name: grouped for name, grouped in crashes.grouping.fields.items() if name not in _READ_AS_STORED}
    crashes = replace(crashes, grouping=crashes.grouping.changed(fields=kept))
    if worst := worst_crashes(crashes):
        return crashes, crashes.having("severity", "fatal", "serious"), f"{worst.lower()} crashes"
    return crashes, crashes, "crashes"
