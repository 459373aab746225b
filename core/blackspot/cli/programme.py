"""The `programme` command, which chooses the schemes that save the most for a budget."""

from pathlib import Path
from typing import Annotated

from typer import Option

from blackspot.cli.options import DatasetOptions, Json
from blackspot.cli.output import print_json, print_table, say
from blackspot.errors import ChoiceError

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
    signals: Annotated[list[str] | None, Option(metavar="SITE", help="This site has signals. Repeat it.")] = None,
    no_signals: Annotated[list[str] | None, Option(metavar="SITE", help="This site has none. Repeat it.")] = None,
    without: Annotated[list[str] | None, Option(metavar="MEASURE", help="Use this measure nowhere. Repeat it.")] = None,
    saved: Annotated[bool, Option("--saved/--no-saved", help="Apply the decisions made on the Programme page.")] = True,
    top: Annotated[int, Option(help="How many sites to find and choose among, besides the kept ones.")] = 500,
    backtest: Annotated[bool, Option("--backtest", help="Also try the way of choosing on years held back.")] = False,
    out: Annotated[
        Path | None,
        Option(help="Write the committee's paper (.docx, .pdf, .html) or the table (.csv, .xlsx, .geojson)."),
    ] = None,
    title: Annotated[str, Option(help="The paper's title. Default: from the dataset's name.")] = "",
    adopt: Annotated[bool, Option("--adopt", help="Keep its sites, with their measures and forecasts.")] = False,
    called: Annotated[str, Option(help="The programme's name. Default: this year's, as in “2025 programme”.")] = "",
    as_json: Json = False,
) -> None:
    """Choose the sites and measures that save the most for a budget."""
    from dataclasses import asdict

    from blackspot.programme import adopting
    from blackspot.programme.asking import asked_programme, costs_from
    from blackspot.programme.backtest import TERMS, backtest_programme
    from blackspot.programme.tables import as_document, scheme_table
    from blackspot.report.programme_paper import check_ending, withheld_words, write_programme
    from blackspot.report.rendering import FORMATS

    if out:
        check_ending(out)
    decided = (require or (), exclude or (), costs_from(cost or ()))
    if both := set(signals or ()) & set(no_signals or ()):
        raise ChoiceError(f"“{min(both)}” is said both to have signals and to have none. Choose one.")
    stated = dict.fromkeys(signals or (), True) | dict.fromkeys(no_signals or (), False)
    programme = asked_programme(
        dataset.selection(),
        budget,
        values,
        *decided,
        signals=stated,
        without=without or (),
        top=top,
        saved=saved,
        name=called,
    )
    trial, document = backtest_programme(programme) if backtest else None, as_document(programme)
    if out:
        write_programme(programme, out, title)
    adoption = adopting.adopt(programme) if adopt else None  # last, so that a run that fails adopts nothing
    if as_json:
        tried = trial and {key: own for key, own in asdict(trial).items() if key != "values"}
        done = {"name": programme.name, "adoption": adoption and adoption.document(), "file": out and str(out)}
        print_json(document | {"backtest": tried} | done)
        return
    say(programme.finding)
    if programme.schemes:
        table = scheme_table(programme)
        print_table(list(table.columns), table.to_numpy().tolist())
        say(programme.next_tenth_words, programme.firmness_words)
    say(*([trial.finding, TERMS] if trial else []), *programme.notes)
    hidden = withheld_words(programme) if out and check_ending(out) in FORMATS else ""
    for said in filter(None, [f"Wrote {out}." if out else "", hidden, adoption.sentence if adoption else ""]):
        say(said)
