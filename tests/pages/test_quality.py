import pytest

from blackspot.ingest.importer import Options, import_files
from blackspot.records.selection import Selection
from blackspot.store.counts import total
from blackspot.store.queries.listing import first_records
from tests.ingest.planted import crashes, name

TABS = [
    "Gaps and shifts",
    "Outliers",
    "Spellings",
    "Duplicates",
    "No location",
    "Files and rows",
    "Corrections",
    "Personal data",
    "Versions",
]
HERE = {"date": "2020-01-01", "time": "08:00", "longitude": 10.5, "latitude": 50.5, "severity": "slight"}
ROWS = [HERE | {"speed": 170}, HERE | {"speed": 50}, {"date": "2020-02-01", "severity": "fatal"}]


@pytest.fixture
def open_tab(open_page):
    def opened(title, dataset="d"):
        return again(open_page("quality", dataset=dataset), title)

    return opened


def again(app, title, **state):
    """AppTest forgets the open tab and the ticked rows between runs."""
    for key, value in {"quality_tab": title, **state}.items():
        app.session_state[key] = value
    app.run()
    assert not app.exception, app.exception[0].message
    return app


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


@pytest.mark.parametrize("rows", [ROWS, [{"cause": "Speed"}]], ids=["full", "one bare crash"])
def test_every_tab_has_something_to_say(open_page, dataset, rows):
    dataset(rows, name="d")
    app = open_page("quality", dataset="d")
    for position, title in enumerate(TABS):
        assert len(again(app, title).tabs[position].children) > 0, title
        assert not app.error, title


def test_leeds_shows_its_odd_years_of_light(leeds, shared, open_tab):
    shown = " ".join(element.value for element in open_tab(TABS[0], "leeds").markdown).replace("\\", "")
    assert "27,540 rows read = 27,540 kept + 0 set aside" in shown
    assert "Light is not known for 13% of crashes in 2012, 2013 and 2017" in shown


def test_raising_a_limit_brings_the_value_back(open_tab, dataset, workspace):
    dataset(ROWS, name="d")
    app = open_tab("Outliers")
    assert app.dataframe[0].value["Value"].tolist() == ["170.0"]
    labelled(app.number_input, "Highest speed (km/h)").set_value(200.0)
    labelled(app.button, "Apply the rules").click()
    again(app, "Outliers")
    assert first_records(Selection(workspace.version("d")), 9, ["speed"])[0].to_pylist() == [170, 50, None]


def test_one_of_two_duplicates_is_removed_and_rolled_back(open_tab, dataset, workspace):
    ticked = {f"likely duplicates:{dataset(ROWS, name='d').version.folder.name}": {"selection": {"rows": [0]}}}
    app = again(open_tab("Duplicates"), "Duplicates", **ticked)
    labelled(app.button, "Remove this crash").click()
    again(app, "Duplicates", **ticked)
    assert total(Selection(workspace.version("d"))) == 2
    app = open_tab("Versions")
    assert "0 added, 1 removed, 0 changed" in " ".join(element.value for element in app.markdown)
    labelled(app.button, "Roll back to version 1").click()
    assert any("The removal of crash" in element.value for element in again(app, "Versions").markdown)
    assert total(Selection(workspace.version("d"))) == 2
    labelled(app.button, "Roll back").click()
    again(app, "Versions")
    assert total(Selection(workspace.version("d"))) == 3


def test_old_versions_are_deleted_once_that_is_confirmed(open_tab, dataset, workspace):
    for _ in range(3):
        dataset(ROWS, name="d")
    app = open_tab("Versions")
    labelled(app.number_input, "Newest versions to keep").set_value(1)
    labelled(app.button, "Delete the older versions…").click()
    assert any("2 old versions" in element.value for element in again(app, "Versions").markdown)
    assert len(workspace.history("d")) == 3
    labelled(app.button, "Delete them for good").click()
    assert not again(app, "Versions").exception
    assert [version.number for version in workspace.history("d")] == [3]


def test_a_dataset_is_deleted_only_once_its_name_is_typed(open_tab, dataset, workspace):
    dataset(ROWS, name="other")
    dataset(ROWS, name="d")
    app = open_tab("Versions")
    labelled(app.button, "Delete this dataset…").click()
    assert labelled(again(app, "Versions").button, "Delete for good").disabled
    labelled(app.text_input, "Type “d” to confirm").set_value("d")
    labelled(again(app, "Versions").button, "Delete for good").click()
    again(app, "Versions")
    assert workspace.datasets() == ["other"]


def test_a_purge_is_offered_and_asks_first(open_tab, workspace):
    import_files(workspace, [crashes(40, {"Fa": name})], "d", Options(keep=("Fa",)))
    app = open_tab("Personal data")
    labelled(app.button, "Purge 1 column…").click()
    assert labelled(again(app, "Personal data").button, "Purge for good").disabled
    assert any("Fa, from every version" in element.value.replace("\\", "") for element in app.markdown)
    assert workspace.version("d").has("Fa")
