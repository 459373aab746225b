"""Ranking black spots as road-safety engineers do, and judging the schemes built at them."""
