"""Numbers, whichever way their decimal and thousands marks are written."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blackspot.ingest import columns
from blackspot.ingest.columns import Text

_PLAIN = r"^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$"


def read_numbers(column: Text, *, large: bool = False) -> NDArray[np.float64]:
    """Each row's number, NaN where there is none.

    The decimal mark is decided from the whole column. Only when every value could go either way, as 1,234 and 1.234
    can, does the field decide: the mark separates thousands if its values are `large`, like a traffic flow.
    """
    texts = column.dictionary
    try:
        numbers = texts.cast(pa.float64()).to_numpy()
        if not large or _proves_decimal(texts, ".") or not _found(texts, r"\.").any():
            return columns.spread(column, np.where(np.isfinite(numbers), numbers, np.nan), np.nan)
    except pa.ArrowInvalid:
        pass
    if _found(texts, r"[^\d.,]").any():
        texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "−", "-")
        texts = pc.replace_substring_regex(texts, r"^(?:([\d.,]+)-|\(([\d.,]+)\))$", r"-\1\2")  # as accountants do
        spaced = _found(texts, r"^[-+]?\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d*)?$")
        texts = pc.if_else(spaced, pc.replace_substring_regex(texts, "[ '’]", ""), texts)
    marks = [mark for mark in ".," if pc.any(pc.match_substring(texts, mark)).as_py()]
    decimal = [mark for mark in marks if _proves_decimal(texts, mark)]
    if not (decimal or large or any(_found(texts, rf"\d[{mark}]\d{{3}}[{mark}]\d").any() for mark in marks)):
        decimal = marks
    for mark in marks:
        well_grouped = _found(texts, rf"^[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[^{mark}\d]\d*)?$")
        if not well_grouped.any():
            continue
        if mark in decimal:
            well_grouped &= _found(texts, rf"[{mark}]\d{{3}}[.,]")
        texts = pc.if_else(well_grouped, pc.replace_substring(texts, mark, ""), texts)
    texts = pc.replace_substring(texts, ",", ".")
    numbers = pc.if_else(_found(texts, _PLAIN), texts, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return columns.spread(column, np.where(np.isfinite(numbers), numbers, np.nan), np.nan)


def in_kilometres(posts: Text) -> Text:
    """Kilometre posts as plain numbers: “km 12+300” and “PK 12,3” are both 12.3."""

    def plain(post: str) -> str:
        post = re.sub(r"(?i)^(?:km|p\.?\s?k|k)\.?\s*|\s*km\.?$", "", post)
        parts = re.fullmatch(r"(\d{1,5})\s*\+\s*(\d{1,4})", post)
        return f"{int(parts[1]) + int(parts[2]) / 1000:.4f}" if parts else re.sub(r"^(\d+),(\d+)$", r"\1.\2", post)

    return columns.recoded(posts, [plain(post) for post in posts.dictionary.to_pylist()])


def _proves_decimal(texts: pa.StringArray, mark: str) -> bool:
    """Whether the mark stands somewhere that a thousands mark cannot."""
    other = "," if mark == "." else "."
    pattern = (
        rf"^[-+]?(?:[\d{other}]*[{mark}](?:\d{{1,2}}|\d{{4,}})|(?:0?|\d{{4,}}|\d+[{other}][\d{other}]+)[{mark}]\d+)$"
    )
    return bool(_found(texts[:1000], pattern).any() or _found(texts, pattern).any())


def _found(texts: pa.StringArray, pattern: str) -> NDArray[np.bool_]:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)
