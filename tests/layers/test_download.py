"""Downloading streets, from a server on loopback."""

import json
import re
import subprocess
import sys

import pytest

import blackspot
from blackspot.errors import ChoiceError, FileError
from blackspot.layers.osm import overpass as client
from blackspot.store.persistence.overlays import layers_of
from tests.layers.drawn import at
from tests.layers.extracts import overpass, town

GOOD = (200, {}, town())


@pytest.fixture(autouse=True)
def waits(dataset, monkeypatch):
    dataset([at(100, 3), at(200, 100), at(200_000, -250_000)], name="town")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(client, "sleep", (waited := []).append)
    return waited


def test_only_a_coarse_box_is_sent_and_it_leaves_out_a_stray_crash(workspace):
    with overpass(GOOD) as (url, requests):
        version = client.download_streets(workspace, "town", mirror=url)
    ((query, agent),) = requests
    # The town is at 53.8° N, 1.55° W, which are lines of the grid, and the margin reaches over them.
    assert set(re.findall(r"\([-\d.,]+\)", query)) == {"(53.75,-1.6,53.85,-1.5)"} and agent.startswith("Blackspot")
    assert [layer.features for layer in version.overlay.layers] == [4, 4]
    assert "around 1 crash far" in version.layer("roads").notes[0]


def test_a_busy_server_is_left_alone_for_as_long_as_it_asks(workspace, waits):
    with overpass((429, {"Retry-After": "7"}, b""), (504, {}, b""), GOOD) as (url, _):
        assert "link" in set(blackspot.load("town", workspace=workspace.root).download_streets(mirror=url).to_frame())
    assert waits == [7, 30]


@pytest.mark.parametrize(
    ("reply", "message", "asked"),
    [
        ((429, {}, b""), "too busy", 3),
        ((429, {"Retry-After": "3600"}, b""), "again in 60 minutes", 1),
        ((504, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, b""), "too busy", 1),
        ((403, {}, b""), "403", 1),
        ((200, {}, town(end="<remark> runtime error: Query timed out </remark></osm>")), "timed out", 1),
        ((200, {}, town(end="")), "cut short", 1),
        ((200, {"Content-Length": "99999"}, town()), "broke off", 1),
        ((200, {"Content-Length": str(10**9)}, town()), "limit of 0.5 GB", 1),
        ((200, {}, b"<html>Sign in to the network</html>"), "not OpenStreetMap data", 1),
    ],
    ids=range(9),
)
def test_a_failed_download_adds_nothing(workspace, reply, message, asked):
    with overpass(reply) as (url, requests), pytest.raises(FileError, match=message):
        client.download_streets(workspace, "town", mirror=url)
    assert (len(requests), layers_of(workspace, "town")[0]) == (asked, ())


def test_a_large_area_is_refused_before_anything_is_sent(workspace, dataset):
    dataset([at(n * 1000, n * 1000) for n in range(90)], name="region")
    with overpass(GOOD) as (url, requests), pytest.raises(ChoiceError, match=r"limited to 5,000 km².*extract"):
        client.download_streets(workspace, "region", mirror=url)
    assert requests == []


def test_a_crash_just_outside_a_large_county_does_not_bar_its_download(dataset):
    county = [at(n * 1000, n * 1000) for n in range(55)]
    request = client.request_for(dataset([*county, at(72_000, 80_000)], name="county").version)
    assert (request.strays, request.box) == (1, (-1.6, 53.75, -0.65, 54.35))


def test_the_command_prints_the_layers(workspace, monkeypatch):
    with overpass(GOOD) as (url, _):
        monkeypatch.setenv("BLACKSPOT_STREETS_URL", url)
        words = ["download", "streets", "--name", "town", "--json", "--workspace", str(workspace.root)]
        done = subprocess.run([sys.executable, "-m", "blackspot", *words], capture_output=True, check=True)
    found = [(layer["kind"], layer["credit"]) for layer in json.loads(done.stdout)["layers"]]
    assert found == [(kind, "© OpenStreetMap contributors") for kind in ("roads", "landmarks")]
