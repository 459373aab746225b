"""The hazards along a route, as a sheet for its driver."""

from blackspot.driver_warnings.preview import Drive
from blackspot.report.document import Report, Section, Table, Text, note
from blackspot.report.figures import Label
from blackspot.report.maps import street_plan
from blackspot.report.scope import Scope

_CAUTION = (
    "Risk is that of a black spot at this day and time, against the other black spots. Crashes happen elsewhere too: "
    "no warning does not mean that a road is safe. Read this before you set off."
)
_WIDTHS: dict[str, float] = {"km": 0, "Spot": 1, "Risk": 0, "Warning": 1.5}


def route_sheet(drive: Drive, circumstances: str) -> Report:
    """A sheet to hand to a driver, so with no counts. `circumstances` say whom and when it is for."""
    pack, scope = drive.plan.pack, Scope(drive.plan.selection, frozenset())
    hazards = drive.table().rename(columns={"The phone says": "Warning"}).replace({"Warning": {"Nothing": ""}})
    rows = hazards[list(_WIDTHS)].astype(object).to_numpy().tolist()
    listed = Table.of(_WIDTHS, rows) if rows else Text("It passes no black spot.")
    passes = drive.route.passes(pack.spots)
    markers = tuple(Label(str(row), *pack.spots[number].at) for row, (_, number) in enumerate(passes, start=1))
    plan = street_plan(scope.selection.version, markers, tuple(map(tuple, drive.route.points.tolist())))
    drawn = (plan, note("The route is blue, and its hazards are numbered in the table's order.")) if plan else ()
    return Report(
        title=f"Hazards along the route: {pack.title}",
        subtitle=f"{drive.route.name}, {drive.route.length_km:.1f} km. {circumstances}".strip(),
        marking=scope.marking(*["DRAFT: not approved"] * pack.has_drafts),
        sections=(Section("hazards", "", "", "", (*drawn, listed, note(_CAUTION))),),
        made_from=scope.made_from(drafts=pack.has_drafts),
    )
