"""Printing results: one JSON document, or text for a person."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence


def printable(text: str) -> str:
    """Make a record's text safe to print, so that it cannot control the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def print_json(document: Mapping[str, object]) -> None:
    print(json.dumps(document, indent=2, allow_nan=False), flush=True)


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def note(*lines: str) -> None:
    """Progress and warnings, which stay out of the way of --json."""
    for line in lines:
        print(printable(line), file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table, cells = Table(box=None, pad_edge=False), list(rows)
    for position, title in enumerate(header):
        is_text = any(isinstance(row[position], str) for row in cells)
        table.add_column(title, justify="left" if is_text else "right", overflow="fold")
    for row in cells:
        table.add_row(*(printable(str(cell)) for cell in row))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table)
