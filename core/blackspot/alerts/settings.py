"""What the publisher of a warning site may choose."""

import re
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from blackspot.records.documents import Document

OPEN_METEO, NO_WEATHER = "https://api.open-meteo.com/v1/forecast", "off"
# Browsers give a page the position only over HTTPS or from their own computer. The origin goes into the page's
# Content-Security-Policy, so it is held to characters that mean nothing there.
_ADDRESS = re.compile(r"(https://[a-z0-9][a-z0-9.-]*|http://(localhost|127\.0\.0\.1))(:\d{1,5})?([/?][!-~]*)?", re.I)


def is_secure_address(address: str) -> bool:
    return _ADDRESS.fullmatch(address) is not None


class Settings(Document):
    """With no `title` or `time_zone`, they are the dataset's. `wording` is TOML that amends the templates."""

    top: int = 100
    radius_m: float = 50
    title: str = Field(default="", max_length=60)
    time_zone: str = ""
    weather: str = OPEN_METEO
    wording: str = ""
    experts_language: str = "en"

    @field_validator("time_zone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        try:
            return name and ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError(f"“{name}” is not a time zone. Give an IANA name, such as Asia/Nicosia") from None

    @field_validator("weather")
    @classmethod
    def _is_a_service(cls, address: str) -> str:
        if address.lower() == NO_WEATHER:
            return NO_WEATHER
        if not is_secure_address(address) or "#" in address:
            raise ValueError(f"“{address}” is not a weather service. Give an https:// address, or {NO_WEATHER}")
        return address
