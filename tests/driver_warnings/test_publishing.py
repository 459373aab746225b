import io
import json
import re
import zipfile
from datetime import date

import pytest
from PIL import Image

from blackspot.driver_warnings.backtest import backtest_of
from blackspot.driver_warnings.phone_site import site_files
from blackspot.driver_warnings.publishing import publish, qr_code
from blackspot.driver_warnings.settings import Settings
from blackspot.driver_warnings.wording import FOLDER, Wording, amendments_in, hazard_of
from blackspot.errors import ChoiceError, FileError
from tests.driver_warnings.town import BEND, SETTINGS, SQUARE, crashes, imported, judge, plan_of, rows, rule
from tests.review.cases import give


def pack_in(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page.decode())[1])


def test_the_pack_holds_what_is_approved_and_no_record(workspace):
    named = [{"road_name": "Mill Lane (B12)"}, {"road_name": "Mill Lane (B12)", "cross_street": "Secret Street"}]
    town = imported(workspace, [row | named[number < 4] for number, row in enumerate(rows())])
    judge(workspace, town, rule(town, "slippery=yes", "ksi=yes"), "accept", "accept", wording="Wet.", comment="Remark")
    published = publish(workspace, town, Settings())
    pack = pack_in(published.files["index.html"])
    assert (pack["time_zone"], pack["synthetic"], pack["sayings"][pack["rules"][0]["say"]]["en"]["advice"]) == (
        "Asia/Nicosia",
        False,
        "Wet.",
    )
    assert {key for spot in pack["spots"] for key in spot} == {"at", "radius_m", "levels", "rules", "roads"}
    assert {tuple(spot["roads"]) for spot in pack["spots"]} == {("Mill Lane",)}
    assert not re.search(rb"2020-|ref-\d|Secret|Reviewer|Remark", b"".join(published.files.values()))
    with zipfile.ZipFile(io.BytesIO(published.zipped())) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == published.files
    give(workspace, town, "Reviewer C", "reject")
    assert pack_in(publish(workspace, town, Settings()).files["index.html"])["rules"] == []


def test_drafts_cannot_be_made_into_a_site(town):
    plan = plan_of(town, rule(town, "slippery=yes", "ksi=yes"), status="waiting", drafts=True)
    with pytest.raises(ValueError, match="only for previews"):
        site_files(plan.pack, SETTINGS, date(2024, 1, 1))


def test_a_folder_keeps_what_is_not_the_sites(workspace, town, tmp_path):
    folder = tmp_path / "host" / "warnings"
    publish(workspace, town, SETTINGS, folder)
    (folder / "notes.txt").write_text("mine")
    again = publish(workspace, town, SETTINGS.changed(title="Second"), folder)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == again.files | {"notes.txt": b"mine"}
    (folder / "index.html").write_text("The council's home page")
    with pytest.raises(FileError, match="another site"):
        publish(workspace, town, SETTINGS, folder)
    assert (folder / "index.html").read_text() == "The council's home page"
    with pytest.raises(FileError, match="cannot be used as a folder"):
        publish(workspace, town, SETTINGS, folder / "notes.txt")


@pytest.mark.parametrize(
    "values",
    [{"time_zone": z} for z in ("Mars/Olympus", "../x", "Europe")]
    + [{"weather": w} for w in ("http://weather.example", "https://a.example; script-src *", 'https://a"b', "on")],
)
def test_bad_settings_are_explained(values):
    with pytest.raises(ChoiceError, match="is not a"):
        Settings.checked(**values)


def test_every_language_has_every_text():
    languages = Wording.amended().languages
    shapes = [
        {(s, k, "{}" in text) for s, own in texts.items() for k, text in own.items()} for texts in languages.values()
    ]
    assert list(languages) == ["en", "el", "es", "de", "fr"]
    assert all(shape == shapes[0] for shape in shapes)
    hazards = set(re.findall(r"^(\w+) = \[", (FOLDER / "hazards.toml").read_text(encoding="utf-8"), re.MULTILINE))
    assert hazards - set(languages["en"]["advice"]) == {"nothing"}


def test_wording_can_be_amended_and_quotes_an_unlisted_type():
    wording = Wording.amended(amendments_in("own.toml", '[el.advice]\r\nslow = "Σιγά."'.encode("utf-16")))
    assert [wording.by_level()[3][code].advice for code in ("el", "en")] == ["Σιγά.", "Slow down."]
    assert wording.of_rule({}, [hazard_of("collision_type", "Dooring")], {})["en"].advice == "Recorded here: Dooring."


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[en", "not valid TOML"),
        ('[en.advice]\nslwo = "x"', "slow"),
        ("[en.advice]\nslow = 3", "must be a text"),
        ('[en.page]\nmade = "Made"', "must keep its"),
        ('[it.advice]\nslow = "Rallenta."', "lacks"),
        ('en = "x"', "in sections"),
    ],
)
def test_faulty_wording_is_explained(toml, message):
    with pytest.raises((FileError, ChoiceError), match=message):
        Wording.amended(toml)


def test_a_qr_code_needs_an_https_address():
    # 21 bytes at level Q need version 3, which is 29 modules, with a quiet zone of four on each side.
    assert Image.open(io.BytesIO(qr_code("https://example.org/w"))).size == (37 * 20, 37 * 20)
    with pytest.raises(ChoiceError, match="https://"):
        Settings.checked(address="example.org/w")


def test_a_warning_always_has_advice_and_tells_a_day_from_an_hour():
    serious = [hazard_of("ksi", "yes")]
    on_sunday = Wording.amended().of_rule({"day": ("sunday",)}, serious, {})
    assert on_sunday["en"].advice == "Slow down. Serious crashes."
    assert on_sunday["fr"].reason == "Surtout ce jour de la semaine."
    at_eight = Wording.amended().of_rule({"day": ("sunday",), "hour": ("8",)}, serious, {})
    assert at_eight["en"].reason == "Especially at this time."


def test_the_trial_counts_later_crashes_by_hand(workspace):
    """Both spots warn from 16:00 to 19:00 alone. A spot that appears only later must not be known to the pack."""
    earlier = [*crashes(BEND, 70), *crashes(SQUARE, 70)]
    later = [*crashes(BEND, 6, 2021), *crashes(SQUARE, 2, 2021, hour=3), *crashes(35.3, 92, 2021)]
    town = imported(workspace, earlier + later)
    for selection in (town, town.during(2020, 2020)):
        trial = backtest_of(selection, SETTINGS, ())
        assert (trial.made_from, trial.years) == ((2020, 2020), (2021, 2021))
        assert trial.periods == ("2020", "2021")
        assert (trial.crashes, trial.at_spots, trial.warned.crashes) == (100, 8, 6)
        assert trial.warned.share_of_spot_hours == pytest.approx(3 / 24)
    assert backtest_of(town.during(2021, 2021), SETTINGS, ()) is None
