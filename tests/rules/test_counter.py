import numpy as np
import pytest

from blackspot.records.fields import UNKNOWN, field_named
from blackspot.rules import counter as counting
from blackspot.rules.counter import Counter
from blackspot.stats.coded_table import CodedTable
from blackspot.stats.itemsets import items_of
from tests.rules.made import mined


@pytest.mark.parametrize("seed", range(3))
def test_a_whole_and_its_part_that_share_counts_each_count_their_own_records(monkeypatch, seed):
    monkeypatch.setattr(counting, "MANY_RECORDS", 0)
    rng, early = np.random.default_rng(seed), np.arange(500) < 320
    codes = rng.integers(3, size=(500, 4), dtype=np.uint8)
    codes[early, :2] %= 2  # two fields have gaps only outside the part
    fields = tuple(field_named(name) for name in "abcd")
    table = CodedTable(np.asfortranarray(codes), fields, (("x", "y", UNKNOWN),) * 4, np.arange(500, dtype=np.int32))
    items = items_of(table)
    whole = Counter(table, items)
    part = whole.part(early)
    meets = np.array([codes[:, column] == state for column, state in items])
    recorded = np.array([codes[:, column] < 2 for column, _ in items])
    for counter, rows in [(whole, slice(None)), (part, early)] * 3:
        for length in (1, 2, 3):
            asked, known = rng.integers(len(items), size=(30, length)), rng.integers(len(items), size=30)
            expected = (meets[asked].all(axis=1) & recorded[known])[:, rows].sum(axis=1)
            assert counter.count(asked, counter.known(known)).tolist() == expected.tolist()


def test_sharing_counts_with_the_earlier_years_changes_no_rule(demo, monkeypatch):
    apart = mined(demo, then=("ksi", "yes")).rules
    monkeypatch.setattr(counting, "MANY_RECORDS", 0)
    assert mined(demo, then=("ksi", "yes")).rules == apart
    assert "held" in {rule.later for rule in apart}
