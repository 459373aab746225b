"""A site's collision diagram, for a notebook."""

from base64 import b64encode
from typing import TYPE_CHECKING

import pandas as pd

from blackspot.api.results import Result

if TYPE_CHECKING:
    from blackspot.sites.sheet import SiteSheet


class CollisionDiagramResult(Result):
    """A collision diagram, which a notebook draws. Its table has a row for each group, with its crashes' references."""

    def __init__(self, sheet: "SiteSheet") -> None:
        from blackspot.report.collision_layout import collision_diagram
        from blackspot.sites.collisions import MARKS

        self._diagram = collision_diagram(sheet)
        found = self._diagram.collisions
        references = dict(zip(sheet.spot.members, sheet.records["crash_id"].to_pylist(), strict=True))
        rows = [
            (own.conflict, own.words, len(own.crashes), *own.marks, [references[number] for number in own.crashes])
            for own in (*found.groups, found.undrawn)
            if own.crashes
        ]
        table = pd.DataFrame(rows, columns=["conflict", "group", "crashes", *MARKS, "references"])
        super().__init__(sheet.selection, table.drop(columns=list(found.unrecorded)), found.sentence)

    @property
    def svg(self) -> str:
        """The drawing, as on the Site page and in print."""
        from blackspot.report.drawing import svg

        return svg(self._diagram)

    def _repr_html_(self) -> str:
        image = f"data:image/svg+xml;base64,{b64encode(self.svg.encode()).decode()}"
        return f'<img src="{image}" alt="Collision diagram" style="background: white">{super()._repr_html_()}'
