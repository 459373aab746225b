"""The `places` command, which ranks named places, and `reply`, which writes a page about one place."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from blackspot.cli.options import Count, DatasetOptions, Json
from blackspot.cli.output import print_json, print_table, say
from blackspot.errors import ChoiceError
from blackspot.records.locality import WITHIN_M

SchoolHours = Annotated[bool, Option("--school-hours", help="Only Monday to Friday, 07:00-08:59 and 15:00-16:59.")]


def rank(
    dataset: DatasetOptions,
    kind: Annotated[str | None, Option(help="school, station, place or neighbourhood. Default: the first.")] = None,
    count: Count = "crashes",
    school_hours: SchoolHours = False,
    top: Annotated[int, Option(min=1, help="How many to print. --json has all.")] = 20,
    as_json: Json = False,
) -> None:
    """Rank named places, such as schools, by the crashes or casualties --within a distance of each."""
    from blackspot.gazetteer.ranking import SCHOOL_HOURS_WORDS, in_school_hours, rank_places
    from blackspot.store.export import about

    if dataset.near is not None:
        raise ChoiceError("Here --within is the distance from each place. Limit the area with --in-site or --where.")
    selection = replace(dataset, within=None).selection(count=count)
    selection = in_school_hours(selection) if school_hours else selection
    found = rank_places(selection, kind, WITHIN_M if dataset.within is None else dataset.within)
    if as_json:
        figures = {"total": found.total, "left_out": found.left_out, "finding": found.finding, "notes": found.notes}
        details = about(selection, kind=found.kind, within_m=found.within_m)
        return print_json({"places": found.table.to_dict("records"), **figures, "selection": details})
    say(found.finding, *[f"School hours are {SCHOOL_HOURS_WORDS}."] * school_hours)
    shown = found.table.head(top)[[*found.table.columns.drop(["name", "longitude", "latitude"]), "name"]]
    print_table(["KSI" if name == "ksi" else name.capitalize() for name in shown], shown.to_numpy().tolist())
    return say(*found.notes)


def reply(
    dataset: DatasetOptions,
    out: Annotated[Path | None, Option(help="The .pdf, .docx or .html file to write.")] = None,
    school_hours: SchoolHours = False,
    as_json: Json = False,
) -> None:
    """Write a one-page reply about the place that --near, --on or --in-site names."""
    if not (out or as_json):
        raise ChoiceError("Say where to write it, as in --out reply.pdf, or ask for --json.")

    from blackspot.gazetteer.ranking import in_school_hours
    from blackspot.report import rendering
    from blackspot.report.reply import reply as write
    from blackspot.store.export import exporting

    render, selection = out and rendering.renderer_for(out), dataset.selection()
    report = write(in_school_hours(selection) if school_hours else selection)
    if out and render:
        content = render(report)
        with exporting(selection.version, out, "reply") as sink:
            sink.write(content)
    if as_json:
        print_json(rendering.as_json(report) | {"file": out and str(out)})
    else:
        say(report.sections[0].finding, f"Wrote it to {out}.", *filter(None, [report.marking]))
