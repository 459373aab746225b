"""Risk on every street: a forecast of fatal and serious crashes, and its back-test against past counts."""
