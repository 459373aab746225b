import random
from collections import Counter
from dataclasses import replace
from datetime import date, timedelta

import pytest

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.patrol.hours import Period, periods_of
from blackspot.patrol.plan import areas_by_shift, patrol_plan
from blackspot.patrol.shifts import with_shifts
from blackspot.records.fields import WEEKDAYS
from blackspot.records.grouping import Group, GroupedField, Grouping
from blackspot.report.patrol_sheet import patrol_sheet
from blackspot.report.rendering import as_html
from blackspot.report.scope import Scope
from blackspot.report.sections.patrol import patrol_section
from blackspot.store.counts import count_by
from blackspot.store.selecting import select
from tests.workflows.town import SATURDAYS, WEDNESDAYS, crashes, town

TWO_SHIFTS = GroupedField(source="hour", groups=(Group(name="Day", min=6, below=22),), rest="Night")


@pytest.fixture
def shifted(workspace, dataset):
    return lambda rows: with_shifts(workspace, dataset(rows))


def test_slots_are_ranked_for_each_hour_and_count_only_serious_crashes(shifted):
    """Docks has 12 crashes in 12 hours a week; Centre has more, 18, but in 30."""
    plan = patrol_plan(shifted(town()), slots=2)
    assert plan.table().to_numpy().tolist() == [
        [1, "Docks", "Saturday and Sunday", "18:00-24:00 (Night)", 12, "Speeding (12)"],
        [2, "Centre", "Monday to Friday", "06:00-12:00 (Morning)", 18, "A pedestrian (18)"],
    ]
    assert plan.finding.endswith(
        "The 2 slots take 42 hours a week, and held 30 of the 33 fatal or serious crashes of 2019-2021 (90.9%)."
    )


def test_the_trial_names_the_days_that_it_covers(shifted):
    part = shifted(town()).refiltered(dates=(date(2020, 1, 1), date(2021, 11, 30)))
    assert "without 1 January 2021 to " in patrol_plan(part, slots=2).trial.words("crashes", "areas")


def test_the_trial_by_hand(shifted):
    """2021 has 4 crashes in Docks and 6 in Centre, whose slots are 12 and 30 of the week's 168 hours."""
    trial = patrol_plan(shifted(town()), slots=2).trial
    assert (trial.years, trial.covered, trial.crashes) == ((2021, 2021), 10, 11)
    assert trial.at_any_hours == pytest.approx(4 * 12 / 168 + 6 * 30 / 168)
    # The areas are of one size. Earlier they had 8, 12 and 2 crashes, and the slots' times hold 10 of the later 11.
    assert trial.without_plan == pytest.approx((8 * 4 + 12 * 6 + 2 * 1) / 22 * 10 / 11)
    assert trial.interval == pytest.approx((4.795, 18.39), abs=0.001)  # from tables of exact Poisson limits


@pytest.mark.parametrize("sites", ["areas", "spots"])
def test_the_trial_does_not_see_the_later_years(shifted, sites):
    late = crashes(40, WEDNESDAYS[2], "14:00", area="Ring road", latitude=53.7, longitude=-1.3)
    plan = patrol_plan(shifted(town() + late), slots=1, sites=sites)
    assert (plan.slots[0].crashes, plan.trial.covered, plan.trial.crashes) == (40, 4, 51)


def test_the_headline_commands_only_after_a_gain(workspace, shifted):
    moved = town()[:62] + crashes(9, WEDNESDAYS[2], "14:00", area="Hills", latitude=53.9, longitude=-1.7)
    records = shifted(moved)
    assert patrol_plan(shifted(town()), slots=2).finding.startswith("Patrol Docks first")
    failed = patrol_plan(records, slots=2)
    assert (failed.trial.covered, failed.trial.crashes) == (0, 9)
    briefed = patrol_section(Scope(records, frozenset())).finding
    for words in (failed.finding, briefed, as_html(patrol_sheet(failed)).decode()):
        assert "showed no gain" in words
        assert " first:" not in words
    assert patrol_plan(records.during(2019, 2019)).finding.startswith("This plan is untried")


def test_a_large_area_does_not_win_by_its_size(shifted):
    """Moor has twice the crashes of Quay, over some 20 km."""
    moor = [
        crashes(1, WEDNESDAYS[0], "08:15", area="Moor", latitude=54 + n / 100, longitude=-1.5)[0] for n in range(20)
    ]
    quay = crashes(10, WEDNESDAYS[0], "08:15", area="Quay", latitude=53.8, longitude=-1.5)
    assert [slot.site.name for slot in patrol_plan(shifted(moor + quay), sites="areas").slots] == ["Quay", "Moor"]


def test_slots_are_spread_over_sites(shifted):
    times = ("03:00", "09:00", "15:00", "21:00")
    counts = {"A": 12, "B": 8, "C": 7}
    rows = [row for area, n in counts.items() for time in times for row in crashes(n, WEDNESDAYS[0], time, area=area)]
    assert [slot.site.name for slot in patrol_plan(shifted(rows), slots=4).slots] == ["A", "B", "C", "A"]


def recounted(slot, selection):
    """A slot's crashes, counted hour by hour with the ordinary filter."""
    there = replace(selection, grouping=None).where("area", slot.site.name)
    moments = (divmod(hour, 24) for hour in slot.period.hours_of_week)
    counts = count_by(there, "weekday", "hour")
    return sum(counts.get((WEEKDAYS[day], str(hour)), 0) for day, hour in moments)


@pytest.mark.parametrize("hours", [1, 7, 40, 100])
def test_a_plan_fits_the_hours_shifts_and_days(shifted, hours):
    records, days = shifted(town()), ["Friday", "saturday", "wednesday"]
    plan = patrol_plan(records, hours=hours, shifts=["night", "Morning"], days=days)
    worked = Counter(hour for slot in plan.slots for hour in slot.period.hours_of_week)
    assert 0 < worked.total() == plan.hours_a_week <= hours
    assert {(hour // 24, hour % 24 // 6) for hour in worked} <= {(day, part) for day in (2, 4, 5) for part in (1, 3)}
    assert max(len(slot.period.hours) for slot in plan.slots) <= 4
    assert hours > 36 or max(worked.values()) == 1  # one crew is never in two places
    assert [slot.crashes for slot in plan.slots] == [recounted(slot, plan.selection) for slot in plan.slots]


def test_short_periods_after_midnight_go_by_their_own_day():
    parts = Period("Night", (4, 5), (22, 23, 24, 25, 26)).cut(2)
    assert [(part.day_words, part.clock_times) for part in parts] == [
        ("Friday and Saturday", "22:00-24:00"),
        ("Saturday and Sunday", "00:00-02:00"),
        ("Saturday and Sunday", "02:00-03:00"),
    ]


def test_a_force_s_own_shifts_and_merged_areas(dataset):
    north = GroupedField(source="area", groups=(Group(name="North", values=("Docks", "Hills")),))
    hurt = GroupedField(source="severity", groups=(Group(name="Hurt", values=("serious", "slight")),))
    grouping = Grouping(name="own", fields={"shift": TWO_SHIFTS, "area": north, "severity": hurt})
    first = patrol_plan(replace(dataset(town()), grouping=grouping), sites="areas").slots[0]
    assert (first.site.name, first.hours, first.hours_a_week, first.crashes) == ("North", "22:00-06:00", 16, 12)


def on_shifts(selection, shifts, *where):
    return select(selection.version, where=where, grouping=Grouping(name="own", fields={"shift": shifts}))


def times(selection):
    return {(period.day_words, period.clock_times) for period in periods_of(selection)}


def test_clock_times(dataset):
    records = dataset(town())
    split = GroupedField(source="hour", groups=(Group(name="Peak", values=(7, 8, 16, 17)),))
    assert {"07:00-09:00 and 16:00-18:00", "03:00-04:00"} < {hours for _, hours in times(on_shifts(records, split))}
    whole = GroupedField(source="hour", groups=(Group(name="All day", min=0),))
    assert times(on_shifts(records, whole, "weekend=no")) == {("Monday to Friday", "00:00-24:00")}


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("shift=Night", {("Sunday to Thursday nights", "22:00-06:00"), ("Friday and Saturday nights", "22:00-06:00")}),
        ("night_of=friday", {("Friday night", "23:00-06:00")}),
        ("weekday=friday", {("Friday", "00:00-06:00"), ("Friday", "06:00-22:00"), ("Friday", "22:00-24:00")}),
        ("weekday=monday weekday=thursday time_band=daytime", {("Monday and Thursday", "10:00-16:00")}),
    ],
)
def test_days_and_hours_follow_the_filter(dataset, where, expected):
    assert times(on_shifts(dataset(town()), TWO_SHIFTS, *where.split())) == expected


def test_a_shift_past_midnight_counts_with_the_day_on_which_it_starts(dataset):
    friday, sunday, monday = "2020-01-03", "2020-01-05", "2020-01-06"
    moments = [(5, friday, "23:00"), (4, sunday, "02:00"), (2, sunday, "23:00"), (1, monday, "01:00")]
    records = dataset([row for count, day, time in moments for row in crashes(count, day, time, area="A")])
    selection = on_shifts(records, TWO_SHIFTS)
    slots = patrol_plan(selection).slots
    assert [(slot.days, slot.hours_a_week, slot.crashes, recounted(slot, selection)) for slot in slots] == [
        ("Friday and Saturday nights", 16, 9, 9),
        ("Sunday to Thursday nights", 40, 3, 3),
    ]


def test_rates_follow_the_filter(shifted):
    """On Wednesdays alone, Centre's slot is 6 of 24 hours, and it has 6 crashes in 2021."""
    plan = patrol_plan(shifted(town()).where("weekday", "wednesday"), slots=1, sites="areas")
    assert "Centre: Wednesday, 06:00-12:00." in plan.finding
    assert plan.trial.at_any_hours == pytest.approx(6 * 6 / 24)


@pytest.mark.parametrize("seed", range(3))
def test_every_count_is_that_of_the_rows(shifted, seed):
    draw, shifts = random.Random(seed), ["Early morning", "Morning", "Afternoon", "Night"]
    drawn = [
        (draw.choice(["A", "B", "C", ""]), date(2020, 1, 1) + timedelta(draw.randrange(700)), draw.randrange(24))
        for _ in range(400)
    ]
    selection = shifted([row for area, day, hour in drawn for row in crashes(1, day, f"{hour:02}:10", area=area)])
    by_slot = Counter((area, day.weekday() > 4, shifts[hour // 6]) for area, day, hour in drawn)
    slots = patrol_plan(selection, slots=20).slots
    assert len(slots) == 20
    assert [slot.crashes for slot in slots] == [
        by_slot[s.site.name, s.days == "Saturday and Sunday", s.shift] for s in slots
    ]
    ranking = areas_by_shift(selection)
    by_shift = Counter((area, shifts[hour // 6]) for area, _, hour in drawn if area)
    assert {(row.Area, row.Shift): row.Crashes for row in ranking.itertuples()} == by_shift
    assert ranking["Crashes"].is_monotonic_decreasing


def test_what_cannot_be_planned_is_said(shifted):
    with pytest.raises(ChoiceError, match="from 1 to 20"):
        patrol_plan(shifted(town()), slots=21)
    for wrong in ({"hours": 0}, {"shifts": ["Brunch"]}, {"days": ["Someday"]}):
        with pytest.raises(ChoiceError):
            patrol_plan(shifted(town()), **wrong)
    with pytest.raises(MissingDataError, match="Routes need streets"):
        patrol_plan(shifted(town()), sites="routes")
    with pytest.raises(MissingDataError, match="hour of each crash"):
        patrol_plan(shifted([{"date": "2020-01-01", "area": "A"}]))
    with pytest.raises(MissingDataError, match="areas or locations"):
        patrol_plan(shifted(crashes(5, SATURDAYS[0], "10:00")))
    with pytest.raises(MissingDataError, match="No site has 3"):
        patrol_plan(shifted(crashes(2, SATURDAYS[0], "10:00", area="A")))


def test_an_area_s_name_stays_text_on_the_sheet(shifted):
    plan = patrol_plan(shifted(crashes(3, SATURDAYS[0], "10:00", area="<i>Quay</i>")))
    sheet = as_html(patrol_sheet(plan)).decode()
    assert sheet.count("&lt;i&gt;Quay&lt;/i&gt;") == 2
    assert "<i>" not in sheet


def test_districts_of_one_name_are_told_apart_by_their_province(shifted):
    """Together the two called San Luis would lead with 18, ahead of Ate's 12."""
    counts = {("San Luis", "North"): 10, ("San Luis", "South"): 8, ("Ate", "North"): 12}
    counts |= {(f"{province} {number}", province): 6 for province in ("North", "South", "East") for number in (1, 2)}
    rows = [
        row
        for (area, province), count in counts.items()
        for day in (WEDNESDAYS[0], WEDNESDAYS[2])
        for row in crashes(count // 2, day, "08:15", area=area, Province=province, Zone="urban")
    ]
    selection = shifted(rows + crashes(9, WEDNESDAYS[0], "08:15", Province="East"))
    plan, leading = patrol_plan(selection, slots=3), [("Ate", 12), ("San Luis (North)", 10), ("San Luis (South)", 8)]
    assert [(slot.site.name, slot.crashes) for slot in plan.slots] == leading
    assert plan.trial.covered == 6 + 5 + 4
    assert list(areas_by_shift(selection)[["Area", "Crashes"]].itertuples(index=False, name=None))[:3] == leading


@pytest.mark.parametrize("kind", ["Atropello", "Pedestrian", "Other"])
def test_a_type_of_crash_that_adds_nothing_is_not_looked_for(shifted, kind):
    rows = crashes(7, WEDNESDAYS[0], "08:15", area="Quay", collision_type=kind, involves_pedestrian="yes")
    rows += crashes(6, WEDNESDAYS[0], "08:15", area="Quay", collision_type="Rear end", involves_pedestrian="no")
    assert patrol_plan(shifted(rows)).look_for == ("Rear end (6), a pedestrian (7)",)


def test_a_type_of_crash_is_looked_for_where_no_record_lists_its_pedestrian(shifted):
    """Peru lists no party to a hit-and-run."""
    rows = crashes(7, WEDNESDAYS[0], "08:15", area="Quay", collision_type="Atropello fuga")
    rows += crashes(2, WEDNESDAYS[0], "08:15", area="Quay", collision_type="Rear end", involves_pedestrian="no")
    rows += crashes(1, WEDNESDAYS[0], "08:15", area="Mill", collision_type="Atropello", involves_pedestrian="yes")
    assert patrol_plan(shifted(rows)).look_for == ("Atropello fuga (7)",)
