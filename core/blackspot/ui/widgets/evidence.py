"""The evidence for a rule, a pattern or a black spot, as both the analyst and the reviewer see it."""

from collections.abc import Iterable

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from blackspot.charts import maps
from blackspot.charts.rules import counts_by_year, shares_by_year
from blackspot.disclosure import FEWEST
from blackspot.geo.boxes import box_around
from blackspot.phrasing.quantities import fine_percent
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.review.claims import Claim
from blackspot.review.evidence import spot_at
from blackspot.review.queue import send
from blackspot.rules.evidence import Evidence
from blackspot.store.queries.cells import Cells, bounds, by_place_only, cells, disclosable_cells
from blackspot.store.workspace import Workspace
from blackspot.ui.frame import explained
from blackspot.ui.server.access import may
from blackspot.ui.state.cache import cached, meanwhile
from blackspot.ui.widgets.figures import chart
from blackspot.ui.widgets.maps import close_up, draw_map
from blackspot.ui.widgets.patterns import caveat_list

_NAMES = {
    "rule": ("Conditions met", "The others", "Outcome"),
    "pattern": ("Here", "Elsewhere", "Pattern"),
    "finding": ("Here", "Elsewhere", "This kind"),
}


def show_evidence(claim: Claim, evidence: Evidence, records: Selection) -> None:
    """Show a claim's evidence. `records` are those that support it."""
    if claim.kind == "spot":
        by_year, place = st.columns(2)
    else:
        table, by_year, place = st.columns([1.15, 1, 1])
        with table:
            _two_by_two(evidence, *_NAMES[claim.kind], records.unit)
    with by_year:
        if len(evidence.by_year) > 1:
            chart(_by_year(claim, evidence), "Its trend by year")
    if records.version.has("longitude"):
        with place, explained():
            _map(claim, records)
    caveat_list(records)


def _by_year(claim: Claim, evidence: Evidence) -> go.Figure:
    return counts_by_year(evidence) if claim.kind == "spot" else shares_by_year(evidence, *_NAMES[claim.kind][:2])


def _map(claim: Claim, records: Selection) -> None:
    if claim.place and claim.place.longitude is None:
        st.caption("A stretch between kilometre posts has no coordinates, so there is no map.")
        return
    if not may("records"):
        _binned_map(claim, records)
        return
    if claim.place:
        close_up(records.at("crash"), cached(spot_at, records, claim.place), size_px=(320, 220))
        return
    context = maps.faint_crashes(_all_crashes(records))
    own = maps.dots(cached(cells, records, most=4000))
    draw_map(records, [context, own], "Map of the rule's crashes", size_px=(320, 240))


def read_map_ahead(selection: Selection) -> None:
    """Have the part of a rule's map that is the same for every rule made while the rules are being found."""
    if may("records"):
        meanwhile(selection, lambda: _all_crashes(selection), lambda: cached(bounds, by_place_only(selection)))


def _all_crashes(records: Selection) -> Cells:
    return cached(cells, by_place_only(records), most=4000)


def _binned_map(claim: Claim, records: Selection) -> None:
    own = cached(disclosable_cells, records)
    if claim.place:
        spot = cached(spot_at, records, claim.place)
        frame, context = box_around(spot.longitude, spot.latitude, 4 * spot.radius_m), maps.disc(spot)
    else:
        frame, context = None, maps.faint_crashes(cached(disclosable_cells, by_place_only(records)))
    draw_map(records, [context, maps.dots(own)], "Map of its crashes, in groups", size_px=(320, 200), close_up=frame)
    st.caption(f"Each dot stands for {FEWEST} or more crashes. Only analysts see single ones.")


def _two_by_two(evidence: Evidence, group: str, others: str, outcome: str, unit: str) -> None:
    count, meeting, other, other_total = evidence.counts
    rows = [
        (f"{a:,}", f"{total - a:,}", fine_percent(a / total) if total else "")
        for a, total in ((count, meeting), (other, other_total))
    ]
    frame = pd.DataFrame(rows, pd.Index([group, others], name=unit.capitalize()), [outcome, "Not", "Share"])
    st.table(frame, border="horizontal")
    low, high = map(fine_percent, evidence.interval)
    unknown = f" With a field not recorded, and so counted as not meeting it: {evidence.unknown:,}."
    st.caption(
        f"The first share is likely between {low} and {high} (95% interval).{unknown if evidence.unknown else ''}"
    )


def send_button(label: str, version: Version, claims: Iterable[Claim], *, key: str) -> None:
    """Draw a button that sends claims for review. `claims` is only iterated when it is pressed."""
    if st.button(label, key=key, icon=":material/rate_review:"):
        with explained():
            wanted = list(claims)
            added, distinct = send(Workspace.open(), version, wanted), len({(c.meaning, c.place) for c in wanted})
            already = f" Already in the register: {distinct - added}." if added < distinct else ""
            st.toast(f"Sent for review: {added}.{already}")
