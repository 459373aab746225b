import pytest

from blackspot.classify.evaluation import evaluate
from blackspot.classify.scoring import keep_model, kept_models
from blackspot.classify.settings import CompareSettings
from blackspot.classify.task import make_task
from tests.classify.made import icy_roads


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def on_tab(app, key, title):
    app.session_state[key] = title
    assert not app.run().exception and not app.error
    return app


@pytest.fixture
def app(open_page, dataset):
    dataset(icy_roads(600), name="town")
    return open_page("compare", dataset="town")


def test_the_leaderboard_and_every_view_of_a_model(app):
    board = app.dataframe[0].value.set_index("Model")
    assert len(board) == 9 and board["ROC area"]["Majority baseline"] == 0.5
    assert app.dataframe[2].value.to_numpy().sum() == 600
    assert len(on_tab(app, "compare_detail", "Curves").get("plotly_chart")) == 3
    assert len(on_tab(app, "compare_detail", "Importance").get("plotly_chart")) == 1
    assert "road" in on_tab(app, "compare_tab", "Trees and rules").dataframe[0].value.to_string()


def test_a_stopped_comparison_runs_nothing_more_until_asked(app):
    app.session_state["compare_stopped"] = True
    labelled(app.multiselect, "Models").set_value(["tan", "c50-rules"]).run()
    assert len(app.dataframe[0].value) == 2
    assert len(labelled(app.button, "Run the rest").click().run().dataframe[0].value) == 3


def test_a_kept_model_answers_a_what_if(app):
    def answer():
        return float(
            next(m.value for m in app.markdown if "training records" in m.value).split("injured ")[1][:2].strip("\\.")
        )

    labelled(on_tab(app, "compare_detail", "Scoring").button, "Keep it").click()
    on_dry = on_tab(app, "compare_detail", "Scoring") and answer()
    labelled(app.selectbox, "road").set_value("ice")
    assert on_tab(app, "compare_detail", "Scoring") and answer() > on_dry + 5


def test_the_model_just_kept_is_the_one_that_scores(app):
    for name in ("m", "a", "z"):
        labelled(on_tab(app, "compare_detail", "Scoring").text_input, "Name for this model").set_value(name)
        labelled(app.button, "Keep it").click()
        assert labelled(on_tab(app, "compare_detail", "Scoring").selectbox, "Kept model").value == name


def test_with_no_severity_the_first_target_is_not_the_year(open_page, dataset):
    rows = [{"year": 2020 + i % 2, "collision_type": "ab"[i % 3 > 0], "hat": i % 5} for i in range(20)]
    dataset(rows, name="bare")
    assert labelled(open_page("compare", dataset="bare").selectbox, "Predict").value == "collision_type"


@pytest.fixture
def pairs(dataset):
    """Eighty crashes, half of them in rain, each with a driver and a pedestrian."""
    pair = (("male", "driver", "slight"), ("female", "pedestrian", "serious"))
    rows = [
        {"crash_id": i, "weather": ("rain", "fine")[i % 2], "sex": sex, "casualty_class": kind, "person_severity": hurt}
        for i in range(80)
        for sex, kind, hurt in pair
    ]
    return dataset(rows, rows_are="person", name="pairs").at("person")


@pytest.fixture
def kept(open_page, workspace, pairs):
    """The page of a model of the crashes in rain. No comparison can run, as every crash is serious."""
    task = make_task(pairs.where("weather", "rain"), CompareSettings.checked(variables=["sex"]))
    keep_model(workspace, "wet", evaluate(task, "tan"))
    return on_tab(open_page("compare", dataset="pairs", where="crash_id=1"), "compare_tab", "Kept models")


def test_a_kept_model_opens_with_no_comparison_and_says_what_it_was_trained_on(kept):
    captions = [caption.value.replace("\\", "") for caption in kept.caption]
    assert "Trained on 80 people of “pairs”, version 1, only those of Weather: Rain." in captions
    assert not any("all records" in text.value for text in kept.markdown)


def test_peoples_scores_are_numbered_and_in_words(kept):
    labelled(kept.segmented_control, "Score").set_value("A dataset")
    labelled(on_tab(kept, "compare_tab", "Kept models").main.selectbox, "Dataset").set_value("pairs")
    shown = on_tab(kept, "compare_tab", "Kept models").dataframe[0].value
    assert shown[["Person", "Person's sex"]][:4].to_numpy().tolist() == [[1, "Male"], [2, "Female"]] * 2


def test_a_model_is_deleted_only_after_it_is_named(kept, workspace):
    labelled(kept.button, "Delete it").click()
    assert any("weather" in text.value for text in on_tab(kept, "compare_tab", "Kept models").markdown)
    assert kept_models(workspace, "pairs")
    labelled(kept.button, "Delete the model").click()
    assert on_tab(kept, "compare_tab", "Kept models") and not kept_models(workspace, "pairs")


def test_a_kept_model_is_replaced_only_after_asking(app, workspace, dataset):
    def press(label):
        labelled(app.button, label).click()
        on_tab(app, "compare_detail", "Scoring")
        return kept_models(workspace, "town")["mine"].model

    labelled(on_tab(app, "compare_detail", "Scoring").text_input, "Name for this model").set_value("mine")
    first = press("Keep it")
    labelled(app.selectbox, "In detail").set_value("Majority baseline")
    labelled(on_tab(app, "compare_detail", "Scoring").text_input, "Name for this model").set_value("mine")
    assert press("Keep it") == first != "baseline"
    assert press("Replace it") == "baseline"


def test_casualty_class_is_on_offer_at_once_and_is_predicted_for_people(open_page, pairs):
    app = open_page("compare", dataset="pairs", where="weather=rain")
    assert "Casualty class (people)" in labelled(app.selectbox, "Predict").options
    labelled(app.multiselect, "Models").set_value(["tan"])
    labelled(app.selectbox, "Predict").set_value("casualty_class").run()
    assert any(caption.value.startswith("80 people") for caption in app.caption)


def test_codes_that_repeat_the_area_do_not_make_the_clusters(open_page, dataset):
    areas = ["North", "South", "East"]
    rows = [
        row | {"area": areas[i // 200], "ward_code": f"W{i // 200}", "beat_code": f"B{i // 200}"}
        for i, row in enumerate(icy_roads(600))
    ]
    dataset(rows, name="town")
    app = open_page("compare", dataset="town")
    assert "ward" in " ".join(text.value for text in app.markdown)  # the models use it
    names = " ".join(on_tab(app, "compare_tab", "Clusters").table[0].value["Cluster"])
    assert "shop" in names and "code" not in names
