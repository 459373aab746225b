"""One new entry in a registry is all that a ranking, or a briefing's section, needs."""

import json
import subprocess
import sys

import pytest

from blackspot.driver_warnings.settings import Settings
from blackspot.errors import ChoiceError, MissingDataError
from blackspot.report.briefing import briefing, wanted_sections
from blackspot.report.document import Section
from blackspot.report.rendering import as_json
from blackspot.report.sections.registry import SECTIONS, SectionKind
from blackspot.spots.screening.ranking import rankings_for
from blackspot.spots.screening.registry import RANKINGS, Ranking
from blackspot.workflows.shared_briefing import Brief, SharedBriefing
from tests.sites.cases import crashes

# The entries are added before the commands are imported, as they would be if they stood in the registries' files.
WITH_NEW_ENTRIES = """
import runpy
from blackspot.report.document import Section
from blackspot.report.sections.registry import SECTIONS, SectionKind
from blackspot.spots.screening import counts
from blackspot.spots.screening.candidates import Measure
from blackspot.spots.screening.registry import RANKINGS, Ranking

counts.by_calm = lambda own: Measure(60 / own.crashes, 1 / own.crashes, own.crashes, {"calm": 60 / own.crashes})
RANKINGS["calm"] = Ranking(
    "Calmness", "counts:by_calm", explanation="Fewest first.", keys=("calm",), columns={"calm": ("Calmest", None)}
)
SECTIONS["costs"] = SectionKind(
    "Costs", lambda inputs: [Section("costs", "Costs", "", "They are high.", ())], "prices", method="Prices are added."
)
runpy.run_module("blackspot", run_name="__main__")
"""


def command(*arguments):
    line = [sys.executable, "-X", "utf8", "-c", WITH_NEW_ENTRIES, *arguments]
    done = subprocess.run(line, capture_output=True, encoding="utf-8", timeout=120)
    return " ".join((done.stdout + done.stderr).split())


@pytest.fixture
def town(dataset):
    return dataset(crashes(30, 0) + crashes(20, 1000) + crashes(10, 2000), name="town")


def test_a_new_ranking_reaches_the_command_and_not_the_public(town):
    assert "calm: calmness" in command("spots", "--help")
    spots = json.loads(command("spots", "town", "--rank-by", "calm", "--json"))["spots"]
    assert [(spot["crashes"], spot["calm"]) for spot in spots] == [(10, 6), (20, 3), (30, 2)]
    table = command("spots", "town", "--rank-by", "calm")
    assert "Calmest" in table and "Fewest first." in table
    assert "calmness is not for the public" in command("report", "town", "--rank-by", "calm", "--json")


def test_a_ranking_is_for_the_public_only_if_its_entry_says_so(town, monkeypatch):
    monkeypatch.setitem(RANKINGS, "private", Ranking("Private", "counts:by_crashes"))
    monkeypatch.setitem(RANKINGS, "open", Ranking("Open", "counts:by_crashes", public=True))
    assert rankings_for(town).keys() - rankings_for(town, for_public=True).keys() == {"private"}
    for settings in (Brief, Settings):
        assert settings(rank_by="open").listing.rank_by == "open"
        with pytest.raises(ChoiceError, match="not for the public"):
            _ = settings(rank_by="private").listing


def test_a_new_section_reaches_the_command_the_key_findings_and_the_methods(town):
    assert "patrol, costs." in command("report", "--help")
    summary, costs, about = json.loads(command("report", "town", "--sections", "costs", "--json"))["sections"]
    assert costs["title"] == "Costs"
    assert "They are high." in str(summary) and "Prices are added." in str(about)


def test_a_section_that_cannot_be_written_says_what_it_needs(town, workspace, monkeypatch):
    def write(inputs) -> list[Section]:
        raise MissingDataError("Only 2 crashes have a price.")

    monkeypatch.setitem(SECTIONS, "costs", SectionKind("Costs", write, needs="prices"))
    text = str(as_json(briefing(workspace, town, Brief(sections=("costs",)))))
    assert "“Costs” needs prices." in text and "Only 2" not in text


def test_a_stored_briefing_keeps_its_own_sections():
    stored = SharedBriefing.model_validate_json('{"dataset": "town", "brief": {"sections": ["people", "trend"]}}')
    assert wanted_sections(stored.brief) == ["people", "trend"]
    assert wanted_sections(Brief(sections=())) == []
    assert SECTIONS.keys() - wanted_sections(Brief()) == {"patrol"}
