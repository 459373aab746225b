"""Benchmarks. Each module with a `run(data)` function is one; `data` is the folder of public police files, or None."""
