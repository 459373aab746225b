"""Coming back to a page works nothing out again, and no change of data leaves an old answer on it."""

import gc
import json
import subprocess
import sys

import pytest
from streamlit.testing.v1 import AppTest
from typer.testing import CliRunner

from blackspot.cli.app import app as commands
from blackspot.ingest import revise
from blackspot.ingest.importer import Options, import_files
from blackspot.ingest.reading.archives import File
from blackspot.layers.adding import add_layers, remove_layers
from blackspot.saved_fields import delete_field
from blackspot.shipped import APP_FOLDER
from blackspot.sites.kept import change_site, keep_site
from blackspot.sites.site import Part
from blackspot.spots.find import find_spots
from blackspot.store import engine
from blackspot.store.persistence import datasets
from blackspot.store.results import RESULTS
from blackspot.store.workspace import Workspace
from blackspot.workflows.demo.dataset import open_dataset
from tests.review.cases import give, send_streets, streets
from tests.sites.cases import crashes

PAGES = sorted(path.stem for path in (APP_FOLDER / "pages").glob("*.py"))
# The comparison of classifiers takes seconds on any more than a few hundred crashes.
QUERIES = {"compare": {"years": "2025", "where": "weekday=monday"}}


@pytest.mark.parametrize("page", PAGES)
def test_coming_back_runs_no_query_and_no_analysis(open_page, shared, demo, monkeypatch, page):
    query, calls = {"dataset": "demo"} | QUERIES.get(page, {"years": "2024-2025"}), []
    assert not open_page(page, **query).error
    connection, keep = engine._shared, RESULTS._keep
    monkeypatch.setattr(engine, "_shared", lambda root: calls.append("a query") or connection(root))
    monkeypatch.setattr(RESULTS, "_keep", lambda key, *rest: calls.append(key[0]) or keep(key, *rest))
    assert open_page(page, **query).title
    assert calls == []


def csv(*references, severity="slight"):
    rows = (f"{reference},2021-03-0{i + 1},-1.55,53.8,{severity}\n" for i, reference in enumerate(references))
    return "crash_id,date,longitude,latitude,severity\n" + "".join(rows)


def load(workspace, text, **options):
    return import_files(workspace, [File("crashes.csv", text.encode())], "town", Options(**options))


def test_each_change_to_the_records_shows_at_once(open_page, workspace, tmp_path):
    overview, heat_map = None, None

    def shown():
        """In sessions that stay open all along."""
        nonlocal overview, heat_map
        overview = overview.run() if overview else open_page("overview", dataset="town")
        heat_map = heat_map.run() if heat_map else open_page("heat_map", dataset="town")
        figures = {metric.label: int(metric.value) for metric in overview.metric}
        assert any(f"On the map: {figures['Crashes']} crash" in text.value for text in heat_map.markdown)
        return figures["Crashes"], figures["Fatal or serious crashes"]

    load(workspace, csv("a", "b"))
    assert shown() == (2, 0)
    load(workspace, csv("a", "b", "c"))
    assert shown() == (3, 0)
    version = load(workspace, csv("d", severity="serious"), append=True)
    assert shown() == (4, 1)
    revise.correct(workspace, version, revise.correctable(workspace, version, ["a"])[0], {"severity": "fatal"}, "Died")
    assert shown() == (4, 2)
    datasets.roll_back(workspace, "town", 1)
    assert shown() == (2, 0)
    datasets.delete(workspace, "town")
    load(workspace, csv("x", severity="serious"))  # the same name, and again version 1
    assert shown() == (1, 1)

    (tmp_path / "other.csv").write_text(csv("p", "q", "r", "s", "t"), encoding="utf-8")
    for words in (["delete", "town", "--yes"], ["import", tmp_path / "other.csv", "--name", "town"]):
        subprocess.run([sys.executable, "-m", "blackspot", *words], check=True, capture_output=True)
    assert shown() == (5, 0)


def test_a_layer_that_is_replaced_or_removed_shows_at_once(open_page, workspace):
    def areas():
        return [box.options for box in open_page("overview", dataset="town").multiselect if box.key == "filter:area"]

    load(workspace, csv("a", "b"))
    outline = {
        "type": "Polygon",
        "coordinates": [[[-1.6, 53.7], [-1.5, 53.7], [-1.5, 53.9], [-1.6, 53.9], [-1.6, 53.7]]],
    }
    for name in ("North", "South"):
        feature = {"type": "Feature", "properties": {"name": name}, "geometry": outline}
        text = json.dumps({"type": "FeatureCollection", "features": [feature]})
        add_layers(workspace, "town", [File("areas.geojson", text.encode())])
        assert areas() == [[name]]
    remove_layers(workspace, "town", ["areas"])
    assert areas() == []


def test_a_field_that_is_saved_again_shows_its_new_values(open_page, workspace, dataset):
    dataset([{"light": light, "surface": wet} for light in ("daylight", "dark_lit") for wet in ("dry", "wet")] * 9)
    [name] = workspace.datasets()
    for variables, clusters in (("light", 2), ("light,surface", 4)):
        words = ["som", name, "--variables", variables, "--clusters", str(clusters), "--size", "4", "--save-as", "kind"]
        assert CliRunner().invoke(commands, words).exit_code == 0
        first = open_dataset(workspace, name).saved_fields[0].values[0]
        page = open_page("overview", where=f"kind={first}")
        assert (len(page.multiselect(key="filter:kind").options), page.metric[0].value) == (
            clusters,
            str(36 // clusters),
        )
        delete_field(workspace, name, "kind")


def test_a_site_that_someone_else_moves_shows_its_new_crashes(open_page, workspace, dataset):
    town = dataset([*crashes(7, 0), *crashes(4, 900)], name="town")
    first, second = (Part.of(spot) for spot in find_spots(town).spots)
    site = keep_site(workspace, "town", "Mill Lane", [first])
    app = open_page("site", site="Mill Lane")
    assert any("7 crashes" in text.value for text in app.markdown if text.value.startswith("**"))
    change_site(Workspace.open(), "town", site, parts=(second,))
    assert any("4 crashes" in text.value for text in app.run().markdown if text.value.startswith("**"))


def test_a_verdict_from_elsewhere_shows_at_once(open_page, workspace, dataset):
    town = dataset(streets(1))
    send_streets(workspace, town, 1)
    app = open_page("review").text_input(key="reviewer").set_value("Reviewer A").run()
    assert not app.success
    give(Workspace.open(), town, "Reviewer A", "accept")
    assert "judged" in app.run().success[0].value


def test_a_session_lets_go_of_what_a_removed_widget_held():
    def page():
        import weakref

        import numpy as np
        import streamlit as st

        import blackspot.ui.state.widgets  # noqa: F401

        table, held = np.zeros(3), st.session_state.setdefault("held", [])
        held.append(weakref.ref(table))
        st.button(f"Run {len(held)}", on_click=table.sum)

    app = AppTest.from_function(page)
    for _ in range(5):
        app.run()
    gc.collect()
    assert [own() is not None for own in app.session_state["held"]] == [False, False, False, True, True]
