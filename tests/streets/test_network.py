from dataclasses import fields

import pytest

from blackspot.layers.overlay import with_layers
from blackspot.store.results import RESULTS
from blackspot.streets import building
from blackspot.streets.network import network_of
from tests.layers.drawn import ROADS, added, at, geojson, line


def contents(network):
    parts = (network.edges, network.junctions, network.arms, network.sections)
    arrays = [network.node_junction, *(getattr(part, field.name) for part in parts for field in fields(part))]
    return [(each.dtype, each.tolist()) for each in arrays]


@pytest.mark.parametrize("roads", [ROADS, geojson(line((0, 0), (400, 0), highway="service"))])
def test_a_network_is_read_back_as_it_was_built_and_is_made_again_if_damaged(workspace, dataset, monkeypatch, roads):
    crashes = dataset([at(200, 3)])
    assert network_of(crashes.version) is None
    version = added(workspace, crashes, roads)
    built = contents(network_of(version))
    version.table("streets").write_bytes(b"damaged")
    version = with_layers(workspace, version)
    RESULTS.clear()
    monkeypatch.delattr(building, "build_network")
    assert contents(network_of(version)) == built
