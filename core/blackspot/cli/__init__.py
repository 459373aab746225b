"""The command line. Each command is a thin call into the library, which it imports only when it runs."""

import atexit
import gc
import io
import os
import sys


def main() -> None:
    # Our products of matrices are small, and on a busy machine BLAS's threads spin: a map took ten times as long.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them reads every installed package's metadata
    # Searching the libraries' objects for cycles, as they load and again at exit, took a tenth of a short command.
    gc.freeze()
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)

    from blackspot.cli.commands import COMMANDS, app_with
    from blackspot.cli.output import printable
    from blackspot.errors import BlackspotError, system_faults

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a console in a legacy code page cannot show every name
    # With no arguments it is the dashboard, and with any but a command first it may be help on them all.
    named = sys.argv[1:2]
    try:
        with system_faults():
            app_with(named if COMMANDS.keys() >= set(named) else COMMANDS)()
    except BlackspotError as error:
        sys.exit(f"Error: {printable(str(error))}")
