"""The workspace, its catalogue, the DuckDB connection and every counting query."""
