"""CSV and TSV. Every cell is read as text with an explicit dialect, and every line is accounted for."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from blackspot.errors import FileError
from blackspot.ingest import columns
from blackspot.ingest.reading.decoding import as_utf8
from blackspot.ingest.reading.sheet import (
    NotATableError,
    RaggedRow,
    Sheet,
    check_width,
    find_header,
    make_sheet,
    why_not_a_record,
)
from blackspot.ingest.vocabulary import fields_for_header

SEPARATORS = "\t;|,"  # a tie goes to the earlier: commas also occur inside numbers
LONGEST_ROW_BYTES = 1 << 20
_SAMPLE_BYTES = 100_000
_LINE_END = r"\r\n|\r|\n"


@dataclass(frozen=True)
class _Layout:
    separator: str
    header: list[str]
    header_lines: int  # up to and including the header
    width: int


def read_delimited(name: str, data: bytes, *, encoding: str | None = None, skip_ragged: bool = False) -> Sheet:
    data, encoding = as_utf8(name, data, encoding)
    layout = _layout(name, data)
    spaced, tight = (f'{layout.separator}{space}"'.encode() for space in (" ", ""))
    if data.count(spaced, 0, _SAMPLE_BYTES) > data.count(tight, 0, _SAMPLE_BYTES):
        data = data.replace(spaced, tight)  # Arrow takes a quote after a space for part of the text
    try:
        return replace(_read(name, data, layout, skip_ragged), encoding=encoding)
    except FileError as error:
        if not any(map(fields_for_header, layout.header)):
            raise NotATableError(str(error), header=layout.header) from error
        raise


def _layout(name: str, data: bytes) -> _Layout:
    """The separator under which a header is found and most rows are equally wide."""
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
        if (position := find_header(rows)) is None:
            continue
        widths = Counter(len(row) for row in rows[position:] if any(row))
        [(width, agreeing)] = widths.most_common(1)
        header = rows[position]
        while not header[-1].strip() and len(header) > width:
            header.pop()
        known = sum(1 for cell in header if fields_for_header(cell[:100]))
        layout = _Layout(separator, header, numbered[position][1], max(width, len(header)))
        found.append(((known, agreeing * min(width, len(header))), layout))
    if not found:
        raise NotATableError(
            f"{name} has no header row with columns separated by commas, semicolons, tabs or bars. "
            "Check that it is a table, and that its first row names the columns.",
            is_suspect=bool(re.search(r"\d[,;\t|]|[,;\t|]\d", sample)),
        )
    layout = max(found, key=lambda candidate: candidate[0])[1]
    check_width(name, layout.width)
    return layout


def _read(name: str, data: bytes, layout: _Layout, skip_ragged: bool) -> Sheet:
    line_ends = list(islice(re.finditer(_LINE_END.encode(), data), layout.header_lines))
    body = pa.py_buffer(data)[line_ends[-1].end() if len(line_ends) == layout.header_lines else len(data) :]
    table, odd = _parse(name, body, layout)
    is_odd = np.zeros(table.num_rows + len(odd), dtype=bool)
    is_odd[list(odd)] = True
    breaks = np.zeros(len(is_odd), dtype=np.int64)
    breaks[is_odd] = [len(re.findall(_LINE_END, text)) for text in odd.values()]
    spanning = {i: column for i, column in enumerate(table.columns) if _has_line_break(column)} if b'"' in data else {}
    for column in spanning.values():
        breaks[~is_odd] += pc.count_substring_regex(column, _LINE_END).to_numpy()
    lines = layout.header_lines + 1 + np.arange(len(is_odd)) + np.cumsum(breaks) - breaks
    odd_lines = {int(lines[row]): text for row, text in odd.items()}
    _check_quotes(name, layout, spanning, lines[~is_odd], odd_lines)
    if len(lines) and not breaks[-1] and _ends_inside_quotes(data, layout.separator):
        raise _unclosed_quote(name, int(lines[-1]))

    unfinished_line = int(lines[-1]) if odd and not data.endswith((b"\n", b"\r")) else 0
    mended, ragged = _mend(name, layout, table, odd_lines, skip_ragged, unfinished_line)
    lines = lines[~is_odd]
    if mended:
        extra = pa.table(list(zip(*mended.values(), strict=True)), schema=table.schema)
        lines = np.append(lines, list(mended))
        table, lines = pa.concat_tables([table, extra]).take(np.argsort(lines)), np.sort(lines)
    cells = columns.in_parallel(columns.text_column, table.columns)
    for column in cells[len(layout.header) :]:
        if column.null_count < len(column):
            raise _ragged(name, int(lines[columns.filled(column)][0]), layout.width, len(layout.header))
    return make_sheet(name, layout.header, cells[: len(layout.header)], lines, ragged)


def _parse(name: str, body: pa.Buffer, layout: _Layout, *, threads: bool = True) -> tuple[pa.Table, dict[int, str]]:
    """The rows of the usual width, and the text of the others by their position among all rows."""
    names = [str(position) for position in range(layout.width)]
    if not body.size:
        return pa.table({name: pa.array([], pa.string()) for name in names}), {}
    odd: dict[int, str] = {}

    def keep(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=threads, block_size=4 * LONGEST_ROW_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=None if threads else keep,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if threads:  # only a single thread knows the number of a row
            return _parse(name, body, layout, threads=False)
        raise FileError(
            f'{name} has a row of several megabytes, which usually means a quote (") that is never closed. '
            "Close or remove it, or export the file again."
        ) from error
    return table, odd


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
    last_line = re.split(_LINE_END, data[-LONGEST_ROW_BYTES:].decode(errors="ignore").rstrip("\r\n"))[-1]
    return last_line.count('"') % 2 == 1 and bool(re.search(rf'(?:^|[{separator}])"[^"]*$', last_line))


def _mend(
    name: str, layout: _Layout, table: pa.Table, odd: dict[int, str], skip_ragged: bool, unfinished_line: int
) -> tuple[dict[int, list[str]], list[RaggedRow]]:
    """Rows of another width are taken only where no cell can have slipped into the wrong column."""
    mended, aside = {}, []
    width = len(layout.header)
    for line, text in odd.items():
        cells = next(csv.reader([text[:100_000].replace("\0", " ")], delimiter=layout.separator), [])
        if not any(cell.strip() for cell in cells):
            continue
        reason = why_not_a_record(cells, layout.header)
        if len(cells) >= width and not any(cell.strip() for cell in cells[width:]) and _lines_up(cells, table, width):
            mended[line] = (cells + [""] * layout.width)[: layout.width]
        elif reason:
            aside.append((line, reason, cells))
        elif skip_ragged:
            aside.append((line, f"It has {len(cells)} cells, and the header has {width}", cells))
        elif line == unfinished_line and len(cells) < width:
            raise FileError(
                f"{name} is cut short: it ends in the middle of line {line:,}. Export or download it again."
            )
        else:
            raise _ragged(name, line, len(cells), width)
    return mended, aside


def _lines_up(cells: list[str], table: pa.Table, width: int) -> bool:
    """A spare separator at the end of a row is harmless, unless rows usually end in an empty cell anyway."""
    return len(cells) == width or not pc.any(pc.equal(table.column(width - 1)[:1000], ""), min_count=0).as_py()


def _ragged(name: str, line: int, cells: int, width: int) -> FileError:
    return FileError(
        f"{name}, line {line:,}, has {cells} cells, but the header has {width} columns, so its values may be in the "
        "wrong columns. Correct the line, or set such rows aside with --skip-ragged."
    )


def _unclosed_quote(name: str, line: int) -> FileError:
    return FileError(
        f'{name}, line {line:,}, opens a quote (") that is not closed, or the file is cut short there. '
        "Close or remove the quote, or export the file again."
    )
