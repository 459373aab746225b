"""The `appraise` command, which proposes measures at sites, and `measures`, which lists and changes what it assumes."""

from pathlib import Path
from typing import Annotated

from typer import Option

from blackspot.cli.listing import ListOptions
from blackspot.cli.options import DatasetOptions, Json, WorkspaceFolder, open_workspace
from blackspot.cli.output import note, print_json, print_table, say
from blackspot.errors import ChoiceError

_SETS = "gb, usa, a set of your own, a .toml file, or income:AMOUNT:CURRENCY:YEAR"


def run(
    dataset: DatasetOptions,
    listed: ListOptions,
    site: Annotated[str | None, Option(help="Only this kept site, or the black spot of this rank.")] = None,
    values: Annotated[str | None, Option(help=f"{_SETS}. Default: the workspace's.")] = None,
    as_json: Json = False,
) -> None:
    """Propose measures at black spots or a site, with their costs and savings."""
    from blackspot.appraisal import tables
    from blackspot.appraisal.proposals import appraise_listed
    from blackspot.store.export import about

    found = appraise_listed(listed.narrowed(dataset.selection()), listed.listing(), site, values)
    if as_json:
        told = {"currency": found.currency, "costs_are_examples": found.costs_are_examples, "notes": found.notes}
        print_json({"options": tables.option_rows(found), **told, "selection": about(found.selection)})
        return
    for own in found.sites:
        say(f"{f'Spot {own.spot.rank}: ' * bool(own.spot.rank)}{own.spot.name}", tables.outlook(own))
        if len(table := tables.proposal_table(own, found.values)):
            print_table(list(table), table.to_numpy().tolist())
        say(*tables.remarks(own), "")
    say(*found.notes)


def measures(
    load: Annotated[Path | None, Option(help="Add or replace measures, by their keys, from a .toml file.")] = None,
    out: Annotated[Path | None, Option(help="Write the measures to a .toml file, to edit and load.")] = None,
    cost: Annotated[list[str] | None, Option(metavar="KEY=AMOUNT", help="Set your own cost. Repeatable.")] = None,
    currency: Annotated[str | None, Option(help="Of the costs to set or list, such as GBP.")] = None,
    to_a_pound: Annotated[
        float | None, Option(metavar="RATE", help="Make example costs in the currency from those in pounds.")
    ] = None,
    values: Annotated[str | None, Option(help=f"Use these values from now on: {_SETS}.")] = None,
    remove: Annotated[list[str] | None, Option(metavar="KEY", help="Remove a measure. Repeatable.")] = None,
    restore: Annotated[bool, Option("--restore", help="Go back to the shipped measures and costs.")] = False,
    yes: Annotated[bool, Option("--yes", help="Confirm --remove or --restore; they cannot be undone.")] = False,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """List and change the measures, costs and values that appraisals use."""
    from blackspot.appraisal import measures as table_of
    from blackspot.appraisal.options import EXAMPLE_COSTS
    from blackspot.appraisal.tables import cost_words, effect_words, life_words
    from blackspot.appraisal.values import choose_values, chosen_values, valuations
    from blackspot.store.persistence.documents import read_file
    from blackspot.store.persistence.files import replacing

    if sum(map(bool, (load, cost, to_a_pound is not None, remove, restore))) > 1:
        raise ChoiceError("Give only one of --load, --cost, --to-a-pound, --remove and --restore at a time.")
    if (remove or restore) and not yes:
        raise ChoiceError("That loses measures or costs for everyone, and cannot be undone. Add --yes to confirm it.")
    if out and out.suffix.lower() != ".toml":
        raise ChoiceError(f"The measures are written as TOML, so the name must end in .toml, unlike {out.name}.")
    opened = open_workspace(workspace)
    chosen = chosen_values(opened, name=values)
    if (cost or to_a_pound is not None) and not currency:
        raise ChoiceError("Say which currency the costs are in, as in --currency GBP.")
    code = (currency or chosen.currency).upper()
    if restore:
        table_of.restore_measures(opened)
    elif remove:
        table_of.save_measures(opened, removed=remove)
    elif cost:
        table_of.set_costs(opened, dict(map(_key_and_amount, cost)), code)
    elif to_a_pound is not None:
        table_of.add_example_costs(opened, code, to_a_pound)
    elif load:
        note(f"Measures loaded: {len(table_of.load_measures(opened, read_file(load), str(load))):,}.")
    if values:
        choose_values(opened, chosen)
    table, kinds = table_of.measures(opened), table_of.kind_names(opened)
    if out:
        with replacing(out) as sink:
            sink.write(table.to_toml().encode())
    examples = any(own.costs[code].example for own in table.measures if code in own.costs)
    notes = [*[EXAMPLE_COSTS] * examples, chosen.sentence]
    if as_json:
        sets = {name: own.model_dump(mode="json") for name, own in valuations(opened).items()}
        print_json(table.model_dump(mode="json") | {"values": sets, "chosen_values": chosen.name, "notes": notes})
    elif out:
        say(f"Wrote {out}.")
    else:
        rows = (
            (own.key, own.name, effects, life_words(own), cost_words(own, code))
            for own in table.measures
            for effects in ["; ".join(effect_words(effect, kinds) for effect in own.effects)]
        )
        print_table(["Key", "Measure", "Effects", "Life", "Cost"], rows)
        say("", *notes, "For each figure's source, and where a measure applies, add --json or --out.")


def _key_and_amount(text: str) -> tuple[str, float]:
    key, _, amount = text.partition("=")
    try:
        return key.strip(), float(amount)
    except ValueError as error:
        raise ChoiceError(f"“{text}” is not a cost. Write KEY=AMOUNT, as in refuge=15000.") from error
