"""A plan's routes as lines, for maps and GeoJSON."""

from typing import BinaryIO

import pyarrow as pa

from blackspot.errors import ChoiceError
from blackspot.patrol.plan import PatrolPlan
from blackspot.store.export import about, write_geojson


def write_routes(plan: PatrolPlan, sink: BinaryIO) -> None:
    """Write GeoJSON with a feature for each slot, whose line runs the way that it is driven."""
    if plan.sites != "routes":
        raise ChoiceError("Only a plan of routes can be written as GeoJSON. Choose routes as the sites.")
    import shapely

    rows = [
        {"slot": number, "route": route.name, "km": round(route.km, 2), "look_for": factors}
        | {name: getattr(slot, name) for name in ("days", "shift", "hours", "hours_a_week", "crashes")}
        | {"longitude": route.line[0][0], "latitude": route.line[0][1], "line": shapely.LineString(route.line).wkt}
        for number, (slot, factors) in enumerate(zip(plan.slots, plan.look_for, strict=True), start=1)
        if (route := slot.site.route)
    ]
    details = about(plan.selection, finding=plan.finding)
    write_geojson(pa.Table.from_pylist(rows).to_reader(), sink, details, "line")
