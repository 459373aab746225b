"""Experts' verdicts on rules, patterns and black spots."""
