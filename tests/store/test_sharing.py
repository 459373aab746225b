"""Versions share their rows. The truth is a second workspace, in which every version is written whole."""

import json
import random
import shutil
from collections import Counter
from contextlib import contextmanager
from datetime import date, timedelta

import pandas as pd
import pyarrow.parquet as pq
import pytest

import blackspot
from blackspot.classify.evaluation import evaluate
from blackspot.classify.scoring import keep_model, kept_models, open_model
from blackspot.classify.settings import CompareSettings
from blackspot.classify.task import make_task
from blackspot.errors import ChoiceError, WorkspaceError
from blackspot.ingest import incremental
from blackspot.ingest.cleaning.settings import RULES
from blackspot.ingest.importer import Options, cleaning_of, import_files
from blackspot.ingest.mapping.profile import Profile
from blackspot.ingest.purge import purge
from blackspot.ingest.reading.archives import File
from blackspot.ingest.revise import clean, correct, correctable, merge, remove_crash, withdraw
from blackspot.layers.adding import add_layers
from blackspot.layers.overlay import findings
from blackspot.records.selection import Selection
from blackspot.records.version import NO_REFERENCE
from blackspot.report.issued import mark_issued, starting_version
from blackspot.shipped import DATA_FOLDER
from blackspot.store import audit, engine
from blackspot.store.counts import total
from blackspot.store.persistence import backup, datasets, manifests, segments, sharing, writing
from blackspot.store.sql import parquet
from blackspot.store.workspace import Workspace
from blackspot.workflows.demo.dataset import open_dataset
from blackspot.workflows.demo.files import write_demo
from blackspot.workflows.pruning import plan_pruning, prune
from tests.faults.conftest import command  # noqa: F401
from tests.faults.test_damage import spoil
from tests.layers.drawn import box, geojson, line

CRASH = ("crash_id", "date", "time", "longitude", "latitude", "road_name", "light", "speed")
PERSON = ("crash_id", "casualty_class", "vehicle_type", "age", "severity")
PROFILE = Profile.checked(
    tables=[
        {"rows": "crash", "columns": {name: name for name in CRASH}},
        {"rows": "person", "columns": {name: name for name in PERSON}},
    ],
    axes="as-given",
    stable_key=True,
    keep=["officer"],
)
SUN = ("relight", "relight", "rule")  # changes to what the rule on light finds
STREETS = geojson(
    *(line((-600, at), (0, at), (600, at), id=f"across {at}", name="High Street") for at in range(-900, 1000, 100)),
    line(*((0, at) for at in range(-900, 1000, 100)), id="up", name="Mill Lane"),
    name="roads.geojson",
)


def month(rng, numbers, *, road=None, kinds=("car", "car", "bus", "bicycle"), extra="", at=""):
    crashes, people = [",".join([*CRASH, "officer"]) + (extra and f",{extra}")], [",".join(PERSON)]
    for n in numbers:
        place = at or f"{-1.55 + rng.uniform(-0.01, 0.01):.6f},{53.8 + rng.uniform(-0.01, 0.01):.6f}"
        name = road or rng.choice(["High Street", "High Street", "HIGH STREET", "Mill Lane", "Mil Lane"])
        when = f"{date(2015, 1, 1) + timedelta(n // 3)},{(hour := rng.randrange(24)):02}:10"
        light = "daylight" if (7 <= hour < 18) != (rng.random() < 0.08) else "dark_lit"  # or no time would be believed
        rest = f"{light},{rng.choice([30, 50, 900])},Badge{rng.randrange(3)}x"
        crashes.append(f"c{n},{when},{place},{name},{rest}" + (extra and ",red"))
        for _ in range(rng.randint(1, 2)):
            hurt = rng.choice(["slight", "serious", "fatal"])
            people.append(f"c{n},driver,{rng.choice(kinds)},{rng.choice([17, 30, 60, 'old', 150])},{hurt}")
    people.append(f"nobody{numbers[0]},driver,car,30,slight")
    return [File(f"{name}.csv", "\n".join(rows).encode()) for name, rows in (("crashes", crashes), ("people", people))]


def add(workspace, files):
    return import_files(workspace, files, "town", Options(profile=PROFILE, append=True))


def rows(version, name):
    with engine.cursor(version) as own:
        found = own.sql(f"FROM {parquet(version.table(name))}").to_arrow_table().to_pylist()
    return sorted(repr(sorted(row.items())) for row in found)


def content(version):
    manifest = version.manifest.changed(layers_in="", cleaning="").model_dump()
    return manifest, {table.stem: rows(version, table.stem) for table in segments.tables_in(version.folder)}


def everything(workspace):
    return {version.number: content(version) for version in workspace.history("town")}


def stored_text(workspace):
    """Every value in every file, masked or not, and the catalogue's bytes."""
    tables = (repr(pq.read_table(path).to_pydict()) for path in workspace.root.rglob("*.parquet"))
    return "".join(tables) + (workspace.root / "catalogue.sqlite").read_bytes().decode("latin-1")


def disk(workspace):
    return sum(path.stat().st_size for path in workspace.root.rglob("*") if path.is_file())


@contextmanager
def rewriting_whole():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sharing, "shareable", lambda *_: ())
        patch.setattr(incremental, "FEWEST_CRASHES", 10**9)
        patch.setattr(writing, "MOST_LABELS", -1)
        yield


def a_change(rng, count):
    """A change drawn at random, and the number of crashes after it. Some alter decisions about the whole dataset."""
    kind = rng.choice(
        ["append"] * 4 + ["revise", "shout", "widen", "correct", "correct", "remove", "other", "other", *SUN]
    )
    crash, pick = f"c{rng.randrange(count)}", rng.random()
    if kind in ("append", "revise", "shout", "widen"):
        added = 150 if kind == "shout" else rng.randint(1, 30)
        numbers = [*range(count, count + added), *rng.sample(range(count), 8 * (kind == "revise"))]
        files = month(rng, numbers, road="HIGH STREET" * (kind == "shout"), extra="colour" * (kind == "widen"))
        return lambda workspace: add(workspace, files), count + added

    def change(workspace):
        version = workspace.version("town")
        found = correctable(workspace, version, [crash])
        if kind == "remove" and found:
            remove_crash(workspace, version, found[0].record, "Twice")
        elif kind == "correct" and found:
            target, values = (found[0], {"road_name": f"Way {pick}"}) if pick < 0.5 else (found[1], {"age": "44"})
            if target.current | values != target.current:
                correct(workspace, version, target, values, "Misread")
        elif kind == "relight" and found:
            values = {"time": f"{int(24 * pick):02}:33"} if pick < 0.7 else {"light": None}
            if found[0].current | values != found[0].current:
                correct(workspace, version, found[0], values, "Misread")
        elif kind == "rule":
            cleaning = cleaning_of(version)
            clean(workspace, version, cleaning.changed(off={*cleaning.off} ^ {"light"}), "Changed a rule")
        elif pick < 0.3:
            merge(workspace, version, [("road_name", "Mil Lane", "Mill Lane")])
        elif pick < 0.6:
            withdraw(workspace, version, cleaning_of(version).corrections[:1])
        else:
            datasets.roll_back(workspace, "town", max(1, version.number - 3))

    return change, count


@pytest.mark.parametrize(("seed", "is_large"), [(0, True), (1, True), (2, False)])
def test_every_version_equals_what_rewriting_it_whole_gives(seed, is_large, tmp_path, monkeypatch):
    monkeypatch.setattr(incremental, "FEWEST_CRASHES", 0 if is_large else 10**5)
    monkeypatch.setattr(sharing, "MERGED_AT", 3)
    rng, count = random.Random(seed), 300
    shared, whole = Workspace.open(tmp_path / "shared"), Workspace.open(tmp_path / "whole")
    first = month(rng, range(count), kinds=["car"])  # a long list with no cyclist, until an append brings one
    for workspace in (shared, whole):
        add(workspace, first)
        add_layers(workspace, "town", [STREETS, geojson(box(-500, -500, 500, 500, name="Ward"), name="wards.geojson")])
    spared = 0
    for _ in range(12):
        change, count = a_change(rng, count)
        change(shared)
        with rewriting_whole():
            change(whole)
            joined = open_dataset(whole, "town")
            expected = rows(joined, "crash")
        opened = open_dataset(shared, "town")
        assert (rows(opened, "crash"), findings(opened)) == (expected, findings(joined))
        spared += not (opened.table("crash").exists() or opened.note.startswith("Rolled back"))
    assert spared >= 4 if is_large else not spared  # versions whose crashes were never written whole
    assert list(shared.root.glob("versions/*/*.segments")) and not list(whole.root.glob("versions/*/*.segments"))
    assert everything(shared) == (truth := everything(whole))

    assert backup.back_up(shared, tmp_path / "backup.zip").damaged == []
    assert everything(backup.restore(tmp_path / "backup.zip", tmp_path / "restored")[0]) == truth
    prune(shared, plan_pruning(shared, "town", 4))
    assert everything(shared) == {number: truth[number] for number in sorted(truth)[-4:]}
    assert rows(open_dataset(shared, "town"), "crash") == expected


def by_reference(version, level):
    """A level's records without their numbers, which follow the order of the files."""
    with engine.cursor(version) as own:
        joined = f"{parquet(version.table(level))} own JOIN {parquet(version.table('crash'))} crash USING (_crash)"
        found = own.sql(f"SELECT own.*, crash.crash_id AS _reference FROM {joined}").to_arrow_table().to_pylist()
    return sorted(repr(sorted(item for item in row.items() if item[0] not in ("_crash", "_row"))) for row in found)


@pytest.mark.parametrize("seed", [0, 1])
def test_appends_between_corrections_give_what_one_import_of_everything_does(seed, tmp_path, monkeypatch):
    """The months make another spelling the usual one, bring a new one, and pile crashes on a default point."""
    monkeypatch.setattr(incremental, "FEWEST_CRASHES", 0)
    rng, each = random.Random(seed), Workspace.open(tmp_path / "each")
    months = [month(rng, range(400), road="Mill Lane"), month(rng, range(400, 410), road="Low Road")]
    later = [{"road": "LOW ROAD"}, {"at": "-1.551234,53.801234"}, {"at": "-1.551234,53.801234"}, {}]
    months += [
        month(rng, range(n, n + 35), **how) for n, how in zip(range(410, 999, 35), rng.sample(later, 4), strict=False)
    ]
    for files in months:
        version = add(each, files)
        with engine.cursor(version) as own:
            doubted = f"SELECT _crash FROM {parquet(version.table('edits'))} WHERE field = 'light'"
            crashes = f"SELECT crash_id FROM {parquet(version.table('crash'))} WHERE _crash IN ({doubted}) ORDER BY 1"
            crash = correctable(each, version, rng.choice(own.sql(crashes).fetchall()))[0]
        version = correct(each, version, crash, {"time": "12:01"}, "Misread")
        if rng.random() < 0.6:
            withdraw(each, version, cleaning_of(version).corrections[-1:])
    last = each.version("town")
    with rewriting_whole():
        once = add(workspace := Workspace.open(tmp_path / "once"), [file for files in months for file in files])
        once = clean(workspace, once, cleaning_of(last), "The same corrections")
    for level in ("crash", "person"):
        assert by_reference(last, level) == by_reference(once, level)
    reasons = Counter(pq.read_table(once.table("edits"))["reason"].to_pylist())
    assert reasons[RULES["default_point"]] == 2 * 70 and reasons[RULES["spelling"]] >= 10 <= reasons[RULES["light"]]
    assert (last.manifest.columns, last.manifest.years) == (once.manifest.columns, once.manifest.years)
    assert not last.table("crash").exists()


def test_a_correction_masks_rows_only_in_the_tables_that_it_changes(town, monkeypatch):
    monkeypatch.setattr(incremental, "FEWEST_CRASHES", 0)
    before = town.version("town")
    after = correct(town, before, correctable(town, before, ["c7"])[0], {"road_name": "Kirkgate"}, "Misread")
    for name, more in (("crash", 1), ("person", 0), ("kept", 0)):
        was, now = (sum(len(own.masked) for own in segments.listed(v.table(name))) for v in (before, after))
        assert now - was == more
    with engine.cursor(after) as own:
        assert sharing.count_rows(own, after.table("crash")) == 240


@pytest.mark.parametrize("is_large", [True, False])
def test_a_removed_crash_comes_back_whole_though_segments_order_their_columns_otherwise(
    is_large, workspace, monkeypatch
):
    """A flag that both the crash and its people give moves among the columns after the first version."""
    monkeypatch.setattr(incremental, "FEWEST_CRASHES", 0 if is_large else 10**5)
    names = ("crash_id", "date", "involves_cyclist", "road_name", "area")
    tables = [
        {"rows": "crash", "columns": {name: name for name in names}},
        {"rows": "person", "columns": {name: name for name in PERSON}},
    ]
    crashes = [",".join(names), *(f"c{n},2015-01-13,yes,Mill Lane,Otley" for n in range(100))]
    people = [",".join(PERSON), *(f"c{n},driver,car,30,slight" for n in range(100))]
    files = [File(f"{own[0]}.csv", "\n".join(own).encode()) for own in (crashes, people)]
    version = first = import_files(workspace, files, "town", Options(profile=Profile.checked(tables=tables)))
    for crash in ("c1", "c2", "c3"):
        version = remove_crash(workspace, version, correctable(workspace, version, [crash])[0].record, "Twice")
    version = datasets.roll_back(workspace, "town", 2)
    assert not version.table("crash").exists()
    assert rows(withdraw(workspace, version, cleaning_of(version).corrections), "crash") == rows(first, "crash")


@pytest.fixture
def town(five_versions, workspace):
    return Workspace.open(shutil.copytree(five_versions.root, workspace.root, dirs_exist_ok=True))


@pytest.fixture(scope="module")
def five_versions(tmp_path_factory):
    """The second revises the crash that was on Secret Row."""
    rng, workspace = random.Random(1), Workspace.open(tmp_path_factory.mktemp("five"))
    add(workspace, month(rng, range(200)) + month(rng, [200], road="Secret Row"))
    for start in (200, 210, 220, 230):
        add(workspace, month(rng, range(start, start + 10)))
    return workspace


def test_appends_take_little_disk_and_it_grows_in_step_with_them(tmp_path):
    rng, monthly, sizes = random.Random(2), Workspace.open(tmp_path / "monthly"), []
    months = [month(rng, range(300 * n, 300 * n + 300)) for n in range(20)]
    for files in months:
        add(monthly, files)
        sizes.append(disk(monthly))
    add(once := Workspace.open(tmp_path / "once"), [file for files in months for file in files])
    assert sizes[-1] < 6 * disk(once)
    assert sizes[19] < 2.3 * sizes[9]  # written whole, it would be over three times


def test_pruning_leaves_nothing_that_only_old_versions_held(town):
    before = everything(town)
    assert "Secret Row" in stored_text(town)
    assert blackspot.prune("town", keep=2, workspace=town.root) == [1, 2, 3]
    assert "Secret Row" not in stored_text(town)
    assert everything(town) == {number: before[number] for number in (5, 4)}
    assert {*(town.root / "versions").iterdir()} == {version.folder for version in town.history("town")}
    assert audit.events(town, action="deletion")[0].detail == "Pruned 3 of 5 versions: 1, 2, 3"
    assert add(town, month(random.Random(3), [999])).number == 6


def test_pruning_keeps_what_bulletins_and_models_need(town):
    for number in (1, 2, 5):
        mark_issued(Selection(town.version("town", number)))
    town.attach("town", "model", "ice", '{"version": 3}')
    prune(town, plan := plan_pruning(town, "town", 1))
    assert [version.number for version in town.history("town")] == [5, 3, 2]
    assert "bulletin" in plan.notes()[0] and "“ice”" in plan.notes()[1]
    assert len(blackspot.load("town", workspace=town.root).changes()) == 20  # since version 3
    with pytest.raises(ChoiceError, match="at least 1"):
        plan_pruning(town, "town", 0)


def test_no_model_can_name_a_pruned_version_whichever_comes_first(town):
    settings = CompareSettings.checked(variables=["light"])
    second, fourth, fifth = (
        evaluate(make_task(Selection(town.version("town", n)), settings), "tan") for n in (2, 4, 5)
    )
    plan = plan_pruning(town, "town", 1)
    keep_model(town, "in time", fourth)
    with pytest.raises(WorkspaceError, match=r"Version 4 is needed now.*“in time”"):
        prune(town, plan)
    assert blackspot.prune("town", keep=1, workspace=town.root) == [1, 2, 3]
    with pytest.raises(ChoiceError, match=r"Version 2 .* has been pruned"):
        keep_model(town, "too late", second)
    keep_model(town, "moved", fifth)
    assert {name: len(open_model(town, "town", name).task.labels) for name in kept_models(town, "town")} == {
        "in time": 230,
        "moved": 240,
    }


def test_what_was_opened_before_a_pruning_is_told_to_open_again_and_blocks_no_bulletin(town):
    mark_issued(Selection(town.version("town", 2)))
    held, drawn = blackspot.load("town", workspace=town.root), Selection(town.version("town", 4))
    blackspot.prune("town", keep=1, workspace=town.root)
    with pytest.raises(WorkspaceError, match="pruned or purged, open it again"):
        held.count_by("light")
    mark_issued(drawn)
    assert starting_version(Selection(town.version("town")), pd.Period("2015-02"), None) == (2, True)


def test_pruning_and_a_change_at_the_same_time_cannot_both_win(town):
    plan = plan_pruning(town, "town", 1)
    first, current = (
        town.version("town", 1),
        import_files(town, month(random.Random(3), [1]), "town", Options(profile=PROFILE)),
    )
    with pytest.raises(WorkspaceError, match="nothing was pruned"):
        prune(town, plan)
    prune(town, plan_pruning(town, "town", 1))
    with pytest.raises(WorkspaceError, match="Someone else changed"):
        town.commit("town", first, "Rolled back", after=current)
    assert total(Selection(town.version("town"))) == 1


def test_a_purge_reaches_masked_rows_and_versions_still_share(town):
    assert "Badge1x" in stored_text(town)
    counts = [total(Selection(version)) for version in town.history("town")]
    purge(town, "town", ["officer"])
    assert "Badge1x" not in stored_text(town)
    assert [total(Selection(version)) for version in town.history("town")] == counts == [240, 230, 220, 210, 201]
    assert not town.version("town", 3).table("crash").exists()
    datasets.delete(town, "town")
    assert not [*(town.root / "versions").iterdir()]


def test_a_recent_version_outlives_damage_to_either_of_its_forms(town, tmp_path):
    expected = rows(latest := town.version("town"), "crash")
    spoil(latest.table("crash"))
    assert rows(latest, "crash") == expected
    datasets.roll_back(town, "town", 4)
    spoil(town.version("town", 1).table("crash"))
    with pytest.raises(WorkspaceError, match="missing or damaged"):
        total(Selection(town.version("town", 3)))
    for number in (900, 901, 902):
        add(town, month(random.Random(3), [number]))
    assert [total(Selection(town.version("town", number))) for number in (4, 7, 9)] == [230, 231, 233]
    assert len(backup.back_up(town, tmp_path / "backup.zip").damaged) == 2


@pytest.mark.parametrize("lost", ["crash.segments", "crash-changes.parquet"])
def test_a_lost_file_is_an_error_and_never_a_smaller_count(town, tmp_path, lost):
    (town.version("town", 3).folder / lost).unlink()
    with pytest.raises(WorkspaceError, match="missing or damaged"):
        total(Selection(town.version("town", 3)))
    assert any(name.endswith(lost) for name in backup.back_up(town, tmp_path / "backup.zip").damaged)


def test_a_dataset_that_was_opened_long_ago_still_answers(town):
    add_layers(town, "town", [geojson(box(-5000, -5000, 5000, 5000, name="Ward"), name="wards.geojson")])
    held = blackspot.load("town", workspace=town.root)
    for number in (900, 901):
        add(town, month(random.Random(3), [number]))
    assert not list(town.root.glob("versions/*/_crash_*.parquet"))
    assert held.count_by("area").to_dict() == {"Ward": 240}
    assert held.sql("select count(*) as n from person join crash using (crash_id)")["n"][0] > 240
    assert open_dataset(town, "town").overlay and len(list(town.root.glob("versions/*/_layer_*.parquet"))) == 1


def test_old_manifests_come_back_exactly_and_do_not_repeat_the_newer_ones(workspace):
    rng, texts, listed = random.Random(4), {}, []
    with workspace.transaction(write=True) as connection:
        for number in range(1, 101):
            listed.append({"name": rng.choice(["é},{", '"],', "[", "\n"]), "hash": rng.randbytes(32).hex()})
            listed = rng.sample(listed, len(listed) - 1) if number % 40 == 0 else listed
            texts[number] = json.dumps({"sources": listed, "last": number}, ensure_ascii=False, separators=(",", ":"))
            connection.execute("INSERT INTO versions VALUES ('d', ?, '', '', '', ?)", (number, texts[number]))
            manifests.write(connection, "d", manifests.read(connection, "d", manifests.RECENT + 1))
        assert manifests.read(connection, "d") == texts
        [(stored,)] = connection.execute("SELECT sum(length(manifest)) FROM versions")
    assert stored < 6 * len(texts[100])  # against 50 times, if each were whole


def test_the_command_asks_before_it_prunes(town, command):  # noqa: F811
    asked = ("prune", "town", "--keep", 3, "--workspace", town.root, "--json")
    assert "2 old versions (1 and 2)" in command(*asked).error and len(town.history("town")) == 5
    assert json.loads(command(*asked, "--yes").out) == {"dataset": "town", "pruned": [1, 2], "kept": [3, 4, 5]}
    assert json.loads(command(*asked).out)["pruned"] == []


def test_labels_that_are_written_as_enums_are_stored_as_any_text(tmp_path, monkeypatch):
    """Merges, corrections and derived fields give values that no file had, and one label has no spelling in SQL."""
    rng = random.Random(5)
    files = month(rng, range(200), extra="colour") + month(rng, [200], road="O'Neil\0Row")

    def imported(workspace):
        version = import_files(workspace, files, "town", Options(profile=PROFILE))
        version = merge(workspace, version, [("road_name", "Mil Lane", "Millgate")])
        correct(workspace, version, correctable(workspace, version, ["c1"])[1], {"vehicle_type": "taxi"}, "Misread")
        version = import_files(workspace, files, "town", Options(profile=PROFILE))
        add_layers(workspace, "town", [STREETS])
        return content(version), rows(open_dataset(workspace, "town"), "crash")

    expected = imported(Workspace.open(tmp_path / "text"))
    monkeypatch.setattr(writing, "FEWEST_ROWS", 0)
    assert imported(Workspace.open(tmp_path / "enums")) == expected
    assert "Millgate" in repr(expected) and "taxi" in repr(expected)


def test_a_long_file_may_give_only_a_few_crashes_a_reference(workspace, monkeypatch):
    monkeypatch.setattr(writing, "FEWEST_ROWS", 0)
    lines = [f"{f'A{n}' * (n < 5)},2020-01-{n + 1:02},Slight" for n in range(30)]
    version = import_files(workspace, [File("a.csv", "\n".join(["crash_id,date,severity", *lines]).encode())], "d")
    references = pq.read_table(version.table("crash"))["crash_id"].to_pylist()
    assert Counter(own[0] for own in set(references)) == {"A": 5, NO_REFERENCE[0]: 25}


def test_a_large_dataset_is_written_and_joined_as_it_would_be_whole(tmp_path, monkeypatch):
    """The synthetic town has vehicles, conflicts, roads, flows and areas, which the records above lack."""
    monkeypatch.setattr(incremental, "FEWEST_CRASHES", 0)
    files = write_demo(tmp_path / "files", crashes=1500)
    profile = Profile.from_toml((DATA_FOLDER / "demo-profile.toml").read_bytes(), "demo")

    def load(workspace, is_wanted):
        tables = ((path.name, path.read_bytes().splitlines(keepends=True)) for path in files.tables)
        parts = [File(name, b"".join([head, *filter(is_wanted, rest)])) for name, (head, *rest) in tables]
        import_files(workspace, parts, "town", Options(profile=profile, append=True))

    def changed(workspace):
        load(workspace, lambda row: row >= b'"DEMO-00001450')
        yield open_dataset(workspace, "town")
        crash = correctable(workspace, version := workspace.version("town"), ["DEMO-00000100"])[0]
        correct(workspace, version, crash, {"longitude": "31.0", "latitude": "34.2"}, "Misplaced")
        yield open_dataset(workspace, "town")

    load(shared := Workspace.open(tmp_path / "shared"), lambda row: row < b'"DEMO-00001450')
    add_layers(shared, "town", [files.roads, files.areas, files.flows])
    with rewriting_whole():
        whole = list(changed(Workspace.open(shutil.copytree(shared.root, tmp_path / "whole"))))
    for version, truth in zip(changed(shared), whole, strict=True):
        assert not version.table("crash").exists() and truth.table("crash").exists()
        assert (rows(version, "crash"), findings(version)) == (rows(truth, "crash"), findings(truth))
        assert content(version.as_imported()) == content(truth.as_imported())
