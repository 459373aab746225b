"""The `patrol` command, which plans where and when to patrol."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from blackspot.cli.options import DatasetOptions, Json
from blackspot.cli.output import print_json, print_table, say


def run(
    dataset: DatasetOptions,
    hours: Annotated[int | None, Option(help="The hours of patrol that the force has each week.")] = None,
    shift: Annotated[
        list[str] | None, Option(metavar="NAME", help="A shift that can be staffed. Repeat it. Default: all.")
    ] = None,
    day: Annotated[
        list[str] | None, Option(metavar="DAY", help="A day that can be staffed. Repeat it. Default: all.")
    ] = None,
    slots: Annotated[int | None, Option(help="The most slots to list. Default: 10, or 20 with --hours.")] = None,
    sites: Annotated[
        Literal["routes", "areas", "spots"] | None,
        Option(help="Default: routes where streets hold most of the crashes, else areas where there are any."),
    ] = None,
    out: Annotated[
        Path | None, Option(help="Write the plan to a .pdf, .docx or .html file, or its routes to .geojson.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Plan where and when to patrol."""
    from dataclasses import asdict

    from blackspot.patrol.plan import patrol_plan
    from blackspot.patrol.route_lines import write_routes
    from blackspot.patrol.shifts import with_shifts
    from blackspot.store.export import about, exporting

    selection = with_shifts(dataset.open_workspace(), dataset.selection())
    plan = patrol_plan(selection, slots=slots, sites=sites, hours=hours, shifts=shift or (), days=day or ())
    if out:
        with exporting(selection.version, out, "patrol plan") as sink:
            if out.suffix.lower() == ".geojson":
                write_routes(plan, sink)
            else:
                from blackspot.report.patrol_sheet import patrol_sheet
                from blackspot.report.rendering import renderer_for

                sink.write(renderer_for(out)(patrol_sheet(plan)))
    if as_json:
        rows = [
            {
                "site": slot.site.name,
                "place": slot.site.place and slot.site.place.model_dump(exclude_defaults=True),
                "route": slot.site.route and {"km": slot.site.route.km, "line": slot.site.route.line},
                "look_for": factors,
            }
            | {name: getattr(slot, name) for name in ("days", "shift", "hours", "hours_a_week", "crashes")}
            for slot, factors in zip(plan.slots, plan.look_for, strict=True)
        ]
        print_json(
            {
                "finding": plan.finding,
                "slots": rows,
                "on_streets": plan.on_streets,
                "crashes": plan.crashes,
                "trial": plan.trial and asdict(plan.trial) | {"shows_gain": plan.trial.shows_gain},
                "selection": about(plan.selection),
            }
        )
    else:
        say(plan.finding)
        table = plan.table().rename(columns={"Crashes": plan.subject.capitalize()})
        print_table(list(table.columns), table.to_numpy().tolist())
        say(" ".join(filter(None, (plan.trial_words, plan.advice, plan.coverage_words))))
        say(plan.ranking_words)
