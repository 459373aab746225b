def test_the_demo_is_published_with_no_rules_and_marked_synthetic(blackspot, tmp_path):
    folder = tmp_path / "site"
    result = blackspot.json(
        "publish", "demo", "--out", folder, "--years", "2016-2022", "--address", "https://example.org"
    )
    assert sorted(path.name for path in folder.iterdir()) == sorted(result["files"])
    assert (result["spots"], result["rules"], result["time_zone"]) == (100, 0, "Asia/Nicosia")
    assert result["trial"]["years"] == [2023, 2025]
    assert '"synthetic":true' in (folder / "index.html").read_text(encoding="utf-8")
