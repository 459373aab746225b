"""Casualty reduction targets, and progress towards them."""
