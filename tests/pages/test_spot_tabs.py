from streamlit.testing.v1 import AppTest

from tests.spots.test_risk import crashes, town  # noqa: F401


def tabs(selection):
    from blackspot.ui.views.spots.backtest import backtest_tab
    from blackspot.ui.views.spots.injury_network import injury_network_tab

    backtest_tab(selection, 10, 50)
    injury_network_tab(selection)


def risk(selection):
    from blackspot.ui.views.spots.risk import risk_tab

    risk_tab(selection)


def opened(selection, views=tabs):
    app = AppTest.from_function(views, args=(selection,), default_timeout=60).run()
    assert not app.exception, app.exception[0].message
    return app


def test_the_test_years_follow_the_training_years(shared, demo):
    app = opened(demo)
    app.selectbox[1].select(2018).run()
    app.slider[0].set_value(25).run()
    backtest, model, network = (text.value.replace("\\", "") for text in app.markdown[:3])
    assert "by the model on 2016-2018" in model
    assert "chosen on 2016-2018" in backtest
    assert "crashes of 2019-2025" in backtest
    assert 25 <= int(network.partition(") has ")[2][:2]) < 30


def test_records_with_no_years_and_no_roads_say_so(dataset):
    app = opened(dataset([{"longitude": 33.36, "latitude": 35.17}]))
    assert "two years" in app.info[0].value
    assert "has no roads" in app.info[1].value
    assert "has no roads" in opened(dataset([{"date": "2020-05-01"}]), risk).info[0].value


def test_the_risk_view_follows_its_road_user_and_lists_every_place(shared, demo):
    app = opened(demo.during(2024, 2025), risk)
    app.segmented_control[0].set_value("cyclists")
    app.number_input[0].set_value(3)
    app.toggle[0].set_value(True).run()
    [finding] = (text.value for text in app.markdown if "The riskiest" in text.value)
    assert "crashes with cyclists a year" in finding
    streets, places = (own.value for own in app.dataframe if "expected_ksi" in own.value)
    assert 2950 < streets["length_m"].sum() < 3001
    assert set(places["kind"]) == {"junction", "section"}


def test_the_risk_view_opens_on_records_that_name_no_road_user(town):  # noqa: F811
    app = opened(town(crashes(2020, 20)), risk)
    assert not app.segmented_control
    assert "too few crashes to try a model" in app.markdown[0].value
