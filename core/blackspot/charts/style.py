"""One palette, safe for colour-blind readers (Okabe and Ito), and one frame for every figure."""

import html
from typing import Any

import plotly.graph_objects as go

BLUE, SKY, ORANGE, VERMILION, GREEN, PURPLE, YELLOW = (
    "#0072B2",
    "#56B4E9",
    "#E69F00",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#F0E442",
)
INK, GREY, PALE = "#1B1F24", "#8A939E", "#D5D9DE"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, YELLOW, GREY)
SEVERITY_COLOURS = {
    "fatal": INK,
    "serious": VERMILION,
    "slight": SKY,
    "injury": BLUE,
    "damage_only": PALE,
    "unknown": GREY,
}
KSI = SEVERITY_COLOURS["serious"]
PAPER = "#F1F3F5"
# A landmark's title, its sign on a printed map, and its colour.
SYMBOLS = {
    "signals": ("Traffic signals", "diamond", GREEN),
    "crossing": ("Crossing", "bars", "#56606B"),
    "school": ("School", "triangle", "#8E4585"),
    "station": ("Station", "cross", "#8E4585"),
}
LABEL_COLOURS = {
    "street": INK,
    "place": "#00476F",
    "neighbourhood": "#00476F",
    "school": "#8E4585",
    "station": "#8E4585",
}
BLUES = [[0, "#F3F8FC"], [0.5, SKY], [1, "#00476F"]]


def as_text(text: str) -> str:
    """Escape a label for Plotly, which reads <a> and <b> as markup."""
    return html.escape(text, quote=False)


def rgba(colour: str, opacity: float = 1) -> list[int]:
    return [*bytes.fromhex(colour[1:]), round(255 * opacity)]


def figure(traces: list[dict[str, Any]], height: int, **layout: Any) -> go.Figure:
    frame = {
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 28, "b": 8},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yanchor": "bottom",
            "traceorder": "normal",
            "title": {"text": ""},
        },
        "dragmode": False,
    }
    # Validating every property takes longer than the queries behind a figure; the tests validate them instead.
    return go.Figure({"data": traces, "layout": frame | layout}, _validate=False)
