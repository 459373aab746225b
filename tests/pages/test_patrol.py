import json

from tests.ingest.cleaning.test_areas import two_newports
from tests.workflows.town import town


def test_the_plan_follows_the_number_of_slots(open_page, dataset):
    dataset(town(), name="town")
    app = open_page("patrol", dataset="town")
    plan, ranking = app.table[0].value, app.dataframe[0].value
    assert plan["Site"].tolist() == ["Docks", "Centre"]
    assert ranking.iloc[0].tolist() == ["Centre", "Morning", 18, 18 / 33 * 100]
    assert app.number_input[0].set_value(1).run().table[0].value["Site"].tolist() == ["Docks"]


def test_districts_of_one_name_are_two_in_the_filter(open_page, dataset):
    dataset(two_newports(), name="town")
    app = open_page("overview", dataset="town", where="area=Newport (north)")
    assert app.multiselect(key="filter:area").options == ["Ashby", "Newport (north)", "Newport (south)"]
    assert app.metric[0].value == "30"


def test_beats_have_a_map_and_areas_do_not(open_page, dataset):
    dataset(town(), name="town")
    app = open_page("patrol", dataset="town")
    assert not app.get("deck_gl_json_chart")
    [drawn] = app.segmented_control[0].set_value("spots").run().get("deck_gl_json_chart")
    beats = next(layer for layer in json.loads(drawn.proto.json)["layers"] if layer["id"] == "beats")
    assert [beat["r"] for beat in beats["data"]] == [500] * app.table[0].value["Site"].nunique()
