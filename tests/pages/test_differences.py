from tests.rules.test_differences import causes


def test_the_group_is_in_the_address_and_outlasts_a_change_of_filter(open_page, dataset):
    rows = causes("rain", Speed=20, Drink=10) + causes("fine", Speed=10, Drink=50)
    dataset([row | {"severity": severity} for row in rows for severity in ("slight", "fatal")], name="town")
    app = open_page("differences", dataset="town", group="crash.weather=rain")
    commoner, rarer = (table.value.to_numpy().tolist() for table in app.dataframe)
    assert [row[:2] for row in commoner + rarer] == [["Cause: Speed", 40], ["Cause: Drink", 20]]
    app.multiselect(key="filter:severity").set_value(["fatal"]).run()
    assert app.dataframe[0].value["Crashes"].tolist() == [20]
    assert "Choose a group" in app.multiselect(key="differences_group").set_value([]).run().info[0].value
    assert "has no group" in open_page("differences", dataset="town", group="crash.weather=frogs").error[0].value
