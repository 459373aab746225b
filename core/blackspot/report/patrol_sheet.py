"""The patrol plan as a sheet for the force's own use."""

from dataclasses import replace

from blackspot.patrol.plan import PatrolPlan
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
    markers = tuple(Label(str(number), *site.middle) for site, number in plan.mapped_sites.items() if site.middle)
    if routes := [site.route.line for site in plan.mapped_sites if site.route]:
        size_mm = _ROUTES_MM if len(plan.slots) <= _MOST_BESIDE_ROUTES else _ROUTES_OVERLEAF_MM
        streets = street_plan(version, markers, *routes, size_mm=size_mm)
    else:
        streets = street_plan(version, markers) if len(plan.slots) <= _MOST_BESIDE_A_MAP else None
    key = note(f"Each {'route' if routes else 'beat'} has the number of its first slot.")
    drawn = (streets, key) if streets else ()
    return Report(
        title=f"Patrol plan: {version.dataset}",
        subtitle=scope.subtitle(period(plan.selection)),
        marking=scope.marking("For the force's own use"),
        sections=(replace(section, title="", scope="", blocks=(*section.blocks, *drawn, source)),),
        made_from=scope.made_from(slots=len(plan.slots), sites=plan.sites, hours=plan.hours),
        compact=True,
    )
