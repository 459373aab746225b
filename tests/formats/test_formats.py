"""Every release opens the workspaces and backups of all before it. What each holds is planted by make.py."""

from datetime import date
from pathlib import Path
from zipfile import ZipFile

import pyarrow.parquet as pq
import pytest

from blackspot.classify.scoring import open_model
from blackspot.driver_warnings.saved import saved_settings
from blackspot.ingest.importer import Options, import_files
from blackspot.ingest.mapping.profile import Profile
from blackspot.ingest.revise import correction_log
from blackspot.network.saved import saved_networks
from blackspot.records.grouping import Grouping
from blackspot.records.selection import Selection
from blackspot.review.register import policy, register
from blackspot.sites.countermeasures import countermeasures
from blackspot.sites.counts import site_rows
from blackspot.sites.kept import kept_sites
from blackspot.store import audit
from blackspot.store.counts import count_by, summary, total
from blackspot.store.persistence import catalogue, documents, integrity
from blackspot.store.persistence.backup import restore
from blackspot.store.queries.layers import daily_flows
from blackspot.store.workspace import Workspace
from blackspot.workflows.demo.dataset import open_dataset
from blackspot.workflows.shared_briefing import shared_briefing
from tests.formats.make import records

STORED = sorted(Path(__file__).parent.glob("*.zip"))


def test_the_current_format_is_among_them():
    assert str(catalogue.FORMAT) in [path.stem for path in STORED]


@pytest.mark.parametrize("how", ["as a folder", "as a backup"])
@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_it_opens_whole_and_can_be_added_to(path, how, tmp_path):
    if how == "as a backup":
        restore(path, tmp_path / "old")
    else:
        with ZipFile(path) as archive:
            archive.extractall(tmp_path / "old")
    workspace = Workspace.open(tmp_path / "old")
    version = open_dataset(workspace, "town")
    town = Selection(version, grouping=documents.named(workspace, Grouping, "skies"))

    assert [total(Selection(old)) for old in workspace.history("town")] == [119, 120, 120, 60]
    figures = summary(town)
    assert (figures["people"], figures["rows_read"], figures["rows_rejected"]) == (238, 242, 2)
    assert count_by(town, "weather").to_dict() == {"fine": 78, "rain": 40, "fog": 1}
    assert count_by(town, "sky").to_dict() == {"Wet": 40, "Dry": 79}
    assert [lapsed for _, lapsed in correction_log(workspace, version)] == ["", ""]
    assert count_by(town, "area").to_dict() == {"West End": 40, "unknown": 79}
    assert daily_flows(version, [2020]).tolist() == [12_000]
    for name in ("Sort", "Kind"):
        assert count_by(town.where("weather", "rain"), name).tolist() == [40]

    sites = kept_sites(workspace, "town")
    assert {row["name"]: row["crashes"] for row in site_rows(town, sites)} == {"West": 40, "East": 79}
    assert sites[0].scheme_date == date(2021, 1, 1)
    assert [measure.problem for measure in countermeasures(workspace)] == ["Rain"]
    assert policy(workspace).reviewers_needed == 1
    assert [(s.status, len(s.entry.history)) for s in register(workspace, version)] == [("approved", 2)] * 2
    assert len(open_model(workspace, "town", "rain").task.table) == 119
    assert saved_networks(workspace, "town")["sky"].settings.variables == ("weather", "severity")
    assert saved_settings(workspace, "town").title == "Drive well"
    assert total(shared_briefing(workspace).selection(workspace)) == 59
    assert len(audit.events(workspace, action="import")) == 3  # two years, and the layers

    options = Options(profile=documents.named(workspace, Profile, "own"), append=True)
    appended = import_files(workspace, [records(2022)], "town", options)
    assert total(Selection(appended)) == 179
    assert any("imported with 0.1.0" in note for note in appended.manifest.ledger.notes) == (path.stem == "3")


def test_a_release_that_stored_a_sources_own_conflict_can_be_added_to(tmp_path):
    """Version 0.1.0 kept Berlin's kinds of crash in a column of the name that a derived field now has."""
    with ZipFile(STORED[0]) as archive:
        archive.extractall(tmp_path)
    workspace = Workspace.open(tmp_path)
    table = pq.read_table(path := workspace.version("town").table("crash"))
    pq.write_table(table.append_column("conflict", [["Turning off"] * 100 + ["TURNING OFF"] * 19]), path)
    integrity.write_checksum(path)
    options = Options(profile=documents.named(workspace, Profile, "own"), append=True)
    appended = import_files(workspace, [records(2022)], "town", options)
    assert count_by(Selection(appended), "initial_conflict").to_dict() == {"Turning off": 119, "unknown": 60}
