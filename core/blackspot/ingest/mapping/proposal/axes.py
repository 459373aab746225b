"""Deciding which of two unnamed coordinate columns is x, from where each order puts the crashes, or by asking."""

import numpy as np

from blackspot.errors import DecisionNeededError
from blackspot.geo import systems
from blackspot.geo.land import on_land
from blackspot.geo.regions import clock_zone_at
from blackspot.ingest.mapping.profile import Profile
from blackspot.ingest.mapping.proposal.guess import sampled
from blackspot.ingest.mapping.recognise import Plan
from blackspot.ingest.values.numbers import read_numbers
from blackspot.ingest.values.places import Axes

# One order is confirmed when it puts this much more of the crashes on land than the other does.
_MARGIN = 0.15


def with_axes_settled(plan: Plan, profile: Profile) -> Profile:
    """Settle which column is x in `profile`, the plan's with the user's options. If not in doubt, it is unchanged."""
    if profile.axes or not plan.unnamed_axes:
        return profile
    first, second = plan.unnamed_axes
    for sheet, position in plan.tables.items():
        mapped = profile.tables[position].resolve(sheet.columns)
        is_grid = mapped.get("easting") == [(first,)]
        if mapped.get("longitude") == [(first,)] or (is_grid and profile.crs):
            sample = sampled(sheet)
            x, y = read_numbers(sample[first]), read_numbers(sample[second])
            known = np.isfinite(x + y) & (x != 0) & (y != 0)
            system = systems.system_named(profile.crs) if is_grid and profile.crs else None
            return profile.changed(axes=_order(first, second, x[known], y[known], system))
    return profile


def _order(first: str, second: str, x: systems.Floats, y: systems.Floats, system: "systems.CRS | None") -> Axes | None:
    """None if neither order puts the crashes on land, in which case the system is the wrong one."""
    places: dict[Axes, tuple[systems.Floats, systems.Floats]] = {
        "as-given": systems.to_wgs84(x, y, system),
        "swapped": systems.to_wgs84(y, x, system),
    }
    shares = {
        axes: float(np.mean(on_land(*own) & systems.covers(system, *own, margin_degrees=3)))
        for axes, own in places.items()
    }
    best = max(shares, key=lambda axes: shares[axes])
    if shares[best] < 0.5:
        return None
    if shares[best] >= min(shares.values()) + _MARGIN:
        return best
    choices = {}
    for (axes, own), header in zip(places.items(), (first, second), strict=True):
        longitude, latitude = (float(np.median(axis)) for axis in own)
        around = f"{latitude:.2f}, {longitude:.2f} ({clock_zone_at(longitude, latitude)})"
        choices[str(axes)] = f"“{header}” runs from west to east, which puts the crashes around {around}"
    raise DecisionNeededError(
        f"“{first}” and “{second}” hold coordinates, but nothing says which is which. As given, {choices['as-given']}. "
        f"Swapped, {choices['swapped']}.",
        "axes",
        choices,
    )
