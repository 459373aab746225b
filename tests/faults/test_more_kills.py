"""Kills in the writes that keep plans, notes, targets and tables, that share or prune versions, and that migrate."""

import random
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest

from blackspot.records.selection import Selection
from blackspot.store.counts import total
from blackspot.store.persistence import backup, catalogue
from blackspot.store.workspace import Workspace
from tests.faults.jobs import JOBS, MORE_JOBS, founded, litter, load, saved, seen

KILLS_A_JOB = 8
FORMAT_3 = Path(__file__).parents[1] / "formats" / "3.zip"


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """Three versions that share their rows, and a site."""
    workspace = founded(tmp_path_factory.mktemp("template"))
    for number in (101, 102):
        load(workspace, "town", [number], append=True)
    JOBS["site"](workspace, None, 1)
    seen(workspace)  # which joins the layer
    return workspace


def kills(steps):
    """Every step of a short job. Of a long one, steps spread from its start to its end."""
    spread = range(1, steps + 1, -(-steps // KILLS_A_JOB))
    return sorted({min(steps, step + random.Random(step).randrange(spread.step)) for step in spread} | {steps})


@pytest.mark.parametrize("job", [job for job in MORE_JOBS if job != "migration"])
def test_a_kill_leaves_all_of_a_write_or_none(worker, template, tmp_path, job):
    def after(**fault):
        root = shutil.copytree(template.root, tmp_path / str(fault.get("kill_at")))
        report, workspace = worker(job, 5, root, tmp_path, **fault), Workspace.open(root)
        assert not litter(workspace), report
        return report, workspace, (seen(workspace), saved(workspace))

    before, (report, _, done) = (seen(template), saved(template)), after()
    assert report["confirmed"] and done[1] != before[1] and done[0]["changes logged"] > before[0]["changes logged"]
    outcomes = []
    for step in kills(report["steps"]):
        killed, workspace, now = after(kill_at=step, delay_s=0)
        assert killed["killed"] and now in (before, done), (step, killed)
        assert backup.back_up(workspace, tmp_path / "backup.zip").damaged == []
        outcomes.append(now == done)
    assert outcomes == sorted(outcomes) and not outcomes[0]


def test_a_killed_migration_is_taken_up_again(worker, template, tmp_path):
    def migrated(n, **fault):
        with ZipFile(FORMAT_3) as archive:
            archive.extractall(tmp_path / f"old {n}")
        report = worker("migration", n, template.root, tmp_path, **fault)
        with catalogue.transaction(tmp_path / f"old {n}" / "catalogue.sqlite") as connection:
            [(left_at,)] = connection.execute("PRAGMA user_version")
        history = Workspace.open(tmp_path / f"old {n}").history("town")
        assert [total(Selection(version)) for version in history] == [119, 120, 120, 60]
        return report, left_at

    steps = migrated(0)[0]["steps"]
    assert {migrated(step, kill_at=step, delay_s=0)[1] for step in range(1, steps + 1)} == {3, catalogue.FORMAT}
