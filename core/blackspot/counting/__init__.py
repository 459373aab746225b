"""Coded tables, itemset counts and tests against chance."""
