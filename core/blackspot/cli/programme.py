"""The `programme` command, which chooses the schemes that save the most for a budget."""

from pathlib import Path
from typing import Annotated

from typer import Option

from blackspot.cli.options import DatasetOptions, Json
from blackspot.cli.output import print_json, print_table, say

_SCHEME = "SITE[=MEASURE+MEASURE]"


def run(
    dataset: DatasetOptions,
    budget: Annotated[float, Option(help="The most to spend, in the currency of the values.")],
    values: Annotated[str, Option(help="The values of casualties: gb, usa, your own, or income:AMOUNT:CURRENCY:YEAR.")],
    require: Annotated[
        list[str] | None, Option(metavar=_SCHEME, help="Give this site a scheme, or this scheme. Repeat it.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar=_SCHEME, help="Leave out this site, or these measures there. Repeat it.")
    ] = None,
    cost: Annotated[list[str] | None, Option(metavar=f"{_SCHEME}=AMOUNT", help="Re-cost a scheme. Repeat it.")] = None,
    without: Annotated[list[str] | None, Option(metavar="MEASURE", help="Use this measure nowhere. Repeat it.")] = None,
    saved: Annotated[bool, Option("--saved/--no-saved", help="Apply the decisions made on the Programme page.")] = True,
    top: Annotated[int, Option(help="How many sites to find and choose among, besides the kept ones.")] = 500,
    backtest: Annotated[bool, Option("--backtest", help="Also try the way of choosing on years held back.")] = False,
    out: Annotated[Path | None, Option(help="Write the schemes to this .csv, .xlsx or .geojson file.")] = None,
    as_json: Json = False,
) -> None:
    """Choose the sites and measures that save the most for a budget."""
    from dataclasses import asdict

    from blackspot.programme.asking import asked_programme, costs_from
    from blackspot.programme.backtest import TERMS, backtest_programme
    from blackspot.programme.tables import as_document, scheme_table, write_schemes

    decided = (require or (), exclude or (), costs_from(cost or ()))
    programme = asked_programme(
        dataset.selection(), budget, values, *decided, without=without or (), top=top, saved=saved
    )
    trial = backtest_programme(programme) if backtest else None
    if out:
        write_schemes(programme, out)
    if as_json:
        tried = trial and {key: own for key, own in asdict(trial).items() if key != "values"}
        print_json(as_document(programme) | {"backtest": tried})
        return
    say(programme.finding)
    if programme.schemes:
        table = scheme_table(programme)
        print_table(list(table.columns), table.to_numpy().tolist())
        say(programme.next_tenth_words, programme.firmness_words)
    say(*([trial.finding, TERMS] if trial else []), *programme.notes)
