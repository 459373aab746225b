"""Clusters of records by their categories: k-modes and hierarchical."""
