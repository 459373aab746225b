"""The workspace's sign-in.toml: the OpenID provider, and who has which role. No message here quotes a value."""

import os
import re
import secrets
import time
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, field_validator

from blackspot.errors import FileError
from blackspot.records.documents import first_problem
from blackspot.store.workspace import location
from blackspot.ui.loopback import is_loopback

Role = Literal["viewer", "expert", "analyst"]
ROLES: tuple[Role, ...] = ("viewer", "expert", "analyst")
FILE_NAME = "sign-in.toml"
NO_SIGN_IN = (
    "Without sign-in, Blackspot only answers a browser on its own computer, at http://localhost. "
    f"To share it, run “blackspot serve --set-up-sign-in” and fill in the {FILE_NAME} that it writes."
)
_TEMPLATE = """\
# While this file exists, everyone must sign in. It holds secrets: share it with nobody. Changes need no restart.

# What people type in their browser, such as "https://crashes.example.org".
url = ""

# Register Blackspot with your OpenID Connect provider as a web application. Its redirect address is the url above
# followed by /oauth2callback. The provider's metadata address ends in /.well-known/openid-configuration.
server_metadata_url = ""
client_id = ""
client_secret = ""

# Changing this signs everyone out.
cookie_secret = "{cookie_secret}"
session_hours = 12

# Only for a provider that sends no email_verified claim, and lets nobody choose their own address:
# the domains at which its addresses count as verified, such as ["police.example.org"].
trusted_domains = []

# E-mail addresses, such as ["ana@police.example.org", "ben@police.example.org"]. Anyone else gets nothing.
[roles]
analyst = []  # everything
expert = []  # the briefing, the presentation, rules and expert review; no records
viewer = []  # the briefing and the presentation
"""
_ever_found: set[Path] = set()
_signed_out: set[tuple[str, ...]] = set()


@dataclass(frozen=True)
class User:
    """`role` is None for someone who may see nothing, and `refusal` then says why, unless they have yet to sign in."""

    role: Role | None
    address: str = ""
    refusal: str = ""


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text.strip()


def _lower(address: str) -> str:
    """Of ASCII letters only: the Kelvin sign must not become someone else's k."""
    return re.sub("[A-Z]", lambda letter: letter[0].lower(), address)


def _address(text: str) -> str:
    if len(text) > 254 or not re.fullmatch(r"[^@\s,;<>*]+@[^@\s,;<>*]+", text.strip()):
        raise ValueError("each entry must be one whole e-mail address, in quotes of its own")
    return _lower(text.strip())


def _domain(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+", text):
        raise ValueError("each entry must be a domain, such as police.example.org")
    return _lower(text)


def _secure(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_secure = parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname))
        if is_secure and parts.hostname and parts.port != 0 and "@" not in parts.netloc:
            return url
    except ValueError:
        pass
    raise ValueError("it must be a web address that starts with https://, or with http:// on loopback only")


Filled = Annotated[str, AfterValidator(_filled)]
Url = Annotated[Filled, AfterValidator(_secure)]


class SignIn(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    url: Url
    server_metadata_url: Url
    client_id: Filled
    client_secret: Filled = Field(repr=False)
    cookie_secret: str = Field(min_length=32, repr=False)
    session_hours: float = Field(12, gt=0, le=720)
    trusted_domains: list[Annotated[str, AfterValidator(_domain)]] = []
    roles: dict[Role, list[Annotated[str, AfterValidator(_address)]]]

    @field_validator("url")
    @classmethod
    def _as_a_browser_writes_it(cls, url: str) -> str:
        parts = urlsplit(url.lower())
        if parts.path.strip("/") or parts.query or parts.fragment:
            raise ValueError("it must end after the host and port, as Blackspot needs a host name of its own")
        return f"{parts.scheme}://{parts.netloc.removesuffix(':443' if parts.scheme == 'https' else ':80')}"

    @field_validator("roles")
    @classmethod
    def _names_someone(cls, roles: dict[Role, list[str]]) -> dict[Role, list[str]]:
        if not any(roles.values()):
            raise ValueError("nobody is listed")
        return roles

    def for_streamlit(self) -> dict[str, Any]:
        provider = self.model_dump(include={"server_metadata_url", "client_id", "client_secret", "cookie_secret"})
        return {"auth": {"redirect_uri": f"{self.url}/oauth2callback", **provider}}

    def user(self, claims: Mapping[str, Any]) -> User:
        """From the claims of an identity token that Streamlit has checked. Someone listed twice has the lesser role."""
        issued = claims.get("iat")
        is_recent = isinstance(issued, int | float) and time.time() < issued + 3600 * self.session_hours
        if claims.get("is_logged_in") is not True or not is_recent or sign_in_of(claims) in _signed_out:
            return User(None)
        address, verified = address_in(claims), claims.get("email_verified")
        if "@" not in address:
            return User(None, "", "Your sign-in provider gave no e-mail address. It must send the “email” claim.")
        if verified is None and address.rpartition("@")[2] not in self.trusted_domains:
            advice = f"Whoever runs Blackspot can have it send “email_verified”, or set trusted_domains in {FILE_NAME}."
            return User(None, address, f"Your sign-in provider does not say whether {address} is verified. {advice}")
        if not (verified is None or verified is True or verified == "true"):  # Amazon Cognito sends it as text
            return User(None, address, f"{address} is not verified. Verify it with your sign-in provider first.")
        role = next((role for role in ROLES if address in self.roles.get(role, ())), None)
        return User(role, address, "" if role else f"{address} has no role here. Ask whoever runs Blackspot for one.")


def address_in(claims: Mapping[str, Any]) -> str:
    email = claims.get("email")
    return _lower(email) if claims.get("is_logged_in") and isinstance(email, str) else ""


def sign_in_of(claims: Mapping[str, Any]) -> tuple[str, ...]:
    """What tells one sign-in from another."""
    return tuple(str(claims.get(name)) for name in ("sub", "iat", "nonce"))


def sign_out(claims: Mapping[str, Any]) -> None:
    """Streamlit only deletes its cookie, which would leave the browser's other tabs signed in."""
    _signed_out.add(sign_in_of(claims))


def settings() -> SignIn | None:
    """As the file is now; None if there is no sign-in. Once seen, a file that goes missing is a fault."""
    path = location() / FILE_NAME
    try:
        data = path.read_bytes()
    except OSError as error:
        if isinstance(error, FileNotFoundError) and path not in _ever_found and not path.is_symlink():
            return None
        raise _fault(f"it cannot be read ({error.strerror}).") from None
    _ever_found.add(path)
    return _parsed(data)


@lru_cache(maxsize=1)
def _parsed(data: bytes) -> SignIn:
    try:
        return SignIn.model_validate(tomllib.loads(data.decode("utf-16" if data[:2] == b"\xff\xfe" else "utf-8-sig")))
    except UnicodeDecodeError:
        raise _fault("it must be saved as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"line \d+", str(error))
        raise _fault(f"it is not valid TOML at {place[0] if place else 'its end'}. Check quotes and commas.") from None
    except ValidationError as error:
        raise _fault(first_problem(error)) from None


def _fault(cause: str) -> FileError:
    return FileError(f"Nobody can use Blackspot until {FILE_NAME}, in its workspace, is put right: {cause}")


def write_template() -> Path:
    path = location() / FILE_NAME
    try:
        with open(path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(_TEMPLATE.format(cookie_secret=secrets.token_urlsafe(32)))
    except FileExistsError:
        raise FileError(f"{path} exists already, and was left as it is. Edit it there.") from None
    except OSError as error:
        raise FileError(f"{path} cannot be written: {error.strerror}.") from error
    return path
