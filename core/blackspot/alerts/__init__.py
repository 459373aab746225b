"""Warnings for drivers: the pack of what may be said, and the phone page that says it."""
