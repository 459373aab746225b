"""Without sign-in, the dashboard answers only a browser on its own computer."""

import http.client

import pytest

from tests.browser.driving import PATIENCE_S, Server

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture(scope="module")
def status(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("guarded")) as server:

        def answer(path, headers):
            connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE_S)
            connection.request("GET", path, headers={k: v.format(port=server.port) for k, v in headers.items()})
            code = connection.getresponse().status
            connection.close()
            return code

        yield answer


@pytest.mark.parametrize("headers", [{}, {"Host": "localhost:{port}", "Origin": "http://localhost:{port}"}])
def test_this_computer_is_answered(status, headers):
    assert (status("/black_spots", headers), status("/_stcore/stream", headers | UPGRADE)) == (200, 101)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "crashes.example"},
        {"Host": "localhost.example:{port}"},
        {"Host": "["},
        {"Origin": "http://crashes.example"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
        {"X-Forwarded-Proto": "https"},
        {"Via": "1.1 proxy"},
        {"Forwarded": "for=192.0.2.1"},
        {"X-Forwarded-For": "127.0.0.1"},
        {"X-Forwarded-Host": "crashes.example"},
        {"X-Real-IP": "192.0.2.1"},
    ],
)
def test_other_sites_and_proxies_are_refused(status, headers):
    assert [status(path, headers) for path in ("/", "/media/a.csv", "/_stcore/health")] == [403] * 3
    assert status("/_stcore/stream", headers | UPGRADE) == 403
