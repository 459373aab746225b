"""A site's crashes grouped as a collision diagram shows them: by conflict, and by the arms that were used."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from blackspot.phrasing.quantities import some
from blackspot.records.fields import FIELDS, UNKNOWN
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.sites.approaches import Node, nodes_of
from blackspot.sites.site import Part
from blackspot.store.queries.listing import records_of_crashes

COMPASS = tuple(FIELDS["direction_from"].values)  # clockwise from north
# What is counted in each group: the crash's field and its value.
MARKS = {
    "fatal": ("severity", "fatal"),
    "serious": ("severity", "serious"),
    "dark": ("dark", "yes"),
    "wet": ("slippery", "yes"),
    "pedestrian": ("involves_pedestrian", "yes"),
    "cyclist": ("involves_cyclist", "yes"),
}
NO_DIRECTION, NO_ARM, NO_ROOM = (
    "no direction recorded",
    "directions that fit no single arm",
    "no room for the smallest groups",
)
_TURNS = {"turning_left": -1, "waiting_left": -1, "turning_right": 1, "waiting_right": 1}
_ONE_MOVING = ("pedestrian", "single_vehicle", "parked")
_Record = dict[str, Any]


@dataclass(frozen=True, order=True)
class Move:
    """A vehicle that came along the arm of bearing `arm`. `turn` is -1 for left, 1 for right and 0 for neither."""

    arm: float
    turn: int = 0

    @property
    def words(self) -> str:
        side = COMPASS[round(self.arm / 45) % 8].replace("_", "-")
        return f"from the {side}{('', ' turning right', ' turning left')[self.turn]}"


@dataclass(frozen=True)
class Group:
    """Crashes of one conflict and the same `moves` at a `node`. With no node, they are tied to no arm.

    `crashes` are numbers for `Selection.among`, and `marks` counts them under each of MARKS. A pedestrian came from
    the driver's left if `crossing` is -1, and from the right if it is 1.
    """

    conflict: str
    node: Node | None = None
    moves: tuple[Move, ...] = ()
    crossing: int = 0
    crashes: tuple[int, ...] = ()
    marks: tuple[int, ...] = (0,) * len(MARKS)

    @property
    def label(self) -> str:
        return "Not known" if self.conflict == UNKNOWN else FIELDS["conflict"].word(self.conflict)

    @property
    def words(self) -> str:
        if self.conflict == UNKNOWN:
            return f"Not drawn, as the conflict is not known: {some(len(self.crashes), 'crash')}"
        where = " and ".join(dict.fromkeys(move.words for move in self.moves)) or "not tied to an arm"
        where += ("", ", crossing from the driver's right", ", crossing from the driver's left")[self.crossing]
        return f"{self.label}, {where}: {some(len(self.crashes), 'crash')}"


@dataclass(frozen=True)
class Collisions:
    """The groups, largest first. With the `undrawn`, whose conflict is unknown, they hold each crash once.

    `untied` counts the crashes that are on no arm, by reason. `unrecorded` are the MARKS that the source lacks.
    """

    groups: tuple[Group, ...]
    undrawn: Group
    untied: tuple[tuple[str, int], ...]
    traffic_side: str | None
    unrecorded: tuple[str, ...]

    @property
    def tied(self) -> tuple[Group, ...]:
        return tuple(own for own in self.groups if own.node)

    @property
    def keeps_left(self) -> bool:
        return self.traffic_side == "left"

    @property
    def knows_turns(self) -> bool:
        """Whether the records say which way vehicles turned. Only those that do are given a side of the road."""
        return self.traffic_side is not None

    @property
    def sentence(self) -> str:
        tied, untied = sum(len(own.crashes) for own in self.tied), sum(n for _, n in self.untied)
        why = "; ".join(f"{reason}: {n:,}" if len(self.untied) > 1 else reason for reason, n in self.untied)
        said = [f"{tied:,} drawn by direction"] * bool(tied) + [f"{untied:,} drawn by kind only ({why})"] * bool(untied)
        said.append(
            f"{len(self.undrawn.crashes):,} not drawn (conflict not known)" if self.undrawn.crashes else "none left out"
        )
        return f"{some(tied + untied + len(self.undrawn.crashes), 'crash').capitalize()}: {', '.join(said)}."

    def thinned(self, crowded_out: Iterable[Group]) -> "Collisions":
        """The same crashes, with these groups taken off their arms."""
        out = set(crowded_out)
        groups = (Group(g.conflict, crashes=g.crashes, marks=g.marks) if g in out else g for g in self.groups)
        untied = Counter(dict(self.untied)) + Counter({NO_ROOM: sum(len(own.crashes) for own in out)})
        return replace(self, groups=_merged(groups), untied=tuple(untied.items()))

    def simplified(self) -> "Collisions":
        """Fewer groups: they are not told apart by a pedestrian's side, nor by a turn that is not the conflict."""
        plain = (
            g if g.conflict == "turn_across" else replace(g, moves=tuple(Move(m.arm) for m in g.moves), crossing=0)
            for g in self.groups
        )
        return replace(self, groups=_merged(plain))


def collisions(version: Version, parts: tuple[Part, ...], members: tuple[int, ...], degrees: Any) -> Collisions:
    """Group the crashes numbered `members`, ascending, whose longitudes and latitudes are `degrees`."""
    here = Selection(version).among(members)  # with no filter, which would hide some of their vehicles
    fields = ("conflict", "traffic_side", *(name for name, _ in MARKS.values()))
    crashes = records_of_crashes(here, "crash", fields)
    vehicles = records_of_crashes(here, "vehicle", ("direction_from", "direction_to", "manoeuvre", "impact"))
    people = records_of_crashes(here, "person", ("pedestrian_movement",))
    side = next((own[0]["traffic_side"] for own in crashes.values()), None)
    keeps_left = side == "left"
    groups, undrawn, untied = [], [], Counter[str]()
    for number, node in zip(members, nodes_of(version, parts, np.asarray(degrees, float)), strict=True):
        [crash] = crashes[number]
        marks = tuple(int(crash[name] == value) for name, value in MARKS.values())
        group = Group(crash["conflict"] or UNKNOWN, crashes=(number,), marks=marks)
        if group.conflict == UNKNOWN:
            undrawn.append(group)
            continue
        moves = moves_of(group.conflict, vehicles.get(number, []), node, keeps_left=keeps_left)
        if isinstance(moves, str):
            untied[moves] += 1
        else:
            crossing = _crossing(people.get(number, [])) * (group.conflict == "pedestrian") * (1 if keeps_left else -1)
            group = replace(group, node=node, moves=moves, crossing=crossing)
        groups.append(group)
    unrecorded = tuple(mark for mark, (name, _) in MARKS.items() if name not in here.variables)
    [unknown] = _merged(undrawn) or [Group(UNKNOWN)]
    return Collisions(_merged(groups), unknown, tuple(untied.most_common()), side, unrecorded)


def moves_of(conflict: str, vehicles: list[_Record], node: Node, *, keeps_left: bool) -> tuple[Move, ...] | str:
    """The moves of the vehicles in a conflict, or why they cannot be placed. The first's arm carries the symbol.

    Turns come from the manoeuvre: the compass point that a vehicle left by is too often wrong.
    """
    moving = [own for own in vehicles if own["manoeuvre"] != "parked"]
    used = moving[: 1 if conflict in _ONE_MOVING or (conflict == "other" and len(moving) == 1) else 2]
    if len(used) < 1 + (conflict not in (*_ONE_MOVING, "other")) or not all(map(_has_origin, used)):
        return NO_DIRECTION
    if conflict == "rear_end":
        used.sort(key=lambda own: own["impact"] != "back")
    arms = node.arms_for([45 * COMPASS.index(own["direction_from"]) for own in used])
    if arms is None or (conflict in ("right_angle", "turn_across", "head_on") and arms[0] == arms[1]):
        return NO_ARM
    moves = [Move(arm, _TURNS.get(own["manoeuvre"], 0)) for arm, own in zip(arms, used, strict=True)]
    offside = 1 if keeps_left else -1
    if conflict == "rear_end":  # the one in front, then the one that ran into it
        return (moves[0], Move(moves[0].arm)) if arms[0] == arms[1] else NO_ARM
    if conflict == "right_angle":  # first the one with the other on its offside, which at a roundabout is entering
        return tuple(moves if offside * ((arms[1] - arms[0]) % 360 - 180) > 0 else moves[::-1])
    return tuple(sorted(moves, key=lambda own: (own.turn != offside, not own.turn, own.arm)))


def _has_origin(vehicle: _Record) -> bool:
    """An officer who gives one compass point twice may mean the heading, so it is not believed."""
    is_repeated = vehicle["direction_from"] == vehicle["direction_to"] and vehicle["manoeuvre"] != "u_turn"
    return vehicle["direction_from"] in COMPASS and not is_repeated


def _crossing(people: list[_Record]) -> int:
    """-1 from the nearside, 1 from the offside, and 0 if neither is recorded."""
    said = next((own["pedestrian_movement"] for own in people if own["pedestrian_movement"]), "")
    return ("offside" in said.lower()) - ("nearside" in said.lower())


def _merged(groups: Iterable[Group]) -> tuple[Group, ...]:
    alike = defaultdict(list)
    for own in groups:
        alike[Group(own.conflict, own.node, own.moves, own.crossing)].append(own)
    merged = (
        replace(
            key,
            crashes=tuple(sorted(number for own in same for number in own.crashes)),
            marks=tuple(map(sum, zip(*(own.marks for own in same), strict=True))),
        )
        for key, same in alike.items()
    )
    return tuple(sorted(merged, key=lambda own: (-len(own.crashes), -own.marks[0], -own.marks[1], own.crashes)))
