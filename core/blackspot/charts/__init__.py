"""Plotly and pydeck figures for the pages."""
