import pytest

from blackspot.store.queries import listing
from blackspot.store.queries.listing import all_records, first_records
from blackspot.store.queries.place_names import with_reference


@pytest.fixture
def people(dataset):
    rows = [("007A", "slight", 30), ("007A", "fatal", 5), ("B'2", "slight", 61)]
    return dataset(
        [dict(zip(("crash_id", "person_severity", "age"), row, strict=True)) for row in rows], rows_are="person"
    )


def test_people_carry_their_own_severity_beside_that_of_the_crash(people):
    with all_records(people.at("person")) as reader:
        table = reader.read_all()
    assert [tuple(row.values()) for row in table.select(["age", "severity", "crash_severity"]).to_pylist()] == [
        (30, "slight", "fatal"),
        (5, "fatal", "fatal"),
        (61, "slight", "slight"),
    ]
    assert table["longitude"].null_count == 3
    assert len(first_records(people.at("person"), 2)) == 2


@pytest.mark.parametrize(("typed", "found"), [(" 7a ", ["007A"]), ("b'2", ["B'2"]), ("7", []), ("' OR 1=1 --", [])])
def test_a_reference_is_found_whatever_the_filter(people, typed, found):
    crashes = with_reference(people.where("severity", "slight"), typed)
    assert first_records(crashes, 10)["crash_id"].to_pylist() == found


@pytest.mark.parametrize("level", ["crash", "person"])
def test_records_sorted_in_runs_are_all_there_and_in_order(demo, monkeypatch, level):
    selection = demo.at(level).where("weekday", "monday").during(2024, 2025)
    monkeypatch.setattr(listing, "_SORTED_AT_ONCE", 170)
    with listing.all_records(selection) as records:
        assert records.read_all().to_pylist() == listing.first_records(selection, 10**6).to_pylist() != []
