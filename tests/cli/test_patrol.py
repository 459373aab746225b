from tests.workflows.town import town


def test_the_plan_as_json_and_as_a_page(blackspot, dataset, tmp_path):
    dataset(town(), name="town")
    found = blackspot.json("patrol", "town", "--slots", "1", "--sites", "spots", "--out", "plan.html")
    [slot] = found["slots"]
    assert (slot["days"], slot["hours"], slot["crashes"]) == ("Saturday and Sunday", "18:00-24:00", 12)
    assert abs(slot["place"]["latitude"] - 53.8) < 0.005
    assert (found["crashes"], found["trial"]["covered"]) == (33, 4)
    assert "12 of the 33" in (tmp_path / "plan.html").read_text(encoding="utf-8")
