"""What was measured, and how it reads beside its target."""

import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """Seconds by the wall clock. `fault` says why there was no proper answer."""

    seconds: float
    memory_mb: float
    fault: str = ""

    def __str__(self) -> str:
        return f"**{self.fault}**" if self.fault else f"{self.seconds:.2f} s, {self.memory_mb / 1000:.1f} GB"


Figures = dict[str, Figure]


def against(value: float, target: float | None, unit: str) -> str:
    if target is None:
        return f"{value:.2f} {unit}"
    return f"{value:.2f} {unit} ({target:g})" if value <= target else f"**{value:.2f} {unit} ({target:g}): miss**"


def note(*words: object) -> None:
    """Progress goes to standard error, which leaves plain Markdown on standard output."""
    print(*words, file=sys.stderr, flush=True)
