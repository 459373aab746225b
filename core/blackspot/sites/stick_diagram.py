"""The stick diagram: a column (a stick) for each crash, and a row for each thing that may be true of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from blackspot.phrasing.quantities import uncapitalised
from blackspot.records.fields import SEVERITIES, UNKNOWN, UNMENTIONED, WEEKDAYS
from blackspot.records.selection import Selection
from blackspot.records.spelling import not_on_offer
from blackspot.sites.sheet_data import Rows, SheetData
from blackspot.spots.patterns import Pattern
from blackspot.stats.itemsets import items_of
from blackspot.store.queries.listing import records_of_crashes
from blackspot.store.results import always_cached

MOST_STICKS, MOST_ROWS = 60, 20
ORDERS = ("Date", "Severity", "Time of day", "Day")
MOVEMENTS_KEY = "Arrows show where each vehicle was heading, with north at the top: L turning left, R right, P parked."
SHORT_MOVEMENTS = {"turning": "Turning vehicle", "crossing": "Crossing", "emerging": "Emerging vehicle"}
_MOST_VALUES, _MOST_VEHICLES = 5, 3
_COMPASS = ("north", "north_east", "east", "south_east", "south", "south_west", "west", "north_west")
_HEADINGS = dict(zip(_COMPASS, "↓↙←↖↑↗→↘", strict=True))  # by the side that it came from
_TURNS = {"turning_left": "L", "waiting_left": "L", "turning_right": "R", "waiting_right": "R"}
_ORDINARY = (("vehicle_band", "two"), ("movement", "none"), ("movement", "other"))
# What an engineer looks for first. Whatever is in one of the site's patterns comes before these.
_SHOWN = (
    *("conflict", "movement"),
    *("involves_pedestrian", "involves_cyclist", "involves_motorcycle", "involves_bus", "involves_goods"),
    *("dark", "slippery", "collision_type", "cause", "visitor", "road_works", "casualty_under_18"),
    *("casualty_56_and_over", "vehicle_band"),
)


@dataclass(frozen=True)
class Stick:
    """A crash. `marks` has, for each row, whether it is true of the crash, or None if that was not recorded."""

    reference: str
    when: str  # as much of 2019-12-31 23:59 as is known
    year: int | None
    weekday: str | None
    hour: int | None
    severity: str
    marks: tuple[bool | None, ...]
    movements: tuple[str, ...] = ()  # each vehicle's heading, as an arrow


@dataclass(frozen=True)
class StickRow:
    """One crash factor of the diagram. `crashes` counts all of the site's that have it, drawn or not."""

    label: str
    crashes: int
    in_a_pattern: bool


@dataclass(frozen=True)
class StickDiagram:
    """A site's stick diagram, which draws the latest `MOST_STICKS` of its `crashes`, by date."""

    rows: tuple[StickRow, ...]
    sticks: tuple[Stick, ...]
    crashes: int

    @property
    def orders(self) -> list[str]:
        return [*ORDERS, *(row.label for row in self.rows)]

    @property
    def has_movements(self) -> bool:
        return any(set(stick.movements) - {"?"} for stick in self.sticks)

    @property
    def head(self) -> dict[str, list[str]]:
        """The rows of short texts that head the sticks: when each crash was, and how its first vehicles moved."""
        sticks = self.sticks
        head = {
            "Year": ["" if stick.year is None else f"{stick.year % 100:02}" for stick in sticks],
            "Day": [(stick.weekday or "")[:2].capitalize() for stick in sticks],
            "Hour": ["" if stick.hour is None else f"{stick.hour:02}" for stick in sticks],
        }
        for i in range(_MOST_VEHICLES * self.has_movements):
            head[f"Vehicle {i + 1}"] = ["".join(stick.movements[i : i + 1]) for stick in sticks]
        return {label: texts for label, texts in head.items() if any(texts)}

    def sorted_by(self, order: str) -> Self:
        """The diagram sorted by one of `orders`. Ties keep their order."""
        if order not in self.orders:
            raise not_on_offer("order", order, self.orders)

        def key(stick: Stick) -> str | int:
            own: tuple[str | int, ...] = (
                stick.when,
                SEVERITIES.index(stick.severity),
                24 if stick.hour is None else stick.hour,
                WEEKDAYS.index(stick.weekday) if stick.weekday else 7,
                *((True, False, None).index(mark) for mark in stick.marks),
            )
            return own[self.orders.index(order)]

        return replace(self, sticks=tuple(sorted(self.sticks, key=key)))


def stick_diagram(data: SheetData, here: Rows, patterns: Iterable[Pattern]) -> StickDiagram:
    records = data.records.take(here)
    dated = records.select(["year", "month", "date", "hour", "time"]).to_pandas(date_as_object=False)
    latest = dated.sort_values(list(dated.columns), na_position="first").index.to_numpy()[-MOST_STICKS:]
    rows, marks = [], []
    in_patterns = [condition for pattern in patterns if not pattern.echo for condition in pattern.conditions.items()]
    for name, value in _conditions(data, here, in_patterns):
        field, true = data.table.fields[data.columns[name]], data.having(name, [value], here)
        label = field.label if field.kind == "flag" and value == "yes" else f"{field.label}: {field.word(value)}"
        if name == "movement" and value not in ("none", "other"):
            label = f"Foot or cycle: {uncapitalised(SHORT_MOVEMENTS.get(value) or field.word(value))}"
        rows.append(StickRow(label, int(true.sum()), (name, value) in in_patterns))
        unknown = data.having(name, [UNKNOWN, UNMENTIONED], here[latest])
        marks.append([None if blank else bool(mark) for mark, blank in zip(true[latest], unknown, strict=True)])
    sticks = (_stick(record, [row[i] for row in marks]) for i, record in enumerate(records.take(latest).to_pylist()))
    crashes = data.table.crashes[here[latest]]
    moved = _movements(Selection(data.stored.version).among(np.sort(crashes)))
    sticks = (replace(stick, movements=moved.get(crash, ())) for stick, crash in zip(sticks, crashes, strict=True))
    return StickDiagram(tuple(rows), tuple(sticks), len(here))


@always_cached
def _movements(crashes: Selection) -> dict[int, tuple[str, ...]]:
    """By crash number, each vehicle's heading. Turns come from its manoeuvre, as in the collision diagram."""

    def moved(vehicle: dict) -> str:
        arrow = _HEADINGS.get(vehicle["direction_from"], "?")
        return "P" if vehicle["manoeuvre"] == "parked" else arrow + _TURNS.get(vehicle["manoeuvre"], "")

    vehicles = records_of_crashes(crashes, "vehicle", ("direction_from", "manoeuvre"))
    return {crash: tuple(map(moved, own)) for crash, own in vehicles.items()}


def _conditions(data: SheetData, here: Rows, in_patterns: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Only those that some crash meets. A grouping's own groups have no row."""
    shown = [name for name in _SHOWN if name in data.columns]
    if data.commonest("conflict", here):  # the source's own type would mostly say the same again
        shown = [name for name in shown if name != "collision_type"]
    table = data.table.take(here).columns([data.columns[name] for name in shown])
    items = items_of(table, yes_only=True, most_values=_MOST_VALUES)
    usual = [(table.fields[column].name, table.states[column][state]) for column, state in items]
    wanted = dict.fromkeys([*in_patterns, *(condition for condition in usual if condition not in _ORDINARY)])
    met = [(n, value) for n, value in wanted if n in data.columns and data.having(n, [value], here).any()]
    struck, on_foot = ("conflict", "pedestrian"), ("involves_pedestrian", "yes")
    is_twice = {struck, on_foot} <= {*met} and struck not in in_patterns
    if is_twice and len({data.having(name, [value], here).tobytes() for name, value in (struck, on_foot)}) == 1:
        met.remove(struck)
    return met[:MOST_ROWS]


def _stick(record: dict, marks: Sequence[bool | None]) -> Stick:
    day = record["date"] or "-".join(f"{record[name]:02}" for name in ("year", "month") if record[name])
    when = f"{day} {str(record['time'] or '')[:5]}".strip()
    return Stick(
        record["crash_id"] or "",
        when,
        record["year"],
        record["weekday"],
        record["hour"],
        record["severity"],
        tuple(marks),
    )
