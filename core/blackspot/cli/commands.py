"""The list of commands."""

import os
from collections.abc import Iterable
from importlib import import_module

import typer

from blackspot.cli import serve
from blackspot.cli.options import WorkspaceFolder, with_option_groups

# Each command's function, in its module of this package.
COMMANDS = {
    "serve": "serve.run",
    "import": "importing.run",
    "update": "update.run",
    "download": "download.run",
    "layers": "layers.run",
    "summary": "summary.run",
    "export": "export.run",
    "spots": "spots.run",
    "patterns": "patterns.run",
    "diagnose": "diagnose.run",
    "appraise": "appraise.run",
    "measures": "appraise.measures",
    "backtest": "backtest.run",
    "risk": "risk.run",
    "rates": "rates.run",
    "find": "find.run",
    "places": "places.rank",
    "reply": "places.reply",
    "sites": "sites.run",
    "notes": "notes.run",
    "targets": "targets.run",
    "som": "som.run",
    "rules": "rules.run",
    "review": "review.run",
    "network": "network.run",
    "programme": "programme.run",
    "patrol": "patrol.run",
    "publish": "publish.run",
    "report": "report.run",
    "compare": "compare.run",
    "score": "score.run",
    "versions": "datasets.versions",
    "rollback": "datasets.rollback",
    "prune": "datasets.prune",
    "rename": "datasets.rename",
    "delete": "datasets.delete",
    "backup": "backup.back_up",
    "restore": "backup.restore",
    "audit": "audit.run",
}


def app_with(names: Iterable[str]) -> typer.Typer:
    """A program with these commands. Loading them all takes a tenth of a second, and a run needs only one."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(invoke_without_command=True)(root)
    for name in names:
        module, function = COMMANDS[name].split(".")
        app.command(name)(with_option_groups(getattr(import_module(f"blackspot.cli.{module}"), function)))
    return app


def root(context: typer.Context, workspace: WorkspaceFolder = None) -> None:
    """Where, when and why road crashes concentrate. With no command, opens the dashboard."""
    if workspace:
        os.environ["BLACKSPOT_WORKSPACE"] = str(workspace)
    if context.invoked_subcommand is None:
        serve.run()
