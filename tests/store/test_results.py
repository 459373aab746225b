import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import make_dataclass
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import shapely

from blackspot.network.learning import sample_of
from blackspot.network.settings import NetworkSettings
from blackspot.store.results import Results, cached_each, while_waiting
from blackspot.store.results.memory import memory_size

MB = 1_000_000


def megabytes(count):
    return np.zeros(count * MB, dtype=np.uint8)


def holds(results, key):
    """A miss raises, and so leaves the cache as it was."""
    try:
        results.get(key, lambda: 1 / 0)
    except ZeroDivisionError:
        return False
    return True


def test_the_result_that_went_longest_unused_makes_room():
    results = Results(7 * MB, 100)
    for key in "abac":
        results.get(key, lambda: megabytes(3))
    assert [holds(results, key) for key in "abc"] == [True, False, True]


def test_large_results_make_room_before_small_ones_until_those_have_long_been_unused():
    results = Results(100 * MB, 100)
    for key in ("used", "unused"):
        results.get(key, lambda: megabytes(4))
    for table in range(30):
        results.get(table, lambda: megabytes(49))
        assert holds(results, "used") and table in results and table - 1 not in results
        if table == 8:
            assert "unused" in results
    assert "unused" not in results


def test_of_two_results_of_one_size_the_one_that_took_longer_stays(monkeypatch):
    results, now = Results(7 * MB, 100), [0.0]
    monkeypatch.setattr("blackspot.store.results.time", SimpleNamespace(monotonic=lambda: now[0]))

    def taking(seconds):
        now[0] += seconds
        return megabytes(3)

    for key, seconds in (("slow", 1.5), ("quick", 0.2), ("new", 0.2)):
        results.get(key, partial(taking, seconds))
    assert [key in results for key in ("slow", "quick", "new")] == [True, False, True]


def test_many_small_results_are_bounded_too():
    results = Results(MB, 3)
    for key in range(5):
        results.get(key, int)
    assert [holds(results, key) for key in range(5)] == [False, False, True, True, True]


def test_a_result_too_large_to_keep_is_returned_and_drops_nothing():
    results = Results(2 * MB, 100)
    results.get("small", lambda: megabytes(1))
    assert len(results.get("large", lambda: megabytes(3))) == 3 * MB
    assert (holds(results, "small"), holds(results, "large")) == (True, False)


def test_memory_that_results_share_counts_once_until_the_last_of_them_goes():
    results, shared = Results(10 * MB, 2), megabytes(3)
    results.get("whole", lambda: shared)
    results.get("view", lambda: [shared[:5]])
    assert results.bytes // MB == 3
    results.get("third", int)
    assert results.bytes // MB == 3
    results.clear()
    assert results.bytes == 0


def test_a_result_that_holds_an_earlier_one_weighs_as_if_it_were_alone():
    table = make_dataclass("Table", ["numbers", "words"])(megabytes(2), [str(own) for own in range(20)])
    both, alone = Results(10**7, 10), Results(10**7, 10)
    both.get("earlier", lambda: table)
    for results in (both, alone):
        results.get("later", lambda: [table])
    assert alone.bytes < both.bytes < alone.bytes + 5000  # only the small parts count twice
    both._drop("earlier")
    assert both.bytes == pytest.approx(alone.bytes, abs=500)


def test_a_key_counts_as_it_is_kept_alive(demo):
    results = Results(10 * MB, 100)
    results.get(demo.among(np.arange(MB)), int)
    assert results.bytes // MB == 4


def test_what_a_result_works_out_later_is_counted_at_the_next_chance(demo):
    results = Results(100 * MB, 100)
    sample = results.get("sample", lambda: sample_of(demo, NetworkSettings.checked(variables=["light", "weather"])))
    before, added = results.bytes, sample.crash_of_record.nbytes
    results.get("other", int)
    assert results.bytes - before == pytest.approx(added, rel=0.05)


@pytest.mark.parametrize(
    "make",
    [
        lambda: {"names": [str(i) * 3 for i in range(20_000)], "members": tuple(range(1000, 30_000))},
        lambda: pd.DataFrame({"a": np.arange(100_000), "b": np.ones(100_000)}),
        lambda: np.array([str(i) * 3 for i in range(20_000)], dtype=object),
    ],
)
def test_a_weight_is_what_python_allocated(make):
    make()
    tracemalloc.start()
    try:
        made, allocated = make(), tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert memory_size(made).total == pytest.approx(allocated, rel=0.15)


def test_memory_outside_python_is_measured():
    assert memory_size(pa.table({"a": np.arange(MB)})).total // MB == 8
    assert memory_size(pd.Series(["abcdefgh"] * MB, dtype="str")).total // MB == 16  # eight bytes each, and an offset
    assert memory_size(shapely.linestrings(np.zeros((10, 10_000, 2)))).total > 100_000 * 16


@pytest.mark.parametrize(("first_fails", "runs_expected"), [(False, 1), (True, 2)])
def test_threads_that_ask_at_once_share_one_run_unless_it_fails(first_fails, runs_expected):
    results, runs, waiting, all_wait = Results(MB, 100), [], set(), threading.Event()

    def note_waiting():
        waiting.add(threading.get_ident())
        if len(waiting) == 3:
            all_wait.set()

    def work():
        runs.append(all_wait.wait(60))
        if first_fails and len(runs) == 1:
            raise InterruptedError
        return object()

    def ask():
        while_waiting.set(note_waiting)
        return results.get("key", work)

    with ThreadPoolExecutor(4) as pool:
        asked = [pool.submit(ask) for _ in range(4)]
    answers = [each.result() for each in asked if not each.exception()]
    assert (runs, len(answers), len(set(answers))) == ([True] * runs_expected, 4 - first_fails, 1)


def test_long_work_holds_up_no_other_key():
    results = Results(MB, 100)
    with ThreadPoolExecutor(1) as pool:
        assert results.get("long", lambda: pool.submit(results.get, "short", lambda: 5).result(60)) == 5


def test_a_result_that_outgrows_the_cache_goes_alone(demo):
    results = Results(100 * MB, 100)
    results.get("older", int)
    sample = results.get("sample", lambda: sample_of(demo, NetworkSettings.checked(variables=["light", "weather"])))
    results.most_bytes = results.bytes + 1000
    assert sample.crash_of_record.nbytes > 10_000
    results.get("newer", int)
    assert [holds(results, key) for key in ("older", "sample", "newer")] == [True, False, True]


def test_a_long_array_of_objects_is_measured_from_a_sample():
    texts = [f"text {number}" for number in range(50_000)]
    whole = sum(text.__sizeof__() + 8 for text in texts)
    assert memory_size(np.array(texts, dtype=object)).total == pytest.approx(whole, rel=0.02)


def test_what_many_objects_share_is_weighed_once():
    shared = [str(number) for number in range(1000)]
    rows = [(shared, "x" * 100 + str(number)) for number in range(3000)]
    own = sum(row.__sizeof__() + 16 + row[1].__sizeof__() + 8 for row in rows)
    assert memory_size(rows).total == pytest.approx(own + memory_size(shared).total, rel=0.05)


def test_many_objects_with_large_parts_are_each_weighed():
    assert memory_size([(np.zeros(20_000 + 1000 * number),) for number in range(100)]).total // MB == 55


def test_only_the_items_that_are_missing_are_worked_out_and_in_one_call():
    calls = []

    def times(factor, numbers):
        calls.append(numbers)
        return [factor * number for number in numbers]

    assert cached_each(times, 2, [1, 3, 1]) == [2, 6, 2]
    assert cached_each(times, 2, [4, 3, 5]) == [8, 6, 10]
    assert cached_each(times, 3, [1]) == [3]
    assert calls == [[1, 3], [4, 5], [1]]
