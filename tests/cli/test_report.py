from tests.workflows.town import town


def test_a_briefing_and_a_site_s_sheet(blackspot, dataset, tmp_path):
    dataset(town(), name="town")
    options = ("--sections", "sites", "--sheets", "0", "--title", "For the council", "--years", "2020-2021")
    found = blackspot.json("report", "town", "--out", "briefing.PDF", *options)
    assert [section["name"] for section in found["sections"]] == ["summary", "sites", "about"]
    assert (found["title"], found["sections"][0]["blocks"][0]["tiles"][0]) == ("For the council", ["62", "crashes"])
    assert (tmp_path / "briefing.PDF").read_bytes().startswith(b"%PDF")
    assert blackspot.json("report", "town", "--site", "1")["sections"][0]["finding"].startswith("63 crashes within")


def test_options_that_cannot_be_met_are_refused(blackspot):
    assert "--out" in blackspot("report", "town").stderr
    assert "only one" in blackspot("report", "town", "--json", "--bulletin", "--site", "1").stderr
    assert ".pdf, .docx or .html" in blackspot("report", "town", "--out", "briefing.odt").stderr
