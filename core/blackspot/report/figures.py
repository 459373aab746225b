"""Charts and maps as the numbers that they show. `alt` says in words what each is."""

from dataclasses import dataclass, field

from blackspot.geo.boxes import Bounds

Line = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Series:
    """A value is None where there are no records, or it is withheld."""

    name: str
    colour: str
    values: tuple[float | None, ...]


@dataclass(frozen=True)
class Columns:
    """Each of `bars` is drawn over the one before, of which it is a part. Those at the places `pale` are faded."""

    alt: str
    labels: tuple[str, ...]
    bars: tuple[Series, ...]
    line: Series | None = None
    pale: tuple[int, ...] = ()
    size_mm: tuple[int, int] = (84, 52)


@dataclass(frozen=True)
class Week:
    """A row of 24 hours for each day."""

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
    """A PNG in Web Mercator, and the colour of each round value of `unit`."""

    png: bytes = field(repr=False)
    bounds: Bounds
    unit: str
    legend: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Map:
    """It has no mark for a single crash. `outline` is a site's, `markers` number sites, and `names` name places.

    `traces` is a PNG and its bounds, which stand in for the roads where there is no layer of them.
    """

    alt: str
    frame: Bounds
    size_mm: tuple[int, int]
    heat: Heat | None = None
    borders: tuple[Line, ...] = field(default=(), repr=False)
    roads: tuple[Line, ...] = field(default=(), repr=False)
    outline: tuple[Line, ...] = field(default=(), repr=False)
    names: tuple[Label, ...] = ()
    markers: tuple[Label, ...] = ()
    traces: tuple[bytes, Bounds] | None = field(default=None, repr=False)


Figure = Columns | Week | Map
