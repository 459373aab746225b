"""Peak memory of a process, which only Linux tells."""

import re
from contextlib import suppress
from pathlib import Path


def peak_memory_mb(pid: int | str = "self") -> float:
    """NaN except on Linux. getrusage would not do: a child process starts with its parent's peak."""
    status = Path(f"/proc/{pid}/status")
    match = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return int(match[1]) * 1024 / 1e6 if match else float("nan")


def restart_peak(pid: int) -> None:
    """The peak falls back to what the process holds now."""
    with suppress(OSError):
        Path(f"/proc/{pid}/clear_refs").write_text("5")
