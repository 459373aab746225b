"""What a join knows of all the crashes, though it may be given only those that an append or correction changed.

What a layer gives a crash depends on that crash, and on a few decisions about the whole dataset. Each decision, and
each figure that is reported, comes from a sum over crashes. So a join must take every such sum through `total`, and
every such decision through `decide`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np


@dataclass
class Tallies:
    """`others` are the sums over the crashes that are not being joined. `known` are the totals, if they are known."""

    others: Mapping[str, int] = field(default_factory=dict)
    known: Mapping[str, int] | None = None
    own: dict[str, int] = field(default_factory=dict)
    totals: dict[str, int] = field(default_factory=dict)
    decisions: dict[str, bool] = field(default_factory=dict)
    needs_every_crash: bool = False  # something was worked out that is not a sum

    def total(self, name: str, own: int | np.integer) -> int:
        """The whole dataset's sum, given that over the crashes being joined."""
        self.own[name] = int(own)
        self.totals[name] = self.others.get(name, 0) + int(own) if self.known is None else self.known.get(name, 0)
        return self.totals[name]

    def decide(self, name: str, decision: bool) -> bool:
        self.decisions[name] = decision
        return decision

    def without_own(self) -> "Tallies":
        """Tallies for joining what has taken the place of these crashes."""
        return Tallies({name: self.totals[name] - own for name, own in self.own.items()})
