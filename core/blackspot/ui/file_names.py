"""Downloads' names. Streamlit tells files apart by their name and a sample of their bytes, and gives one to anyone
who has its address. So each name has a random part, and a mark from which the guard knows whose it is."""

import hmac
import re
import secrets

from blackspot.ui.sign_in import User

_KEY = secrets.token_bytes(32)


def marked_name(user: User, stem: str, suffix: str) -> str:
    random = secrets.token_hex(4)
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', stem).strip('-').lower()}-{random}{_mark(user, random)}.{suffix}"


def was_made_for(user: User, name: str) -> bool:
    found = re.search(r'-([0-9a-f]{8})([0-9a-f]{8})\.[\w.]+"?$', name)
    return found is not None and hmac.compare_digest(found[2], _mark(user, found[1]))


def _mark(user: User, random: str) -> str:
    return hmac.digest(_KEY, f"{random} {user.role} {user.address}".encode(), "sha256").hex()[:8]
