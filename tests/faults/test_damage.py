"""Files that are cut short, changed or gone. The answer is the right one or a message, and never another number."""

import json
import random
import shutil

import pytest

from blackspot.errors import BlackspotError, ChoiceError, WorkspaceError
from blackspot.records.selection import Selection
from blackspot.store.persistence import datasets
from blackspot.store.persistence.backup import back_up, restore
from blackspot.store.queries.listing import first_records
from blackspot.store.workspace import Workspace
from blackspot.workflows.demo.dataset import open_dataset
from tests.faults.jobs import JOBS, founded, load, seen
from tests.faults.reading import PAGES, words


@pytest.fixture
def town(workspace):
    return founded(workspace.root)


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def spoil(path, how="flip"):
    """By a new file, as a test is quicker than the clock that stamps them."""
    data, new = path.read_bytes(), path.with_name("spoilt")
    if how == "remove":
        return path.unlink()
    new.write_bytes(data[: len(data) // 2] if how == "cut" else flipped(data, 40 if how == "flip" else how))
    return new.replace(path)


def test_no_changed_bit_of_a_table_is_counted_from(town, command):
    path = town.version("spare").table("crash")
    whole = path.read_bytes()
    assert json.loads(command("summary", "spare", "--json").out)["crashes"] == 2
    for at in random.Random(0).sample(range(len(whole)), 25):
        spoil(path, at)
        assert "missing or damaged" in command("summary", "spare", "--json").error
        path.write_bytes(whole)


@pytest.mark.parametrize("how", ["flip", "cut", "remove"])
def test_a_damaged_table_is_not_built_on_and_can_be_rolled_back_from(town, command, how):
    before = seen(town)
    JOBS["correction"](town, None, 1)
    for form in list(town.version("town").folder.glob("crash*.parquet")):  # the whole copy, and the changed rows
        spoil(form, how)
    for job in ("append", "correction", "layer", "publish"):
        with pytest.raises(WorkspaceError, match=r"crash(-changes)?\.parquet is missing or damaged"):
            JOBS[job](town, None, 2)
    listed = json.loads(command("versions", "town", "--json").out)["versions"]
    assert [version["crashes"] for version in listed] == [None, 30]
    assert command("rollback", "town", "--to", 1).error is None
    assert seen(town) == before | {"changes logged": before["changes logged"] + 2}


def test_the_tables_that_layers_make_are_made_again(town):
    before, folder = seen(town), town.version("town").folder
    derived = sorted(folder.glob("_*"))
    assert len(derived) == 6  # the layer, the crashes with it, the findings, and their checksums
    for path in derived:
        for how in (3, "cut", "remove"):
            spoil(path, how)
            assert seen(town) == before


def test_the_labels_of_a_saved_field_are_made_again(town, command):
    assert not command("som", "town", "--variables=severity", "--no-location", "--clusters=2", "--save-as=kind").error
    before = first_records(Selection(open_dataset(town, "town")), 30, ["crash_id", "kind"])
    [labels] = town.version("town").folder.glob("_field_*.parquet")
    spoil(labels)
    assert first_records(Selection(open_dataset(town, "town")), 30, ["crash_id", "kind"]) == before
    assert sorted(before[1].value_counts().field("counts").to_pylist()) == [10, 20]


def test_a_version_whose_checksums_are_lost_still_opens(town):
    before = seen(town)
    for path in town.root.glob("versions/*/*.crc32"):
        path.unlink()
    assert seen(Workspace.open(shutil.copytree(town.root, town.root.with_name("unsealed")))) == before


def test_every_page_names_a_damaged_table_and_quality_offers_the_way_back(town, open_page):
    load(town, "spare", range(9))
    spoil(town.version("spare").table("crash"))
    for page in sorted(set(PAGES) - {"audit", "import_files", "review"}):
        assert "missing or damaged" in words(open_page(page, dataset="spare").main.error), page
    app = open_page("quality", dataset="spare")
    app.session_state["quality_tab"] = "Versions"
    assert not app.run().exception
    assert any("Roll back" in button.label for button in app.button)


def test_a_backup_of_damaged_records_keeps_the_one_from_before(town, tmp_path):
    before, path = seen(town), tmp_path / "nightly.zip"
    back_up(town, path)
    spoil(table := town.version("town").table("crash"))
    contents = back_up(town, path)
    assert contents.damaged == [table.relative_to(town.root).as_posix()]
    assert not back_up(town, path).earlier
    assert seen(restore(tmp_path / contents.earlier, tmp_path / "good")[0]) == before
    with pytest.raises(WorkspaceError, match="missing or damaged"):
        seen(restore(path, tmp_path / "bad")[0])


@pytest.mark.parametrize("lose", [lambda path: path.unlink(), lambda path: path.write_bytes(b"")])
def test_a_lost_catalogue_is_not_taken_for_a_new_workspace(town, command, open_page, lose):
    before, path = seen(town), town.root / "catalogue.sqlite"
    whole = path.read_bytes()
    lose(path)
    assert "missing or empty" in command("summary", "demo").error
    assert "missing or empty" in words(open_page("overview").error)
    path.write_bytes(whole)
    assert seen(town) == before


def test_a_catalogue_with_a_spoilt_stretch_gives_the_same_or_a_message(town, tmp_path):
    JOBS["verdict"](town, None, 1)
    JOBS["site"](town, None, 1)
    before, path, rng, messages = seen(town), town.root / "catalogue.sqlite", random.Random(0), 0
    whole = path.read_bytes()
    for sector in range(0, len(whole), 512):
        if not any(whole[sector : sector + 512]):
            continue
        path.write_bytes(whole[:sector] + rng.randbytes(512) + whole[sector + 512 :])
        try:
            assert seen(Workspace.open(town.root)) == before, sector
        except BlackspotError as error:
            assert "backup" in str(error), sector
            messages += 1
    assert messages > 10


def test_a_damaged_catalogue_does_not_replace_a_good_backup(town, tmp_path):
    back_up(town, path := tmp_path / "nightly.zip")
    good, catalogue = path.read_bytes(), town.root / "catalogue.sqlite"
    catalogue.write_bytes(catalogue.read_bytes()[:-4096] + bytes(4096))
    with pytest.raises(WorkspaceError, match="damaged"):
        back_up(town, path)
    assert path.read_bytes() == good


def test_a_dataset_that_is_replaced_or_deleted_while_its_page_is_open(town, open_page):
    app = open_page("overview", dataset="spare")
    assert app.metric[0].value == "2"
    datasets.delete(town, "spare")
    assert "There is no dataset “spare”" in words(app.run().error)
    with pytest.raises(ChoiceError, match="renamed or deleted"):
        town.attach("spare", "network", "saved from the open page", "{}")
    load(town, "spare", range(7))
    assert app.run().metric[0].value == "7"
