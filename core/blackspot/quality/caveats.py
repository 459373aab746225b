"""What a reader must know to take a finding the right way."""

from blackspot.records.selection import Selection


def caveats(selection: Selection) -> list[str]:
    version, found = selection.version, []
    if version.has("vehicle_type", "person") and not version.has("vehicle_type", "vehicle"):
        found.append("This source records only the vehicles that casualties were in or were struck by.")
    if version.has("visitor") and version.manifest.visitor_definition:
        found.append(version.manifest.visitor_definition)
    return found
