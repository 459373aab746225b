from tests.workflows.town import town


def test_the_plan_follows_the_number_of_slots(open_page, dataset):
    dataset(town(), name="town")
    app = open_page("patrol", dataset="town")
    plan, ranking = app.table[0].value, app.dataframe[0].value
    assert plan["Site"].tolist() == ["Docks", "Centre"]
    assert ranking.iloc[0].tolist() == ["Centre", "Morning", 18, 18 / 33 * 100]
    assert app.number_input[0].set_value(1).run().table[0].value["Site"].tolist() == ["Docks"]


def test_a_district_named_like_its_province_offers_the_province(open_page, dataset):
    places = [("Port", "Port", "Port")] * 3 + [("Hill", "Port", "Port")] * 4 + [("Dale", "Moor", "Port")] * 5
    rows = [{"area": a, "Province": p, "Region": r, "Station": a, "severity": "fatal"} for a, p, r in places]
    dataset([*rows, rows[3] | {"severity": "slight"}], name="town")
    app = open_page("overview", dataset="town", where=["area=Port", "severity=fatal"])
    offered = [button for button in app.sidebar.button if str(button.key).startswith("namesake")]
    assert [button.label for button in offered] == ["Province (7)", "Region (12)"]
    assert offered[0].click().run().metric[0].value == "7"
    assert sorted(app.query_params["where"]) == ["Province=Port", "severity=fatal"]
    assert [b.label for b in open_page("overview", dataset="town", where="area=Hill").button] == ["Clear the filter"]
