"""Redrawing a site: its present shape as a user would type it, and what a new shape would lose."""

from dataclasses import dataclass

import shapely

from blackspot.phrasing.quantities import some
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.sites import drawing
from blackspot.sites.counts import SiteGeometry, counted
from blackspot.sites.geometry import described, outline
from blackspot.sites.site import Part, Site


@dataclass(frozen=True)
class Drawing:
    """A shape as a user types it. `kind` is Circle, Polygon or Corridor, and `sites.drawing` reads `text`."""

    kind: str
    text: str
    radius_m: float = 50.0
    width_m: float = 40.0

    def part(self, version: Version) -> Part:
        if self.kind == "Circle":
            return drawing.disc(version, self.text, self.radius_m)
        if self.kind == "Polygon":
            return drawing.polygon(version, self.text)
        return drawing.corridor(version, self.text, self.width_m)


def as_drawn(parts: SiteGeometry) -> Drawing:
    """A site's shape as a user would type it: one circle, one corridor with a known centre line, or else an outline."""
    first = parts[0]
    if len(parts) == 1 and first.line:
        return Drawing("Corridor", as_typed(shapely.from_wkt(first.line)), width_m=first.width_m)
    if len(parts) == 1 and not first.outline and first.longitude is not None:
        return Drawing("Circle", as_typed(shapely.Point(first.centre)), radius_m=first.radius_m)
    return Drawing("Polygon", as_typed(outline(parts)))


def lost_by_redrawing(selection: Selection, site: Site, new: Part) -> list[str]:
    """What a site would lose with a new shape, in phrases to confirm. It counts the crashes of all years."""
    if site.parts == (new,):
        return []
    before, after = counted(selection.unfiltered(), [site.parts, (new,)])
    lost = [f"The present shape, with {some(before.crashes, 'crash')} of all years {described(site.parts)}"]
    if outside := len(set(before.members) - set(after.members)):
        lost.append(f"{outside:,} of those crashes, as the new shape has {after.crashes:,} {described((new,))}")
    return lost


def as_typed(shape: shapely.Geometry) -> str:
    """A point on each line, or WKT for a shape with several pieces or a hole."""
    if shape.is_empty:
        return ""
    if shapely.get_num_geometries(shape) > 1 or shapely.get_num_interior_rings(shapely.get_geometry(shape, 0)):
        return shape.wkt
    points = shapely.get_coordinates(shape)
    return "\n".join(f"{_degrees(latitude)}, {_degrees(longitude)}" for longitude, latitude in points)


def _degrees(value: float) -> str:
    return f"{value:.7f}".rstrip("0").rstrip(".")
