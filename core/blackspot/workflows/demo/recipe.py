"""The demo's recipe, which data/demo.toml holds and explains."""

from functools import cache
from typing import Literal

from pydantic import Field

from blackspot.records.documents import Document
from blackspot.shipped import DATA_FOLDER


class AtLeast(Document):
    min: float


Place = tuple[float, float]
Shares = dict[str, float]
Conditions = dict[str, tuple[str | int, ...] | AtLeast]


class Effect(Document):
    when: Conditions
    times: Shares = Field(default_factory=dict)
    only: tuple[str, ...] = ()


class Variable(Document):
    shares: Shares
    effects: tuple[Effect, ...] = ()


class Rule(Document):
    when: Conditions
    outcome: Literal["ksi", "fatal"]
    times: float

    @property
    def severities(self) -> tuple[str, ...]:
        return ("fatal", "serious") if self.outcome == "ksi" else ("fatal",)


class Spot(Document):
    name: str
    at: Place
    share: float
    spread_m: float = 12
    pattern: dict[str, str] = Field(default_factory=dict)
    pattern_share: float = 0
    forces: dict[str, tuple[str, ...]] = Field(default_factory=dict)


class PlantedConflict(Document):
    name: str
    at: Place
    within_m: float
    road: str = ""
    conflict: str
    from_bearing: float
    collision_types: tuple[str, ...]
    share: float


class RoadClass(Document):
    highway: str
    lanes: int
    peak_flow: int
    capacity: int
    speed_limit: int
    width_m: float
    barriers: tuple[str, ...]
    bus_stops: float
    lit: bool


class Road(Document):
    name: str
    road_class: str
    through: tuple[Place, ...]


class OnRoad(Document):
    road: str
    at: Place


class Block(Document):
    around: Place
    spacing_m: tuple[float, float]
    turn_degrees: float
    bend_m: float


class Streets(Document):
    left_out: float
    names: tuple[str, ...]
    endings: tuple[str, ...]
    blocks: tuple[Block, ...]


class Traffic(Document):
    by_hour: tuple[float, ...]
    square_m: float
    longest_link_m: float
    junction_m: float
    roundabout_m: float
    bridge_m: float


class Speed(Document):
    of_limit: float
    of_limit_by_cause: Shares
    spread: float


class People(Document):
    vehicle_types: Shares
    age_bands: dict[str, tuple[int, int]]
    ages: Shares
    youngest_driver: dict[str, int]
    male: float
    passengers_per_vehicle: float
    other_visitors: float
    others_hurt: Shares


class Recipe(Document):
    name: str
    seed: int
    crashes: int
    crashes_per_town: int
    years: tuple[int, int]
    centre: Place
    time_zone: str
    unrelated_to_severity: tuple[str, ...]
    outliers: Shares
    missing: Shares
    severity: Shares
    rules: tuple[Rule, ...]
    parents: dict[str, tuple[str, ...]]
    variables: dict[str, Variable]
    factor_codes: dict[str, tuple[int, ...]]
    speed: Speed
    people: People
    population: dict[str, int]
    districts: dict[str, Place]
    traffic: Traffic
    road_classes: dict[str, RoadClass]
    roads: tuple[Road, ...]
    road_numbers: dict[str, str]
    dual_carriageway: OnRoad
    flyover: OnRoad
    crossings: tuple[Place, ...]
    schools: dict[str, Place]
    stations: dict[str, Place]
    streets: Streets
    spots: tuple[Spot, ...]
    conflict: Variable
    conflicts: tuple[PlantedConflict, ...]


@cache
def load_recipe() -> Recipe:
    return Recipe.from_toml((DATA_FOLDER / "demo.toml").read_bytes(), "demo.toml")
