"""An OpenID provider on loopback, and the settings that point a dashboard at it."""

from contextlib import contextmanager

import tomli_w
from oidc_provider_mock import User, run_server_in_thread

COOKIE_SECRET, CLIENT_SECRET = "c" * 40, "the-client-secret"
ROLES = {"analyst": ["ana@force.test"], "expert": ["eve@force.test"], "viewer": ["vic@town.test"]}
ACCOUNTS = {
    "ana": {"email": "Ana@force.test", "email_verified": True},
    "eve": {"email": "eve@force.test", "email_verified": True},
    "vic": {"email": "vic@town.test", "email_verified": True},
    "unlisted": {"email": "una@force.test", "email_verified": True},
    "unverified": {"email": "ana@force.test", "email_verified": False},
}


def write_settings(folder, **changes):
    settings = {
        "url": "https://crashes.test",
        "server_metadata_url": "http://127.0.0.1/never-asked-for",
        "client_id": "blackspot",
        "client_secret": CLIENT_SECRET,
        "cookie_secret": COOKIE_SECRET,
        "roles": ROLES,
    }
    given = {name: value for name, value in (settings | changes).items() if value is not None}
    (folder / "sign-in.toml").write_text(tomli_w.dumps(given), encoding="utf-8")


@contextmanager
def provider():
    """Gives its metadata address."""
    with run_server_in_thread(
        user_claims=[User(sub=name, claims=claims) for name, claims in ACCOUNTS.items()]
    ) as server:
        yield f"http://localhost:{server.server_port}/.well-known/openid-configuration"


def sign_in(visitor, account):
    """From the sign-in screen, and back to the dashboard."""
    visitor.page.get_by_role("button", name="Sign in").click()
    visitor.page.get_by_role("button", name=account, exact=True).click()
    visitor.page.get_by_role("button", name="Sign out").wait_for()
    visitor.settle()
