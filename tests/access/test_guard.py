"""The guard, called in this process with made-up requests. Behind it is a stand-in that answers everything."""

import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote
from uuid import uuid4

import pytest
from starlette.datastructures import Headers
from starlette.responses import Response
from streamlit.runtime.secrets import Secrets
from streamlit.web.server.starlette.starlette_app_utils import create_signed_value

from blackspot.ui.server.file_names import briefing_on_offer, marked_name
from blackspot.ui.server.guard import Guard
from blackspot.ui.server.shell import Shell
from blackspot.ui.server.sign_in import User
from blackspot.workflows.shared_briefing import Brief, SharedBriefing, share_briefing, withdraw_briefing
from tests.browser.signing_in import ACCOUNTS, COOKIE_SECRET, ROLES, write_settings


@pytest.fixture(autouse=True)
def _own_secrets(monkeypatch):
    monkeypatch.setattr("blackspot.ui.server.guard.secrets_singleton", Secrets())


@pytest.fixture
def signed(workspace):
    write_settings(workspace.root)


def cookie(account, secret=COOKIE_SECRET, **changes):
    claims = {"origin": "https://crashes.test", "is_logged_in": True, "iat": time.time(), "nonce": uuid4().hex}
    value = create_signed_value(secret, "_streamlit_user", json.dumps(claims | ACCOUNTS[account] | changes))
    return f"_streamlit_user={value.decode()}"


def call(guard, link, receive=None, *, kind="http", method="GET", peer="192.0.2.1", **headers):
    sent, (path, _, query) = [], link.partition("?")

    async def send(message):
        sent.append(message)

    raw = Headers({"host": "crashes.test"} | {name.replace("_", "-"): value for name, value in headers.items()}).raw
    scope = {"type": kind, "method": method, "path": path, "query_string": query.encode(), "headers": raw}
    # In a thread, because Playwright may be running an event loop in this one.
    with ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, guard(scope | {"client": (peer, 1)}, receive, send)).result()
    return sent


def ask(link, *, answer=None, **request):
    async def streamlit(scope, receive, send):
        await Response(f"served {scope['path']}", headers=answer)(scope, receive, send)

    start, body = call(Guard(streamlit), link, **request)
    return start["status"], Headers(raw=start["headers"]), body["body"].decode()


def test_without_sign_in_another_computer_is_told_how_to_set_it_up():
    status, _, text = ask("/", host="localhost")
    assert (status, "--set-up-sign-in" in text) == (403, True)
    assert ask("/", host="localhost", peer="127.0.0.1")[0] == 200
    assert call(Guard(None), "/_stcore/stream", kind="websocket", host="localhost")[0]["type"] == "websocket.close"


def test_faulty_settings_shut_out_this_computer_too(workspace):
    write_settings(workspace.root, client_id="")
    status, _, text = ask("/", host="localhost", peer="127.0.0.1")
    assert (status, "client_id: it is empty" in text) == (503, True)


def test_the_shell_of_a_deep_link_cannot_be_framed_and_leaves_the_return_from_sign_in_to_streamlit(signed):
    guard = Guard(Shell(Response("from Streamlit")))
    start, body = call(guard, "/black_spots?spot=3")
    headers = Headers(raw=start["headers"])
    assert b"modulepreload" in body["body"]
    assert (headers["x-frame-options"], headers["cache-control"]) == ("SAMEORIGIN", "no-cache")
    assert headers["set-cookie"].startswith("blackspot_return=%2Fblack_spots%3Fspot%3D3;")
    assert call(guard, "/oauth2callback")[1]["body"] == b"from Streamlit"


def test_only_the_one_address_is_answered(signed):
    assert ask("/", x_forwarded_for="192.0.2.7", origin="https://crashes.test")[0] == 200
    assert ask("/", origin="https://other.test")[0] == 403
    assert "Open Blackspot at https://crashes.test" in ask("/", host="localhost", peer="127.0.0.1")[2]
    assert ask("/_stcore/health", host="localhost")[0] == 200


@pytest.mark.parametrize("account", [None, *ACCOUNTS])
def test_uploads_and_other_routes_are_for_analysts(signed, account):
    who = {"cookie": cookie(account)} if account else {}
    for method, path in (("PUT", "/_stcore/upload_file/a/b"), ("GET", "/_stcore/metrics"), ("POST", "/later")):
        assert (ask(path, method=method, **who)[0] == 200) == (account == "ana")
    assert ask("/later", **who)[2] == "served /"


def test_a_download_is_served_to_its_own_user_in_their_own_role(signed, workspace):
    answer = {
        "content-disposition": f'attachment; filename="{marked_name(User("analyst", "ana@force.test"), "a", "csv")}"'
    }

    def is_served(**request):
        return "served" in ask("/media/1.csv", answer=answer, **request)[2]

    assert is_served(cookie=cookie("ana"))
    others = [cookie(name) for name in ACCOUNTS if name != "ana"]
    spoilt = [cookie("ana", "another secret"), cookie("ana", iat=0), cookie("ana", origin="https://b.test")]
    assert not any(is_served(cookie=each) for each in ["", "_streamlit_user=é", *others, *spoilt])
    write_settings(workspace.root, roles={"analyst": ["eve@force.test"], "viewer": ["ana@force.test"]})
    assert not any(is_served(cookie=cookie(name)) for name in ("ana", "eve"))


@pytest.mark.parametrize(("account", "role"), [("vic", "viewer"), ("eve", "expert")])
def test_a_briefing_is_served_only_while_it_is_the_one_that_is_shared(signed, workspace, dataset, account, role):
    town, user = dataset([{"severity": "slight"}]), User(role, ACCOUNTS[account]["email"])
    share_briefing(workspace, SharedBriefing.of(town, Brief(title="First")))
    names = [marked_name(user, "a", "pdf", briefing) for briefing in (briefing_on_offer(user), "", None)]

    def statuses():
        answers = [{"content-disposition": f'attachment; filename="{name}"'} for name in names]
        return [ask("/media/1.pdf", answer=answer, cookie=cookie(account))[0] for answer in answers]

    assert statuses() == [200, 403, 200]
    share_briefing(workspace, SharedBriefing.of(town, Brief(title="Second")))
    assert statuses() == [403, 403, 200]
    withdraw_briefing(workspace)
    assert statuses() == [403, 403, 200]


def test_a_picture_is_for_analysts_and_not_after_they_sign_out(signed):
    ana = cookie("ana")
    assert [ask("/media/1.png", cookie=each)[0] for each in (ana, cookie("vic"))] == [200, 403]
    ask("/auth/logout", cookie=ana)
    assert [ask("/media/1.png", cookie=each)[0] for each in (ana, cookie("ana"))] == [403, 200]


@pytest.mark.parametrize(
    ("kept", "back"),
    [("/rules?where=a%3Db&years=2020", "/rules?where=a%3Db&years=2020"), ("//other.test", "/"), ("/\\other", "/")],
)
def test_signing_in_returns_only_to_a_page_of_our_own_with_secure_cookies(signed, kept, back):
    answer = {"location": "/", "set-cookie": "_streamlit_user=abc; HttpOnly"}
    _, headers, _ = ask("/oauth2callback?code=1", answer=answer, cookie=f"blackspot_return={quote(kept, safe='')}")
    assert headers["location"] == back
    assert headers["set-cookie"] == "_streamlit_user=abc; HttpOnly; Secure"


def test_a_failed_sign_in_says_so(signed):
    status, _, text = ask("/oauth2callback?code=1", answer={"set-cookie": '_streamlit_user=""; Max-Age=0'})
    assert (status, "check client_id and client_secret" in text) == (403, True)


def test_a_change_of_role_ends_the_session_before_its_next_click_and_for_good(signed, workspace):
    seen = []

    async def streamlit(scope, receive, send):
        seen.append(Headers(scope=scope)["sec-websocket-protocol"])
        seen.append((await receive())["type"])
        write_settings(workspace.root, roles=ROLES | {"viewer": ["ana@force.test"]})
        seen.append((await receive())["type"])

    async def click():
        return {"type": "websocket.receive"}

    guard, ana = Guard(streamlit), cookie("ana")
    for _ in range(2):
        call(guard, "/_stcore/stream", click, kind="websocket", cookie=ana, sec_websocket_protocol="a, xsrf, session")
    first, second = ["a, xsrf, session", "websocket.receive", "websocket.disconnect"], ["a, xsrf", "websocket.receive"]
    assert seen[:5] == first + second
