"""Junk in addresses and options. Keys and options are discovered, so a new one is tried without being listed."""

import json
import random
from typing import get_args, get_type_hints

import pytest
from typer.main import get_command

from blackspot.cli.app import app
from blackspot.ui.state import address
from tests.faults.reading import PAGES, has_an_answer, words
from tests.faults.test_thin_data import ANALYSES
from tests.pages.town import town

JUNK = [
    *("", " ", "-1", "0", "1e9", "9" * 5000, "²", "٢٠٢٠", "nan", "inf,1,1", "0,0,0", "\0", "=", "severity="),
    *("0000-9999", "0001-01-01..9999-12-31", "2020-02-30..2020-03-01", "../x", "' OR 1=1 --", "![x](y)"),
    *(
        "longitude=abc",
        "date=2020",
        "hour=-1",
        "x" * 100_000,
        ["1", "2"],
        ["", "x"],
        [f"crash_id={i}" for i in range(3000)],
    ),
]
NUMBERS = ["-1", "9" * 30, "nan"]
TEXTS = [value for value in JUNK if isinstance(value, str) and "\0" not in value and "/" not in value]
# What opens the parts of a page that have keys of their own.
STARTS = {
    "heat_map": [{}, {"map_compare": "yes", "map_style": "hexagons", "map_count": "weighted"}],
    "black_spots": [{"rank": "weighted"}, {"view": "backtest"}],
    "rules": [{"spot": "1"}],
    "site": [{"spot": "1"}],
}
LONGEST_MESSAGE = 1000


@pytest.fixture
def keys_asked_for(monkeypatch):
    keys, get_all = set(), address.get_all
    monkeypatch.setattr(address, "get_all", lambda key: keys.add(key) or get_all(key))
    return keys


def test_every_key_of_every_page(open_page, dataset, keys_asked_for):
    dataset(town(), name="town")
    rng, tried = random.Random(0), set()
    for page in PAGES:
        for start in STARTS.get(page, [{}]):
            keys_asked_for.clear()
            app = open_page(page, dataset="town", **start)
            keys = sorted(keys_asked_for)
            for key in sorted(set(keys) - tried) or rng.sample(keys, min(2, len(keys))):
                for value in rng.sample(JUNK, 1 if key in tried else len(JUNK) if key in address.FILTER_KEYS else 7):
                    app.query_params.clear()
                    app.query_params.update({"dataset": "town", **start, key: value})
                    context = page, key, str(value)[:30]
                    assert not app.run().exception, context
                    assert has_an_answer(app), context
                    assert len(words(app.error)) < LONGEST_MESSAGE, context
                tried.add(key)
    assert tried > {*address.SHARED_KEYS, *address.LIST_KEYS, "spot", "site", "map_versus"}


@pytest.mark.parametrize("line", ANALYSES)
def test_every_option_of_every_analysis(command, dataset, tmp_path, monkeypatch, line):
    dataset(town(), name="town")
    monkeypatch.chdir(tmp_path)
    name, *given = line.split()
    rng = random.Random(0)
    run = next(each.callback for each in app.registered_commands if each.name == name)
    kinds = {key: {kind, *get_args(kind)} for key, kind in get_type_hints(run).items()}
    for option in get_command(app).commands[name].params:
        if option.opts[0].startswith("--") and option.name != "workspace" and bool not in (kind := kinds[option.name]):
            for value in NUMBERS if float in kind else NUMBERS[:2] if int in kind else rng.sample(TEXTS, 1):
                ended = command(name, "town", *given, f"{option.opts[0]}={value}", "--json")
                assert len(ended.error) < LONGEST_MESSAGE if ended.error else json.loads(ended.out), option.name
