"""Heat maps of one or two selections, on one scale."""
