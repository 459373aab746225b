"""A document as plain values. It is written once, and then set as a web page, a PDF or slides."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from blackspot.report.figures import Figure


@dataclass(frozen=True)
class Text:
    text: str
    tone: Literal["plain", "note", "quote", "heading"] = "plain"


@dataclass(frozen=True)
class Points:
    items: tuple[str, ...]


@dataclass(frozen=True)
class Tiles:
    """Headline figures, each with its label."""

    tiles: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Table:
    """Rows of text. A width is a share of the spare room, or 0 to fit the cells. `bars` run from 0 to 1."""

    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    widths: tuple[float, ...]
    numeric: tuple[int, ...] = ()
    bars: tuple[float, ...] = ()

    @classmethod
    def of(
        cls,
        columns: Mapping[str, float],
        rows: Iterable[Iterable[object]],
        bars: Iterable[float] = (),
        numeric: tuple[int, ...] = (),
    ) -> Self:
        """`columns` has each title's width. None is a withheld count. `numeric` columns have figures as text."""
        cells = [tuple(row) for row in rows]
        counts = [i for i in range(len(columns)) if any(isinstance(row[i], int | None) for row in cells)]
        numeric = tuple(sorted({*counts, *numeric}))
        texts = tuple(tuple(map(_cell, row)) for row in cells)
        return cls(tuple(columns), texts, tuple(columns.values()), numeric, tuple(bars))

    def first(self, rows: int) -> Self:
        return replace(self, rows=self.rows[:rows], bars=self.bars[:rows])


class Sticks(Table):
    """A stick diagram: a column of labels, and a narrow one for each crash, under its upright reference."""


def _cell(value: object) -> str:
    return "withheld" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


@dataclass(frozen=True)
class Beside:
    """Columns of equal width."""

    columns: "tuple[tuple[Block, ...], ...]"


Block = Text | Points | Tiles | Table | Beside | Figure


def note(*sentences: str) -> Text:
    return Text(" ".join(filter(None, sentences)), "note")


def heading(text: str) -> Text:
    return Text(text, "heading")


def side_by_side(columns: Iterable[Iterable[Block]]) -> Iterator[Beside]:
    """Lay out columns two to a row. An odd one keeps the same width."""
    listed = [tuple(column) for column in columns]
    listed += [()] * (len(listed) % 2)
    return (Beside(tuple(listed[start : start + 2])) for start in range(0, len(listed), 2))


@dataclass(frozen=True)
class Section:
    """One part of a document. `scope` says which crashes it is about, and `slides` has the blocks of each slide."""

    name: str
    title: str
    scope: str
    finding: str
    blocks: tuple[Block, ...]
    slides: tuple[tuple[Block, ...], ...] = ()
    own_page: bool = False


@dataclass(frozen=True)
class Report:
    """A whole document. `marking` is on every page. A `compact` one is set smaller, to fit one page."""

    title: str
    subtitle: str
    marking: str
    sections: tuple[Section, ...]
    made_from: Mapping[str, object] = field(hash=False)
    compact: bool = False
