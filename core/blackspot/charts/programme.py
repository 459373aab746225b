"""The map of a programme's schemes, and the bars of how its money falls."""

import pandas as pd
import plotly.graph_objects as go
import pydeck

from blackspot.charts.marks import marker_numbers, pixel_markers
from blackspot.charts.spot_shapes import outlines
from blackspot.charts.style import BLUE, GREY, INK, ORANGE, as_text, figure, rgba
from blackspot.charts.traces import bars_across
from blackspot.programme.result import Programme

FIRMNESS_COLOURS = {"required": INK, "firm": BLUE, "site firm": BLUE, "marginal": ORANGE}
_MOST_NUMBERED = 15


def scheme_layers(programme: Programme, picked: int | None) -> list[pydeck.Layer]:
    """A numbered marker for each scheme, over a dot for each other candidate. Each has the candidate's `row`."""
    spots, money = [own.spot for own in programme.appraisal.sites], programme.values.money

    def marker(row: int, radius_px: int, fill: list[int], tip: str, label: str = "") -> dict[str, object]:
        place = {"x": round(spots[row].longitude, 5), "y": round(spots[row].latitude, 5)}
        return place | {"row": row, "r": radius_px, "fill": fill, "tip": tip, "label": label}

    chosen = {scheme.row for scheme in programme.schemes}
    others = [
        marker(row, 3, rgba(GREY, 0.8), f"{spot.name}\nNot chosen")
        for row, spot in enumerate(spots)
        if spot.is_located and row not in chosen
    ]
    schemes = [
        marker(
            scheme.row,
            10 if number <= _MOST_NUMBERED or scheme.row == picked else 6,
            rgba(FIRMNESS_COLOURS[firmness]),
            f"{number}. {scheme.site.name}\n{scheme.option.name}, {money(scheme.option.cost)}",
            str(number) * (number <= _MOST_NUMBERED or scheme.row == picked),
        )
        for number, (scheme, firmness) in enumerate(zip(programme.schemes, programme.firmness, strict=True), 1)
        if spots[scheme.row].is_located
    ][::-1]
    shown = [] if picked is None or not spots[picked].is_located else [picked]
    halo = [marker(row, 17, rgba(INK, 0.3), spots[row].name) for row in shown]
    # Streamlit dims a map while a clicked layer exists, so they are named anew for each pick.
    layers = outlines([spots[shown[0]]], spots[shown[0]]) if shown else []
    layers.append(pixel_markers([*others, *halo, *(own for own in schemes if not own["label"])], f"sites {picked}"))
    for own in sorted((own for own in schemes if own["label"]), key=lambda own: own["row"] == picked):
        number = marker_numbers([own], f"number {own['label']}")
        layers += [pixel_markers([own], f"scheme {own['label']} {picked}"), number]  # apart, to hide those below
    return layers


def share_bars(table: pd.DataFrame, harm: str) -> go.Figure:
    """For each row of `programme.shares`, its share of the money beside its share of the `harm`."""
    names = [as_text(name) for name in table.iloc[:, 0]]
    series = (("share_of_cost", "Money", BLUE), ("share_of_harm", harm, GREY))
    traces = [
        bars_across(table[column].tolist(), names, colour, name=name, hovertemplate="%{y}: %{x:.0%}")
        for column, name, colour in series
        if table[column].notna().any()
    ]
    axes = {"xaxis": {"tickformat": ".0%"}, "yaxis": {"autorange": "reversed", "type": "category"}}
    return figure(traces, 80 + 30 * len(table), showlegend=True, **axes)
