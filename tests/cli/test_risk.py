import pytest
import shapely


def test_risk_lists_lines_best_first_up_to_a_length(blackspot, demo, shared_workspace):
    result = blackspot.json(
        "risk", "demo", "--workspace", shared_workspace.root, "--years", "2024-2025", "--km", 5, "--places"
    )
    sections = result["sections"]
    assert 4600 < sum(own["length_m"] for own in sections) <= 5001
    assert (rates := [own["expected_ksi"] / own["length_m"] for own in sections])[0] > rates[-1] > 0
    assert sum(own["expected_ksi"] for own in result["places"]) == pytest.approx(result["expected_total"], rel=0.01)
    for own in sections:
        assert own["name"]
        assert shapely.from_wkt(own["line"]).distance(shapely.Point(own["longitude"], own["latitude"])) < 1e-5
    assert [row["method"] for row in result["backtest"]] == ["model", "counts", "past_ksi"]
