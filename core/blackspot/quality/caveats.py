"""What a reader must know to take a finding the right way."""

from collections.abc import Iterable

from blackspot.phrasing.years import years_on_record
from blackspot.quality.shifts import Shift, shifts
from blackspot.records.fields import field_named
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.store.queries.localities import untold_words

_OF_VEHICLES = {"vehicle_type", "involves_cyclist", "involves_motorcycle", "involves_bus", "involves_goods"}


def caveats(selection: Selection, names: Iterable[str] = ()) -> list[str]:
    """The caveats on a finding that uses the variables `names`, and on those that the Selection is filtered by."""
    version = selection.version
    used = [
        *(selection.filterable[n] for n in names if n in selection.filterable),
        *(c.variable for c in selection.filter.conditions),
    ]
    columns = {variable.column for variable in used}
    found = [
        f"{shift.sentence} The way that it was recorded may have changed." for shift in shifts_in(selection, columns)
    ]
    if columns & known_from_casualties_alone(version):
        found.append("This source records only the vehicles that casualties were in or were struck by.")
    elif any(variable.never_denied for variable in used):
        found.append("This source may not name every road user in a crash, so their true shares may be higher.")
    if "visitor" in columns and version.manifest.visitor_definition:
        found.append(version.manifest.visitor_definition)
    return found + untold_words(selection)


def known_from_casualties_alone(version: Version) -> set[str]:
    """The fields about vehicles, in a source where a lorry that hits a cyclist goes unrecorded."""
    by_people_alone = version.has("vehicle_type", "person") and not version.has("vehicle_type", "vehicle")
    return _OF_VEHICLES if by_people_alone and not version.lists_unhurt_drivers else set()


def shifts_in(selection: Selection, columns: Iterable[str]) -> list[Shift]:
    """The largest shift, within the selected years, of each of these columns or of those that restate it."""
    families = {field_named(column).family for column in columns}
    years = set(years_on_record(selection))
    within = (
        [shift for shift in shifts(selection.version, family) if years.intersection(shift.years)]
        for family in sorted(families)
    )
    return [found[0] for found in within if found]
