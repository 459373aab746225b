"""Laying out a table so that its text is not cut off."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

_HEADER_PX, _LETTER_PX, _PADDING_PX = 35, 6, 16
_ROOM_PX, _WIDE_LETTER_PX, _LETTERS_A_LINE = 920, 7, 16
_ROW_PX, _WRAPPED_ROW_PX = 33, 64  # Streamlit wraps text only in rows of over 4 rem, which hold three lines


def text_px(values: Iterable[object]) -> int:
    """The width of a column that holds each of its texts on one line."""
    return max((len(value) * _LETTER_PX + _PADDING_PX for value in values if isinstance(value, str)), default=0)


def fitted(
    table: pd.DataFrame, widths: Mapping[str, int], *, formats: Mapping[str, str] | None = None, most_px: int = 400
) -> dict[str, Any]:
    """Arguments for `st.dataframe` that show the columns in `widths`, with taller rows if any text needs to wrap.

    `formats` are for numbers. Beside the sidebar of a window 1,280 pixels wide, the widths can add up to 920.
    """
    must_wrap = any(text_px(table[name]) > width for name, width in widths.items())
    row_px = _WRAPPED_ROW_PX if must_wrap else _ROW_PX
    columns = {name: st.column_config.Column(width=width) for name, width in widths.items()}
    for name, shape in (formats or {}).items():
        columns[name] = st.column_config.NumberColumn(width=widths[name], format=shape)
    return {
        "column_order": list(widths),
        "column_config": columns,
        "row_height": row_px,
        "height": _HEADER_PX + row_px * min(len(table), (most_px - _HEADER_PX) // row_px),
    }


def widths_that_fit(table: pd.DataFrame) -> dict[str, int]:
    """For `fitted`: as many of the first columns as there is room for. Long text is given three lines."""
    widths: dict[str, int] = {}
    for name in table:
        longest = max((len(str(value)) for value in table[name].dropna().unique()), default=0)
        letters = max(len(name), min(longest, _LETTERS_A_LINE), longest // 2)
        width = min(letters * _WIDE_LETTER_PX + _PADDING_PX, _ROOM_PX)
        if sum(widths.values()) + width > _ROOM_PX:
            break
        widths[name] = width
    return widths


def table_of_shares(frame: pd.DataFrame, shares: Sequence[str], alt: str) -> None:
    """Show shares as percentages. Streamlit's own format, given a step, cuts digits off: 15.59% becomes 15.5%."""
    shown = frame.copy()
    shown.loc[:, frame.columns.isin(shares)] *= 100
    formats = dict.fromkeys(shares, st.column_config.NumberColumn(format="%.1f%%"))
    st.dataframe(shown, hide_index=not frame.index.name, column_config=formats, placeholder="", alt=alt)
