"""The parts of a site's sheet on the screen."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from blackspot.charts import maps
from blackspot.charts.site import history_chart, site_layer, stick_chart
from blackspot.charts.style import SEVERITY_COLOURS
from blackspot.records.selection import Selection
from blackspot.review.claims import Place, spot_claim
from blackspot.sites.against import site_changes
from blackspot.sites.counts import about_sites, outlines_geojson, site_frame, total_of
from blackspot.sites.diagnosis import Finding
from blackspot.sites.geometry import are_within, frame
from blackspot.sites.sheet import SiteSheet, claim_of
from blackspot.sites.site import Site
from blackspot.sites.stick_diagram import MOVEMENTS_KEY
from blackspot.spots.hurt import hurt_headings
from blackspot.spots.patterns import Pattern
from blackspot.store.counts import worst_crashes
from blackspot.store.export import about
from blackspot.store.queries.cells import cells, inside, squares_meeting
from blackspot.trends.period import years_covered
from blackspot.trends.trend import worst_counted
from blackspot.ui.state.cache import cached
from blackspot.ui.views.sites.keeping import open_site
from blackspot.ui.widgets.against import show_changes
from blackspot.ui.widgets.downloads import download_file, download_table
from blackspot.ui.widgets.evidence import send_button
from blackspot.ui.widgets.figures import chart, severity_legend
from blackspot.ui.widgets.findings import finding_list
from blackspot.ui.widgets.maps import draw_map
from blackspot.ui.widgets.patterns import caveat_list, profile_frame, profile_table
from blackspot.ui.widgets.text import plain

_MOST_DOTS = 5000
_MARGIN_M, _AROUND_M = 40, 400
_BADGES = {"approved": "green", "rejected": "red", "disputed": "orange"}


def site_map(sheet: SiteSheet, sites: Sequence[Site]) -> None:
    """Map a site, its crashes coloured by severity. Those around it, of all years, are grey and trace the roads."""
    parts, records = sheet.site.parts, sheet.records
    records = records.filter(records["longitude"].is_valid())
    if not (around := frame(parts, _AROUND_M)):
        return
    others = tuple(part for s in sites if s != sheet.site and are_within(parts, s.parts, _AROUND_M) for part in s.parts)
    nearby = cached(inside, replace(sheet.selection.unfiltered(), grouping=None), around)
    layers = maps.map_squares(cached(squares_meeting, sheet.selection, around))
    layers += [maps.faint_crashes(cached(cells, nearby, most=_MOST_DOTS)), site_layer(others, own=False)]
    layers += [site_layer(parts), maps.crashes_by_severity(records.slice(0, _MOST_DOTS))]
    whole = sheet.selection.unfiltered()  # under a filter on another area, the site is still where it is
    draw_map(whole, layers, "Close-up of the site", size_px=(380, 260), close_up=frame(parts, _MARGIN_M))
    _legend(records["severity"].to_pylist())
    if len(records) > _MOST_DOTS:
        st.caption(f"Only {_MOST_DOTS:,} of its crashes are drawn.")


def years_view(sheet: SiteSheet) -> None:
    if not (history := sheet.history) or not history.years:
        st.info("These records have no dates, so there is no trend to show.")
        return
    chosen, opened = years_covered(sheet.selection), sheet.site.scheme_date
    scheme_at = opened.year + (opened.timetuple().tm_yday - 1) / 366 if opened else None
    figure = history_chart(history, worst_counted(sheet.selection), chosen, scheme_at)
    chart(figure, f"The site's {history.unit} by year, against the area's trend")
    paler = " Paler years are outside the filter." * any(year.year not in chosen for year in history.years)
    line = " The line is scaled to the site's total." * any(year.on_trend for year in history.years)
    st.caption(plain(f"{history.sentence}{line}{paler}"))


def diagnosis_view(sheet: SiteSheet) -> None:
    finding_list(sheet.diagnosis, list(map(_badge, sheet.finding_statuses)))
    lines = {own.pattern: f"- {plain(own.pattern.sentence)}. {_badge(own.status)}" for own in sheet.patterns}
    if leading := [pattern for pattern in lines if not pattern.echo]:
        st.markdown("**Patterns beyond chance**, which are the stronger claim", help=plain(sheet.pattern_note))
        st.markdown("\n".join(lines[pattern] for pattern in leading))
    else:
        st.caption(plain(f"No pattern passes the stricter test against chance. {sheet.pattern_note}"))
    if echoes := [line for pattern, line in lines.items() if pattern.echo]:
        with st.expander(f"{len(echoes)} more about mostly the same crashes", type="compact"):
            st.markdown("\n".join(echoes))
    found: list[Finding | Pattern] = [*sheet.findings, *leading]
    caveat_list(sheet.selection, (name for own in (*found, *lines) for name in own.conditions))
    if found and len(sheet.site.parts) == 1:  # a claim is about one whole shape
        place = Place.of(sheet.spot, sheet.site.name)
        claims = [spot_claim(sheet.selection, place), *(claim_of(sheet.selection, own, place) for own in found)]
        send_button("Send this site and its diagnosis for review", sheet.selection.version, claims, key="send_site")


def stick_diagram_view(sheet: SiteSheet) -> None:
    diagram = sheet.stick_diagram
    with st.container(horizontal=True, vertical_alignment="center"):
        order = st.selectbox(
            "Sort by", diagram.orders, format_func="Sort by: {}".format, label_visibility="collapsed", width=300
        )
        _legend([stick.severity for stick in diagram.sticks])
    chart(stick_chart(diagram.sorted_by(order)), "Stick diagram: a column a crash")
    capped = f" The latest {len(diagram.sticks)} of {diagram.crashes:,} are drawn, and the totals count them all."
    st.caption(
        "Each column is a crash, and a filled cell is true of it; ? is not recorded."
        + f" {MOVEMENTS_KEY}" * diagram.has_movements
        + " Orange rows are in a pattern." * any(row.in_a_pattern for row in diagram.rows)
        + (capped if diagram.crashes > len(diagram.sticks) else "")
    )


def reference_sites_view(sheet: SiteSheet) -> None:
    st.markdown(plain(sheet.reference_sites.sentence))
    table = profile_frame(profile := sheet.profile)
    excess = table["Share here"] - table["Share elsewhere"].astype(float).fillna(0)
    profile_table(table.loc[excess.sort_values(ascending=False, kind="stable").index])
    features = " · ".join(feature.words for feature in profile.features)
    st.caption(plain(f"“Elsewhere” is at those sites. The widest gaps come first, untested against chance. {features}"))
    download_table(table, "site profile", about(sheet.selection, site=sheet.site.name))


def kept_view(selection: Selection, sites: tuple[Site, ...]) -> None:
    if not sites:
        st.markdown("No site is kept yet. Keep this spot, or add a site, above.")
        return
    table, worst = cached(site_frame, selection, sites), worst_crashes(selection)
    titles = {"name": "Site", "status": "Status", "scheme_date": "Scheme", "crashes": "Crashes"}
    titles |= {**(hurt_headings(selection) or {"ksi": worst or ""}), "shape": "Where"}

    def clicked() -> None:
        for row, _ in st.session_state["kept_sites"]["selection"]["cells"]:
            open_site(table["name"].iloc[row])

    st.dataframe(
        table.assign(scheme_date=pd.Series([day and str(day) for day in table["scheme_date"]], dtype="str")),
        hide_index=True,
        column_order=[name for name, title in titles.items() if title],
        column_config=titles,
        placeholder="",
        key="kept_sites",
        on_select=clicked,
        selection_mode="single-cell",
        alt="The kept sites",
    )
    st.caption(f"Click a site to open it. {cached(total_of, selection, sites).sentence}")
    with st.container(horizontal=True):
        download_table(table, "sites", cached(about_sites, selection, sites), label="Download the list")
        download_file(
            "Download the outlines",
            lambda: outlines_geojson(selection, sites),
            "site outlines",
            "geojson",
            details=about(selection),
            records=False,
            key="site_outlines",
            type="tertiary",
        )
    show_changes(selection, "sites", site_changes, sites)


def _legend(severities: Sequence[str]) -> None:
    severity_legend([severity for severity in SEVERITY_COLOURS if severity in set(severities)])


def _badge(status: str | None) -> str:
    return f":{_BADGES.get(status, 'blue')}-badge[Review: {status}]" if status else ":gray-badge[Not sent for review]"
