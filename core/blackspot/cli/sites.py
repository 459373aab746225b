"""The `sites` command, which keeps, changes and evaluates sites."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from blackspot.cli.against import Against, print_changes
from blackspot.cli.listing import ListOptions
from blackspot.cli.options import Count, DatasetOptions, Json
from blackspot.cli.output import note, print_json, print_table, say
from blackspot.errors import ChoiceError

if TYPE_CHECKING:
    from blackspot.records.selection import Selection
    from blackspot.sites.site import Part

_SHAPE = "LAT,LON; LAT,LON; ..., or WKT, or a GeoJSON file."


def run(
    dataset: DatasetOptions,
    listed: ListOptions,
    add: Annotated[str | None, Option(metavar="SITE", help="Keep a new site, placed by one of the next four.")] = None,
    spot: Annotated[int | None, Option(help="The rank of a black spot, as the spots command gives it.")] = None,
    at: Annotated[str | None, Option(metavar="LAT,LON", help="The centre of a circle of --radius.")] = None,
    polygon: Annotated[str | None, Option(help=f"Its corners: {_SHAPE}")] = None,
    corridor: Annotated[str | None, Option(help=f"Its centre line: {_SHAPE}")] = None,
    width: Annotated[float, Option(help="A corridor's width in metres, from edge to edge.")] = 40,
    change: Annotated[str | None, Option(metavar="SITE", help="Change its name, status, date or place.")] = None,
    rename: Annotated[str | None, Option(help="The changed site's new name.")] = None,
    status: Annotated[str | None, Option(help="to investigate, scheme planned, treated or no action.")] = None,
    scheme_date: Annotated[str | None, Option(help="The day its scheme opened, as in 2016-03-31, or none.")] = None,
    merge: Annotated[list[str] | None, Option(metavar="SITE", help="Repeat it; the first takes in the rest.")] = None,
    remove: Annotated[str | None, Option(metavar="SITE", help="Stop keeping it.")] = None,
    evaluate: Annotated[str | None, Option(metavar="SITE", help="Judge its scheme, before and after.")] = None,
    period: Annotated[int, Option(help="The years on each side of the scheme's date.")] = 3,
    out: Annotated[Path | None, Option(help="Write the list to this .csv, .xlsx or .geojson file.")] = None,
    against: Against = None,
    count: Count = "crashes",
    as_json: Json = False,
) -> None:
    """List, keep, change and evaluate sites."""
    import json
    from dataclasses import asdict

    from blackspot.sites import counts, kept
    from blackspot.sites.against import site_changes
    from blackspot.sites.outcomes import programme_outcomes
    from blackspot.sites.schemes import crashes_judged, evaluate_site
    from blackspot.sites.site import date_from, status_from
    from blackspot.spots.hurt import hurt_headings
    from blackspot.store.counts import worst_crashes
    from blackspot.store.export import about
    from blackspot.trends.against import periods

    if sum(action is not None for action in (add, change, merge, remove, evaluate)) > 1:
        raise ChoiceError("Give only one of --add, --change, --merge, --remove and --evaluate at a time.")
    if out:
        counts.format_of(out)
    selection, opened = (
        listed.narrowed(dataset.selection(count=count)),
        dataset.open_workspace(),
    )
    compared = None if against is None else periods(selection, against)
    details: dict = {"status": status_from(status)} if status is not None else {}
    details |= {"scheme_date": date_from(scheme_date)} if scheme_date is not None else {}
    details |= {"name": rename} if rename is not None else {}
    if part := _part(selection, spot, at, polygon, corridor, width, listed):
        details["parts"] = (part,)
    sites, effect = kept.kept_sites(opened, dataset.name), None
    if add is not None and part and rename is None:
        note(f"Kept “{kept.keep_site(opened, dataset.name, add, **details).name}”.")
    elif change is not None and details:
        note(f"Changed “{kept.change_site(opened, dataset.name, kept.site_named(sites, change), **details).name}”.")
    elif add is not None or change is not None or details:
        raise ChoiceError(
            "--add needs a place: --spot, --at, --polygon or --corridor. --change needs a place, --rename, --status or "
            "--scheme-date. Those go with no other action, and --rename only with --change."
        )
    elif merge:
        first, *rest = (kept.site_named(sites, one) for one in merge)
        note(f"Merged into “{kept.merge_sites(opened, dataset.name, first, rest).name}”.")
    elif remove is not None:
        kept.remove_site(opened, dataset.name, kept.site_named(sites, remove))
        note(f"Removed “{remove}”.")
    elif evaluate is not None:
        effect = evaluate_site(selection, kept.site_named(sites, evaluate), sites, years=period)

    sites = kept.kept_sites(opened, dataset.name)
    if out:
        counts.write_sites(selection, sites, out)
    rows, total = counts.site_rows(selection, sites), counts.total_of(selection, sites)
    changes = compared and site_changes(compared, sites)
    outcomes = programme_outcomes(selection, sites)
    if as_json:
        judged = {"evaluation": asdict(effect) | {"sentence": effect.sentence}} if effect else {}
        document = {"sites": rows, "total": asdict(total), **judged, "selection": about(selection)}
        document |= {"comparison": changes.document()} if changes else {}
        document |= {"programmes": [own.document() for own in outcomes]}
        print_json(json.loads(json.dumps(document, default=str)))
    elif effect:
        say(effect.sentence, crashes_judged(selection))
        for own in (own for outcome in outcomes for own in outcome.schemes):
            if own.site == kept.site_named(sites, str(evaluate)):
                say(own.plan.sentence, f"Against the forecast: {own.sentence}")
        print_table(
            ["", "From", "To", "At the site", "Comparison group"],
            [
                ["Before", *map(str, effect.before_period), effect.before, effect.comparison_before],
                ["After", *map(str, effect.after_period), effect.after, effect.comparison_after],
            ],
        )
    elif rows:
        header = {"name": "Site", "status": "Status", "scheme_date": "Scheme", "crashes": "Crashes"}
        header |= hurt_headings(selection) or {"ksi": worst_crashes(selection) or "Fatal or serious"}
        header |= {"shape": "Where"}
        print_table(list(header.values()), (["" if row[key] is None else row[key] for key in header] for row in rows))
        say(total.sentence, *(f"{own.name}: {own.sentence}" for own in outcomes))
        if changes:
            print_changes(changes)
    else:
        say(f"“{dataset.name}” has no kept sites. Keep its worst black spot with --add NAME --spot 1.")


def _part(
    selection: "Selection",
    spot: int | None,
    at: str | None,
    polygon: str | None,
    corridor: str | None,
    width: float,
    listed: ListOptions,
) -> "Part | None":
    from blackspot.sites import drawing
    from blackspot.sites.site import Part

    if sum(place is not None for place in (spot, at, polygon, corridor)) > 1:
        raise ChoiceError("Give only one of --spot, --at, --polygon and --corridor.")
    if spot is not None:
        return Part.of(listed.spot(selection, spot))
    if at is not None:
        return drawing.disc(selection.version, at, listed.listing().radius_m)
    if polygon is not None:
        return drawing.polygon(selection.version, _text(polygon))
    return None if corridor is None else drawing.corridor(selection.version, _text(corridor), width)


def _text(given: str) -> str:
    """The shape itself, or the file that holds it."""
    from blackspot.ingest.reading.archives import from_disk
    from blackspot.sites.drawing import text_of

    if not given.lower().endswith((".geojson", ".json", ".wkt", ".txt", ".csv")):
        return given
    return "\n".join(text_of(file.name, file.data) for file in from_disk([Path(given)]))
