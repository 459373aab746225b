"""The `targets` command, which sets targets and says whether the area is on course."""

from typing import Annotated

from typer import Option

from blackspot.cli.options import DatasetOptions, Json
from blackspot.cli.output import note, print_json, print_table, say
from blackspot.errors import ChoiceError

_FIGURES = ("baseline", "latest", "path", "goal", "forecast", "low", "high")


def run(
    dataset: DatasetOptions,
    add: Annotated[str | None, Option(metavar="TARGET", help="Save a target, with --baseline and --by.")] = None,
    measure: Annotated[
        str | None, Option(help="ksi (the default), killed, casualties, ksi_crashes or crashes.")
    ] = None,
    baseline: Annotated[str | None, Option(help="The baseline's years, such as 2017-2019.")] = None,
    baseline_figure: Annotated[float | None, Option(help="Their yearly average, if not the records' own.")] = None,
    baseline_of: Annotated[
        list[str] | None, Option(metavar="PART=FIGURE", help="The same for a district or group. Repeat it.")
    ] = None,
    reduction: Annotated[float | None, Option(help="The cut, in per cent. Default: 50.")] = None,
    by: Annotated[int | None, Option(help="The goal's year.")] = None,
    remove: Annotated[str | None, Option(metavar="TARGET", help="Remove a saved target.")] = None,
    as_json: Json = False,
) -> None:
    """Set targets, and say whether the area, its districts and its groups are on course."""
    from blackspot.store.export import about
    from blackspot.store.selecting import span_of_years
    from blackspot.targets import progress
    from blackspot.targets.standing import VERDICTS
    from blackspot.targets.target import Target, figures_typed, remove_target, saved_targets

    selection, workspace = progress.over_all_years(dataset.selection()), dataset.open_workspace()
    given = {"measure": measure, "baseline_figure": baseline_figure, "reduction": reduction, "by": by}
    details = {key: value for key, value in given.items() if value is not None}
    if dataset.years or dataset.dates:
        raise ChoiceError("A target has its own years. Leave out --years and --dates.")
    if add is not None and baseline and by and remove is None:
        target = Target.checked(name=add.strip(), baseline=span_of_years(baseline), **details)
        target = progress.with_part_figures(selection, target, figures_typed(baseline_of or ()))
        progress.set_target(workspace, selection, target)
        note(f"Saved “{target.name}”.")
    elif add is not None or baseline or baseline_of or details:
        raise ChoiceError("To set a target, give --add NAME, --baseline YEARS and --by YEAR, and no --remove.")
    elif remove is not None:
        remove_target(workspace, dataset.name, remove)
        note(f"Removed “{remove}”.")
    targets = saved_targets(workspace, dataset.name)
    if as_json:
        return print_json(
            {"targets": [progress.document(selection, own) for own in targets], "selection": about(selection)}
        )
    if not targets:
        say(f"“{dataset.name}” has no targets. Set one with --add NAME --baseline 2017-2019 --by 2030.")
    for own in targets:
        found = progress.document(selection, own)
        say(f"{own.name}: {own.goal_words}.", found["sentence"])
        if parts := [*found["districts"], *found["groups"]]:
            figures = (["" if row[key] is None else round(row[key]) for key in _FIGURES] for row in parts)
            rows = ([row["name"], VERDICTS[row["verdict"]], *cells] for row, cells in zip(parts, figures, strict=True))
            print_table(["", "Verdict", *map(str.capitalize, _FIGURES)], rows)
            say(*dict.fromkeys(f"No verdict where {row['reason']}." for row in parts if row["reason"]))
    return None
