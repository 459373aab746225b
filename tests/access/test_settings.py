"""sign-in.toml: whom it admits, and that any fault in it admits nobody."""

import os
import time

import pytest

from blackspot.errors import ChoiceError, FileError
from blackspot.store.persistence import backup
from blackspot.ui.server import sign_in
from blackspot.ui.server.starting import listen
from tests.browser.signing_in import CLIENT_SECRET, COOKIE_SECRET, ROLES, write_settings


def role(**changes):
    claims = {"is_logged_in": True, "email": "ana@force.test", "email_verified": True, "iat": time.time()} | changes
    return sign_in.settings().user({name: value for name, value in claims.items() if value is not None}).role


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ({}, "analyst"),
        ({"email": "EVE@Force.test"}, "expert"),
        ({"email": "vic@town.test", "email_verified": "true"}, "viewer"),
        ({"email": "a.na@force.test"}, None),
        ({"email": "ana@force.test.example"}, None),
        ({"email": None, "preferred_username": "ana@force.test"}, None),
        ({"email": ["ana@force.test"]}, None),
        ({"email_verified": None}, None),
        ({"email_verified": False}, None),
        ({"email_verified": "false"}, None),
        ({"is_logged_in": False}, None),
        ({"iat": 0}, None),
        ({"iat": None}, None),
    ],
)
def test_only_a_listed_and_verified_address_has_a_role(workspace, claims, expected):
    write_settings(workspace.root)
    assert role(**claims) == expected


def test_a_trusted_domain_stands_in_for_a_missing_claim_only(workspace):
    write_settings(workspace.root, trusted_domains=["Force.test"])
    assert role(email_verified=None) == "analyst"
    assert role(email_verified=False) is None
    assert role(email="vic@town.test", email_verified=None) is None
    assert role(email="una@force.test", email_verified=None) is None


def test_the_list_is_read_anew_and_the_lesser_role_holds(workspace):
    write_settings(workspace.root)
    assert role() == "analyst"
    write_settings(workspace.root, roles=ROLES | {"viewer": [" ANA@force.test", "kim@force.test"]})
    assert (role(), role(email="kim@force.test"), role(email="\N{KELVIN SIGN}im@force.test")) == (
        "viewer",
        "viewer",
        None,
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"client_id": None}, "client_id"),
        ({"client_secret": " "}, "client_secret: it is empty"),
        ({"client_secret": [CLIENT_SECRET]}, "client_secret"),
        ({"cookie_secret": CLIENT_SECRET}, "cookie_secret.*32"),
        ({"url": "http://crashes.test"}, "url: .*https://"),
        ({"url": "https://crashes.test:x"}, "url: "),
        ({"url": "https://force.test/crashes"}, "host name of its own"),
        ({"server_metadata_url": "http://provider.test/"}, "server_metadata_url"),
        ({"roles": None}, "roles"),
        ({"roles": {"analyst": []}}, "nobody is listed"),
        ({"roles": {"admin": ["ana@force.test"]}}, "roles.admin"),
        ({"roles": {"viewer": ["*@town.test"]}}, "whole e-mail address"),
        ({"roles": {"viewer": ["a@town.test, b@town.test"]}}, "whole e-mail address"),
        ({"client_secrets": CLIENT_SECRET}, "client_secrets"),
    ],
)
def test_a_fault_is_named_and_no_secret_with_it(workspace, changes, cause):
    write_settings(workspace.root, **changes)
    with pytest.raises(FileError, match=cause) as caught:
        listen("127.0.0.1", None)
    assert not any(secret in str(caught.value) for secret in (CLIENT_SECRET, COOKIE_SECRET))


def test_a_file_that_is_broken_or_goes_missing_does_not_turn_sign_in_off(workspace):
    path = workspace.root / "sign-in.toml"
    path.write_text(f"\nclient_secret = {CLIENT_SECRET}\n")
    with pytest.raises(FileError, match="not valid TOML at line 2"):
        sign_in.settings()
    path.unlink()
    with pytest.raises(FileError, match="cannot be read"):
        sign_in.settings()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_it_may_be_saved_by_notepad(workspace, encoding):
    write_settings(workspace.root, url="HTTPS://Crashes.test:443/")
    path = workspace.root / "sign-in.toml"
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert sign_in.settings().for_streamlit()["auth"]["redirect_uri"] == "https://crashes.test/oauth2callback"


def test_the_template_is_private_shuts_the_dashboard_and_is_never_overwritten(workspace):
    with pytest.raises(ChoiceError, match="--set-up-sign-in"):
        listen("192.0.2.1", None)  # refused before any socket is made
    path = sign_in.write_template()
    assert os.name == "nt" or path.stat().st_mode & 0o077 == 0
    with pytest.raises(FileError, match="url: it is empty"):
        sign_in.settings()
    text = path.read_text(encoding="utf-8").replace('url = ""', 'url = "https://a.test"').replace('= ""', '= "x"')
    path.write_text(text.replace("analyst = []", 'analyst = ["ana@force.test"]'), encoding="utf-8")
    with pytest.raises(FileError, match="exists already"):
        sign_in.write_template()
    assert role() == "analyst"


def test_a_backup_has_no_secret(workspace, dataset, tmp_path):
    dataset([{"severity": "slight"}])
    write_settings(workspace.root)
    backup.back_up(workspace, tmp_path / "backup.zip")
    restored, _ = backup.restore(tmp_path / "backup.zip", tmp_path / "restored")
    assert not [path for path in restored.root.rglob("*.*") if CLIENT_SECRET.encode() in path.read_bytes()]
