"""CSV and TSV. Every cell is read as text with an explicit dialect, and every line is accounted for."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from blackspot.errors import FileError
from blackspot.ingest import columns
from blackspot.ingest.reading.archives import File
from blackspot.ingest.reading.decoding import as_utf8
from blackspot.ingest.reading.heading import are_numbered, find_heading, numbered_headers
from blackspot.ingest.reading.sheet import (
    NotATableError,
    RaggedRow,
    Sheet,
    check_length,
    check_width,
    make_sheet,
    why_not_a_record,
)
from blackspot.ingest.spill import Spill
from blackspot.ingest.vocabulary import fields_for_header

SEPARATORS = "\t;|,"  # a tie goes to the earlier: commas also occur inside numbers
LONGEST_ROW_BYTES = 1 << 20
MOST_COLUMN_BYTES = 2 * 10**9  # what one Arrow array of text can hold
MOST_ODD_ROWS = 500_000  # each is looked at alone, and kept whole until the file is read
_SAMPLE_BYTES = 100_000
_LINE_END = r"\r\n|\r|\n"


@dataclass(frozen=True)
class _Layout:
    separator: str
    header: list[str]
    header_lines: int  # before the first record
    width: int
    title: str


@dataclass(frozen=True)
class _Batch:
    """The rows of the usual width with their lines, and the text of the others by line."""

    table: pa.Table
    lines: NDArray[np.int64]
    odd: dict[int, str]
    unfinished_line: int


class _BrokenTableError(FileError):
    """Rows that do not fit the header."""


def read_delimited(
    file: File,
    *,
    encoding: str | None = None,
    skip_ragged: bool = False,
    no_header: bool = False,
    spill: Spill | None = None,
) -> Sheet:
    pieces, encoding = as_utf8(file, encoding)
    first: list[bytes] = []
    while sum(map(len, first)) < _SAMPLE_BYTES and (piece := next(pieces, None)) is not None:
        first.append(piece)
    opening = b"".join(first)
    layout = _layout(file.name, opening, no_header)
    line_ends = list(islice(re.finditer(_LINE_END.encode(), opening), layout.header_lines))
    start = max((end.end() for end in line_ends), default=0) if len(line_ends) == layout.header_lines else len(opening)
    for i, piece in enumerate(first):
        first[i], start = piece[start:], max(0, start - len(piece))
    spaced, tight = (opening.count(f'{layout.separator}{gap}"'.encode(), 0, _SAMPLE_BYTES) for gap in (" ", ""))
    batches = _batches(file.name, chain(first, pieces), layout, is_spaced=spaced > tight)
    try:
        sheet = _read(file.name, batches, layout, skip_ragged, spill or Spill())
        return replace(sheet, encoding=encoding, title=layout.title)
    except _BrokenTableError as error:
        if not any(map(fields_for_header, layout.header)) and not are_numbered(layout.header):
            raise NotATableError(str(error), header=layout.header) from error
        raise


def _layout(name: str, data: bytes, no_header: bool) -> _Layout:
    """The separator under which a table is found and most rows are equally wide."""
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore").replace("\0", " ")
    if re.match(r"\s*<(?:\?xml|!doctype|html|table)", sample, re.IGNORECASE):
        raise NotATableError(
            f"{name} is a web page or XML, not a table. Open it and save it as CSV or xlsx.", is_suspect=True
        )
    found = []
    for separator in SEPARATORS:
        reader = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
        numbered = [(row, reader.line_num) for row in islice(reader, 200)]
        rows = [row for row, _ in numbered]
        if (heading := find_heading(rows, no_header=no_header)) is None:
            continue
        position = heading.row
        widths = Counter(len(row) for row in rows[position:] if any(row))
        [(width, agreeing)] = widths.most_common(1)
        header = numbered_headers(width) if heading.is_record else rows[position]
        while not header[-1].strip() and len(header) > width:
            header.pop()
        known = sum(1 for cell in header if fields_for_header(cell[:100]))
        lines_before = [0, *(line for _, line in numbered)][position + (not heading.is_record)]
        title = " ".join(cell for row in rows[:position] for cell in row if cell)
        layout = _Layout(separator, header, lines_before, max(width, len(header)), title)
        found.append(((known, agreeing * min(width, len(header))), layout))
    if not found:
        raise NotATableError(
            f"{name} has no header row with columns separated by commas, semicolons, tabs or bars. "
            "Check that it is a table. If its first row is a record, use --no-header.",
            is_suspect=bool(re.search(r"\d[,;\t|]|[,;\t|]\d", sample)),
        )
    layout = max(found, key=lambda candidate: candidate[0])[1]
    check_width(name, layout.width)
    return layout


def _read(name: str, batches: Iterator[_Batch], layout: _Layout, skip_ragged: bool, spill: Spill) -> Sheet:
    passing, width = spill.another(), len(layout.header)
    held: list[list[pa.DictionaryArray]] = []
    numbers: list[NDArray[np.int64]] = []
    odd: dict[int, str] = {}
    last_cells: list[str] = []
    unfinished_line = 0

    def hold(table: pa.Table, lines: NDArray[np.int64]) -> None:
        held.append(columns.in_parallel(lambda cells: passing.column(columns.encoded_batch(cells)), table.columns))
        numbers.append(passing.numbers(lines))
        check_length(sum(map(len, numbers)))

    for batch in batches:
        hold(batch.table, batch.lines)
        last_cells += batch.table.column(width - 1)[: 1000 - len(last_cells)].to_pylist()
        odd |= batch.odd
        unfinished_line = batch.unfinished_line
        if len(odd) > MOST_ODD_ROWS:
            raise _BrokenTableError(
                f"{name} has more than {MOST_ODD_ROWS:,} rows that are wider or narrower than its first ones, from "
                f"line {min(odd):,} on. If it is several files in one, import them as they were."
            )
    for title, own in zip(layout.header, zip(*held, strict=True), strict=False):
        if sum(batch.dictionary.nbytes for batch in own) > MOST_COLUMN_BYTES:
            raise FileError(f"{name} has more than 2 GB of text in its column “{title}”. Remove it, or split the file.")
    mended, ragged = _mend(name, layout, odd, skip_ragged, unfinished_line, ends_empty="" in last_cells)
    if mended:
        hold(pa.table(list(zip(*mended.values(), strict=True)), names=_names(layout)), np.array(list(mended), np.int64))
    lines = np.concatenate(numbers)
    order = np.argsort(lines, kind="stable") if mended else None
    lines = spill.numbers(lines if order is None else lines[order])

    def whole(batches: tuple[pa.DictionaryArray, ...]) -> columns.Text:
        column = columns.from_batches(batches)
        return spill.column(column if order is None else column.take(order))

    cells = columns.in_parallel(whole, zip(*held, strict=True))
    for column in cells[width:]:
        if column.null_count < len(column):
            raise _ragged(name, int(lines[columns.filled(column)][0]), layout.width, width)
    return make_sheet(name, layout.header, cells[:width], lines, ragged, spill)


def _batches(name: str, pieces: Iterator[bytes], layout: _Layout, *, is_spaced: bool) -> Iterator[_Batch]:
    """Only the parser can tell whether a line ends its row, so each batch leaves its last row to the next."""
    data, line, is_plain = b"", layout.header_lines + 1, True
    for piece, following in pairwise(chain(pieces, [None])):
        data += piece or b""
        if is_spaced:  # Arrow takes a quote after a space for part of the text
            data = data.replace(f'{layout.separator} "'.encode(), f'{layout.separator}"'.encode())
        is_last = following is None
        end = len(data) if is_last else _line_end_before(data, len(data))
        while not is_last and end and data[end - 1] in b"\r\n":
            end -= 1
        body = pa.py_buffer(data)[:end]
        plain = _parse_plain(body, layout, has_returns=b"\r" in data) if is_plain else None
        is_plain = plain is not None  # a file that has one odd row is likely to have more
        table, odd = _parse(name, body, layout) if plain is None else (plain, {})
        is_odd = np.zeros(table.num_rows + len(odd), dtype=bool)
        is_odd[list(odd)] = True
        breaks = np.zeros(len(is_odd), dtype=np.int64)
        breaks[is_odd] = [len(re.findall(_LINE_END, text)) for text in odd.values()]
        spanning = {i: cells for i, cells in enumerate(table.columns) if not is_plain and _has_line_break(cells)}
        for column in spanning.values():
            breaks[~is_odd] += pc.count_substring_regex(column, _LINE_END).to_numpy()
        lines = line + np.arange(len(is_odd)) + np.cumsum(breaks) - breaks
        unfinished_line = int(lines[-1]) if is_last and odd and not data.endswith((b"\n", b"\r")) else 0
        if not is_last and len(lines):
            for _ in range(breaks[-1] + 1):
                end = _line_end_before(data, end)
            if len(lines) > 1:
                data = data[end + 1 + data.startswith(b"\r\n", end) :]
            line, lines, is_odd = int(lines[-1]), lines[:-1], is_odd[:-1]
        usual, odd_lines = lines[~is_odd], {int(lines[row]): text for row, text in odd.items() if row < len(lines)}
        _check_quotes(name, layout, {i: cells[: len(usual)] for i, cells in spanning.items()}, usual, odd_lines)
        if is_last and len(lines) and not breaks[-1] and _ends_inside_quotes(data, layout.separator):
            raise _unclosed_quote(name, int(lines[-1]))
        if not is_last and len(data) > 8 * LONGEST_ROW_BYTES:
            raise _endless_row(name)
        yield _Batch(table[: len(usual)], usual, odd_lines, unfinished_line)


def _line_end_before(data: bytes, position: int) -> int:
    """Where the last one starts; 0 if there is none."""
    newline = data.rfind(b"\n", 0, position)
    found = max(newline, data.rfind(b"\r", max(newline, 0), position), 0)
    return found - 1 if found and data.startswith(b"\r\n", found - 1) else found


def _names(layout: _Layout) -> list[str]:
    return [str(position) for position in range(layout.width)]


def _parse_plain(body: pa.Buffer, layout: _Layout, *, has_returns: bool) -> pa.Table | None:
    """The rows, if each line is one of the usual width. Arrow then need not follow the quotes to share out the work."""
    try:
        table = _arrow_table(body, layout, threads=True, newlines_in_values=False)
    except pa.ArrowInvalid:
        return None
    text = np.frombuffer(body, np.uint8)
    lines = 1 + np.count_nonzero(text[:-1] == ord("\n"))
    if has_returns:
        lines += np.count_nonzero(text[np.flatnonzero(text[:-1] == ord("\r")) + 1] != ord("\n"))
    return table if table.num_rows == lines else None


def _parse(name: str, body: pa.Buffer, layout: _Layout, *, threads: bool = True) -> tuple[pa.Table, dict[int, str]]:
    """The rows of the usual width, and the text of the others by their position among all rows."""
    if not body.size:
        return pa.table({name: pa.array([], pa.string()) for name in _names(layout)}), {}
    odd: dict[int, str] = {}

    def keep(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    try:
        handler = None if threads else keep
        table = _arrow_table(body, layout, threads=threads, newlines_in_values=True, invalid_row_handler=handler)
    except pa.ArrowInvalid as error:
        if threads:  # only a single thread knows the number of a row
            return _parse(name, body, layout, threads=False)
        raise _endless_row(name) from error
    return table, odd


def _arrow_table(body: pa.Buffer, layout: _Layout, *, threads: bool, **parsing: object) -> pa.Table:
    names = _names(layout)
    return pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=threads, block_size=4 * LONGEST_ROW_BYTES),
        pyarrow.csv.ParseOptions(delimiter=layout.separator, ignore_empty_lines=False, **parsing),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )


def _has_line_break(column: pa.ChunkedArray) -> bool:
    texts = (chunk.buffers()[2].to_pybytes() for chunk in column.chunks if chunk.buffers()[2])
    return any(b"\n" in text or b"\r" in text for text in texts)


def _check_quotes(
    name: str, layout: _Layout, spanning: dict[int, pa.ChunkedArray], lines: NDArray[np.int64], odd: dict[int, str]
) -> None:
    """An unclosed quote swallows what follows it, up to the next quote.

    That shows as a cell that holds a whole row, or else exactly the end of one row and the start of the next.
    """
    text, separator = rf"[^\r\n{layout.separator}]*", f"[{layout.separator}]"
    whole_row = rf"[\r\n](?:{text}{separator}){{{min(layout.width - 1, 30)}}}"
    suspects = [line for line, row in odd.items() if re.search(r"[\r\n].", row, re.DOTALL) or row.count('"') % 2]
    for position, column in spanning.items():
        end, start = (f"(?:{text}{separator}){{{cells}}}{text}" for cells in (layout.width - 1 - position, position))
        swallowed = pc.match_substring_regex(column, rf"{whole_row}|^{end}[\r\n]+{start}$")
        suspects += lines[swallowed.to_numpy()][:1].tolist()
    if suspects:
        raise _unclosed_quote(name, min(suspects))


def _ends_inside_quotes(data: bytes, separator: str) -> bool:
    tail = data[-LONGEST_ROW_BYTES:].rstrip(b"\r\n")
    last_line = tail[max(tail.rfind(b"\n"), tail.rfind(b"\r")) + 1 :].decode(errors="ignore")
    return last_line.count('"') % 2 == 1 and bool(re.search(rf'(?:^|[{separator}])"[^"]*$', last_line))


def _mend(
    name: str, layout: _Layout, odd: dict[int, str], skip_ragged: bool, unfinished_line: int, *, ends_empty: bool
) -> tuple[dict[int, list[str]], list[RaggedRow]]:
    """Rows of another width are taken only where no cell can have slipped into the wrong column."""
    mended, aside = {}, []
    width = len(layout.header)
    for line, text in odd.items():
        cells = next(csv.reader([text[:100_000].replace("\0", " ")], delimiter=layout.separator), [])
        if not any(cell.strip() for cell in cells):
            continue
        reason = why_not_a_record(cells, layout.header)
        # A spare separator at the end of a row is harmless, unless rows usually end in an empty cell anyway.
        if len(cells) == width or (len(cells) > width and not ends_empty and not any(map(str.strip, cells[width:]))):
            mended[line] = (cells + [""] * layout.width)[: layout.width]
        elif reason:
            aside.append((line, reason, cells))
        elif skip_ragged:
            aside.append((line, f"It has {len(cells)} cells, and the header has {width}", cells))
        elif line == unfinished_line and len(cells) < width:
            raise _BrokenTableError(
                f"{name} is cut short: it ends in the middle of line {line:,}. Export or download it again."
            )
        else:
            raise _ragged(name, line, len(cells), width)
    return mended, aside


def _endless_row(name: str) -> FileError:
    return _BrokenTableError(
        f'{name} has a row of several megabytes, which usually means a quote (") that is never closed. '
        "Close or remove it, or export the file again."
    )


def _ragged(name: str, line: int, cells: int, width: int) -> FileError:
    return _BrokenTableError(
        f"{name}, line {line:,}, has {cells} cells, but the header has {width} columns, so its values may be in the "
        "wrong columns. Correct the line, or set such rows aside with --skip-ragged."
    )


def _unclosed_quote(name: str, line: int) -> FileError:
    return _BrokenTableError(
        f'{name}, line {line:,}, opens a quote (") that is not closed, or the file is cut short there. '
        "Close or remove the quote, or export the file again."
    )
