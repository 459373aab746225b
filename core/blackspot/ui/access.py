"""Who is using the dashboard, and what they may do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class User:
    role: str
    address: str = ""


def user() -> User:
    """An analyst, where there is no sign-in."""
    return User("analyst")


def may(right: str) -> bool:
    return user().role == "analyst"
