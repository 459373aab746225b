"""The warning pack: all that a phone is told. It is plain data, and holds no crash, count or reviewer."""

from typing import Literal

from blackspot.records.documents import Document

Fact = Literal["age", "sex", "visitor", "weather", "light", "month", "day", "day_of", "hour", "level"]
When = dict[Fact, tuple[str, ...]]

LOW, RAISED, HIGH = 1, 2, 3
LEVEL_NAMES = {LOW: "Low", RAISED: "Raised", HIGH: "High"}


class Message(Document):
    """What to do, and why."""

    advice: str
    reason: str


class Rule(Document):
    """A warning that applies when each fact of `when` is known and has one of the values. `say` is by language."""

    when: When
    say: dict[str, Message]
    draft: bool = False


class PackSpot(Document):
    """A spot on the phone. `levels` has a digit per time band and day, from Monday; a night goes by its first day.

    `rules` are positions, most specific first. `roads` are the one or two that it lies on, as they are spoken.
    """

    at: tuple[float, float]
    radius_m: float
    levels: str
    rules: tuple[int, ...] = ()
    roads: tuple[str, ...] = ()


class Pack(Document):
    """The phone's data. `bands` gives the time band of each hour, and `sun` is from `daylight.sun_table`.

    `by_level` is what is said where no rule matches, by level and language. A level that it lacks is silent.
    """

    title: str
    synthetic: bool
    time_zone: str
    centre: tuple[float, float]
    days: tuple[str, ...]
    bands: tuple[int, ...]
    sun: tuple[tuple[int, int, int], ...]
    spots: tuple[PackSpot, ...]
    rules: tuple[Rule, ...]
    by_level: dict[int, dict[str, Message]]
    layer_credit: str = ""

    @property
    def has_drafts(self) -> bool:
        return any(rule.draft for rule in self.rules)
