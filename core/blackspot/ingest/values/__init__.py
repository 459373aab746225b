"""Readers of dates, times, numbers, places and categories. Each reads a column's distinct values once."""
