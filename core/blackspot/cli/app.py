"""The program with all its commands."""

from blackspot.cli.commands import COMMANDS, app_with

app = app_with(COMMANDS)
