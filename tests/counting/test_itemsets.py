from itertools import combinations

import numpy as np
import pytest

from blackspot.counting.itemsets import (
    Item,
    bitsets,
    families_of,
    frequent_itemsets,
    items_of,
    possible_itemsets,
    supports,
)
from tests.counting.tables import named, table_of


def test_items_leave_out_unknown_and_on_request_no_and_rare_values():
    table = table_of(dark=["yes", "no", "unknown", "no", "no", "no"], cause=["a", "c", "c", "b", "b", "unknown"])
    assert len(items_of(table)) == 5
    chosen = [named(table, [item]) for item in items_of(table, yes_only=True, most_values=2)]
    assert chosen == [{"dark": "yes"}, {"cause": "b"}, {"cause": "c"}]
    with pytest.raises(ValueError, match="unknown dark"):
        bitsets(table, [Item(0, 2)])


def test_recorded_bitsets_hold_every_known_value():
    table = table_of(dark=["yes", "no", "unknown"], weekend=["yes", "no", "no"])
    bits = bitsets(table, items_of(table, yes_only=True), recorded=True)
    assert supports(bits, np.array([[0], [1]])).tolist() == [2, 3]


@pytest.mark.parametrize(("rows", "least"), [(0, 1), (1, 1), (25, 7), (63, 2), (64, 0), (65, 3), (300, 4), (40, 41)])
def test_frequent_itemsets_equal_brute_force(rows, least):
    rng = np.random.default_rng(rows)
    names = ["hour", "time_band", "cause", "weather", "own"]
    family = ["time", "time", "cause", "weather", "own"]
    table = table_of(**{name: rng.choice(["1", "2", "unknown"], rows, p=[0.6, 0.3, 0.1]) for name in names})
    items = items_of(table)
    bits, families = bitsets(table, items), families_of(table, items)
    levels = frequent_itemsets(bits, families, least_count=least, longest=5)
    assert len(levels) == 5
    for length, level in enumerate(levels, start=1):
        counts = {
            chosen: sum(all(row[items[i].column] == items[i].state for i in chosen) for row in table.codes.tolist())
            for chosen in combinations(range(len(items)), length)
            if len({family[items[i].column] for i in chosen}) == length
        }
        found = list(zip(map(tuple, level.members.tolist()), level.counts.tolist(), strict=True))
        assert found == [(chosen, count) for chosen, count in counts.items() if count >= least]
        assert possible_itemsets(families, length) == len(counts)
        backwards = np.array(list(counts)[::-1], dtype=np.intp).reshape(-1, length)
        assert supports(bits, backwards).tolist() == list(counts.values())[::-1]
