"""The map of risk on the streets, and the curves of its back-test."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
import pydeck
import shapely

from blackspot.charts.spot_shapes import light, marked_streets
from blackspot.charts.style import BLUE, GREY, ORANGE, figure
from blackspot.charts.traces import line_through, titled
from blackspot.spots.risk.ranking import RiskySection
from blackspot.spots.risk.trial import JUDGED_SHARE, Trial, subject_of

MOST_DRAWN = 2500  # about 700 kB, which leaves room for the streets
_MOST_CORNERS, _LONGEST_TIP = 15_000, 70
BANDS = (("#5C0A2E", 0.1), ("#D1341B", 0.3), ("#F08C00", 0.6), ("#E8C13A", 1.0))  # to each share of the list


def risk_bands(sections: Sequence[RiskySection]) -> list[tuple[str, Sequence[RiskySection]]]:
    """Each colour and its sections, worst first."""
    stops = [int(np.ceil(share * len(sections[:MOST_DRAWN]))) for _, share in BANDS]
    bands = zip(BANDS, [0, *stops], stops, strict=False)
    return [(colour, sections[start:stop]) for (colour, _), start, stop in bands if stop > start]


def risk_lines(sections: Sequence[RiskySection]) -> list[pydeck.Layer]:
    """A layer for each band, with the worst on top."""
    lines = light(shapely.from_wkt([own.line for own in sections[:MOST_DRAWN]]), _MOST_CORNERS)
    return [
        marked_streets(
            lines[[own.rank - 1 for own in band]],
            [f"{own.rank}. {own.name[:_LONGEST_TIP]}\n{own.expected:.2g} expected" for own in band],
            colour,
            f"risk {colour}",
        )
        for colour, band in reversed(risk_bands(sections))
    ]


def trial_curves(trial: Trial) -> go.Figure:
    traces = [
        line_through([x for x, _ in entry.curve], [y for _, y in entry.curve], colour, 2.5)
        | {"name": entry.label, "hovertemplate": "%{x:.1%} of street length: %{y:.0%}"}
        for entry, colour in zip(trial.entries, (BLUE, ORANGE, GREY), strict=False)
    ]
    top = max(0.05, *(float(np.interp(JUDGED_SHARE, *np.transpose(entry.curve))) for entry in trial.entries))
    return figure(
        traces,
        340,
        showlegend=True,
        xaxis=titled("Share of street length, worst first", tickformat=".0%", range=[0, JUDGED_SHARE]),
        yaxis=titled(f"Held-back {subject_of(trial.history)}", tickformat=".0%", range=[0, 1.1 * top]),
    )
