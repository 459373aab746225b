from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlxtend.frequent_patterns import apriori

from blackspot.stats.itemsets import (
    Item,
    TooManyItemsetsError,
    bitsets,
    families_of,
    frequent_itemsets,
    items_of,
    possible_itemsets,
    supports,
)
from tests.stats.tables import named, table_of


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
@pytest.mark.parametrize(("words_a_step", "sort_above"), [(1, 1), (450, -1), (2**16, 1000)])
def test_frequent_itemsets_equal_brute_force(rows, least, words_a_step, sort_above, monkeypatch):
    monkeypatch.setattr("blackspot.stats.itemsets._SORT_ABOVE_WORDS", sort_above)
    monkeypatch.setattr("blackspot.stats.itemsets._WORDS_A_STEP", words_a_step)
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


@given(
    st.lists(st.tuples(*[st.sampled_from("abc")] * 5), min_size=1, max_size=70), st.integers(1, 8), st.integers(1, 5)
)
def test_frequent_itemsets_equal_mlxtends(rows, least, longest):
    frame = pd.DataFrame(rows, columns=list("vwxyz"))
    table = table_of(**frame)
    items = items_of(table)
    levels = frequent_itemsets(bitsets(table, items), families_of(table, items), least_count=least, longest=longest)
    found = {
        frozenset(map("_".join, named(table, [items[i] for i in members]).items())): count
        for level in levels
        for members, count in zip(level.members, level.counts, strict=True)
    }
    expected = apriori(pd.get_dummies(frame), min((least - 0.5) / len(rows), 1), use_colnames=True, max_len=longest)
    counts = dict(zip(expected["itemsets"], (expected["support"] * len(rows)).round(), strict=True))
    assert found == {itemset: count for itemset, count in counts.items() if count >= least}


@pytest.mark.parametrize("words", [1023, 1024, 3000])
def test_counts_do_not_wrap_around_in_16_bits(words):
    every_record = np.full((2, words), 2**64 - 1, dtype=np.uint64)
    assert supports(every_record, np.array([[0, 1]])).tolist() == [64 * words]


def test_a_search_gives_up_past_its_limit():
    every_record = np.ones((60, 1), dtype=np.uint64)  # 2⁶⁰ itemsets
    with pytest.raises(TooManyItemsetsError):
        frequent_itemsets(every_record, np.arange(60), least_count=1, longest=60, most=1000)


@pytest.mark.parametrize(("length", "words"), [(2, 9000), (3, 9000), (4, 1100)])
def test_supports_among_many_records_are_counted_in_blocks_and_threads(monkeypatch, length, words):
    """Some items are rare enough to narrow the records to, one has none, and two have them all."""
    monkeypatch.setattr("blackspot.stats.itemsets._THREADS_ABOVE_WORDS", 0)
    chance = np.random.default_rng(0)
    shares = chance.permutation([0, 1, 1, 0.001, 0.01, 0.05, *[0.6] * 18])
    masks = chance.random((len(shares), 64 * words), np.float32) < shares[:, None]
    itemsets = chance.integers(len(shares), size=(1500, length))
    bits = np.packbits(masks, axis=1).view(np.uint64)
    assert supports(bits, itemsets).tolist() == [np.count_nonzero(masks[own].all(axis=0)) for own in itemsets]
