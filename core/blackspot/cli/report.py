"""The `report` command, which writes a briefing, a site's sheet or the monthly bulletin."""

from pathlib import Path
from typing import Annotated

from typer import Option

from blackspot.cli.listing import ListOptions
from blackspot.cli.options import Count, DatasetOptions, Json, names_in
from blackspot.cli.output import print_json, say
from blackspot.errors import ChoiceError
from blackspot.report.sections.registry import SECTIONS


def run(
    dataset: DatasetOptions,
    listed: ListOptions,
    out: Annotated[Path | None, Option(help="The .pdf, .docx or .html file to write.")] = None,
    title: Annotated[str, Option(help="Default: from the dataset's name.")] = "",
    notes: Annotated[str, Option(help="Your own words, for the first page.")] = "",
    sections: Annotated[str | None, Option(help=f"Some of {', '.join(SECTIONS)}. Default: all but patrol.")] = None,
    sheets: Annotated[
        int | None, Option(help="How many of the worst sites get a page each. Default: 5, or 20 with --internal.")
    ] = None,
    site: Annotated[str | None, Option(help="Only this site's sheet: a kept site's name, or a spot's rank.")] = None,
    internal: Annotated[
        bool, Option("--internal", help="The analyst's report on --site, or on the worst sites. It lists crashes.")
    ] = False,
    bulletin: Annotated[bool, Option("--bulletin", help="The monthly bulletin, which lists crashes.")] = False,
    month: Annotated[str | None, Option(help="The bulletin's, such as 2019-12. Default: the latest whole one.")] = None,
    since: Annotated[
        int | None, Option(metavar="VERSION", help="Where the bulletin starts. Default: at the last one issued.")
    ] = None,
    draft: Annotated[bool, Option("--draft", help="Write the bulletin without counting it as issued.")] = False,
    slides: Annotated[bool, Option("--slides", help="The briefing as slides, in an .html file.")] = False,
    budget: Annotated[float | None, Option(help="End the slides on the programme for this budget.")] = None,
    count: Count = "crashes",
    as_json: Json = False,
) -> None:
    """Write a briefing, a site's sheet or the monthly bulletin."""
    if not (out or as_json):
        raise ChoiceError("Say where to write it, as in --out briefing.pdf, or ask for --json.")
    if (bulletin := bulletin or draft or month is not None or since is not None) + (site is not None) + slides > 1:
        raise ChoiceError("Choose only one of --site, --bulletin and --slides.")
    if internal and (bulletin or slides or notes or sections):
        raise ChoiceError("--internal goes with none of --bulletin, --slides, --notes and --sections.")
    if slides and not (out and out.suffix.lower() == ".html"):
        raise ChoiceError("Slides are a web page. Give --out a name that ends in .html.")
    if budget is not None and not slides:
        raise ChoiceError("--budget goes with --slides. For the committee's paper, use: blackspot programme --out FILE")
    if bulletin and notes:
        raise ChoiceError("The bulletin has no place for notes. Leave out --notes.")

    from dataclasses import replace

    from blackspot.report import rendering
    from blackspot.report.briefing import briefing
    from blackspot.report.bulletin import bulletin as monthly_bulletin
    from blackspot.report.internal import KIND, MOST_SITES, internal_report_on
    from blackspot.report.public_sheet import report_on_site
    from blackspot.store import audit
    from blackspot.store.export import exporting
    from blackspot.workflows.shared_briefing import Brief

    render = rendering.as_slides if slides else out and rendering.renderer_for(out)
    wanted = None if sections is None else tuple(names_in(sections) or ())
    given = listed.given() | ({} if sheets is None or internal else {"sheets": sheets})
    brief = Brief.checked(title=title, notes=notes, sections=wanted, all_years=True, **given)
    opened = dataset.open_workspace()
    selection = listed.narrowed(dataset.selection(count=count))
    if bulletin:
        written = monthly_bulletin(selection, month, title, since)
        report = written.report
    elif internal:
        report = internal_report_on(opened, selection, listed.listing(), site, MOST_SITES if sheets is None else sheets)
        report = replace(report, title=title.strip() or report.title)
    else:
        report = briefing(opened, selection, brief) if site is None else report_on_site(opened, selection, brief, site)
    if budget is not None:
        from blackspot.appraisal.values import chosen_values
        from blackspot.programme.choosing import choose_programme
        from blackspot.report.programme_slides import ending_on

        report = ending_on(report, choose_programme(selection, budget, chosen_values(opened, selection.version)))
    kind = "bulletin" if bulletin else KIND if internal else "briefing" if site is None else "site sheet"
    if out and render:
        content = render(report)
        with exporting(selection.version, out, kind) as sink:
            sink.write(content)
        if bulletin and not draft:
            written.issue()
    elif bulletin or internal:
        audit.record(opened, "export", dataset.name, f"{kind} as JSON")
    if as_json:
        print_json(rendering.as_json(report) | {"file": out and str(out)})
    else:
        say(f"Wrote “{report.title}” to {out}.", *filter(None, [report.marking]))
