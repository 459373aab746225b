"""One small synthetic table, written in each format by a library other than the one that reads it."""

import io
import json
import zipfile
from contextlib import nullcontext
from datetime import date, datetime, time

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyogrio.raw
import pyproj
import pytest
import shapely
import xlwt

from blackspot.errors import FileError
from blackspot.ingest.importer import import_files
from blackspot.ingest.reading import archives
from blackspot.ingest.reading.archives import File
from blackspot.ingest.reading.files import read_files
from tests.ingest.samples import column, set_aside, zipped

HEADER = ["Référence", "Date", "Heure", "Gravité", "Latitude", "Longitude"]
ROWS = [
    [202100000001, date(2021, 3, 4), time(8, 5), "Tué", 48.851, 2.351],
    [202100000002, date(2021, 3, 5), time(23, 59), "Blessé léger", 48.862, 2.362],
]


def check(workspace, *files):
    version = import_files(workspace, files, "test")
    assert column(version, "crash_id") == ["202100000001", "202100000002"]
    assert column(version, "date") == [row[1] for row in ROWS]
    assert column(version, "time") == ["08:05", "23:59"]
    assert column(version, "severity") == ["fatal", "slight"]
    assert column(version, "latitude") == pytest.approx([48.851, 48.862], abs=1e-6)
    assert column(version, "longitude") == pytest.approx([2.351, 2.362], abs=1e-6)
    return version


def xlsx(sheets, merged=(), cells=()):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for span in merged:
        sheet.merge_cells(span)
    for place, value in cells:
        sheet[place] = value
        sheet[place].number_format = "0.00"
    book.save(buffer)
    return File("a.xlsx", buffer.getvalue())


def xls(sheets):
    book, buffer = xlwt.Workbook(), io.BytesIO()
    styles = {date: xlwt.easyxf(num_format_str="dd/mm/yyyy"), time: xlwt.easyxf(num_format_str="hh:mm")}
    for title, rows in sheets.items():
        sheet = book.add_sheet(title)
        for i, row in enumerate(rows):
            for j, cell in enumerate(row):
                sheet.write(i, j, cell, styles.get(type(cell), xlwt.Style.default_style))
    book.save(buffer)
    return File("a.xls", buffer.getvalue())


def ods(sheets):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="odf") as writer:
        for title, rows in sheets.items():
            pd.DataFrame(rows, dtype=object).to_excel(writer, sheet_name=title, header=False, index=False)
    return File("a.ods", buffer.getvalue())


@pytest.mark.parametrize("write", [xlsx, xls, ods])
def test_workbooks_with_notes_titles_totals_and_a_sheet_a_period(workspace, write):
    def dressed(row):
        return [["Accidents corporels"], ["Édité le", "1 avril 2021"], [], HEADER, row, [], ["Total", 1]]

    version = check(workspace, write({"Notes": [["Lisez-moi"]], "A": dressed(ROWS[0]), "B": dressed(ROWS[1]), "C": []}))
    assert [entry[1:] for entry in set_aside(version)] == [(7, "It is a row of totals")] * 2


def test_a_crashs_cells_merged_over_its_people(workspace):
    rows = [["Ref", "Date", "Age", "Severity"], [1, date(2021, 3, 4), 20, "Slight"], [None, None, 30, "Fatal"]]
    version = import_files(workspace, [xlsx({"A": rows}, ["A2:A3", "B2:B3"])], "test")
    assert (column(version, "severity"), column(version, "age", "person")) == (["fatal"], [20, 30])


def test_a_header_of_two_rows(workspace):
    rows = [
        ["Registro de accidentes"],
        ["Expediente", "Fecha", "Muertos", None, "Heridos", None],
        [None, None, "Conductores", "Peatones", "Graves", "Leves"],
        [1, date(2021, 3, 4), 1, 1, 0, 0],
        [2, date(2021, 3, 5), 0, 0, 1, 0],
    ]
    version = import_files(workspace, [xlsx({"A": rows}, ["A1:F1", "A2:A3", "B2:B3", "C2:D2", "E2:F2"])], "test")
    assert (column(version, "severity"), column(version, "killed")) == (["fatal", "serious"], [2, 0])


@pytest.mark.parametrize("cell", [("XFD1048576", None), ("XFD1", " "), ("A90000", "Fin du rapport")])
def test_empty_ranges_are_ignored(workspace, cell):
    check(workspace, xlsx({"A": [HEADER, *ROWS]}, cells=[cell]))


@pytest.mark.parametrize("place", ["XFD1048576", "CA1048576"])
def test_a_lone_value_in_the_far_corner_is_named_before_it_fills_the_memory(place):
    with pytest.raises(FileError, match=r"stray value.*row 1,048,576"):
        read_files([xlsx({"A": [HEADER, *ROWS]}, cells=[(place, "x")])])


@pytest.mark.parametrize("value", ["", 'office:value-type="float" office:value="1"'])
def test_the_far_corner_of_an_ods_file(workspace, value):
    with zipfile.ZipFile(io.BytesIO(ods({"A": [HEADER, *ROWS]}).data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    empty = '<table:table-cell table:number-columns-repeated="80"/>'
    corner = (
        f'<table:table-row table:number-rows-repeated="1048570">{empty}</table:table-row>'
        f"<table:table-row>{empty}<table:table-cell {value}/></table:table-row></table:table>"
    )
    members["content.xml"] = members["content.xml"].replace(b"</table:table>", corner.encode())
    with pytest.raises(FileError, match="stray value") if value else nullcontext():
        check(workspace, zipped("a.ods", [File(*member) for member in members.items()]))


def parquet():
    buffer = io.BytesIO()
    table = pa.table(list(zip(*ROWS, strict=True)), names=HEADER).drop_columns(["Heure"])
    table = table.set_column(0, HEADER[0], table[0].cast(pa.float64()))  # as pandas saves a column with a gap
    moments = pa.array([datetime.combine(*row[1:3]) for row in ROWS])
    pyarrow.parquet.write_table(table.set_column(1, "Date", moments), buffer)
    return File("a.parquet", buffer.getvalue())


def test_parquet(workspace):
    check(workspace, parquet())


def map_file(folder, suffix, crs):
    x, y = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(*([r[i] for r in ROWS] for i in (5, 4)))
    fields = [np.array([str(row[i]) for row in ROWS], dtype=object) for i in range(4)]
    path = folder / f"map.{suffix}"
    pyogrio.raw.write(
        path,
        shapely.to_wkb(shapely.points(x, y)),
        fields,
        ["Ref", "Date", "Heure", "Gravite"],
        crs=crs,
        geometry_type="Point",
    )
    return path


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:2154"])
@pytest.mark.parametrize("suffix", ["geojson", "shp", "gpkg"])
def test_map_files(workspace, tmp_path, suffix, crs):
    check(workspace, map_file(tmp_path, suffix, crs))


def test_a_zipped_shapefile_and_one_that_lacks_a_part(workspace, tmp_path):
    parts = archives.from_disk([map_file(tmp_path, "shp", "EPSG:2154")])
    check(workspace, zipped("a.zip", parts))
    with pytest.raises(FileError, match=r"lacks its \.dbf"):
        read_files([part for part in parts if part.suffix != ".dbf"])
    unplaced = import_files(workspace, [part for part in parts if part.suffix != ".prj"], "unplaced")
    assert column(unplaced, "longitude") == [None, None]


def test_a_list_of_records_in_json(workspace):
    records = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    check(workspace, File("a.json", json.dumps(records, default=str).encode()))


def kml():
    def folder(row):
        data = "".join(f'<Data name="{h}"><value>{v}</value></Data>' for h, v in zip(HEADER[:3], row, strict=False))
        point = f"<Point><coordinates>{row[5]},{row[4]},0</coordinates></Point>"
        return (
            f"<Folder><name>{row[3]}</name><Placemark><ExtendedData>{data}</ExtendedData>{point}</Placemark></Folder>"
        )

    text = f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{"".join(map(folder, ROWS))}</Document></kml>'
    return File("a.kml", text.encode())


def test_kml_whose_folders_give_the_severity(workspace):
    check(workspace, kml())
    check(workspace, zipped("a.kmz", [kml()]))


def test_content_decides_and_not_the_name(workspace):
    check(workspace, File("a.csv", xlsx({"A": [HEADER, *ROWS]}).data))
    check(workspace, File("a.xls", "\n".join("\t".join(map(str, row)) for row in [HEADER, *ROWS]).encode()))


@pytest.mark.parametrize("share", [0.1, 0.6, 0.9])
@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods", "parquet", "kml", "geojson", "gpkg", "shp", "dbf"])
def test_a_file_cut_short_is_refused_by_name(workspace, tmp_path, kind, share):
    if kind in ("geojson", "gpkg", "shp", "dbf"):
        files = archives.from_disk([map_file(tmp_path, kind.replace("dbf", "shp"), "EPSG:4326")])
    else:
        books = {"xlsx": xlsx, "xls": xls, "ods": ods}
        files = [
            books[kind]({"A": [HEADER, *ROWS * 200]}) if kind in books else {"parquet": parquet, "kml": kml}[kind]()
        ]
    cut = [File(f.name, f.data[: int(len(f.data) * share)]) if f.suffix == f".{kind}" else f for f in files]
    with pytest.raises(FileError, match=r"(?:a|map)\.\w+ .*(?:damaged|cut short)"):
        import_files(workspace, cut, "test")
    assert workspace.latest("test") is None


def test_archives_past_the_limits():
    nested = File("a.csv", b"id,date\n")
    for depth in range(archives.DEEPEST_NESTING + 1):
        nested = zipped(f"{depth}.zip", [nested])
    with pytest.raises(FileError, match="nested"):
        read_files([nested])
    with pytest.raises(FileError, match="past the limit"):
        read_files([zipped("many.zip", [File(f"{i}.csv", b"x") for i in range(archives.MOST_FILES + 1)])])
    with pytest.raises(FileError, match="past the limit"):
        read_files([zipped("vast.zip", [File("a.csv", b"0" * 60_000_000)])])
