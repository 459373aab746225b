from tests.workflows.town import town


def test_the_plan_follows_the_number_of_slots(open_page, dataset):
    dataset(town(), name="town")
    app = open_page("patrol", dataset="town")
    plan, ranking = (table.value for table in app.dataframe)
    assert plan["Site"].tolist() == ["Docks", "Centre"]
    assert ranking.iloc[0].tolist() == ["Centre", "Morning", 18, 18 / 33]
    assert app.number_input[0].set_value(1).run().dataframe[0].value["Site"].tolist() == ["Docks"]
