from dataclasses import replace

import numpy as np
import pytest

from blackspot.appraisal import proposals, tables
from blackspot.appraisal.layout import Layout, layouts
from blackspot.appraisal.measures import Measure, shipped_measures
from blackspot.appraisal.options import EXAMPLE_COSTS
from blackspot.appraisal.proposals import appraise
from blackspot.appraisal.values import Valuation, from_income, values_named
from blackspot.errors import ChoiceError, MissingDataError
from blackspot.spots.find import find_spots
from blackspot.store.selecting import select
from tests.sites.cases import crashes

VALUES = Valuation(currency="GBP", price_year=2020, discount_rate=0, per_crash={"fatal": 1000, "slight": 1000})
PLAIN = {"collision_type": "Other", "light": "daylight", "junction": "Crossroads", "traffic_control": "Give way"}


def measure(key, *effects, cost=100, **rest):
    return Measure(key=key, name=key, effects=effects, **{"life": 10, "costs": {"GBP": {"amount": cost}}} | rest)


def table(*own):
    return shipped_measures().model_copy(update={"measures": own})


def town_rows(*own, **site):
    """The worst site has these crashes. Forty others have two to nine, the first of them rear-end."""
    rows = [row for count, fields in own for row in crashes(count, 0, **PLAIN | site | fields)]
    for number in range(1, 41):
        rows += crashes(1, 1000 * number, **PLAIN | {"collision_type": "Rear end"})
        rows += crashes(1 + number % 8, 1000 * number, **PLAIN)
    return [row | {"date": f"2020-{i % 12 + 1:02}-{i % 28 + 1:02}"} for i, row in enumerate(rows)]


def at_worst(town, measures, values=VALUES):
    return appraise(town, find_spots(town, top=1).spots, measures, values).sites[0]


def test_the_worked_example_of_benefit_and_cost(dataset, monkeypatch):
    """Texas A&M Transportation Institute, 2026. Its grades B and C are one here, at their mean value."""
    shares = {"fatal": 13, "serious": 65, "slight": 95 + 117, "damage_only": 710}
    prices = {"fatal": 13_200_000, "serious": 1_254_700, "slight": (95 * 246_900 + 117 * 118_000) / 212}
    values = Valuation(currency="USD", price_year=2024, discount_rate=0.07, per_crash=prices | {"damage_only": 5300})
    grades = [severity for severity, count in shares.items() for _ in range(count)]
    town = dataset([crashes(1, i % 20, i // 50, severity=severity)[0] for i, severity in enumerate(grades)])
    monkeypatch.setattr(proposals, "years_of", lambda _: 1.0)
    monkeypatch.setattr(proposals, "expected_at", lambda *_: (np.array([6.0]), np.array([1.0])))
    works = measure("works", {"factor": 0.88}, life=20, costs={"USD": {"amount": 750_000}})
    [option] = at_worst(town, table(works), values).options
    assert option.first_year_benefit.central == pytest.approx(211_810, abs=1)
    assert option.benefit.central == pytest.approx(2_243_914, abs=1)
    assert option.net_benefit == pytest.approx(1_493_914, abs=1)
    assert option.first_year_return.central == pytest.approx(211_810 / 750_000, abs=1e-5)


def test_effects_act_on_expected_crashes_of_their_own_kind_and_harms_count(dataset):
    town = dataset(town_rows((14, {"collision_type": "Angle"}), (3, {"collision_type": "Rear end"}), (3, {})))
    angle, shunt = {"kind": "right_angle", "factor": 0.5}, {"kind": "rear_end", "factor": 1.5}
    harmful = measure("harmful", {"kind": "right_angle", "factor": 0.99}, shunt)
    own = (measure("all", {"factor": 0.5}), measure("angle", angle), measure("both", angle, shunt), harmful)
    site = at_worst(town, table(*own))
    saved = {option.name: option for option in site.options}
    assert 5 < site.expected.central < 18  # twenty were seen, and the others' mean is 5.5
    assert saved["all"].crashes_saved.central == pytest.approx(site.expected.central / 2)
    assert 0.3 < saved["angle"].crashes_saved.central / saved["all"].crashes_saved.central < 14 / 20
    added = saved["both"].crashes_added
    assert added == pytest.approx(0.5 * site.expected.central * 43 / 240, rel=0.02)
    assert saved["both"].crashes_saved.central == pytest.approx(saved["angle"].crashes_saved.central - added)
    assert "harmful" not in saved


@pytest.mark.parametrize(
    ("control", "offered", "never"),
    [
        ("Traffic signals", {"signal_heads", "all_red"}, {"signals", "roundabout", "signs_markings"}),
        ("Give way", {"signs_markings", "roundabout"}, {"signal_heads", "all_red", "either_visibility"}),
        ("", {"either_visibility"}, {"signals", "roundabout", "signal_heads", "signs_markings"}),
    ],
)
def test_measures_fit_the_control_and_the_diagnosis(workspace, dataset, control, offered, never):
    town = dataset(town_rows((18, {"collision_type": "Angle"}), (2, {}), traffic_control=control))
    keys = {
        key for own in at_worst(town, shipped_measures(), values_named(workspace, "gb")).options for key in own.keys
    }
    assert offered <= keys
    assert keys.isdisjoint(never | {"speed_camera", "lighting", "refuge", "resurfacing"})


@pytest.mark.parametrize(
    ("junction", "control", "form", "signals"),
    [
        ("En X", "Feux tricolores", "crossroads", True),
        ("Einmündung", "Vorfahrt gewähren", "t_junction", False),
        ("Glorieta", "", "roundabout", None),
        ("Traffic circle", "Yield sign", "roundabout", False),
        ("Cross Road", "Roundabout", "roundabout", False),
        ("Intersection", "Flashing signal", "junction", None),
        ("Intersection", "Non-signalised", "junction", False),
        ("Junction with more than four arms (not roundabout)", "Authorised person", "multi_arm", None),
        ("Hors intersection", "", "section", None),
        ("Using private drive or entrance", "", "section", None),
    ],
)
def test_a_layout_is_read_from_the_records_own_words(dataset, junction, control, form, signals):
    town = dataset(town_rows((20, {}), junction=junction, traffic_control=control))
    [layout] = layouts(town, find_spots(town, top=1).spots)
    assert (layout.form, layout.signals) == (form, signals)


def test_a_layout_that_is_remembered_is_not_that_of_an_earlier_filter(dataset):
    town = dataset(town_rows((20, {}), junction="Roundabout"))
    spots = find_spots(town, top=1).spots
    layouts(town.during(1999, 1999), spots)
    assert [own.form for own in layouts(town, spots)] == ["roundabout"]


@pytest.mark.parametrize(("road_class", "is_offered"), [("Major Arterial", True), ("Expressway", False)])
def test_no_crossing_is_proposed_on_an_expressway(workspace, dataset, road_class, is_offered):
    town = dataset(town_rows((20, {"involves_pedestrian": "yes"}), road_class=road_class))
    options = at_worst(town, shipped_measures(), values_named(workspace, "gb")).options
    assert any("refuge" in own.keys for own in options) == is_offered


@pytest.mark.parametrize(("in_five", "is_offered"), [(5, True), (4, True), (1, False)])
def test_a_kind_that_is_most_of_the_crashes_everywhere_is_still_treated(dataset, in_five, is_offered):
    rows = [
        row | {"involves_pedestrian": "yes" if i % 5 < in_five else "no"} for i, row in enumerate(town_rows((20, {})))
    ]
    refuge = measure("refuge", {"kind": "pedestrians", "factor": 0.5}, needs=["pedestrians"])
    site = at_worst(dataset(rows), table(refuge))
    saved = [own.crashes_saved.central / site.expected.central for own in site.options]
    assert saved == pytest.approx([0.5 * in_five / 5] * is_offered, abs=0.02)


def test_a_winter_that_every_site_shares_is_no_reason_to_resurface(dataset):
    rows = [row | {"surface": "snow" if i % 5 < 3 else "dry"} for i, row in enumerate(town_rows((20, {})))]
    grip = measure("grip", {"kind": "wet", "factor": 0.6}, needs=["wet"])
    assert not at_worst(dataset(rows), table(grip)).options


@pytest.mark.parametrize(("years", "is_told"), [(5, False), (17, True)])
def test_a_forecast_from_many_years_says_that_old_crashes_count(dataset, years, is_told):
    rows = town_rows((20, {}))
    town = dataset([row | {"date": f"{2022 - i % years}{row['date'][4:]}"} for i, row in enumerate(rows)])
    notes = appraise(town, find_spots(town, top=1).spots, shipped_measures(), VALUES).notes
    assert any("the oldest counts as much as the latest" in note for note in notes) == is_told


@pytest.mark.parametrize(("at_roundabout", "is_offered"), [(1, True), (9, False)])
def test_priority_signs_are_not_offered_where_many_records_say_roundabout(
    workspace, dataset, at_roundabout, is_offered
):
    forms = {"Roundabout": at_roundabout, "Crossroads": 10, "T or staggered junction": 10 - at_roundabout}
    town = dataset(town_rows(*((n, {"junction": form}) for form, n in forms.items()), traffic_control="Give way"))
    options = at_worst(town, shipped_measures(), values_named(workspace, "gb")).options
    assert any("signs_markings" in own.keys for own in options) == is_offered


@pytest.mark.parametrize(
    ("key", "layout"),
    [
        ("speed_camera", Layout(form="roundabout")),
        ("speed_camera", Layout(form="section", limit_kmh=32.2)),
        ("lighting", Layout(form="crossroads")),
        ("humps", Layout(form="section", road_class="primary", setting="urban")),
        ("signal_crossing", Layout(form="section")),
        ("refuge", Layout(form="section", signals=False, others=frozenset({"crossing"}))),
        ("cycle_track", Layout(form="section", road_class="motorway")),
        ("resurfacing", Layout(is_area=True)),
    ],
)
def test_what_an_engineer_would_not_build(key, layout):
    assert not layout.suits(shipped_measures().named(key))


@pytest.mark.parametrize("seed", range(3))
def test_a_second_measure_never_lowers_a_saving_or_saves_a_crash_twice(demo, seed):
    random, kinds = np.random.default_rng(seed), ["all", "all", "dark", "wet", "pedestrians", "crossing", "rear_end"]
    own = [
        measure(
            f"m{i}",
            {"kind": str(random.choice(kinds)), "factor": random.uniform(0.02, 0.99)},
            *[{"kind": "head_on", "factor": 1.3}] * (i == 0),
            life=int(random.integers(1, 31)),
            forms=[["junction"], [], []][i % 3],
            costs={"GBP": {"amount": 100, "upkeep": random.choice([0, 200])}},
        )
        for i in range(7)
    ]
    pairs = 0
    for site in appraise(demo, find_spots(demo, top=25).spots, table(*own), VALUES).sites:
        alone = {option.name: option for option in site.options}
        for option in site.options:
            assert option.benefit.low <= option.benefit.central <= option.benefit.high
            assert option.crashes_saved.central < site.expected.central
            assert option.ksi_saved.central < site.expected_ksi
            assert sum(option.saved_by_road_user.values()) == pytest.approx(option.casualties_saved.central)
            for name in ("benefit", "crashes_saved", "casualties_saved", "ksi_saved") * (len(option.keys) - 1):
                together, each = getattr(option, name).central, [getattr(alone[k], name).central for k in option.keys]
                assert together >= max(each) - 1e-9
                assert option.crashes_added or together <= sum(each) + 1e-9
                pairs += 1
    assert pairs > 100


def test_a_site_has_the_same_figures_alone_in_a_list_and_under_a_filter(shared_workspace, demo):
    values, spots = values_named(shared_workspace, "gb"), find_spots(demo, top=20).spots
    listed = appraise(demo, spots, shipped_measures(), values).sites[3]
    for selection in (demo, select(demo.version, where=["dark=yes"])):
        [alone] = appraise(selection, spots[3:4], shipped_measures(), values).sites
        assert [own.keys for own in alone.options] == [own.keys for own in listed.options] != []
        assert alone.options[0].benefit == pytest.approx(listed.options[0].benefit)


def test_currencies_are_never_mixed(workspace, dataset):
    town = dataset(town_rows((20, {"severity": "serious"})))
    spots, pounds = find_spots(town, top=1).spots, measure("pounds", {"factor": 0.5})
    dollars = measure("dollars", {"factor": 0.5}, costs={"USD": {"amount": 7, "example": True}})
    for values in (values_named(workspace, "usa"), from_income(1000, "usd", 2024)):
        found = appraise(town, spots, table(pounds, dollars), values)
        assert [(own.name, own.cost) for own in found.sites[0].options] == [("dollars", 7)]
        assert "Left out, as they have no cost in USD: pounds." in found.notes
        assert EXAMPLE_COSTS in found.notes
    assert EXAMPLE_COSTS not in appraise(town, spots, table(pounds, dollars), VALUES).notes
    with pytest.raises(MissingDataError, match="No measure has a cost in SEK"):
        appraise(town, spots, shipped_measures(), from_income(50_000, "SEK", 2024))


def test_records_that_cannot_be_valued_say_why(dataset):
    for lacking, words in {"severity": "severity", "date": "no dates"}.items():
        town = dataset([{name: cell for name, cell in row.items() if name != lacking} for row in town_rows((9, {}))])
        with pytest.raises(MissingDataError, match=words):
            at_worst(town, shipped_measures())


def test_a_measure_that_does_not_pay_is_named_but_not_proposed(dataset):
    site = at_worst(dataset(town_rows((20, {}))), table(measure("bridge", {"factor": 0.5}, cost=1e9)))
    assert tables.proposal_table(site, VALUES).empty
    assert tables.remarks(site) == ["Would fit, but not repay the cost: bridge."]


def test_a_site_with_no_crashes_has_no_options(dataset):
    town = dataset(town_rows((20, {})))
    empty = replace(find_spots(town, top=1).spots[0], crashes=0, members=())
    [site] = appraise(town, [empty], table(measure("any", {"factor": 0.5})), VALUES).sites
    assert (site.expected.central, site.options) == (0, ())


def test_too_many_pairs_of_measures_are_refused(dataset, monkeypatch):
    town, four = dataset(town_rows((30, {}))), table(*(measure(key, {"factor": 0.9}) for key in "abcd"))
    monkeypatch.setattr(proposals, "MOST_PAIRS", 6)
    assert len(at_worst(town, four).options) == 4 + 6
    monkeypatch.setattr(proposals, "MOST_PAIRS", 5)
    with pytest.raises(ChoiceError, match="6 pairs of measures"):
        at_worst(town, four)
