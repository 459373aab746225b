from tests.spots.ground import crashes_at


def test_a_restored_workspace_gives_the_same_summary(blackspot, dataset, tmp_path):
    dataset(crashes_at(0, 4), name="town")
    file, elsewhere = str(tmp_path / "saved.zip"), ("--workspace", str(tmp_path / "new"))
    assert blackspot.json("backup", file)["datasets"] == ["town"]
    assert "Datasets: town" in blackspot.text("restore", file, *elsewhere)
    assert blackspot.json("summary", "town", *elsewhere) == blackspot.json("summary", "town")
