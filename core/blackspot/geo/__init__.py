"""Coordinate systems and distances."""
