import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import blackspot
from blackspot.cli.app import app
from blackspot.driver_warnings.wording import hazard_of
from blackspot.records.fields import FIELDS
from blackspot.records.selection import Selection
from blackspot.report.scope import Scope
from blackspot.report.sections.site import site_section
from blackspot.review.claims import Place
from blackspot.review.evidence import current_evidence
from blackspot.sites import drawing
from blackspot.sites.countermeasures import Countermeasure, countermeasures
from blackspot.sites.diagnosis import NO_KINDS, Estimates, diagnose
from blackspot.sites.kept import keep_site
from blackspot.sites.sheet import claim_of, site_sheet
from blackspot.spots.find import find_spots
from tests.driver_warnings.town import plan_of
from tests.ingest.test_conflicts import BUS, DRIVER, NO_IMPACT, PASSENGER, N, W, stats19, vehicle
from tests.sites.cases import crashes, typed

PLAIN = {"collision_type": "Other", "light": "daylight", "time": "12:00", "involves_cyclist": "no"}


def town_with(*own):
    """The worst site has these crashes. Twenty others have ten each, one of them with a cyclist after dark."""
    rows = [row for count, fields in own for row in crashes(count, 0, **PLAIN | fields)]
    for east_m in range(1000, 21000, 1000):
        rows += crashes(9, east_m, **PLAIN)
        rows += crashes(1, east_m, **PLAIN | {"involves_cyclist": "yes", "light": "dark_lit", "time": "20:00"})
    return rows


def worst(workspace, selection, **options):
    listed = find_spots(selection, **options)
    return site_sheet(workspace, listed, listed.spots[0])


def test_a_planted_conflict_is_found_told_and_the_same_everywhere(workspace, dataset):
    angle = {"collision_type": "Angle"}
    town = dataset(town_with((10, angle), (2, angle | {"seriously_injured": 1}), (4, {})), name="town")
    sheet = worst(workspace, town)
    [finding] = sheet.findings
    assert (finding.kind.key, finding.crashes, finding.spot_crashes) == ("right_angle", 12, 16)
    assert finding.usual_share == 12 / 216 < finding.share < 12 / 16
    assert sheet.account == "12 of 16 crashes were right-angle; 2 people were seriously hurt."
    keep_site(workspace, "town", "Drawn", [drawing.disc(town.version, typed((10, 0)), 80)])
    assert site_sheet(workspace, find_spots(town, top=2), "Drawn").findings == sheet.findings
    assert worst(workspace, town, top=1, method="dbscan").findings == sheet.findings

    printed = CliRunner().invoke(app, ["diagnose", "town", "--json", "--workspace", str(workspace.root)])
    [row] = json.loads(printed.stdout)["findings"]
    loaded = blackspot.load("town", workspace=workspace.root)
    export = loaded.to_frame()
    assert np.logical_and.reduce([export[name] == value for name, value in row["conditions"].items()]).sum() == 12
    assert (row["spot"], row["crashes"], row["expected_lift"]) == (1, 12, pytest.approx(finding.share * 18))
    assert loaded.diagnose().to_frame()["kind"].tolist() == ["right_angle"]


def test_a_site_with_no_finding_still_has_an_account(workspace, dataset):
    town = dataset(town_with((11, {}), (1, {"involves_cyclist": "yes"})))
    sheet = worst(workspace, town)
    sheet = replace(sheet, diagnosis=diagnose(town, [sheet.spot], (Countermeasure(problem="Day", when="dark=no"),))[0])
    assert not sheet.findings
    assert sheet.account.startswith("12 of 12 crashes happened before dark")


def test_all_but_the_likeliest_kind_must_pass_a_harder_test():
    # The largest excess is 12 crashes, so one of under 4 is a side issue.
    estimates = [(0.4, 0.99, 0.5), (0.22, 0.9, 0.85), (0.22, 0.9, 0.75), (0.18, 0.999, 0.85), (0.3, 0.75, 0.75)]
    share, probability, beyond = np.array(estimates).T[:, None]
    crashes, recorded, usual, comparable = (np.full((1, 5), own) for own in (20, 40, 0.1, 0.2))
    found = Estimates((), crashes, recorded, share, usual, comparable, probability, beyond)
    assert found.is_in_excess.tolist() == [[True, True, False, False, False]]


def test_records_of_no_kind_are_not_said_to_be_of_the_usual_mix(workspace, dataset):
    town = dataset([{axis: row[axis] for axis in ("longitude", "latitude")} for row in town_with((12, {}))])
    assert diagnose(town, find_spots(town).spots, countermeasures(workspace))[0].why_none == NO_KINDS


def test_passengers_who_fall_in_a_bus_have_not_run_off_the_road(workspace):
    fall, pair = ([vehicle(N, impact=NO_IMPACT, kind=BUS)], PASSENGER), ([vehicle(N), vehicle(W)], DRIVER)
    town = Selection(stats19(workspace, [fall] * 4 + [([vehicle(N)], DRIVER), pair]))
    [diagnosis] = diagnose(town, find_spots(town).spots, countermeasures(workspace))
    assert [own.crashes for own in diagnosis.estimates if own.kind.key == "single_vehicle"] == [1]


def test_only_recorded_crashes_count_and_a_filter_fixes_its_kind(workspace, dataset):
    town = dataset(town_with((12, {"involves_cyclist": "yes"}), (2, {}), (6, {"involves_cyclist": "unknown"})))
    [finding] = worst(workspace, town).findings
    assert (finding.crashes, finding.recorded, finding.spot_crashes, finding.usual_share) == (12, 14, 20, 32 / 214)
    assert not worst(workspace, town.having("involves_cyclist", "yes")).findings


@pytest.mark.parametrize(("late", "told"), [(18, "night"), (8, "dark")])
def test_nested_kinds_are_told_once(workspace, dataset, late, told):
    dark = {"light": "dark_lit", "time": "20:00"}
    town = dataset(town_with((late, dark | {"time": "01:00"}), (20 - late, dark), (2, {})))
    sheet = worst(workspace, town)
    assert {own.kind.key for own in sheet.diagnosis.estimates if own.is_in_excess} == {"night", "dark"}
    assert [own.kind.key for own in sheet.findings] == [told]


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_locations_give_almost_no_finding(workspace, dataset, seed):
    random, rows = np.random.default_rng(seed), []
    for site in range(100):
        cyclists, dark = random.beta(1, 4, 2)
        for _ in range(random.integers(5, 30)):
            light = "dark_lit" if random.random() < dark else "daylight"
            rows += crashes(1, 300 * site, light=light, involves_cyclist="yes" if random.random() < cyclists else "no")
    places = [{axis: rows[i][axis] for axis in ("longitude", "latitude")} for i in random.permutation(len(rows))]
    found = []
    for name, own in (("real", rows), ("shuffled", list(map(dict.__or__, rows, places)))):
        town = dataset(own, name=name)
        found.append(sum(len(d.findings) for d in diagnose(town, find_spots(town).spots, countermeasures(workspace))))
    assert found[0] >= 20
    assert found[1] <= 2


def test_a_public_sheet_withholds_small_and_personal_counts(workspace, dataset):
    for count, fields, told in ((12, {"collision_type": "Angle"}, True), (4, {"collision_type": "Angle"}, False)):
        town = dataset(town_with((count, fields), (16 - count, {})), name=f"town{count}")
        section = site_section(Scope.of(workspace, town), worst(workspace, town), "")
        assert (f"{count} of 16 crashes were right-angle" in repr(section.blocks)) == told
    rows = [row | {"visitor": "no"} for row in town_with((16, {}))]
    town = dataset([row | {"visitor": "yes"} for row in rows[:11]] + rows[11:], name="visited")
    said = repr(site_section(Scope.of(workspace, town), worst(workspace, town), "").blocks)
    assert "Visitors" in said
    assert "11 of 16" not in said


def test_a_finding_becomes_a_warning_and_lapses_when_later_years_do_not_show_it(workspace, dataset):
    rows = town_with((12, {"involves_cyclist": "yes"}), (4, {}))
    town = dataset(rows, name="town")
    sheet = worst(workspace, town)
    claim = claim_of(town, sheet.findings[0], Place.of(sheet.spot, ""))
    sent = current_evidence(claim, town.version)
    assert (sent.evidence.counts, sent.supported) == ((12, 16, 20, 200), True)
    assert "Watch for cyclists." in repr(plan_of(town, claim).pack.rules)
    later = dataset(rows + [row | {"date": "2021-06-15"} for row in town_with((30, {}))], name="later")
    assert not current_evidence(claim, later.version, sent.evidence).supported


@pytest.mark.parametrize("name", ["conflict", "movement"])
def test_each_conflict_and_movement_has_a_warning(name):
    assert {value for value in FIELDS[name].values if not hazard_of(name, value)} <= {"other", "none", "reversing"}
