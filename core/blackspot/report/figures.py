"""Charts and maps as the numbers that they show. `alt` says in words what each is."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from blackspot.geo.boxes import Bounds
from blackspot.geo.mercator import View

if TYPE_CHECKING:  # a briefing's first findings would wait for these
    from blackspot.layers.street_map import StreetMap
    from blackspot.sites.collisions import Collisions, Group

Line = tuple[tuple[float, float], ...]
Box = tuple[float, float, float, float]  # its middle, width and height, in millimetres from the lower left corner
KEY_MM, LOCATOR_MM = 9, 23
# In a collision diagram, a group is a square symbol above rows of marks. Those on no arm stand in a row of kinds.
SYMBOL_MM, MARKS_A_ROW, ROW_MM, KINDS_MM = 14.0, 3, 2.7, 30
PX_A_MM = 5.4  # the streets and names of a printed map are chosen as for a screen this fine


@dataclass(frozen=True)
class Series:
    """One series of a chart. A value is None where there are no records, or it is withheld."""

    name: str
    colour: str
    values: tuple[float | None, ...]


@dataclass(frozen=True)
class Columns:
    """A column chart. Each of `bars` is a part of the one before, and drawn over it. `pale` indexes faded columns."""

    alt: str
    labels: tuple[str, ...]
    bars: tuple[Series, ...]
    line: Series | None = None
    pale: tuple[int, ...] = ()
    size_mm: tuple[int, int] = (84, 52)


@dataclass(frozen=True)
class Week:
    """A grid of crash counts, with a row of 24 hours for each day of the week."""

    alt: str
    days: tuple[str, ...]
    counts: tuple[tuple[int, ...], ...]
    size_mm: tuple[int, int] = (174, 48)


@dataclass(frozen=True)
class Label:
    text: str
    longitude: float
    latitude: float


@dataclass(frozen=True)
class Heat:
    """A heat map's layer: a PNG in Web Mercator, and the colour of each round value of `unit`."""

    png: bytes = field(repr=False)
    bounds: Bounds
    unit: str
    legend: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Dots:
    """The places of crashes of one severity. Only an internal document has any."""

    name: str
    colour: str
    places: Line


@dataclass(frozen=True)
class Map:
    """A map. `outline` is a site's, `markers` number sites, and `names` name places. A public one has no `crashes`.

    `traces` is a PNG and its bounds, which stand in for the roads where there is no layer of them. A `locator` is a
    small map of the district, drawn in a corner. `credit` is that of the streets.
    """

    alt: str
    frame: Bounds
    size_mm: tuple[int, int]
    heat: Heat | None = None
    borders: tuple[Line, ...] = field(default=(), repr=False)
    streets: "StreetMap | None" = field(default=None, repr=False)
    outline: tuple[Line, ...] = field(default=(), repr=False)
    names: tuple[Label, ...] = ()
    markers: tuple[Label, ...] = ()
    traces: tuple[bytes, Bounds] | None = field(default=None, repr=False)
    locator: "Map | None" = field(default=None, repr=False)
    credit: str = ""
    outline_points: float = 1.2
    crashes: tuple[Dots, ...] = field(default=(), repr=False)

    @property
    def view(self) -> View:
        """What the paper shows above the key: the frame, and more on two sides."""
        width, height = self.size_mm
        return View.fitting(self.frame, (width * PX_A_MM, (height - KEY_MM) * PX_A_MM))


@dataclass(frozen=True)
class Placed:
    """A group of crashes on the paper. If it stands away from its arm, a `leader` is the point that it belongs at."""

    group: "Group"
    box: Box
    leader: tuple[float, float] | None = None


@dataclass(frozen=True)
class StreetName:
    text: str
    box: Box


@dataclass(frozen=True)
class CollisionDiagram:
    """A site's collision diagram, on a `plan` or else as a schematic. It shows single crashes, to analysts only.

    From the bottom up, it has the plan, the row of kinds and the legend. `names` are those of the arms.
    """

    alt: str
    size_mm: tuple[int, int]
    collisions: "Collisions" = field(repr=False)
    plan: Map | None = field(repr=False)
    placed: tuple[Placed, ...] = field(repr=False)
    names: tuple[StreetName, ...]
    kinds_from_mm: float


Figure = Columns | Week | Map | CollisionDiagram
