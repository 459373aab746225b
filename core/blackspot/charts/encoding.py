"""A map as compact JSON, in which data that never changes is encoded only once."""

import json
from secrets import token_hex
from typing import Any

import pydeck
from pydeck.bindings.json_tools import default_serialize

_COMPACT = (",", ":")


class Encoded:
    """A layer's data, kept as JSON. As lists it would take ten times the memory, and be encoded on every run."""

    def __init__(self, data: Any) -> None:
        self.text = json.dumps(data, separators=_COMPACT)


class CompactDeck(pydeck.Deck):
    def to_json(self) -> str:
        """pydeck indents its JSON, which triples its size and takes Python's slow encoder."""
        texts, token = [], token_hex(8)

        def plain(value: Any) -> Any:
            if not isinstance(value, Encoded):
                return default_serialize(value)
            texts.append(value.text)
            return token

        first, *others = json.dumps(self, default=plain, separators=_COMPACT).split(f'"{token}"')
        return first + "".join(text + rest for text, rest in zip(texts, others, strict=True))
