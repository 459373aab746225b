from blackspot.spots.find import find_spots
from blackspot.spots.profile import ProfileRow, SiteFeature, spot_profile
from tests.spots.ground import crashes_at

ROWS = [
    *crashes_at(0, 1, cause="Glare", road_name="Quay", area="Harbour", speed_limit=50, severity="fatal"),
    *crashes_at(0, 2, cause="Speed", road_name="Dock Road", speed_limit=30, collision_type="Side"),
    *crashes_at(0, 5),
    *crashes_at(1000, 3, cause="Speed", area="Hills", junction="Roundabout"),
    *crashes_at(2000, 2, cause="Fatigue"),
]


def spot_names(spot_list):
    return {spot.rank: spot.name for spot in spot_list.spots}


def test_a_junction_named_for_its_main_road_gives_both_classes(dataset):
    rows = [*crashes_at(0, 6, road_class="Unclassified"), *crashes_at(0, 2, road_class="A", road_name="A58")]
    selection = dataset(rows)
    [spot] = find_spots(selection).spots
    [feature] = spot_profile(selection, spot).features
    assert (spot.name, feature.words) == ("A58", "Road class: Unclassified (75%), A (25%)")


def test_a_profile_by_hand(dataset):
    selection = dataset(ROWS)
    profile = spot_profile(selection, find_spots(selection).spots[0])
    assert profile.crashes == 8
    assert profile.rows == (
        ProfileRow("Killed or seriously injured", 1, 1 / 8, 0),
        ProfileRow("Type of crash: Side", 2, 2 / 8, None),
        ProfileRow("Cause: Glare", 1, 1 / 8, 0),
        ProfileRow("Cause: Speed", 2, 2 / 8, 3 / 5),
    )
    assert profile.features == (SiteFeature("Speed limit", (("30", 2 / 8), ("50", 1 / 8))),)


def test_a_profile_counts_only_selected_crashes(dataset):
    selection = dataset(ROWS)
    spot = find_spots(selection).spots[0]
    assert spot_profile(selection.where("cause", "Speed"), spot).crashes == 2
    absent = spot_profile(selection.where("cause", "Fatigue"), spot)
    assert (absent.crashes, absent.rows, absent.features) == (0, (), ())


def test_names_come_from_the_commonest_known_road_and_area(dataset):
    selection = dataset(ROWS)
    names = spot_names(find_spots(selection))
    assert (names[1], names[2], names[3][:-2]) == ("Dock Road, Harbour", "Hills", "Near 35.1700, 33.38")
    assert spot_names(find_spots(selection.where("cause", "Glare"))) == {}


def test_records_without_roads_or_areas_are_named_by_class_and_place(dataset):
    rows = [*crashes_at(0, 3, road_class="A"), *crashes_at(1000, 2, road_class="Motorway")]
    assert spot_names(find_spots(dataset(rows))) == {1: "A road at 35.1700, 33.3600", 2: "Motorway at 35.1700, 33.3710"}


def test_a_junction_has_two_roads_and_namesakes_say_where_they_are(dataset):
    rows = [
        *crashes_at(0, 5, road_name="A58", area="Harehills"),
        *crashes_at(0, 3, road_name="Roundhay Road"),
        *crashes_at(500, 4, road_name="A58", area="Harehills"),
        *crashes_at(800, 3, road_name="A58", area="Harehills"),
        *crashes_at(-1500, 2, road_name="A58", area="Harehills"),
    ]
    assert [spot.name for spot in find_spots(dataset(rows)).spots] == [
        "A58 / Roundhay Road, Harehills",
        "A58, Harehills (35.1700, 33.3655)",
        "A58, Harehills (35.1700, 33.3688)",
        "A58, Harehills (35.1700, 33.3435)",
    ]


def test_one_crash_does_not_name_a_large_spot(dataset):
    rows = crashes_at(0, 9, area="Centre") + crashes_at(0, 1, area="Centre", road_name="A1")
    rows += crashes_at(1000, 2, area="Hills") + crashes_at(1000, 1, area="Hills", road_name="B2")
    assert spot_names(find_spots(dataset(rows))) == {1: "Centre", 2: "B2, Hills"}
