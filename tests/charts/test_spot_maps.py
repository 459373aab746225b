import shapely

from blackspot.charts.heat import name_layer
from blackspot.charts.maps import spot_markers
from blackspot.spots.find import Spot


def test_a_list_whose_spots_are_all_empty_can_be_drawn():
    """The nodes of a self-organizing map of a whole country seldom lie near a crash."""
    spots = [Spot(rank, -77 + rank, -12, 50, 0, 0, 9.0, ()) for rank in range(1, 13)]
    assert [row["rank"] for row in spot_markers(spots, spots[0])[0].data] == [12, 11]


def test_of_two_names_that_would_overlap_the_later_is_drawn():
    boxes = [shapely.box(0, 0, 1, 1), shapely.box(1, 0, 1.01, 0.01), shapely.box(1.01, 0, 1.02, 0.01)]
    layer = name_layer(["Country", "Old Town", "New Town"], [[[list(box.exterior.coords)]] for box in boxes])
    assert {row["name"] for row in layer.data} == {"Country", "New Town"}
