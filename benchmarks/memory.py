"""Peak memory of this process."""

import re
from pathlib import Path


def peak_memory_mb() -> float:
    """NaN except on Linux. getrusage would not do: a child process starts with its parent's peak."""
    status = Path("/proc/self/status")
    match = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return int(match[1]) * 1024 / 1e6 if match else float("nan")
