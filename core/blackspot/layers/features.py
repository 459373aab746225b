"""What a layer's file holds: columns of text, and shapes where it has them."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from blackspot.ingest.columns import Text
from blackspot.records.layers import Kind


@dataclass(frozen=True, eq=False)
class Features:
    """A map file's columns and `shapes`, in the system `crs`. A missing shape, or an unnamed system, is None.

    `kind` is the kind of layer, where the file's format settles it.
    """

    name: str
    columns: dict[str, Text]
    shapes: NDArray[np.object_]
    crs: str | None = None
    notes: tuple[str, ...] = ()
    kind: Kind | None = None

    def __len__(self) -> int:
        return len(self.shapes)

    @property
    def dimension(self) -> int:
        """The dimension of most shapes: 0 for points, 1 for lines, 2 for polygons, and -1 for a plain table.

        Points give way to other shapes unless they are far more, since maps label each shape with a placemark.
        """
        sizes = np.bincount(shapely.get_dimensions(self.shapes) + 1, minlength=4)[1:] * (1, 4, 4)
        return int(sizes.argmax()) if sizes.any() else -1
