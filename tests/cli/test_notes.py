from blackspot.store import audit
from tests.sites.cases import crashes


def test_a_note_is_added_printed_and_deleted(blackspot, dataset, workspace):
    dataset(crashes(6, 0), name="town")
    [note] = blackspot.json("notes", "town", "--site", 1, "--add", "Hedge hides the sign")["notes"]
    assert (note["number"], note["text"]) == (1, "Hedge hides the sign")
    assert "Hedge" in blackspot.text("report", "town", "--site", 1, "--internal", "--json")
    assert audit.events(workspace)[0].detail == "internal site report as JSON"
    assert "--yes" in blackspot("notes", "town", "--site", 1, "--delete", 1).stderr
    assert blackspot.json("notes", "town", "--site", 1, "--delete", 1, "--yes")["notes"] == []
