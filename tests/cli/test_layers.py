from tests.layers.drawn import ROADS, WARDS, at


def test_layers_are_added_reported_used_and_removed(blackspot, dataset, tmp_path):
    dataset([at(100, 30, severity="slight"), at(500, 90, severity="fatal"), at(50, 99, severity="slight")], name="town")
    for file in (ROADS, WARDS):
        (tmp_path / file.name).write_bytes(file.data)
    added = blackspot.json("layers", "town", "add", ROADS.name, WARDS.name, "--tolerance", "35")
    assert [(layer["kind"], layer["features"]) for layer in added["layers"]] == [("roads", 4), ("areas", 2)]
    assert [row["Reference"] for row in blackspot.json("layers", "town", "report")["unmatched"]] == ["c1", "c2"]
    assert blackspot.json("summary", "town", "--where", "area=West")["crashes"] == 2
    left = blackspot.text("layers", "town", "remove", "areas")
    assert "1 of 3 crashes (33.3%) are on these streets" in left and "Areas" not in left
    refused = blackspot("layers", "town", "remove", "areas")
    assert refused.returncode and "Choose from: roads" in refused.stderr
