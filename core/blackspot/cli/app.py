"""The list of commands."""

import os
from collections.abc import Callable

import typer

from blackspot.cli import (
    appraise,
    audit,
    backtest,
    backup,
    compare,
    datasets,
    diagnose,
    download,
    export,
    find,
    importing,
    layers,
    network,
    notes,
    patrol,
    patterns,
    places,
    programme,
    publish,
    rates,
    report,
    review,
    risk,
    rules,
    score,
    serve,
    sites,
    som,
    spots,
    summary,
    targets,
    update,
)
from blackspot.cli.options import WorkspaceFolder, with_option_groups

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
_COMMANDS: dict[str, Callable[..., None]] = {
    "serve": serve.run,
    "import": importing.run,
    "update": update.run,
    "download": download.run,
    "layers": layers.run,
    "summary": summary.run,
    "export": export.run,
    "spots": spots.run,
    "patterns": patterns.run,
    "diagnose": diagnose.run,
    "appraise": appraise.run,
    "measures": appraise.measures,
    "backtest": backtest.run,
    "risk": risk.run,
    "rates": rates.run,
    "find": find.run,
    "places": places.rank,
    "reply": places.reply,
    "sites": sites.run,
    "notes": notes.run,
    "targets": targets.run,
    "som": som.run,
    "rules": rules.run,
    "review": review.run,
    "network": network.run,
    "programme": programme.run,
    "patrol": patrol.run,
    "publish": publish.run,
    "report": report.run,
    "compare": compare.run,
    "score": score.run,
    "versions": datasets.versions,
    "rollback": datasets.rollback,
    "prune": datasets.prune,
    "rename": datasets.rename,
    "delete": datasets.delete,
    "backup": backup.back_up,
    "restore": backup.restore,
    "audit": audit.run,
}
for name, command in _COMMANDS.items():
    app.command(name)(with_option_groups(command))


@app.callback(invoke_without_command=True)
def root(context: typer.Context, workspace: WorkspaceFolder = None) -> None:
    """Where, when and why road crashes concentrate. With no command, opens the dashboard."""
    if workspace:
        os.environ["BLACKSPOT_WORKSPACE"] = str(workspace)
    if context.invoked_subcommand is None:
        serve.run()
