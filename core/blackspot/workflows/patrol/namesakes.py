"""Telling apart areas that share a name, such as the districts called San Luis in several provinces."""

from dataclasses import dataclass

from blackspot.records.fields import FIELDS, UNKNOWN
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.store.counts import count_by, states_of
from blackspot.store.results import always_cached

# A column holds the areas if nearly every area of a fair size has one value of it, and no value takes in most areas.
_FAIR_SIZE, _NEARLY_ALL, _FEWEST_VALUES = 5, 0.8, 3


@dataclass(frozen=True)
class Namesakes:
    """Each of the area `names` occurs under several values of the source's own `column`, such as its province."""

    column: str
    names: frozenset[str]

    def name(self, area: str, value: str) -> str:
        return f"{area} ({value})" if area in self.names else area


def namesakes(crashes: Selection) -> Namesakes | None:
    """None if no name is shared. Areas that a grouping made are the user's own, and are taken as they are."""
    return None if crashes.variable("area").grouped else _namesakes(crashes.version)


@always_cached
def _namesakes(version: Version) -> Namesakes | None:
    """By the finest column that holds the areas. It is judged on all crashes, so no filter changes a name."""
    whole = Selection(version)
    areas = len(states_of(version, whole.variable("area")))
    own = {
        name: len(states_of(version, whole.variable(name)))
        for name in version.manifest.columns["crash"]
        if name not in FIELDS
    }
    for column in sorted((name for name in own if _FEWEST_VALUES <= own[name] <= areas), key=lambda name: -own[name]):
        counts = count_by(whole, "area", column).rename_axis(["area", "value"]).rename("crashes").reset_index()
        counts = counts[(counts["area"] != UNKNOWN) & (counts["value"] != UNKNOWN)]
        by_area = counts.groupby("area")["crashes"].agg(["sum", "size"])
        fair = by_area[by_area["sum"] >= _FAIR_SIZE]
        if (fair["size"] == 1).mean() >= _NEARLY_ALL and 2 * counts["value"].value_counts().max() <= len(by_area):
            shared = frozenset(by_area.index[by_area["size"] > 1])
            return Namesakes(column, shared) if shared else None
    return None
