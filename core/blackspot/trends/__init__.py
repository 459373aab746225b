"""Counts over time, with what makes periods incomparable."""
