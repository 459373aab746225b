"""What a page works out on another core, and what it leaves until it is opened."""

import threading

import pytest
from streamlit.testing.v1 import AppTest

from blackspot.errors import MissingDataError
from blackspot.store.results import RESULTS, cached
from blackspot.ui.state import cache


def wait_for_others():
    for thread in threading.enumerate():
        if thread.name == "meanwhile":
            thread.join()


@pytest.fixture
def side_by_side(monkeypatch):
    monkeypatch.setattr(cache, "_SIDE_BY_SIDE", range(10**9))
    yield
    wait_for_others()


def test_a_failure_meanwhile_is_left_for_the_page_to_meet_and_stops_no_other_job(demo, side_by_side):
    runs = []

    def lacking():
        raise MissingDataError("No places.")

    def counted():
        runs.append(threading.current_thread().name)
        return 7

    cache.meanwhile(demo, lambda: cached(lacking), lambda: cached(counted))
    wait_for_others()
    assert (cached(counted), runs) == (7, ["meanwhile"])
    with pytest.raises(MissingDataError, match="No places"):
        cached(lacking)


def test_quick_changes_of_filter_pile_up_no_more_than_two_jobs(demo, side_by_side):
    begun, may_end, done = threading.Semaphore(0), threading.Event(), []

    def slow():
        begun.release()
        may_end.wait(60)

    for _ in range(2):
        cache.meanwhile(demo, slow)
        assert begun.acquire(timeout=60)
    busy = set(threading.enumerate())
    cache.meanwhile(demo, lambda: done.append("while busy"))
    for thread in set(threading.enumerate()) - busy:
        thread.join(60)
    may_end.set()
    wait_for_others()
    cache.meanwhile(demo, lambda: done.append("afterwards"))
    wait_for_others()
    assert done == ["afterwards"]


@pytest.mark.parametrize("page", ["black_spots", "rules"])
def test_a_page_says_the_same_and_asks_for_all_that_was_begun_for_it(open_page, shared, demo, monkeypatch, page):
    def shown():
        RESULTS.clear()
        app = open_page(page, dataset="demo", years="2024-2025")
        wait_for_others()
        texts = [own.value for own in (*app.markdown, *app.caption)]
        return texts, [own.value.to_csv() for own in app.dataframe], {key[0] for key in RESULTS._results}

    alone = shown()
    monkeypatch.setattr(cache, "_SIDE_BY_SIDE", range(10**9))
    assert shown() == alone


def test_the_caveat_that_only_a_folded_pattern_needs_comes_when_it_is_opened(dataset):
    def page(selection):
        from blackspot.spots.patterns import Pattern
        from blackspot.ui.widgets.patterns import caveat_list, names_in_view, pattern_list

        chief = Pattern(1, {"surface": "wet"}, 9, 10, 9, 90, 9, 0.01, "Wet")
        echo = Pattern(1, {"surface": "wet", "weather": "rain"}, 8, 10, 8, 90, 9, 0.02, "Wet in rain", echo=True)
        pattern_list(selection, [chief, echo])
        caveat_list(selection, names_in_view([chief, echo]))

    fine, rain = {"surface": "dry", "weather": "fine"}, {"surface": "wet", "weather": "rain"}
    rows = [{"date": f"{year}-05-01"} | (rain if year == 2022 else fine) for year in (2020, 2021, 2022)]
    app = AppTest.from_function(page, args=(dataset(100 * rows),), default_timeout=60).run()
    assert [("surface" in own.value.lower(), "Weather" in own.value) for own in app.caption] == [(True, False)]
    app.session_state["echoes"] = True
    assert ["Weather" in own.value for own in app.run().caption] == [True, False]
