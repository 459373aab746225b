"""The funnel plot and the map of areas' rates."""

import numpy as np
import plotly.graph_objects as go
import pydeck

from blackspot.charts import heat
from blackspot.charts.style import BLUE, GREY, INK, VERMILION, as_text, figure
from blackspot.charts.traces import line_through, titled
from blackspot.phrasing.quantities import capitalised
from blackspot.rates.comparing import HIGHER, LOWER, USUAL, Rates
from blackspot.store.queries import layers
from blackspot.store.queries.centres import centres

_MARKS = {HIGHER: (VERMILION, "triangle-up"), USUAL: (GREY, "circle"), LOWER: (BLUE, "triangle-down")}
_NAMED, _MOST_CORNERS = 1, 40_000
_FAR_OUT = 8  # times the overall rate: an area beyond it would flatten a linear axis


def funnel_plot(rates: Rates, height: int = 400) -> go.Figure:
    areas, overall = rates.areas, rates.funnel.rate
    sizes = np.geomspace(areas["exposure"].min() * 0.8, areas["exposure"].max() * 1.1, 80)
    traces = [line_through(sizes[[0, -1]], [overall] * 2, INK, 1, name="All areas", hoverinfo="skip")]
    for level, dash in ((0.95, "dash"), (0.998, "dot")):
        low, high = rates.funnel.limits(sizes, level)
        limits = line_through([*sizes, None, *sizes], [*low, None, *high], GREY, 1.5, line={"dash": dash})
        traces.append(limits | {"name": f"{level * 100:g}%", "hoverinfo": "skip"})
    for verdict, (colour, symbol) in _MARKS.items():
        own = areas[areas["verdict"] == verdict]
        names = [as_text(name) for name in own["area"]]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers+text",
                "x": own["exposure"].tolist(),
                "y": own["rate"].tolist(),
                "text": names[:_NAMED] if verdict == HIGHER else [],
                "textposition": "top center",
                "cliponaxis": False,
                "hovertext": names,
                "hovertemplate": "%{hovertext}: %{y:,.1f}<extra></extra>",
                "name": verdict,
                "showlegend": False,
                "marker": {"color": colour, "symbol": symbol, "size": 7 if verdict == USUAL else 9},
            }
        )
    is_wide = areas["rate"].max() > _FAR_OUT * overall and areas["rate"].min() > 0
    upwards = (
        {
            "type": "log",
            "dtick": "D2",
            "tickformat": ",~r",
            "range": np.log10(areas["rate"].agg(["min", "max"]) * (0.7, 1.5)).tolist(),
        }
        if is_wide
        else {"range": [0, 1.15 * max(areas["rate"].max(), 2 * overall)]}
    )
    along = {"type": "log", "dtick": 1} if sizes[-1] > 100 * sizes[0] else {}
    return figure(
        traces,
        height,
        xaxis=titled(f"Size of the area, in {rates.exposure_unit}", **along),
        yaxis={"title": {"text": capitalised(rates.unit), "font": {"size": 12}}} | upwards,
    )


def rate_layers(rates: Rates) -> tuple[list[pydeck.Layer], heat.Scale]:
    """Areas shaded by their shrunken rates, or without boundaries a dot at the centre of each one's crashes."""
    version, areas = rates.selection.version, rates.areas.iloc[::-1]
    top = min(areas["shrunken_rate"].max(), 4 * rates.funnel.rate)
    scale, shapes = heat.Scale.reaching(top, power=1), layers.areas(version) if rates.field == "area" else None
    where = (
        dict(zip(shapes.names, shapes.shapes, strict=True))
        if shapes
        else centres(rates.selection.unfiltered(), rates.field)
    )
    areas = areas[areas["area"].isin(where)]
    places, values = [where[name] for name in areas["area"]], areas["shrunken_rate"].to_numpy()
    tips = [
        f"{row.area}: {heat.figure_text(row.rate)} {rates.unit} ({row.verdict.lower()})" for row in areas.itertuples()
    ]
    if not shapes:
        dots = heat.point_layer(np.reshape(places, (-1, 2)), values, scale, tips)
        dots.radius_min_pixels = 4 if len(places) > 40 else 10
        return [dots], scale
    polygons = heat.rings(np.array(places, object), _MOST_CORNERS)
    shaded = heat.polygon_layer("rates", polygons, scale.colours(values), tips, edge=0.5)
    return [shaded, heat.name_layer(areas["area"].tolist(), polygons)], scale
