"""The street network of a version."""

from blackspot.records.version import Version
from blackspot.store.queries import layers
from blackspot.store.results import always_cached
from blackspot.streets.parts import StreetNetwork


def network_of(version: Version) -> StreetNetwork | None:
    """None if the version has no layer of roads."""
    roads = layers.roads(version)
    return None if roads is None else _built(roads, layers.landmarks(version))


@always_cached
def _built(roads: layers.Roads, landmarks: layers.Landmarks | None) -> StreetNetwork:
    from blackspot.streets.building import build_network

    return build_network(roads, landmarks)
