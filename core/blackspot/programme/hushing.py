"""Keeping the solver's debugging lines out of the output. HiGHS prints them from C, whatever its options say."""

import ctypes
import os
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

_STDOUT, _STRAY = 1, b"Highs"
_lock, _diversion, _solving = threading.Lock(), ExitStack(), list[None]()


@contextmanager
def solver_hushed() -> Iterator[None]:
    """Output is held back while any thread solves. All but the solver's lines are then passed on."""
    with _lock:
        # SciPy hands HiGHS options that it does not know itself, and warns. An older HiGHS ignores some.
        warnings.filterwarnings("ignore", r"Unrecognized options detected: \{'mip_")
        if not _solving:
            with suppress(OSError):  # there may be no output to divert, or no room for it
                _diversion.enter_context(_diverted())
        _solving.append(None)
    try:
        yield
    finally:
        with _lock:
            _solving.pop()
            if not _solving:
                _diversion.close()


@contextmanager
def _diverted() -> Iterator[None]:
    with os.fdopen(os.dup(_STDOUT), "wb") as real, tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), _STDOUT)
        try:
            yield
        finally:
            ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
            os.dup2(real.fileno(), _STDOUT)
            held.seek(0)
            real.writelines(line for line in held if not line.startswith(_STRAY))
