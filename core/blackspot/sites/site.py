"""A site: a named geometry, which means the same place on every version of its dataset."""

from datetime import date
from typing import Literal, Self, get_args

from blackspot.errors import ChoiceError
from blackspot.records.documents import Document
from blackspot.records.spelling import folded, not_on_offer
from blackspot.records.version import Version
from blackspot.spots.extents import Circle, Extent, LinkParts, MapSquare, Outline
from blackspot.spots.find import Spot
from blackspot.spots.footprint import Footprint
from blackspot.spots.squares import square_outlines

Status = Literal["to investigate", "scheme planned", "treated", "no action"]
STATUSES: tuple[Status, ...] = get_args(Status)
SCHEME_DATES = (date(1900, 1, 1), date(2199, 12, 31))


class Part(Footprint):
    """One piece of a site's geometry. A drawn corridor keeps its centre `line`, as WKT, and width, for redrawing."""

    extent: Extent
    length_m: float = 0.0
    line: str = ""
    width_m: float = 0.0

    def __hash__(self) -> int:
        return hash(self.extent)  # far quicker than its JSON, and a programme looks up hundreds

    @classmethod
    def of(cls, spot: Spot) -> Self:
        extent = Circle(spot.longitude, spot.latitude, spot.radius_m) if spot.is_disc else spot.extent
        own = {"radius_m": spot.radius_m, "outline": spot.outline, "length_m": spot.length_m}
        return cls.checked(**spot.centre, **own, extent=extent or Outline(spot.outline))

    def extent_on(self, version: Version) -> Extent:
        """The extent in a version. The outline stands in for links or a square whose layer has gone or changed."""
        if isinstance(self.extent, MapSquare) and self.extent.square not in square_outlines(version):
            return Outline(self.outline)
        if isinstance(self.extent, LinkParts) and not self.still_has(self.extent, version):
            return Outline(self.outline)
        return self.extent

    def spot(self, version: Version) -> Spot:
        """The part as a Spot, for the functions that ask only where a spot is."""
        extent = None if isinstance(self.extent, Circle) else self.extent_on(version)
        return Spot(0, *self.centre, self.radius_m, 0, 0, 0.0, (), self.outline, length_m=self.length_m, extent=extent)


class Forecast(Document):
    """The crashes or casualties a year that are `expected` with nothing done, and the range of those `saved`."""

    expected: float
    saved: float
    low: float
    high: float

    @property
    def ratio(self) -> float:
        """Crashes with the scheme over those without it."""
        return 1 - self.saved / self.expected if self.expected else 1.0

    def words(self, what: str) -> str:
        return f"{self.saved:,.2f} of {self.expected:,.2f} {what} a year (range {self.low:,.2f} to {self.high:,.2f})"


class Plan(Document):
    """A scheme of an adopted programme, and its forecast as it stood then.

    The forecast is for the ground of `parts`, however the site is redrawn. It was made from the crashes of `period`.
    `ksi` is of people killed or seriously injured, and is None if the records do not say who was.
    """

    programme: str
    adopted: date
    parts: tuple[Part, ...]
    measures: tuple[str, ...]
    cost: float
    currency: str
    cost_is_example: bool
    period: tuple[date, date]
    crashes: Forecast
    ksi: Forecast | None = None
    ksi_words: str = "deaths and serious injuries"

    @property
    def sentence(self) -> str:
        cost = f"{'an example cost of ' * self.cost_is_example}{self.cost:,.0f} {self.currency}"
        severe = f", and {self.ksi.words(self.ksi_words)}" if self.ksi else ""
        return (
            f"Planned in “{self.programme}”, adopted on {self.adopted}: {'; '.join(self.measures)}, for {cost}. "
            f"It was forecast to save {self.crashes.words('crashes')}{severe}."
        )


class Site(Document):
    """A place that a user keeps. Its scheme opened, or will, on `scheme_date`. `number` grows with each site kept."""

    name: str
    parts: tuple[Part, ...]
    status: Status = STATUSES[0]
    scheme_date: date | None = None
    number: int = 0
    plans: tuple[Plan, ...] = ()

    def has_opened(self, plan: Plan) -> bool:
        """Whether the scheme's date is this plan's: the first for its ground with the latest records before that."""
        day = self.scheme_date or date.min
        earlier = [own for own in self.plans if own.parts == plan.parts and own.period[1] < day]
        return max(earlier, key=lambda own: own.period[1], default=None) == plan

    def has_built(self, plan: Plan) -> bool:
        has_passed = self.has_opened(plan) and (self.scheme_date or date.max) <= date.today()
        return has_passed or (self.status == "treated" and plan == self.plans[-1])

    def plans_in(self, programme: str) -> tuple[Plan, ...]:
        return tuple(plan for plan in self.plans if plan.programme.casefold() == programme.casefold())

    def spots(self, version: Version) -> tuple[Spot, ...]:
        return tuple(part.spot(version) for part in self.parts)


def status_from(text: str) -> Status:
    for status in STATUSES:
        if folded(status) == folded(text):
            return status
    raise not_on_offer("status", text, STATUSES)


def date_from(text: str) -> date | None:
    """Parse a scheme's date. "none" gives None, which takes the date away."""
    if folded(text) in ("", "none"):
        return None
    try:
        day = date.fromisoformat(text.strip())
    except ValueError:
        day = date.min
    if not SCHEME_DATES[0] <= day <= SCHEME_DATES[1]:
        raise ChoiceError(f"“{text}” is not a scheme's date. Write it as in 2016-03-31, or write none.")
    return day
