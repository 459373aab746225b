"""Remembering many small answers, such as one for each place. As results of their own they would crowd the cache."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from hashlib import blake2b
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class Memo(Generic[Answer]):
    """Answers by key, which are all forgotten once there are over `most`. The cache does not see it grow."""

    def __init__(self, most: int) -> None:
        self._most, self._known = most, dict[Hashable, Answer]()

    def each(
        self, items: Sequence[Item], key: Callable[[Item], Hashable], work: Callable[[list[Item]], Iterable[Answer]]
    ) -> list[Answer]:
        """Each item's answer. One call of `work` gives those that are not known, and none may depend on the others."""
        keys, known = list(map(key, items)), self._known  # another thread may replace it, but never empties it
        if fresh := {own: item for own, item in zip(keys, items, strict=True) if own not in known}:
            known.update(dict(zip(fresh, work(list(fresh.values())), strict=True)))
        if len(known) > self._most:
            self._known = {}
        return [known[own] for own in keys]


def digest(numbers: ArrayLike) -> bytes:
    """A short key for some crashes or rows."""
    return blake2b(np.asarray(numbers, np.int64).tobytes(), digest_size=16).digest()
