"""Putting charts and their legends on a page."""

from collections.abc import Sequence

import plotly.graph_objects as go
import streamlit as st

from blackspot.charts.style import SEVERITY_COLOURS
from blackspot.records.fields import FIELDS

PLOT_CONFIG = {"displayModeBar": False}


def chart(figure: go.Figure, alt: str) -> None:
    st.plotly_chart(figure, config=PLOT_CONFIG, alt=alt, key=alt)


def severity_legend(severities: Sequence[str]) -> None:
    dots = (
        f':color[●]{{foreground="{SEVERITY_COLOURS[value]}"}} {FIELDS["severity"].word(value)}' for value in severities
    )
    st.caption("&ensp;".join(dots))
