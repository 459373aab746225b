"""The views of the Driver warnings page."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import pydeck
import streamlit as st

from blackspot.charts.driver_warnings import KINDS, route_line, warning_markers
from blackspot.charts.maps import faint_crashes
from blackspot.disclosure import FEWEST
from blackspot.driver_warnings.backtest import backtest_of
from blackspot.driver_warnings.building import Plan, ReviewedClaim
from blackspot.driver_warnings.matching import Situation
from blackspot.driver_warnings.pack import HIGH
from blackspot.driver_warnings.preview import Drive, Response, account_table, response_table
from blackspot.driver_warnings.publishing import publish, qr_code
from blackspot.driver_warnings.routes import MOST_MEGABYTES, demo_route, read_route
from blackspot.geo.boxes import box_of
from blackspot.report.route_sheet import route_sheet
from blackspot.shipped import APP_FOLDER
from blackspot.store.export import about
from blackspot.store.queries.cells import cells, precise
from blackspot.store.workspace import Workspace
from blackspot.ui.state.cache import cached
from blackspot.ui.views.briefing.printing import print_menu
from blackspot.ui.widgets.downloads import download_file, download_table
from blackspot.ui.widgets.maps import draw_map
from blackspot.ui.widgets.tables import table_of_shares
from blackspot.ui.widgets.text import plain

_WIDTHS = {"Spot": 160, "Risk": 60, "The phone says": 190, "Why": 195, "Rule": 340, "Remark": 290}


def spots(plan: Plan, found: Sequence[Response], circumstances: str) -> None:
    left, right = st.columns([1, 2])
    with left:
        layers = [faint_crashes(cached(cells, precise(plan.selection), 4000)), _markers(plan, found)]
        places = [plan.sites[response.spot].at for response in found]
        frame = box_of(places, 300) if places else None
        draw_map(plan.selection, layers, "The spots that would warn", size_px=(310, 360), close_up=frame)
        st.caption("&ensp;".join(f':color[●]{{foreground="{c}"}} {kind}' for kind, (c, _) in reversed(KINDS.items())))
    with right:
        table = response_table(found)
        _table(table, "What each spot would say, and why", height=360)
        download_table(table, "driver warnings", _about(plan, driver=circumstances))


def route(plan: Plan, found: Sequence[Response], situation: Situation, language: str, circumstances: str) -> None:
    left, right = st.columns([5, 2])
    controls = left.container(horizontal=True, vertical_alignment="bottom")
    with controls.popover("Your own route", icon=":material/upload:"):
        upload = st.file_uploader("GPX or GeoJSON", ["gpx", "geojson", "json"], max_upload_size=MOST_MEGABYTES)
    speed_kmh = controls.number_input("Speed (km/h)", 10, 130, 50, step=10, width=140)
    if upload:
        way = read_route(upload.name, upload.getvalue())
    else:
        stops = tuple(plan.sites[r.spot].at for r in [r for r in found if r.said] or found)
        way = cached(demo_route, plan.selection.version, stops)
    drive = Drive(plan, way, situation, speed_kmh, language)
    table = drive.table()
    with controls:
        sheet = partial(route_sheet, drive, circumstances)
        print_menu("List to print", sheet, "route hazards", _about(plan), records=False)
    with right:
        st.iframe(drive.replay(), height=400, alt="The phone's page, driving the route")
        st.caption("Press Start. It hurries between warnings, and skips one that would crowd the last.")
    with left:
        passed = [response for _, response in drive.passed()]
        st.markdown(
            f"{plain(way.name)} is {way.length_km:.1f} km long. Spots passed: {len(passed)}, "
            f"of which {sum(bool(response.said) for response in passed)} would warn."
        )
        layers, frame = [route_line(way.points), _markers(plan, passed)], box_of(way.points, 150)
        draw_map(plan.selection, layers, "The route", size_px=(700, 230), close_up=frame)
        if passed:
            _table(table, "The hazards along the route")


def rules(plan: Plan) -> None:
    if plan.accounts:
        _table(account_table(plan), "Each rule, and whether drivers can be told it")
        st.caption("A rule is told only if each of its conditions is known to the phone, or is said in the warning.")
        download_table(account_table(plan), "rules for drivers", _about(plan))
    else:
        st.info("No rule is approved yet. Turn on “Preview drafts” to see what the spots' patterns would say.")
    st.page_link(APP_FOLDER / "pages/review.py", label="Expert review", icon=":material/fact_check:")


def later_years(plan: Plan, claims: tuple[ReviewedClaim, ...]) -> None:
    with st.spinner("Trying the warnings on later years"):
        trial = cached(backtest_of, plan.selection, plan.settings, claims)
    if trial is None:
        st.info("There are too few years of crashes with a position, a day and a time to try the warnings on.")
        return
    st.markdown(f"**{trial.words}**")
    rows = [
        (name, reach.share_of_spot_hours, reach.crashes, reach.crashes / trial.at_spots, reach.crashes / trial.crashes)
        for name, reach in (("Any warning", trial.warned), ("High risk", trial.high))
    ]
    shares = ["Share of spot-hours", "Share of crashes at the spots", "Share of all crashes"]
    table = pd.DataFrame(rows, columns=["While active", shares[0], "Later crashes", *shares[1:]])
    table_of_shares(table, shares, "The warnings, tried on later years")
    st.caption(
        "Warnings at random times would hold the same share of the spots' crashes as of their hours. Busy hours have "
        "more drivers as well as more crashes, and to warn of a crash is not to prevent it. Rules are left out, "
        "since the experts may have seen these years."
    )
    download_table(table, "warnings on later years", _about(plan))


def publishing(plan: Plan) -> None:
    left, right = st.columns([3, 2], gap="large")
    told = sum(account.spots > 0 for account in plan.accounts if account.judged.status == "approved")
    left.markdown(
        "The site is for every driver and time, not only those chosen above. "
        "Unzip it into a folder of any HTTPS host, and hand out its address. It holds the spots' positions, "
        f"their risk levels and {told or 'no'} approved rule{'' if told == 1 else 's'}: no crash record, "
        f"no draft, and nothing that rests on fewer than {FEWEST} crashes. Publish again when a verdict changes."
    )
    workspace = Workspace.open()
    with left:
        download_file(
            "Publish as a zip",
            lambda: publish(workspace, plan.selection, plan.settings).zipped(),
            "driver warnings",
            "zip",
            details=_about(plan),
            records=False,
            key="publish",
            type="primary",
        )
    for note in (*plan.notes, plan.settings.words):
        left.caption(plain(note))
    if not plan.settings.address:
        right.caption("For a QR code to hand out, give the site's address under Settings.")
    else:
        code = cached(qr_code, plan.settings.address)
        right.caption(plain(plan.settings.address))
        right.image(code, width=200, output_format="PNG", alt="The QR code of the address")
        with right:
            download_file(
                "QR code", lambda: code, "warnings QR code", "png", details={}, records=False, icon=":material/qr_code:"
            )


def _about(plan: Plan, **more: object) -> dict[str, object]:
    settings = plan.settings
    return about(plan.selection, top=settings.top, radius_m=settings.radius_m, drafts=plan.pack.has_drafts, **more)


def _table(table: pd.DataFrame, alt: str, height: int | None = None) -> None:
    config = {name: st.column_config.TextColumn(width=width) for name, width in _WIDTHS.items()}
    st.dataframe(table, hide_index=True, column_config=config, height=height or "auto", row_height=64, alt=alt)


def _markers(plan: Plan, found: Sequence[Response]) -> pydeck.Layer:
    silent, raised, high, by_rule = KINDS
    return warning_markers(
        (
            plan.sites[r.spot].at,
            by_rule if r.by_rule else high if r.level == HIGH else raised if r.said else silent,
            "\n".join(filter(None, (r.name, r.said, r.why))),
        )
        for r in found
    )
