"""The list of commands."""

import os

import typer

from blackspot.cli import (
    audit,
    backtest,
    backup,
    compare,
    datasets,
    download,
    export,
    importing,
    layers,
    network,
    patrol,
    patterns,
    publish,
    report,
    review,
    rules,
    score,
    serve,
    sites,
    som,
    spots,
    summary,
)
from blackspot.cli.options import WorkspaceFolder

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command("serve")(serve.run)
app.command("import")(importing.run)
app.command("download")(download.run)
app.command("layers")(layers.run)
app.command("summary")(summary.run)
app.command("export")(export.run)
app.command("spots")(spots.run)
app.command("patterns")(patterns.run)
app.command("backtest")(backtest.run)
app.command("sites")(sites.run)
app.command("som")(som.run)
app.command("rules")(rules.run)
app.command("review")(review.run)
app.command("network")(network.run)
app.command("patrol")(patrol.run)
app.command("publish")(publish.run)
app.command("report")(report.run)
app.command("compare")(compare.run)
app.command("score")(score.run)
app.command("versions")(datasets.versions)
app.command("rollback")(datasets.rollback)
app.command("rename")(datasets.rename)
app.command("delete")(datasets.delete)
app.command("backup")(backup.back_up)
app.command("restore")(backup.restore)
app.command("audit")(audit.run)


@app.callback(invoke_without_command=True)
def root(context: typer.Context, workspace: WorkspaceFolder = None) -> None:
    """Where, when and why road crashes concentrate. With no command, opens the dashboard."""
    if workspace:
        os.environ["BLACKSPOT_WORKSPACE"] = str(workspace)
    if context.invoked_subcommand is None:
        serve.run()
