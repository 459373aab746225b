"""Streets and landmarks from OpenStreetMap's files, Geofabrik's shapefiles and a council's own."""

import bz2
import gzip
import io
import zipfile

import numpy as np
import osmium
import pyarrow as pa
import pyogrio
import pytest
import shapely

from blackspot.errors import FileError
from blackspot.ingest.reading.archives import File
from blackspot.layers.area import area_around
from blackspot.layers.osm import extracts
from blackspot.store.persistence.overlays import layers_of
from blackspot.store.queries import layers
from tests.layers.drawn import WARDS, added, at, box, geojson, line, on_earth, table
from tests.layers.extracts import town

NAN = np.nan


@pytest.fixture
def crashes(dataset):
    return dataset([at(100, 3), at(200, 100)])


def as_pbf(folder):
    with osmium.SimpleWriter(folder / "town.osm.pbf") as writer:
        for each in osmium.FileProcessor(osmium.io.FileBuffer(town(), "osm")):
            writer.add(each)
    return (folder / "town.osm.pbf").read_bytes()


def marks(version):
    found = layers.landmarks(version)
    return sorted(zip(found.kinds, found.names, strict=True))


def attributes(roads):
    return np.column_stack([roads.limit_kmh, roads.lanes, roads.one_way, roads.roundabout, roads.level])


@pytest.mark.parametrize("name", ["a.osm", "a.osm.pbf", "a.osm.bz2", "a.osm.gz", "ways first", "on disk"])
def test_an_extract_gives_the_roads_and_landmarks_near_the_crashes(workspace, crashes, tmp_path, monkeypatch, name):
    packed = {"a.osm": town(), "a.osm.bz2": bz2.compress(town()), "a.osm.gz": gzip.compress(town())}
    data = (packed | {"ways first": town(ways_first=True)}).get(name) or as_pbf(tmp_path)
    if name == "on disk":
        monkeypatch.setattr(extracts, "_MOST_BYTES_IN_MEMORY", 0)
    version = added(workspace, crashes, File(name, data))
    roads = layers.roads(version)
    assert list(roads.names) == ["High Street", "Mill Lane", "M1", "M1"]
    assert list(roads.numbers) == ["A58", "", "M1", "M1"]
    assert roads.length_m == pytest.approx([400, 300, 200, 100], abs=1)  # no line bridges the missing node
    expected = [[48.28, 2, 0, 0, 0], [30, NAN, -1, 0, -1], [NAN, NAN, 1, 0, 2], [NAN, NAN, 1, 0, 2]]
    np.testing.assert_allclose(attributes(roads), expected, atol=0.01)
    assert marks(version) == [("crossing", ""), ("neighbourhood", "Töölö"), ("school", "Hill School"), ("signals", "")]
    assert shapely.contains(layers.landmarks(version).shapes, on_earth(shapely.Point(75, 75))).sum() == 1
    assert {layer.credit for layer in version.overlay.layers} == {"© OpenStreetMap contributors"}


def test_a_stray_crash_adds_only_its_own_surroundings():
    area = area_around(np.array([-1.6, -1.5, -1.4, 0.0]), np.array([53.8, 53.8, 53.9, 51.5]))
    places = shapely.points([(-1.45, 53.85), (-1.39, 53.91), (0.01, 51.5), (-0.8, 52.6), (-1.3, 53.9)])
    assert area.touches(places).tolist() == [True, True, True, False, False]


ENTITIES = b'<?xml version="1.0"?><!DOCTYPE osm [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><osm version="0.6">&b;</osm>'


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda pbf: b"", "is empty"),
        (lambda pbf: b"<html>Not found</html>", "not OpenStreetMap data"),
        (lambda pbf: pbf[:-40], "cut short"),
        (lambda pbf: pbf[:200] + bytes(30) + pbf[230:], "damaged"),
        (lambda pbf: town(end=""), "cut short"),
        (lambda pbf: ENTITIES, "entities are not supported"),
        (lambda pbf: b'<osm version="0.6"/>', "holds no roads"),
        (lambda pbf: town().replace(b'lat="53', b'lat="43'), "no road within 2 km"),
        (lambda pbf: town(end="<remark> runtime error: Query timed out </remark></osm>"), "incomplete.*timed out"),
    ],
)
def test_a_bad_extract_is_refused_and_changes_nothing(workspace, crashes, tmp_path, spoil, message):
    before = added(workspace, crashes, File("good.osm", town())).overlay.layers
    with pytest.raises(FileError, match=message):
        added(workspace, crashes, File("bad.osm.pbf", spoil(as_pbf(tmp_path))))
    assert layers_of(workspace, crashes.version.dataset)[0] == before


@pytest.mark.parametrize(
    ("limit", "message"),
    [("MOST_BYTES", "limit for an extract"), ("MOST_WAYS", "over 2 roads"), ("MOST_LANDMARKS", "over 2 landmarks")],
)
def test_an_oversized_extract_is_refused(workspace, crashes, monkeypatch, limit, message):
    monkeypatch.setattr(extracts, limit, 2)
    with pytest.raises(FileError, match=message):
        added(workspace, crashes, File("a.osm", town()))


def geofabrik_zip(folder, cut=None):
    def write(theme, shapes, **cells):
        rows = pa.table({"osm_id": list(map(str, range(len(shapes)))), **cells, "g": shapely.to_wkb(on_earth(shapes))})
        about = {"geometry_name": "g", "geometry_type": shapes[0].geom_type, "crs": "EPSG:4326", "encoding": "UTF-8"}
        pyogrio.write_arrow(rows, folder / f"gis_osm_{theme}_free_1.shp", **about)

    folder.mkdir()
    lines = [shapely.LineString([(0, y), (300, y)]) for y in (0, 50, 100, 150, 90_000)]
    write(
        "roads",
        lines,
        fclass=["primary", "residential", "service", "footway", "primary"],
        name=["Yläkatu", None, None, None, "Far Road"],
        oneway=list("FTBBB"),
        maxspeed=[48, 0, 0, 0, 0],
        layer=[1, 0, 0, 0, 0],
        bridge=list("TFFFF"),
        tunnel=list("FTFFF"),
    )
    write("traffic", [shapely.Point(0, 0)] * 2, fclass=["traffic_signals", "fuel"], name=["", "Garage"])
    write("pois_a", [shapely.box(0, 0, 9, 9)] * 2, fclass=["school", "park"], name=["Hill School", "Park"])
    write("transport", [shapely.Point(9, 9)], fclass=["railway_station"], name=["Central"])
    write("waterways", lines[:1], fclass=["river"], name=["Aire"])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("README", "The files in this archive come from OpenStreetMap.")
        for path in folder.iterdir():
            archive.writestr(path.name, path.read_bytes()[: -50 if path.name == cut else None])
    return File("town-latest-free.shp.zip", packed.getvalue())


def test_geofabriks_shapefiles_give_roads_and_landmarks(workspace, crashes, tmp_path):
    with pytest.raises(FileError, match="cut short"):
        added(workspace, crashes, geofabrik_zip(tmp_path / "cut", "gis_osm_roads_free_1.dbf"))
    version = added(workspace, crashes, geofabrik_zip(tmp_path / "whole"))
    roads = layers.roads(version)
    assert (list(roads.names), list(roads.classes)) == (["Yläkatu", "", ""], ["primary", "residential", "service"])
    np.testing.assert_equal(attributes(roads), [[48, NAN, 1, NAN, 1], [NAN, NAN, -1, NAN, -1], [NAN, NAN, 0, NAN, 0]])
    assert marks(version) == [("school", "Hill School"), ("signals", ""), ("station", "Central")]
    assert "OpenStreetMap" in version.layer("roads").credit


def test_tags_that_gdal_packed_together_are_read(workspace, crashes):
    ring = line((0, 0), (9, 9), osm_id="1", highway="primary", other_tags='"junction"=>"roundabout","ref"=>"A1;A2"')
    others = line((0, 0), (0, 9), osm_id="2", highway="cycleway"), line((0, 0), (9, 0), osm_id="3", waterway="river")
    roads = layers.roads(added(workspace, crashes, geojson(ring, *others)))
    assert (list(roads.numbers), list(roads.roundabout), list(roads.one_way)) == (["A1 / A2"], [1], [1])


@pytest.mark.parametrize(("header", "limit"), [("Speed limit (mph)", 48.28), ("SPEED_KMH", 30), ("SpeedLimit", NAN)])
def test_a_councils_lines_give_only_what_they_say(workspace, crashes, header, limit):
    first = line((0, 0), (9, 9), roadNumber="A58", formOfWay="Roundabout", OneWay="T", **{header: 30})
    version = added(workspace, crashes, geojson(first, line((0, 0), (0, 9), formOfWay="Single Carriageway")))
    roads, layer = layers.roads(version), version.layer("roads")
    np.testing.assert_allclose(attributes(roads), [[limit, NAN, 1, 1, NAN], [NAN, NAN, NAN, 0, NAN]], atol=0.01)
    assert (list(roads.numbers), layer.credit, bool(layer.notes)) == (["A58", ""], "", np.isnan(limit))


def test_landmarks_replace_only_those_of_their_own_kinds(workspace, crashes):
    added(workspace, crashes, File("town.osm", town()))
    schools = geojson(box(0, 0, 90, 90, name="New School"), name="Primary schools.geojson")
    place = at(5, 5)
    pubs = table("name,lon,lat", f"The Swan,{place['longitude']},{place['latitude']}", name="police stations.csv")
    version = added(workspace, crashes, schools, pubs, WARDS)
    kept = [("crossing", ""), ("neighbourhood", "Töölö"), ("signals", "")]
    assert marks(version) == sorted([*kept, ("place", "The Swan"), ("school", "New School")])
    assert list(layers.areas(version).names) == ["West", "East"]
    assert version.layer("landmarks").credit == "© OpenStreetMap contributors"


def test_school_catchments_are_areas_unless_the_user_says_otherwise(workspace, crashes):
    file = geojson(box(0, 0, 900, 900, name="North"), box(0, 0, 700, -900, name="South"), name="schools.geojson")
    assert [layer.kind for layer in added(workspace, crashes, file).overlay.layers] == ["areas"]
    assert marks(added(workspace, crashes, file, kind="landmarks")) == [("school", "North"), ("school", "South")]
