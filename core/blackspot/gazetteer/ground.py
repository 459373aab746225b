"""The ground that a found place covers, so that its crashes can be counted and it can be kept as a site."""

import numpy as np
import shapely

from blackspot.errors import ChoiceError
from blackspot.gazetteer.place import RECORDED, Place
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.sites import drawing
from blackspot.sites.redrawing import Drawing, as_typed
from blackspot.sites.site import Part, Site
from blackspot.spots.extents import Whereabouts
from blackspot.spots.find import spots_from
from blackspot.spots.street_places import street_places
from blackspot.store.workspace import LONGEST_NAME

_RADIUS_M = {"school": 250, "station": 250, "neighbourhood": 500}


def as_site(version: Version, place: Place) -> Site:
    """A place as a site that is not yet kept: a street's corridor, a junction, an area's outline, or else a circle."""
    name = f"Around crash {place.name}" if place.kind == "crash" else place.title
    if place.parts:
        return Site(name=place.name, parts=place.parts)
    if place.kind in RECORDED or place.shape.is_empty:
        raise ChoiceError(f"“{place.name}” is only a name in the records, with no outline. Filter by it instead.")
    if place.kind == "street":
        part = drawing.corridor(version, place.shape, Drawing.width_m)
    elif place.row is not None and (junctions := street_places(version, "junctions")):
        shapes = list(junctions.shapes([place.row], np.zeros(len(junctions))))
        part = Part.of(spots_from(Whereabouts(Selection(version).among([])), shapes)[0])
    elif place.kind in ("area", "neighbourhood") and shapely.get_dimensions(place.shape) == 2:
        part = drawing.polygon(version, place.shape)
    else:
        part = drawing.disc(version, as_typed(place.shape.centroid), _RADIUS_M.get(place.kind, Drawing.radius_m))
    return Site(name=name[:LONGEST_NAME], parts=(part,))
