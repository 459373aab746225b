"""Runs each job that it is sent in a fork of itself, which may be killed, short of room, or without rights.

It imports everything first and opens no database itself, so a fork is ready at once.
"""

import importlib
import json
import os
import resource
import signal
import sqlite3
import sys
import time
from pathlib import Path

from blackspot.errors import BlackspotError, system_faults
from blackspot.store.workspace import Workspace
from tests.faults.jobs import JOBS, MORE_JOBS, seen

_WRITES = ("os.rename", "os.remove", "os.mkdir", "shutil.rmtree")
_NOBODY = 65534


def _watch_steps(on_step):
    """A step is about to change a file, or the catalogue."""
    connect = sqlite3.connect

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)

        def running(sql):
            if sql.startswith(("INSERT", "REPLACE", "DELETE", "UPDATE", "PRAGMA user_version =")) or (
                sql == "COMMIT" and connection.total_changes
            ):
                on_step(sql.split()[0])

        connection.set_trace_callback(running)
        return connection

    def heard(event, arguments):
        if event in _WRITES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            on_step(event)

    sqlite3.connect = traced
    sys.addaudithook(heard)


def _work(pipe, job, n, root, outside, kill_at=None, delay_s=0, most_bytes=None, without_rights=False):
    steps = []

    def tell(**facts):
        os.write(pipe, json.dumps(facts).encode() + b"\n")

    def on_step(step):
        steps.append(step)
        if len(steps) == kill_at:
            tell(reached=step)
            if not delay_s:
                os.kill(os.getpid(), signal.SIGKILL)

    if most_bytes is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    if without_rights and os.getuid() == 0:
        os.setuid(_NOBODY)
    try:
        with system_faults():
            workspace = Workspace.open(root)
            _watch_steps(on_step)
            if job == "read":
                tell(found=seen(workspace)["correction"])
            else:
                (JOBS | MORE_JOBS)[job](workspace, Path(outside), n)
        tell(confirmed=True, steps=len(steps))
    except BlackspotError as error:
        tell(message=str(error))
    except BaseException as error:
        tell(traceback=repr(error))
    tell(modules=sorted(name for name in sys.modules if not name.startswith("_")))


def main():
    sys.dont_write_bytecode = True  # or the first job to import a module would have more steps than the next
    for line in sys.stdin:
        order, report = json.loads(line), {}
        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                _work(writing, **order)
            finally:
                os._exit(0)
        os.close(writing)
        with os.fdopen(reading) as pipe:
            for told in pipe:
                facts = json.loads(told) if told.endswith("\n") else {}  # a kill may cut a line short
                report |= facts
                if "reached" in facts:
                    time.sleep(order["delay_s"])
                    os.kill(child, signal.SIGKILL)
        report["killed"] = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        for name in report.pop("modules", ()):  # what this job had to import, the next will find ready
            if name not in sys.modules:
                importlib.import_module(name)
        print(json.dumps(report), flush=True)


if __name__ == "__main__":
    main()
