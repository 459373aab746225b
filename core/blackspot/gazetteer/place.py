"""A named place, as a search returns it."""

from dataclasses import dataclass
from typing import Literal, get_args

import shapely

from blackspot.sites.site import Part

# Of two places that match alike, the kind that comes first here is listed first.
Kind = Literal[
    "coordinates",
    "site",
    "street",
    "recorded road",
    "neighbourhood",
    "area",
    "recorded area",
    "station",
    "school",
    "crash",
    "junction",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
COLUMNS = ["name", "where", "kind", "label", "longitude", "latitude", "outline"]
RECORDED: dict[Kind, str] = {"recorded road": "road_name", "recorded area": "area"}


@dataclass(frozen=True)
class Place:
    """A place with its `shape` in WGS84, which is empty if the records have no coordinates.

    `where` tells it from others of its name. A kind in RECORDED is only a value, `name`, of a field of the records,
    and its shape is the box around those crashes. A kept site has its `parts`, and a junction its `row` in the network,
    unless only the records name it. A street has its `links`, which are rows of the road layer.
    """

    kind: Kind
    name: str
    shape: shapely.Geometry
    where: str = ""
    numbers: tuple[str, ...] = ()
    parts: tuple[Part, ...] = ()
    row: int | None = None
    links: tuple[int, ...] = ()

    @property
    def title(self) -> str:
        return f"{self.name}, {self.where}" if self.where else self.name

    @property
    def label(self) -> str:
        """The text that finds this place and no other."""
        return f"{self.title} [{self.kind}]"

    def as_row(self) -> dict[str, object]:
        point = (
            [] if self.shape.is_empty else shapely.get_coordinates(self.shape.point_on_surface())[0].round(6).tolist()
        )
        outline = shapely.to_wkt(self.shape, rounding_precision=6) if point else ""
        values = self.name, self.where, self.kind, self.label, *(point or (None, None)), outline
        return dict(zip(COLUMNS, values, strict=True))
