"""A sheet: one table of text, with its header found and the rows that are not records marked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from blackspot.errors import FileError
from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.spill import Spill
from blackspot.ingest.vocabulary import word_list
from blackspot.records.spelling import folded, words

MOST_COLUMNS = 1000
MOST_ROWS = 60_000_000
# What a ragged row's cells are called where they lie under no header.
SPARE_CELL = "Spare cell"
RaggedRow = tuple[int, str, list[str]]  # its line, why it is set aside, and its cells
_STAMP = re.compile(r"\b\d{1,4}([-/.])\d\d?\1\d{2,4}\b|\b\d\d?:\d\d:\d\d")
_DATE_OR_TIME = re.compile(r"\d[-/:]\d|\d\.\d+\.\d|\d[-/ ][^\W\d_]{3,9}[-/ ]\d")


class NotATableError(FileError):
    """The file holds no table. That is no fault in a read-me beside the records.

    It `is_suspect` when a failed export or download would look the same, so that a table's name on it is a fault.
    `header` is given when it might be a broken table whose headers only a profile knows.
    """

    def __init__(self, message: str, *, is_suspect: bool = False, header: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.is_suspect = is_suspect
        self.header = header


@dataclass(frozen=True)
class AsideRow:
    """A row that is not read as a record, with its `cells` by header. If it `is_ragged`, they may be misaligned."""

    line: int
    reason: str
    cells: dict[str, str]
    is_ragged: bool = False


@dataclass(frozen=True, eq=False)
class Sheet:
    """One table of text from a file.

    `crs` is set when the file itself says what system its geometry is in. `spill` keeps its columns. `unquotable` are
    cells that may name someone, which `cells` gives as empty. `title` is the text above the table.
    """

    name: str
    columns: dict[str, Text]
    lines: NDArray[np.int64]
    aside: tuple[AsideRow, ...] = ()
    crs: str | None = None
    sha256: str = ""
    encoding: str = field(default="", compare=False)
    spill: Spill = field(default_factory=Spill)
    unquotable: frozenset[str] = frozenset()
    title: str = field(default="", compare=False)

    def __len__(self) -> int:
        return len(self.lines)

    def cells(self, row: int) -> dict[str, str]:
        found = {header: column[row].as_py() or "" for header, column in self.columns.items()}
        return {header: "" if cell in self.unquotable else cell for header, cell in found.items()}

    def likeness(self, other: "Sheet") -> float:
        """The share of two sheets' headers that both have."""
        own, others = ({*map(folded, sheet.columns)} for sheet in (self, other))
        return len(own & others) / len(own | others)

    def rows(self, chosen: NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        kept = {header: self.spill.column(columns.rows_of(column, chosen)) for header, column in self.columns.items()}
        return replace(self, columns=kept, lines=self.spill.numbers(self.lines[chosen]))


def make_sheet(
    name: str,
    header: Sequence[str],
    cells: Sequence[Text],
    lines: NDArray[np.int64],
    ragged: Sequence[RaggedRow] = (),
    spill: Spill | None = None,
) -> Sheet:
    """Name the columns, drop blank rows, and set aside titles, notes and totals that stand among the records."""
    check_width(name, len(header))
    titles = _titles(header, cells)
    named = {title: cells[position] for position, title in titles.items()}
    slipped = tuple(AsideRow(line, reason, _by_title(own, titles), is_ragged=True) for line, reason, own in ragged)
    sheet = Sheet(name, named, lines, slipped, spill=spill or Spill())
    if not named or not len(lines):
        return sheet
    sizes = sum((columns.filled(column) for column in named.values()), start=np.zeros(len(lines), np.int16))
    present = np.flatnonzero(sizes)
    suspect = sizes == 1
    for title, column in list(named.items())[:2]:
        suspect |= columns.matching(column, _total_pattern(title))
    edges = {*present[:1], *present[-5:]} if len(present) > 1 else set()
    numeric = bool(len(present)) and any(map(_has_digit, sheet.cells(int(present[len(present) // 2])).values()))
    aside = []
    for row in sorted({*np.flatnonzero(suspect)[:100_000], *edges}):
        found = sheet.cells(int(row))
        reason = why_not_a_record(list(found.values()), list(named))
        if reason is None and row in edges:
            reason = _why_not_at_the_edge(sheet, list(found.values()), numeric=numeric, last=row == present[-1])
        if reason:
            aside.append(AsideRow(int(lines[row]), reason, found))
            sizes[row] = 0
    return replace(sheet if sizes.all() else sheet.rows(sizes > 0), aside=(*aside, *slipped))


def _by_title(cells: list[str], titles: dict[int, str]) -> dict[str, str]:
    found = {
        titles.get(i, f"{SPARE_CELL} {i + 1}"): cell.strip()
        for i, cell in enumerate(cells[:MOST_COLUMNS])
        if cell.strip()
    }
    return dict.fromkeys(titles.values(), "") | found


def check_width(name: str, width: int) -> None:
    if width > MOST_COLUMNS:
        raise FileError(f"{name} has {width:,} columns, and the limit is {MOST_COLUMNS:,}. Remove those not needed.")


def check_length(rows: int) -> None:
    if rows > MOST_ROWS:
        raise FileError(
            f"The files have more than {MOST_ROWS:,} rows, which is the limit for one import. "
            "Import some years, then append the rest."
        )


def why_not_a_record(cells: Sequence[str], header: Sequence[str]) -> str | None:
    present = [cell.strip() for cell in cells if cell.strip()]
    if not present:
        return None
    if sum(folded(a) == folded(b) for a, b in zip(cells, header, strict=False) if a) >= max(2, 0.8 * len(present)):
        return "It repeats the header"
    opening = words(present[0])
    only_sums = not any(_DATE_OR_TIME.search(cell) for cell in present[1:])
    if only_sums and any("".join(opening[:n]) in word_list("total") for n in (1, 2)):
        return "It is a row of totals"
    is_prose = not _has_digit(present[0]) or re.search(r"[^\W\d_]{3,}:? ", present[0])
    if (len(present) == 1 and len(header) > 2 and is_prose) or (
        present[0].startswith("# ") and len(cells) < len(header)
    ):
        return "It is a note, not a record"
    return None


def _why_not_at_the_edge(sheet: Sheet, cells: list[str], *, numeric: bool, last: bool) -> str | None:
    """Rows that are only suspect at the very top or bottom: units under the header, and sums with no label."""
    present = [cell for cell in cells if cell]
    unique = (  # a generator, since it scans whole columns and is seldom needed
        columns.counts(column)[column.dictionary.index(cell).as_py()] == 1
        for cell, column in zip(cells, sheet.columns.values(), strict=True)
        if cell
    )
    bracketed = all(cell[0] in "([" for cell in present)
    if bracketed or (numeric and not any(map(_has_digit, present)) and (any(unique) or len(present) <= len(cells) / 2)):
        return "It is a note, not a record"
    if not last:
        return None
    paired = list(zip(cells, sheet.columns.values(), strict=True))
    is_sparse = len(present) <= len(cells) / 2
    lacks_the_usual = any(not cell and column.null_count <= len(sheet) / 20 + 1 for cell, column in paired)
    if all(re.fullmatch(r"[\d.,]+", cell) for cell in present):
        lacks_the_first = is_sparse and not cells[0] and paired[0][1].null_count < len(sheet) / 2
        sums = sum(_is_the_sum(cell, column) for cell, column in paired) if lacks_the_usual else 0
        if lacks_the_first or sums >= len(present) / 2:
            return "It is a row of totals"
    if is_sparse and lacks_the_usual and any(_is_a_lone_date(cell, column) for cell, column in paired):
        return "It is the date of the export, not a record"
    return None


def _is_the_sum(cell: str, column: Text) -> bool:
    """Whether a cell is the total of the others in its column, of which at least two count something."""
    if not cell.isdecimal() or len(column.dictionary) > 1000:
        return False
    numbers = np.array([float(text) if text.isdecimal() else 0 for text in column.dictionary.to_pylist()])
    rows = columns.counts(column)
    return bool(rows[numbers > 0].sum() > 2 and numbers @ rows == 2 * float(cell))


def _is_a_lone_date(cell: str, column: Text) -> bool:
    """Whether a cell holds a date or a time, in a column of other things."""
    others = [text for text in columns.commonest(column, 6) if text != cell]
    return bool(_STAMP.search(cell)) and len(others) > 1 and not any(map(_STAMP.search, others))


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _total_pattern(header: str) -> str:
    """A coarse sieve for cells worth a closer look: the header again, or a short text that starts with a word."""
    return rf"(?i)^{re.escape(header)}$|^(?:{'|'.join(sorted(word_list('total')))})|^[^\x00-\x7f]{{3}}|^\pL+ tota"


def _titles(header: Sequence[str], cells: Sequence[Text]) -> dict[int, str]:
    """By position. A column with no header is named after the one before it, so that a profile can refer to it."""
    titles = {}
    taken: set[str] = set()
    previous = ""
    for position, (raw, column) in enumerate(zip(header, cells, strict=True), start=1):
        title = " ".join(raw.replace("\0", "").split())[:200]
        if not title and column.null_count == len(column):
            continue
        title = title or (f"after {previous}" if previous else f"column {position}")
        if title.casefold() in taken:
            title = f"{title} (column {position})"
        titles[position - 1] = title
        taken.add(title.casefold())
        previous = title
    return titles
