import pytest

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
            next(m.value for m in app.markdown if "all records" in m.value).split("injured ")[1][:2].strip("\\.")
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
