import tomllib

import numpy as np
import pytest

from blackspot.errors import MissingDataError
from blackspot.shipped import DATA_FOLDER
from blackspot.som.sweep import sweep

RECIPE = tomllib.loads((DATA_FOLDER / "demo.toml").read_text(encoding="utf-8"))
UNRELATED = set(RECIPE["unrelated_to_severity"])
PLANTED = {name for rule in RECIPE["rules"] for name in rule["when"]}


def names(result):
    return tuple(field.name for field in result.fields)


def test_on_the_demo_the_planted_variables_lead_and_the_unrelated_are_marked(demo):
    shares = []
    results = sweep(demo, progress=shares.append).results
    related = {names(result)[0]: result.related for result in results}
    assert {name: related[name] for name in PLANTED} == dict.fromkeys(PLANTED, True)
    assert [related[name] for name in UNRELATED & related.keys()] == [False] * 3
    # The type of crash, the conflict and the movement each say whether a pedestrian is involved.
    assert set([name for name in related if name not in ("collision_type", "conflict", "movement")][:4]) <= PLANTED
    assert list(related.values()) == sorted(related.values(), reverse=True)
    assert all(result.hits.sum() == RECIPE["crashes"] for result in results)
    assert shares == sorted(shares) and shares[-1] == 1


def test_on_the_demo_an_unrelated_variable_is_not_carried_by_its_partner(demo):
    results = sweep(demo, pairs=True).results
    related = {frozenset(names(result)) for result in results if result.related}
    assert {"speed", "involves_pedestrian"} in related and {"dark", "involves_cyclist"} in related
    assert not {frozenset((a, b)) for a in PLANTED for b in UNRELATED} & related


def test_strength_is_the_share_of_severity_explained_over_all_the_crashes(dataset):
    random = np.random.default_rng(0)
    rows = [
        {
            "severity": ("serious", "slight")[i % 2],
            "copy": "ab"[i % 2],
            "seldom": "ab"[i % 2] if i < 100 else "",
            "noise": random.integers(10),
            "ticket": f"t{i}" if i % 3 == 0 else "",
        }
        for i in range(1000)
    ]
    found = sweep(dataset(rows))
    copy, seldom, noise = found.results
    assert [names(result)[0] for result in found.results] == ["copy", "seldom", "noise"]
    assert [copy.strength, seldom.strength, noise.strength] == pytest.approx([1, 0.1, 0], abs=0.01)
    assert (seldom.crashes, seldom.values, noise.related) == (100, (("a", 50, 50), ("b", 50, 0)), False)
    assert found.outcome == "Serious"
    assert found.notes == (
        "Left out, as their values are too many and too rare: ticket.",
        "So strong that it may only restate severity: copy.",
    )


def test_a_pair_is_found_whose_members_say_nothing_alone(dataset):
    rows = [{"a": a, "b": b, "severity": "fatal" if a == b else "slight"} for a in "xy" for b in "xy"] * 50
    selection = dataset(rows)
    assert not any(result.related for result in sweep(selection).results)
    assert [result.related for result in sweep(selection, pairs=True).results] == [True]


def test_nothing_to_compare_gets_a_plain_message(dataset):
    with pytest.raises(MissingDataError, match="do not differ in severity"):
        sweep(dataset([{"severity": "fatal", "cause": cause} for cause in "ab"]))
    with pytest.raises(MissingDataError, match="too few other variables"):
        sweep(dataset([{"severity": severity, "cause": "a"} for severity in ("fatal", "slight")]))


@pytest.mark.parametrize("pairs", [False, True])
def test_a_crashs_people_are_not_independent_evidence(dataset, pairs):
    # Everyone in a crash shares its severity and circumstances, of which only "real" and "also" bear on severity.
    random, rows = np.random.default_rng(0), []
    for crash in range(300):
        drawn = {name: random.choice(["x", "y"]) for name in ("real", "also", *"abcdef")}
        severe = random.random() < 0.1 + 0.4 * (drawn["real"] == "x") + 0.4 * (drawn["also"] == "x")
        rows += [drawn | {"crash_id": f"c{crash}", "severity": "serious" if severe else "slight"}] * 20
    people = dataset([row | {"person_ref": i % 20} for i, row in enumerate(rows)], rows_are="person").at("person")
    results = sweep(people, pairs=pairs, size=3).results
    assert {name for result in results if result.related for name in names(result)} == {"real", "also"}
    assert results[0].crashes == 6000
