"""Purging stored columns from every version of a dataset."""

import shutil
import subprocess
import sys

import pytest

from blackspot.errors import ChoiceError
from blackspot.ingest import revise
from blackspot.ingest.importer import Options, import_files, plan_for, profile_of
from blackspot.ingest.purge import purge, suspects
from blackspot.ingest.reading.archives import File
from blackspot.network.saved import _KIND as NETWORK
from blackspot.records.grouping import Group, GroupedField, Grouping
from blackspot.store import audit
from blackspot.store.persistence import datasets, documents
from blackspot.store.workspace import Workspace
from blackspot.workflows.pruning import plan_pruning, prune
from tests.ingest.planted import MARK, crashes, name, surname, traces
from tests.ingest.samples import stored

OWN = {"Fa": name, "Beat": lambda i: ["North", "South"][i % 2]}


def holding_names(workspace, **shape):
    """Six versions, with names in records, rows set aside, edits, corrections, a model and a grouping."""
    repeated = crashes(1, OWN, **shape).content.decode().splitlines()[1] + "\r\n"
    ragged = f"R99,2020-03-01,08:00,53.8,-1.55,Slight,x,x,x,{name(1)},x\r\n"
    file = crashes(40, OWN, extra=repeated * shape.get("references", True) + ragged, **shape)
    profile = plan_for(workspace, [file], "d", Options(skip_ragged=True)).profile
    documents.save(workspace, "ours", profile.changed(keep=("Fa",)))
    version = import_files(workspace, [file], "d", Options(skip_ragged=True))
    ids = [row["crash_id"] for row in stored(version, "crash")]
    version = revise.merge(workspace, version, [("Fa", name(1), name(2))])
    one = revise.correctable(workspace, version, [ids[3]])[0]
    version = revise.correct(workspace, version, one, {"Fa": name(500), "Beat": "East"}, "Misheard")
    revise.remove_crash(workspace, version, revise.correctable(workspace, version, [ids[4]])[0].record, "Twice")
    datasets.roll_back(workspace, "d", 4)
    import_files(workspace, [crashes(5, OWN, first=40, **shape)], "d", Options(append=True))
    workspace.attach("d", NETWORK, "mine", f'{{"view": {{"where": ["Fa={name(1)}"]}}}}')
    grouped = GroupedField(source="Fa", groups=(Group(name="Some", values=(name(1),)),))
    documents.save(workspace, "people", Grouping(name="people", fields={"some": grouped}))


def records(workspace):
    return [
        [{k: v for k, v in row.items() if k not in ("Fa", "crash_id")} for row in stored(version, "crash")]
        for version in workspace.history("d")
    ]


@pytest.mark.parametrize("shape", [{}, {"rows_each": 2}, {"references": False}], ids=str)
def test_a_purge_leaves_no_byte_and_changes_nothing_else(workspace, shape):
    holding_names(workspace, **shape)
    before = records(workspace)
    assert {"catalogue.sqlite", "crash.parquet", "edits.parquet", "set_aside.parquet"} <= {*traces(workspace)}
    assert [suspect.name for suspect in suspects(workspace.history("d"))] == ["Fa"]
    assert len(datasets.dependants_of(workspace, "d", ["Fa"])) == 2

    purge(workspace, "d", ["Fa"])
    assert traces(workspace) == []
    assert records(workspace) == before
    assert suspects(workspace.history("d")) == []
    assert "Purged from all versions" in audit.events(workspace)[0].detail

    version = import_files(workspace, [crashes(5, OWN, first=45, **shape)], "d", Options(append=True))
    assert traces(workspace) == []
    assert profile_of(version).name == "ours"
    assert version.manifest.lapsed_corrections == {}
    beats = [row["Beat"] for row in stored(version, "crash")]
    assert (len(beats), beats.count("East")) == (49, 1)


@pytest.mark.parametrize(("step", "is_purged"), [("audit.record_in", False), ("Workspace._settle", True)])
def test_a_kill_leaves_all_or_nothing(workspace, step, is_purged):
    import_files(workspace, [crashes(40, OWN)], "d", Options(keep=("Fa",)))
    script = (
        "import os, sys; from blackspot.ingest.purge import purge; from blackspot.store import audit; "
        f"from blackspot.store.workspace import Workspace; opened = Workspace.open(sys.argv[1]); "
        f"{step} = lambda *_: os._exit(9); purge(opened, 'd', ['Fa'])"
    )
    assert subprocess.run([sys.executable, "-c", script, workspace.root], check=False).returncode == 9
    version = Workspace.open(workspace.root).version("d")
    assert [*(workspace.root / "versions").iterdir()] == [version.folder]
    assert (version.has("Fa"), bool(traces(workspace))) == (not is_purged, not is_purged)
    assert len(stored(version, "crash")) == 40


def test_only_columns_of_text_can_be_purged(workspace):
    import_files(workspace, [crashes(5, OWN)], "d")
    for names in ([], ["severity"], ["Fb"]):
        with pytest.raises(ChoiceError, match="no column of text"):
            purge(workspace, "d", names)


def test_a_note_that_quotes_the_column_and_the_tables_of_layers_go_too(workspace):
    text = crashes(40, {"Officer": lambda i: f"René {surname(i % 2)}"}).content.decode()
    options = Options(keep=("Officer",), encoding="cp1252")
    version = import_files(workspace, [File("old.csv", text.encode("cp1252"))], "d", options)
    shutil.copy(version.table("crash"), version.table("_crash_0123456789abcdef"))
    assert any(MARK in note for note in version.manifest.ledger.notes)
    purge(workspace, "d", ["Officer"])
    assert traces(workspace) == []


@pytest.mark.parametrize("references", [True, False])
def test_a_purge_takes_the_hashes_that_pruning_made_from_the_column(workspace, references):
    """A crash with no reference is known by a digest of its columns."""
    file = crashes(40, {"Officer": lambda i: surname(i % 2)}, references=references)
    version = import_files(workspace, [file], "d", Options(keep=("Officer",)))
    crash = revise.correctable(workspace, version, [stored(version, "crash")[0]["crash_id"]])[0]
    revise.correct(workspace, version, crash, {"severity": "fatal"}, "Died later")
    prune(workspace, plan_pruning(workspace, "d", 1))
    [state] = workspace.attachments("d", datasets.PRUNED_STATE)
    purge(workspace, "d", ["Officer"])
    assert (state.encode() in (workspace.root / "catalogue.sqlite").read_bytes()) == references
