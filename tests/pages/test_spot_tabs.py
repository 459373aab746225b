from streamlit.testing.v1 import AppTest


def tabs(selection):
    from blackspot.ui.views.spots.backtest import backtest_tab
    from blackspot.ui.views.spots.injury_network import injury_network_tab

    backtest_tab(selection, 10, 50)
    injury_network_tab(selection)


def opened(selection):
    app = AppTest.from_function(tabs, args=(selection,), default_timeout=60).run()
    assert not app.exception, app.exception[0].message
    return app


def test_the_test_years_follow_the_training_years(shared, demo):
    app = opened(demo)
    app.selectbox[1].select(2018).run()
    app.slider[0].set_value(25).run()
    backtest, risk, network = (text.value.replace("\\", "") for text in app.markdown[:3])
    assert "by the model on 2016-2018" in risk
    assert "chosen on 2016-2018" in backtest
    assert "crashes of 2019-2025" in backtest
    assert 25 <= int(network.partition(") has ")[2][:2]) < 30


def test_records_with_no_years_and_no_roads_say_so(dataset):
    app = opened(dataset([{"longitude": 33.36, "latitude": 35.17}]))
    assert "two years" in app.info[0].value
    assert "has no roads" in app.info[1].value
