"""Where, when and why road crashes concentrate, from police records.

    town = blackspot.load("demo")
    town.select(years=(2021, 2025), severity="Fatal").spots(top=20).to_frame()

Each name is imported when it is first used, so that `import blackspot` and the command line start at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from blackspot.api.dataset import Dataset
    from blackspot.api.opening import datasets, import_data, load, prune
    from blackspot.api.results import Result
    from blackspot.errors import BlackspotError

__all__ = ["BlackspotError", "Dataset", "Result", "datasets", "import_data", "load", "prune"]

_HOMES = {
    "BlackspotError": "errors",
    "Dataset": "api.dataset",
    "Result": "api.results",
    "datasets": "api.opening",
    "import_data": "api.opening",
    "load": "api.opening",
    "prune": "api.opening",
}

if not TYPE_CHECKING:  # a type checker that saw it would accept any misspelt name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'blackspot' has no attribute {name!r}")
        return getattr(import_module(f"blackspot.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
