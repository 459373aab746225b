import random

import pytest

from blackspot.quality.compare import compare


def crash(reference, day, severity="slight", north=0.0, **more):
    place = {"longitude": -1.5, "latitude": round(53.8 + north, 5)}
    return {"crash_id": reference, "date": day, "time": "10:00", "severity": severity, **place, **more}


def changes(dataset, before, after, **options):
    return compare(*(dataset(rows, name="d", **options).version for rows in (before, after)))


def test_each_kind_of_change_is_told_with_deaths_first(dataset):
    before = [crash(name, f"2024-03-0{day}", "serious") for day, name in enumerate("abcdef", 1)]
    after = [
        crash("a", "2024-03-01", "slight"),
        crash("b", "2024-03-02", "fatal"),
        crash("c", "2024-03-03", "serious", north=0.001),
        crash("d", "2024-02-04", "serious"),
        before[5],
        crash("late", "2024-03-06", "serious", north=0.1),
        crash("new", "2024-03-07", "serious"),
    ]
    found = changes(dataset, before, after)
    assert found.table()[0]["reference"] == "b"
    assert {row["reference"]: row["what"] for row in found.table()} == {
        "a": "Was serious, now slight",
        "b": "Was serious, now fatal",
        "c": "Moved 111 m",
        "d": "Was dated 2024-03-04",
        "e": "Withdrawn",
        "late": "Reported late",
        "new": "New",
    }
    assert found.sentences()[0] == "1 more death: 1 in crashes already recorded."


def test_a_second_death_in_a_fatal_crash_is_news(dataset):
    before, after = (
        [crash("a", "2024-03-01", "fatal", age=age, person_severity=own) for age, own in ((20, "fatal"), (30, second))]
        for second in ("serious", "fatal")
    )
    [row] = changes(dataset, before, after, rows_are="person").table()
    assert (row["killed_before"], row["killed"], row["what"]) == (1, 2, "1 more died")


def test_a_reference_of_another_year_is_another_crash(dataset):
    kept = crash("1", "2023-05-01", north=0.2)
    found = changes(dataset, [kept], [crash("1", "2021-02-01", "fatal"), kept])
    assert [(row["change"], row["date"]) for row in found.table()] == [("new", "2021-02-01")]


@pytest.mark.parametrize("reference", [lambda i: "", lambda i: str(i // 2)], ids=["none", "reused"])
@pytest.mark.parametrize("seed", range(2))
def test_planted_changes_are_found_in_any_order_of_rows(dataset, reference, seed):
    rng = random.Random(seed)
    rows = [crash(reference(i), f"{2022 + i % 2}-01-{1 + i % 27:02d}", north=i / 100) for i in range(120)]
    inner = rng.sample(range(28, 120), 12)
    late, gone, died = inner[:3], inner[3:7], inner[7:]
    rows = [row | {"time": f"{i % 24:02d}:{i // 24:02d}"} for i, row in enumerate(rows)]
    before = [row for i, row in enumerate(rows) if i not in late]
    after = [row | {"severity": "fatal"} if i in died else row for i, row in enumerate(rows) if i not in gone]
    rng.shuffle(after)
    found = changes(dataset, before, after)
    assert [found.count(kind) for kind in ("new", "late", "revised", "withdrawn")] == [0, 3, 5, 4]
    assert found.deaths == {"new": 0, "late": 0, "revised": 5, "taken_back": 0}
