"""The `rates` command, which compares areas per head or per vehicle-km."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from blackspot.cli.options import Count, DatasetOptions, Json
from blackspot.cli.output import note, print_json, print_table, say
from blackspot.errors import ChoiceError

Kind = Literal["population", "travel"]
Figures = Annotated[str | None, Option(help="Which figures of a table of population or travel, if it has several.")]
Unit = Annotated[str | None, Option(help="Their unit, such as people, thousand-people or million-vehicle-miles.")]
_MOST_LISTED = 12


def run(
    dataset: DatasetOptions,
    per: Annotated[Kind | None, Option(help="Default: population, if the dataset has that table.")] = None,
    count: Count = "crashes",
    add: Annotated[Path | None, Option(help="First save this table of population or distance travelled.")] = None,
    figures: Figures = None,
    unit: Unit = None,
    remove: Annotated[Kind | None, Option(help="Remove a table.")] = None,
    as_json: Json = False,
) -> None:
    """Compare areas per head or per vehicle-km."""
    from blackspot.rates.adding import add_table
    from blackspot.rates.comparing import compare_areas, figure
    from blackspot.rates.exposure import remove_table, saved_table

    if (figures or unit) and not add:
        raise ChoiceError("--figures and --unit say how a file is read, so they go with --add.")
    workspace, selection = dataset.open_workspace(), dataset.selection(count=count)
    name = selection.version.dataset
    if remove:
        remove_table(workspace, name, remove)
        return print_json({"removed": remove}) if as_json else say(f"The table of {remove} was removed.")
    if add:
        table = add_table(selection.version, add, figures, unit)
        note(f"Saved as the table of {table.kind}: {table.description}.")
        per = per or table.kind
    rates = compare_areas(selection, saved_table(workspace, name, per))
    if as_json:
        return print_json(selection.recipe() | rates.as_json())
    say(*["These records are synthetic."] * selection.version.manifest.synthetic, rates.finding, "")
    print_table(
        ["Area", count.capitalize(), "Rate", "Shrunken rate", "95% limits", "Verdict"],
        (
            (area, number, *map(figure, (rate, shrunken)), f"{figure(low)} to {figure(high)}", verdict)
            for area, number, _, rate, shrunken, low, high, verdict in rates.areas.itertuples(index=False)
        ),
    )
    say("", *rates.notes)
    for (side, reason), names in rates.unmatched.groupby(["side", "reason"])["area"]:
        more = f"; and {len(names) - _MOST_LISTED:,} more, which --json lists" * (len(names) > _MOST_LISTED)
        say(f"Left out of the {side}. {reason}: {'; '.join(names[:_MOST_LISTED])}{more}.")
    return None
