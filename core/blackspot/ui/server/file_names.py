"""Downloads' names. Streamlit tells files apart by their name and a sample of their bytes, and gives one to anyone
who has its address. So each name has a random part, and a mark from which the guard knows whose it is."""

import hmac
import re
import secrets

from blackspot.store.workspace import Workspace, location
from blackspot.ui.server.head_start import wait_for_imports
from blackspot.ui.server.sign_in import User

_KEY = secrets.token_bytes(32)


def marked_name(user: User, stem: str, suffix: str, briefing: str | None = None) -> str:
    """A download's name, marked for its user. With the shared `briefing`, the mark lapses when that changes."""
    random = secrets.token_hex(4)
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', stem).strip('-').lower()}-{random}{_mark(user, random, briefing)}.{suffix}"


def was_made_for(user: User, name: str) -> bool:
    found = re.search(r'-([0-9a-f]{8})([0-9a-f]{8})\.[\w.]+"?$', name)
    if found is None:
        return False
    marks = (_mark(user, found[1], briefing) for briefing in (None, briefing_on_offer(user) or None))
    return any(hmac.compare_digest(found[2], mark) for mark in marks)


def briefing_on_offer(user: User) -> str:
    """An identifier of the briefing that is now shared with a viewer or an expert; empty if there is none."""
    if user.role not in ("viewer", "expert"):
        return ""
    wait_for_imports()
    from blackspot.workflows.shared_briefing import shared_briefing  # slow to import, and analysts do not need it

    shared = shared_briefing(Workspace(location()))
    return shared.model_dump_json() if shared else ""


def _mark(user: User, random: str, briefing: str | None) -> str:
    return hmac.digest(_KEY, repr((random, user.role, user.address, briefing)).encode(), "sha256").hex()[:8]
