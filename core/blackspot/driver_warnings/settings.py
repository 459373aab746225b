"""What the publisher of a warning site may choose."""

import re
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from blackspot.geo.time_zones import checked_zone
from blackspot.records.documents import Document
from blackspot.spots.screening.ranking import Listing
from blackspot.spots.screening.registry import DEFAULT_RANKING, ranking_named

OPEN_METEO, NO_WEATHER = "https://api.open-meteo.com/v1/forecast", "off"
# A warning is given around a point, so its spots are circles, or places small enough to draw a circle around.
METHODS = ("coverage", "junctions", "sections")
# Browsers give a page the position only over HTTPS or from their own computer. The origin goes into the page's
# Content-Security-Policy, so it is held to characters that mean nothing there.
_ADDRESS = re.compile(r"(https://[a-z0-9][a-z0-9.-]*|http://(localhost|127\.0\.0\.1))(:\d{1,5})?([/?][!-~]*)?", re.I)
_LONGEST_ADDRESS = 300  # a denser QR code is hard to scan from a card


class Settings(Document):
    """The publisher's choices. `title` and `time_zone` default to the dataset's. `wording` is TOML to amend templates.

    `address` is where the site is hosted, for its QR code.
    """

    top: int = 100
    radius_m: float = 50
    method: str = METHODS[0]
    rank_by: str = DEFAULT_RANKING
    weights: str | None = None
    seed: int = 0
    title: str = Field(default="", max_length=60)
    time_zone: str = ""
    weather: str = OPEN_METEO
    wording: str = ""
    experts_language: str = "en"
    address: str = ""

    @property
    def listing(self) -> Listing:
        ranking_named(self.rank_by, for_public=True)
        return Listing.of(vars(self))

    @property
    def words(self) -> str:
        weather = (
            f"weather from {urlsplit(self.weather).hostname}" if self.weather != NO_WEATHER else "no weather service"
        )
        parts = [
            f"up to {self.top:,} {f'spots of {self.radius_m:g} m' if self.method == 'coverage' else self.method}",
            f"ranked by {self.rank_by}" if self.rank_by != DEFAULT_RANKING else "",
            self.title and f"the name “{self.title}”",
            self.time_zone and f"the time of {self.time_zone}",
            weather,
            self.wording and "your own wording",
        ]
        return f"Settings: {', '.join(filter(None, parts))}."

    @field_validator("address")
    @classmethod
    def _can_host_it(cls, address: str) -> str:
        if address and (not _ADDRESS.fullmatch(address) or len(address) > _LONGEST_ADDRESS):
            raise ValueError(
                f"“{address}” cannot host the site. Phones give their position only to an https:// address; write it "
                f"in full, in at most {_LONGEST_ADDRESS} characters, with no spaces or accents"
            )
        return address

    _is_a_zone = field_validator("time_zone")(checked_zone)

    @field_validator("weather")
    @classmethod
    def _is_a_service(cls, address: str) -> str:
        if address.lower() == NO_WEATHER:
            return NO_WEATHER
        if not _ADDRESS.fullmatch(address) or "#" in address:
            raise ValueError(f"“{address}” is not a weather service. Give an https:// address, or {NO_WEATHER}")
        return address
