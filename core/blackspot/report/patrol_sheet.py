"""The patrol plan as a sheet for the force's own use."""

from dataclasses import replace

from blackspot.patrol.plan import PatrolPlan
from blackspot.patrol.route_lines import numbered_routes
from blackspot.report.document import Report, note
from blackspot.report.figures import Label
from blackspot.report.maps import street_plan
from blackspot.report.scope import Scope
from blackspot.report.sections.patrol import plan_section
from blackspot.trends.period import period

_MOST_BESIDE_A_MAP = 12  # with more slots, a map would not fit on the page
_MOST_BESIDE_ROUTES, _ROUTES_MM, _ROUTES_OVERLEAF_MM = 10, (174, 100), (174, 170)  # routes always have their map


def patrol_sheet(plan: PatrolPlan) -> Report:
    scope, version = Scope(plan.selection, frozenset()), plan.selection.version
    section = plan_section(plan, factors=True, shifts=True)
    source = note(f"Made from {version.dataset}, version {version.number}.", version.manifest.credit)
    first_slots = {slot.site.place: rank for rank, slot in reversed(list(enumerate(plan.slots, start=1)))}
    markers = tuple(
        Label(str(rank), place.longitude, place.latitude)
        for place, rank in first_slots.items()
        if place and place.longitude is not None and place.latitude is not None
    )
    streets = street_plan(version, markers) if len(plan.slots) <= _MOST_BESIDE_A_MAP else None
    drawn = (streets, note("Each beat has the number of its first slot.")) if streets else ()
    if routes := numbered_routes(plan):
        numbers = tuple(Label(str(number), *route.line[len(route.line) // 2]) for route, number in routes.items())
        size_mm = _ROUTES_MM if len(plan.slots) <= _MOST_BESIDE_ROUTES else _ROUTES_OVERLEAF_MM
        streets = street_plan(version, numbers, *(route.line for route in routes), size_mm=size_mm)
        drawn = (streets, note("Each route has the number of its first slot.")) if streets else ()
    return Report(
        title=f"Patrol plan: {version.dataset}",
        subtitle=scope.subtitle(period(plan.selection)),
        marking=scope.marking("For the force's own use"),
        sections=(replace(section, title="", scope="", blocks=(*section.blocks, *drawn, source)),),
        made_from=scope.made_from(slots=len(plan.slots), sites=plan.sites, hours=plan.hours),
        compact=True,
    )
