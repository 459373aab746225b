"""The views of the Progress page."""
