"""Large imports are read in pieces and kept on disk. Here the pieces are tiny, so that small files meet every seam."""

import errno
import gc
import gzip
import os
import random
import tempfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from blackspot.errors import FileError, WorkspaceError
from blackspot.ingest import identity, ledger, spill
from blackspot.ingest.excluded_rows import ORPHAN
from blackspot.ingest.importer import Options, import_files, plan_for
from blackspot.ingest.reading import archives, delimited, features, sheet
from blackspot.ingest.reading.archives import File
from blackspot.ingest.reading.files import read_files
from tests.ingest.samples import OWN_NAMES, load, text_files, zipped

ROADS = {
    "High St": "High St",
    '"Aragó, 5"': "Aragó, 5",
    '"two\nlines"': "two\nlines",
    '"a\r\n\r\nb"': "a\r\n\r\nb",
    '"the ""Côte"""': 'the "Côte"',
    " High St ": "High St",
}
GOOD = "id,date,road\n" + "".join(f"{i},2020-01-13,High St\n" for i in range(10))


@pytest.fixture
def on_disk(monkeypatch):
    monkeypatch.setattr(spill, "IN_MEMORY_BYTES", 0)
    monkeypatch.setattr(spill, "FILE_BYTES", 4096)
    monkeypatch.setattr(archives, "PIECE_BYTES", 100)
    monkeypatch.setattr(identity, "BATCH_ROWS", 7)


def table(version, name):
    return sorted(pq.read_table(version.table(name)).to_pylist(), key=repr)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("piece_bytes", [7, 33, 100])
def test_rows_keep_their_cells_and_lines_wherever_the_file_is_cut(monkeypatch, piece_bytes, encoding):
    monkeypatch.setattr(archives, "PIECE_BYTES", piece_bytes)
    chance, has_blanks = random.Random(piece_bytes), encoding == "cp1252"
    text, line, rows, ragged = "Crashes\r\nid,date,road\r\n", 3, {}, []
    for number in range(30):
        road, spare = chance.choice(list(ROADS)), ""
        if "\n" not in road and number > 3:
            spare = chance.choice(["", "", "", ",x", "" if has_blanks else ","])
        if spare == ",x":
            ragged.append(line)
        else:
            rows[line] = {"id": str(number), "date": "2020-01-13", "road": ROADS[road]}
        end = chance.choice(["\n", "\r\n", "\r", "\r\n\r\n" if has_blanks else "\n"])
        text += f"{number},2020-01-13,{road}{spare}{end}"
        line += road.count("\n") + (2 if len(end) == 4 else 1)
    read = delimited.read_delimited(File("a.csv", text.encode(encoding)), encoding=encoding, skip_ragged=True)
    assert [(int(line), read.cells(row)) for row, line in enumerate(read.lines)] == list(rows.items())
    assert [row.line for row in read.aside] == ragged


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        (b"11,2020-01-13,a,b\n12,2020-01-13,a\n", "line 12, has 4 cells"),
        (b'11,2020-01-13,"a\n' + b"12,2020-01-13,a\n" * 9, "line 12, opens a quote"),
        (b'11,2020-01-13,"a', "line 12, opens a quote"),
        (b"11,2020-0", "middle of line 12"),
        (b"11,2020-01-13,\xc3", "not valid utf-8"),
    ],
)
def test_a_fault_in_a_later_piece_is_found_at_its_line(on_disk, ending, message):
    with pytest.raises(FileError, match=message):
        read_files([File("a.csv", GOOD.encode() + ending)], encoding="utf-8")


def test_the_last_row_decides_how_all_the_dates_are_read(on_disk, workspace):
    version = load(workspace, crashes="id,date\n" + "".join(f"{i},01/02/2020\n" for i in range(30)) + "99,01/13/2020\n")
    assert {str(row["date"]) for row in table(version, "crash")} == {"2020-01-02", "2020-01-13"}


def test_an_import_through_the_disk_is_the_same_as_one_in_memory(request, workspace):
    def crashes(numbers):
        rows = (f"{i % 45},2020-01-{13 + i % 9},08:{i % 60:02},-1.5{i},53.8{i},Road {i % 7}\n" for i in numbers)
        return "id,date,time,longitude,latitude,road\n" + "".join(rows) + "Total,,,,,60\n"

    people = "id,vehicle,hurt,age\n" + "".join(
        f"0{i % 50},1,{('slight', 'fatal', '?!')[i % 3]},{i}\n" for i in range(90)
    )
    vehicles = "id,vehicle,type\n" + "".join(f"{i},1,{('car', 'bicycle')[i % 2]}\n" for i in range(45))
    early, late, *others = text_files(early=crashes(range(30)), late=crashes(range(25, 50)), p=people, v=vehicles)
    files = [File("early.csv.gz", gzip.compress(early.data)), late, zipped("others.zip", others)]
    options = Options(profile=OWN_NAMES, on_clash="replace")
    in_memory = import_files(workspace, files, "memory", options)
    request.getfixturevalue("on_disk")
    spilled = import_files(workspace, files, "disk", options)
    assert spilled.manifest == in_memory.manifest
    assert spilled.manifest.ledger.rows_read == 31 + 26 + 90 + 45
    for name in ("crash", "vehicle", "person", "kept", "set_aside", "unreadable"):
        assert table(spilled, name) == table(in_memory, name)


def test_parquet_goes_through_the_disk_too(on_disk, workspace, tmp_path):
    columns = {"id": [1, 2, None], "date": ["2020-01-13", None, "2020-01-15"], "cyclist": [True, None, False]}
    pq.write_table(pa.table(columns | {"tags": [["a"], [], None]}), tmp_path / "a.parquet", row_group_size=2)
    [read] = read_files([File("a.parquet", tmp_path / "a.parquet")], workspace=workspace).sheets
    assert read.cells(0) == {"id": "1", "date": "2020-01-13", "cyclist": "true", "tags": "['a']"}
    assert read.cells(2) == {"id": "", "date": "2020-01-15", "cyclist": "false", "tags": ""}


def test_rows_past_those_that_are_copied_keep_their_line_and_reason(monkeypatch, workspace):
    monkeypatch.setattr(ledger, "MOST_ROWS_COPIED", 2)
    monkeypatch.setattr(ledger, "_BATCH_ROWS", 3)
    version = load(workspace, crashes=GOOD, people="id,age,hurt\n" + "".join(f"{i},30,slight\n" for i in range(9, 19)))
    aside = {row["line"]: (row["source"], row["reason"], bool(row["cells"])) for row in table(version, "set_aside")}
    assert aside == {line: (1, ORPHAN, line < 5) for line in range(3, 12)}


def test_columns_go_to_the_workspace_and_nowhere_else_and_leave_nothing(on_disk, monkeypatch, workspace):
    folders, make = set(), tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **options: folders.add(options["dir"]) or make(**options))
    plan = plan_for(workspace, text_files(crashes=GOOD), "test", Options(profile=OWN_NAMES))
    assert folders == {workspace.root / "scratch"}
    del plan
    gc.collect()
    assert not list((workspace.root / "scratch").iterdir())


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), "cannot be written to"),
        (MemoryError(), "not enough memory"),
        (pa.ArrowException("Failed to launch worker thread"), "not enough memory"),
    ],
)
@pytest.mark.parametrize("writes", [0, 20, 45])
def test_running_out_of_disk_or_memory_is_explained_and_loses_nothing(
    on_disk, monkeypatch, workspace, fault, message, writes
):
    first, add, left = load(workspace, crashes=GOOD), spill._MappedFile.add, iter(range(writes))

    def failing(file, buffer):
        if next(left, None) is None:
            raise fault
        return add(file, buffer)

    monkeypatch.setattr(spill._MappedFile, "add", failing)
    with pytest.raises(WorkspaceError, match=message):
        import_files(workspace, [zipped("a.zip", text_files(a=GOOD))], "test", Options(profile=OWN_NAMES))
    assert workspace.history("test") == [first]


@pytest.mark.parametrize(
    ("module", "limit", "files", "message"),
    [
        (sheet, "MOST_ROWS", text_files(a=GOOD), "more than 9 rows"),
        (sheet, "MOST_ROWS", text_files(a=GOOD[:113], b=GOOD[:133]), "more than 9 rows"),
        (delimited, "MOST_ODD_ROWS", text_files(a=GOOD + GOOD[13:] + "1,2,3,\n" * 10), "from line 22 on"),
        (delimited, "MOST_COLUMN_BYTES", text_files(a=GOOD), "text in its column “id”"),
        (features, "MOST_JSON_BYTES", [File("a.json", b'[{"id": 1234}]')], "save its records as CSV"),
        (archives, "MOST_BYTES_AT_ONCE", [File("a.parquet", b"PAR1" * 9)], "save its records as CSV"),
    ],
)
def test_past_a_limit_the_files_are_refused(monkeypatch, module, limit, files, message):
    monkeypatch.setattr(module, limit, 9)
    with pytest.raises(FileError, match=message):
        read_files(files)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_line_break_in_a_cell_is_found_wherever_the_parser_shares_out_its_work(monkeypatch, end):
    monkeypatch.setattr(delimited, "LONGEST_ROW_BYTES", 32)
    for position in range(20):
        roads = ["High St"] * position + [f"Mill{end}a,b"] + ["High St"] * 20
        text = end.join(["id,date,road,area", *(f'{i},2020-01-13,"{road}",x' for i, road in enumerate(roads))])
        read = delimited.read_delimited(File("a.csv", text.encode()))
        assert read.columns["road"].to_pylist() == roads
        assert read.lines.tolist() == [i + 2 + (i > position) for i in range(len(roads))]
