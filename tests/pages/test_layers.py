from blackspot.store.persistence.overlays import layers_of
from tests.layers.drawn import ROADS, added, at, box, geojson, table
from tests.layers.extracts import overpass, town
from tests.pages.test_import_files import said


def test_layers_are_previewed_added_tuned_and_removed(open_page, dataset, workspace):
    dataset([at(100, 3, time="07:30"), at(100, 30, time="07:30")], name="town")
    app = open_page("import_files")
    app.session_state["what"] = "Map layers"
    app.run()
    files = (ROADS, table("link,period,flow", "a,07:00-09:00,1200"))
    app.file_uploader[0].set_value([(file.name, file.data, "text/plain") for file in files]).run()
    assert "Are its flows rates, or totals" in said(app)
    next(each for each in app.selectbox if each.label == "Flows are").set_value("totals").run()
    assert "4 links from roads.geojson" in said(app) and layers_of(workspace, "town")[0] == ()

    app.button(key="add_layers").click().run()
    assert "1 of 2 crashes (50%) have a flow" in said(app)
    assert app.dataframe[0].value["Reference"].tolist() == ["c1"]

    app.number_input[0].set_value(40.0)
    next(button for button in app.button if button.label == "Save").click().run()
    assert "2 of 2 crashes (100%) have a flow" in said(app)

    app.button(key="remove:flows").click().run()
    assert "This will be lost" in said(app) and len(layers_of(workspace, "town")[0]) == 2
    next(button for button in app.button if button.label == "Remove the layer").click().run()
    assert not app.exception and [layer.kind for layer in layers_of(workspace, "town")[0]] == ["roads"]


def test_a_download_of_streets_asks_before_it_replaces_landmarks(open_page, dataset, workspace, monkeypatch):
    added(workspace, dataset([at(100, 3)], name="town"), geojson(box(0, 0, 9, 9, name="Own"), name="schools.geojson"))
    app = open_page("import_files")
    app.session_state["what"] = "Map layers"
    with overpass((200, {}, town())) as (url, requests):
        monkeypatch.setenv("BLACKSPOT_STREETS_URL", url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        app.run().button(key="get_streets").click().run()
        assert "This will be lost" in said(app) and requests == []
        next(button for button in app.button if button.label == "Download anyway").click().run()
    assert "4 links from OpenStreetMap" in said(app)
