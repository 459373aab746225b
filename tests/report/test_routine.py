"""The bulletin's news and the monthly routine, on synthetic exports of three tables each."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import blackspot
from blackspot.errors import DecisionNeededError, FileError
from blackspot.ingest import inbox
from blackspot.ingest.importer import Options, import_files
from blackspot.ingest.mapping.profile import Profile
from blackspot.records.selection import Selection
from blackspot.report import routine
from blackspot.report.bulletin import bulletin
from blackspot.report.document import Table
from blackspot.report.sections import news
from blackspot.sites.kept import keep_site
from blackspot.sites.site import Part
from blackspot.spots.extents import Circle
from blackspot.store import audit
from blackspot.store.persistence.datasets import roll_back
from tests.report.reading import blocks, section, words

FATAL, SERIOUS, SLIGHT = "fatal", "serious", "slight"
FIELDS = {
    "crash": ("date", "time", "severity", "longitude", "latitude"),
    "person": ("person_severity", "age"),
    "vehicle": ("vehicle_type",),
}
TABLES = [{"rows": rows, "needs": own, "columns": {n: n for n in ("crash_id", *own)}} for rows, own in FIELDS.items()]
PROFILE = Profile.checked(tables=TABLES, stable_key=True, axes="as-given")


def month(number, **severities):
    """A slight crash each day, named like m1d5, except for those that are given another severity."""
    days = pd.date_range(f"2024-{number}-01", periods=pd.Period(f"2024-{number:02d}").days_in_month)
    return [(name := f"m{number}d{day.day}", day, severities.get(name, SLIGHT)) for day in days]


def export(folder, tag, crashes):
    names, days, severities = map(list, zip(*crashes, strict=True))
    place = {"longitude": -1.5, "latitude": [round(53.8 + day.day / 100, 2) for day in days]}
    tables = {
        "accidents": {"crash_id": names, "date": days, "time": "10:00", "severity": severities} | place,
        "casualties": {"crash_id": names, "person_severity": severities, "age": 30},
        "vehicles": {"crash_id": names, "vehicle_type": "car"},
    }
    for name, columns in tables.items():
        pd.DataFrame(columns).to_csv(folder / f"{name} {tag}.csv", index=False)
    return [folder / f"{name} {tag}.csv" for name in tables]


FEBRUARY = [
    *month(2, m2d3=SERIOUS),
    ("m1d9b", pd.Timestamp("2024-01-09"), SERIOUS),
    ("m1d5", pd.Timestamp("2024-01-05"), FATAL),
]
NEWS = [("m1d5", "Was serious, now fatal"), ("m1d9b", "Reported late"), ("m2d3", "New")]


@pytest.fixture
def folder(tmp_path, workspace, monkeypatch):
    monkeypatch.setattr(inbox, "SETTLE_S", 0)
    (folder := tmp_path / "exports").mkdir()
    import_files(workspace, export(folder, "jan", month(1, m1d5=SERIOUS)), "d", Options(profile=PROFILE))
    return folder


@pytest.fixture
def run(workspace, folder):
    return lambda **options: routine.update(workspace, "d", folder, folder / "bulletin.html", Options(**options))


def append(workspace, folder, tag, crashes):
    return Selection(import_files(workspace, export(folder, tag, crashes), "d", Options(append=True)))


def listed(written):
    return [(row[0], row[5]) for own in blocks(section(written.report, "crashes").blocks, Table) for row in own.rows]


def test_a_first_bulletin_has_the_late_and_the_revised_and_the_kept_sites(workspace, folder):
    for name, latitude in (("Quiet", 54.5), ("Bend", 53.85)):
        centre = {"longitude": -1.5, "latitude": latitude, "radius_m": 50}
        keep_site(workspace, "d", name, [Part.checked(**centre, outline="", extent=Circle(-1.5, latitude, 50))])
    crashes = append(workspace, folder, "feb", FEBRUARY)
    written = bulletin(crashes)
    assert listed(written) == NEWS
    [sites] = section(written.report, "sites").blocks
    assert [(row[0], *row[2:]) for row in sites.rows] == [
        ("Bend", "1", "The crash of 2024-01-05 revised (was serious, now fatal)"),
        ("Quiet", "0", ""),
    ]
    people = bulletin(crashes.counting("casualties")).report
    assert people.sections[0].finding.startswith("February 2024 had 29 casualties")
    assert section(people, "crashes").blocks[0].rows[0][-1] == "1 killed"
    assert blackspot.load("d", workspace=workspace.root).changes().to_frame()["reference"][0] == "m1d5"


def test_a_bulletin_covers_all_since_the_last_that_was_issued(workspace, folder):
    bulletin(Selection(workspace.version("d"))).issue()
    february = append(workspace, folder, "feb", FEBRUARY)
    bulletin(february)  # only looked at
    bulletin(february.having("severity", "fatal")).issue()  # another series
    march = append(workspace, folder, "mar", month(3, m3d1=SERIOUS))
    bulletin(march, "2024-01").issue()  # an earlier month
    assert listed(bulletin(march)) == [*NEWS[:2], ("m3d1", "New"), NEWS[2]]
    bulletin(march).issue()
    assert len(listed(bulletin(march))) == 4
    assert listed(bulletin(march, since=2)) == [("m3d1", "New")]
    assert listed(bulletin(Selection(roll_back(workspace, "d", 2)))) == [("m3d1", "Withdrawn")]


def test_a_list_that_reaches_the_limit_says_so(workspace, folder, monkeypatch):
    monkeypatch.setattr(news, "MOST_CRASHES", 2)
    written = bulletin(append(workspace, folder, "feb", FEBRUARY))
    assert listed(written) == NEWS[:2]
    assert "at most 2 crashes, deaths first, so 1" in words(written.report)


def test_a_second_run_changes_nothing_even_at_once_or_after_a_rename(workspace, folder, run):
    files = export(folder, "feb", FEBRUARY)
    with ThreadPoolExecutor(2) as pool:
        both = list(pool.map(lambda _: run(), range(2)))
    assert sorted((len(own.appended), own.is_written) for own in both) == [(0, False), (3, True)]

    def state():
        return workspace.history("d"), list(audit.events(workspace)), (folder / "bulletin.html").stat().st_mtime_ns

    before = state()
    files[0].rename(folder / "renamed.csv")
    assert not run().is_written
    assert state() == before


def test_a_run_that_died_before_its_bulletin_is_finished_by_the_next(folder, run, monkeypatch):
    run()
    export(folder, "feb", FEBRUARY)
    with monkeypatch.context() as killed, pytest.raises(ZeroDivisionError):
        killed.setattr(routine, "bulletin", lambda *_, **__: 1 / 0)
        run()
    assert not run().appended
    assert "Was serious, now fatal" in (folder / "bulletin.html").read_text()


def test_stray_and_unfinished_files_are_named_and_nothing_is_half_imported(workspace, folder, run):
    _, people, _ = export(folder, "feb", FEBRUARY)
    whole = people.read_text()
    people.rename(folder / "casualties.csv.part")
    (folder / "~$notes.xlsx").write_text("x")
    (folder / "budget.csv").write_text("item,cost\nsigns,5\nlines,7\n")
    named = " ".join(run().passed_over)
    assert all(name in named for name in (".part", "~$notes", "budget", "accidents feb", "vehicles feb"))
    people.write_text("".join(whole.splitlines(keepends=True)[:25]))
    with pytest.raises(FileError, match=r"crashes with no people \(7\)"):
        run()
    assert workspace.version("d").number == 1
    people.write_text(whole)
    assert run().changes.added == 30


def test_one_table_saved_again_goes_with_its_companions_but_undoes_no_revision_unasked(folder, run):
    people = folder / "casualties jan.csv"
    people.write_text(people.read_text().replace("m1d7,slight,30", "m1d7,slight,31"))
    assert [row["reference"] for row in run().changes.table()] == ["m1d7"]
    export(folder, "feb", FEBRUARY)
    run()
    people.write_text(people.read_text() + "\n")
    with pytest.raises(DecisionNeededError, match="m1d5"):
        run()
    assert not run(on_clash="skip").appended
    assert run().version.number == 3


def test_an_old_export_undoes_no_revision_unasked_after_pruning_though_a_new_revision_is_taken(workspace, folder, run):
    people = folder / "casualties jan.csv"
    export(folder, "feb", FEBRUARY)
    run()
    export(folder, "mar", month(3))
    run()
    assert blackspot.prune("d", keep=1, workspace=workspace.root) == [1]
    export(folder, "late", [("m1d5", pd.Timestamp("2024-01-06"), FATAL)])
    assert [row["reference"] for row in run().changes.table()] == ["m1d5"]
    for late in folder.glob("* late.csv"):
        late.unlink()
    people.write_text(people.read_text() + "\n")
    with pytest.raises(DecisionNeededError, match=r"back as in a pruned version \(.*m1d5"):
        run()
    assert run(on_clash="replace").changes.changed


def test_files_that_were_rolled_back_stay_out(workspace, folder, run):
    export(folder, "feb", FEBRUARY)
    run()
    roll_back(workspace, "d", 1)
    done = run()
    assert (done.appended, len(done.passed_over), done.version.number) == ([], 3, 3)


def test_a_filtered_bulletin_tells_of_crashes_that_left_or_entered_its_filter(workspace, folder):
    february = append(workspace, folder, "feb", FEBRUARY)
    serious = listed(bulletin(february.having("severity", SERIOUS)))
    assert serious == [("m1d5", "Was serious, now fatal; no longer matches the filter"), *NEWS[1:]]
    assert listed(bulletin(february.having("severity", FATAL))) == [
        ("m1d5", "Was serious, now fatal; now matches the filter")
    ]


def test_a_long_list_goes_last_and_leaves_its_deaths_in_front(workspace, folder):
    crashes = [(name, day, SERIOUS) for name, day, _ in month(2)] + FEBRUARY[-1:]
    report = bulletin(append(workspace, folder, "feb", crashes)).report
    assert [own.name for own in report.sections] == ["changes", "news", "spots", "crashes"]
    assert report.sections[1].blocks[0].rows[0][0] == "m1d5"
    assert len(report.sections[-1].blocks[0].rows) == 30


def test_the_routine_follows_a_filter_and_writes_again_when_that_changes(workspace, folder):
    export(folder, "feb", FEBRUARY)
    town, out = blackspot.load("d", workspace=workspace.root), folder / "bulletin.html"
    assert len(town.select(severity=FATAL).update(folder, out).to_frame()) == 31
    assert "m2d3" not in out.read_text()
    assert town.update(folder, out).to_frame().empty
    assert "m2d3" in out.read_text()
