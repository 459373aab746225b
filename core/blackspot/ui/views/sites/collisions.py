"""The collision diagram on the Site page: the drawing that is printed, whose groups open a list of their crashes."""

from base64 import b64encode
from hashlib import sha256

import streamlit as st

from blackspot.report.collision_layout import collision_diagram
from blackspot.shipped import DATA_FOLDER
from blackspot.sites.collisions import Group
from blackspot.sites.sheet import SiteSheet
from blackspot.ui.server.access import may
from blackspot.ui.widgets.records import crash_table
from blackspot.ui.widgets.text import plain

_mount = st.components.v2.component(
    "collision_diagram",
    html='<div class="diagram"></div>',
    css=(DATA_FOLDER / "collision_diagram/diagram.css").read_text(encoding="utf-8"),
    js=(DATA_FOLDER / "collision_diagram/diagram.js").read_text(encoding="utf-8"),
)


def collision_diagram_view(sheet: SiteSheet) -> None:
    if not may("records"):
        st.caption("Only analysts see the collision diagram, because it shows single crashes.")
        return
    diagram = collision_diagram(sheet)
    if not diagram.collisions.groups:
        st.info(
            "There is nothing to draw: no record here says how the crash happened (its type, or the vehicles' "
            "manoeuvres). “Its crashes” has a stick diagram of what is recorded."
        )
        return
    from blackspot.report.drawing import svg  # matplotlib is slow to import, and the other tabs do not need it

    (width, height), drawing = diagram.size_mm, svg(diagram).encode()
    st.caption("Click a group to list its crashes, or reach it with Tab and press Enter.")
    edition, groups = sha256(drawing).hexdigest()[:16], []
    for own in diagram.placed:
        x, y, wide, high = own.box
        box = (x - wide / 2) / width, 1 - (y + high / 2) / height, wide / width, high / height
        groups.append({"words": own.group.words, "box": box})
    image = f"data:image/svg+xml;base64,{b64encode(drawing).decode()}"
    data = {"image": image, "alt": diagram.alt, "groups": groups, "edition": edition}
    clicked = _mount(key="collision_diagram", data=data, on_group_change=lambda: None).get("group")
    for i, own in enumerate(diagram.placed):
        if clicked == f"{edition}:{i}":
            _list(sheet, own.group)


@st.dialog("Crashes in this group", width="large")
def _list(sheet: SiteSheet, group: Group) -> None:
    st.markdown(f"**{plain(group.words)}**")
    crash_table(sheet.selection.among(group.crashes), "site crashes", site=sheet.site.name, group=group.words)
