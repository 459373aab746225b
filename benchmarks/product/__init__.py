"""The whole product as people run it: every page on a real server, every command in a fresh process, and a crowd."""

from benchmarks.product.running import run

__all__ = ["run"]
