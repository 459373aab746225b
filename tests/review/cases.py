"""Small datasets whose counts can be read off, and the steps of a review."""

import csv
import io

from blackspot.ingest.importer import Options, import_files
from blackspot.ingest.mapping.profile import Profile, Table
from blackspot.ingest.reading.archives import File
from blackspot.records.selection import Selection
from blackspot.review.claims import rule_claim
from blackspot.review.queue import Verdict, record, send
from blackspot.review.register import register
from blackspot.store.selecting import conditions_from

HOSTILE = ("=1+1", "![x](http://127.0.0.1:9/x.png)", "<b>bold</b>", "'; DROP TABLE verdicts; --", "<r>x</r>")


def year_of(year, in_rain=(20, 40), when_fine=(10, 100), **fields):
    """Each pair is the serious crashes, and all crashes."""
    return [
        {"date": f"{year}-06-01", "weather": weather, "severity": "serious" if i < serious else "slight", **fields}
        for weather, (serious, crashes) in (("rain", in_rain), ("fine", when_fine))
        for i in range(crashes)
    ]


def streets(count):
    """Rows with `count` streets, each of which can be a rule's condition."""
    return [row for number in range(count) for row in year_of(2020, (4, 5), (1, 5), street=f"street {number}")]


def appended(workspace, selection, rows):
    text, version = io.StringIO(), selection.version
    writer = csv.DictWriter(text, ["crash_id", *rows[0]])
    writer.writeheader()
    writer.writerows({"crash_id": f"v{version.number}-{i}", **row} for i, row in enumerate(rows))
    profile = Profile(
        tables=(Table(rows="crash", columns={name: name for name in writer.fieldnames}),), axes="as-given"
    )
    file = File(f"after {version.number}.csv", text.getvalue().encode())
    return Selection(import_files(workspace, [file], version.dataset, Options(profile=profile, append=True)))


def rule(selection, *conditions, then="severity=serious", place=None):
    *meeting, outcome = conditions_from(selection, [*(conditions or ["weather=rain"]), then])
    return rule_claim(selection, meeting, outcome, place)


def send_streets(workspace, selection, count):
    send(workspace, selection.version, [rule(selection, f"street=street {number}") for number in range(count)])


def standing(workspace, selection, number=0):
    return register(workspace, selection.version)[number]


def give(workspace, selection, reviewer, decision, number=0, **texts):
    shown = standing(workspace, selection, number)
    verdict = Verdict.checked(reviewer=reviewer, decision=decision, seen=shown.now, **texts)
    return record(workspace, [(shown.entry.id, verdict)])


def approve(workspace, selection, claim):
    send(workspace, selection.version, [claim])
    for reviewer in ("Reviewer A", "Reviewer B"):
        give(workspace, selection, reviewer, "accept", -1)
