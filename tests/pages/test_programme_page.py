def test_the_page_follows_the_budget(open_page, shared, demo):
    app = open_page("programme", dataset="demo", budget="100000")
    assert 0 < sum(int(cost[1:].replace(",", "")) for cost in app.dataframe[0].value["Cost"]) <= 100_000
    app.number_input(key="programme_budget").set_value(10).run()
    assert any("buys no scheme" in text.value for text in app.markdown)


def test_the_shares_and_the_back_test_are_drawn(open_page, shared, demo):
    app = open_page("programme", dataset="demo", budget="100000", view="shares")
    assert len(app.get("plotly_chart")) == 2
    app = open_page("programme", dataset="demo", budget="100000", view="backtest")
    assert app.table[0].value["Chosen by"].tolist() == ["Programme", "List of counts", "Thrifty list"]


def test_it_opens_on_the_years_that_the_site_page_does(open_page, shared, demo):
    def costs(**years):
        table = open_page("programme", dataset="demo", budget="100000", **years).dataframe[0].value
        return table.to_dict("list")

    assert costs() == costs(years="2021-2025") != costs(years="2016-2025")
