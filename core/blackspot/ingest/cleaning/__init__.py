"""Outlier rules, merged spellings and corrections, kept as a table of edits so that each can be undone."""
