"""Fetching one file over HTTP, whole or not at all."""

import io
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException

from blackspot.errors import ChoiceError, FileError
from blackspot.ingest.reading.archives import MOST_BYTES

# The share of the work that is done, and what is being done now.
Progress = Callable[[float, str], object]
TIMEOUT_S = 30
USER_AGENT = "Blackspot (road crash analysis; one download at a user's request)"


class StatusError(FileError):
    """The server answered with an error `status`. `retry_after_s` is how long it asks to be left alone, if it says."""

    def __init__(self, url: str, error: urllib.error.HTTPError) -> None:
        super().__init__(f"The publisher answered {error.code} {error.reason} for {url}. Try again later.")
        wait = error.headers.get("Retry-After", "").strip()
        until = parsedate_tz(wait)
        self.status = error.code
        self.retry_after_s = (
            float(wait) if wait.isdecimal() else max(mktime_tz(until) - time.time(), 0) if until else None
        )


def fetch(
    url: str,
    progress: Callable[[int, int | None], object],
    *,
    form: bytes | None = None,
    timeout_s: float = TIMEOUT_S,
    most_bytes: int = MOST_BYTES,
) -> bytes:
    """Get `url`, or post a `form` to it. `progress` is told the bytes so far, and their total if it is known."""
    if not url.startswith(("http://", "https://")):
        raise ChoiceError(f"“{url}” is not a web address. Give one that starts with https://.")
    data = io.BytesIO()
    try:
        request = urllib.request.Request(url, form, {"User-Agent": USER_AGENT})
        with urllib.request.urlopen(request, timeout=timeout_s) as response:
            size = response.length
            while chunk := response.read(1 << 20):
                data.write(chunk)
                if max(size or 0, data.tell()) > most_bytes:
                    raise FileError(f"What {url} sends is larger than the limit of {most_bytes / 10**9:g} GB.")
                progress(data.tell(), size)
    except urllib.error.HTTPError as error:
        raise StatusError(url, error) from error
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", None) or str(error) or type(error).__name__
        raise FileError(
            f"{url} could not be fetched ({cause}), so nothing was imported. Check the connection and try again."
        ) from error
    # Reading in pieces does not complain when the connection closes early.
    if size is not None and data.tell() < size:
        raise FileError(
            f"The transfer of {url} broke off after {data.tell():,} of {size:,} bytes. Nothing was imported; try again."
        )
    return data.getvalue()
