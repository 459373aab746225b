"""What joining its layers did to a version's crashes."""

from blackspot.records.documents import Document
from blackspot.records.layers import Kind


class Finding(Document):
    """`sentences` say it for a reader, the main one first; `counts` say it for a program."""

    sentences: tuple[str, ...]
    counts: dict[str, int]


class Findings(Document):
    """`columns` are those that the layers added or changed."""

    columns: tuple[str, ...]
    of: dict[Kind, Finding]
