"""From files to records: read, map, assemble, clean, and account for every row."""
