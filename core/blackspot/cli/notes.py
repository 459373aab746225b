"""The `notes` command, which lists, adds and deletes a site's dated notes."""

from typing import Annotated

from typer import Option

from blackspot.cli.listing import ListOptions
from blackspot.cli.options import DatasetOptions, Json
from blackspot.cli.output import note, print_json, print_table, say
from blackspot.errors import ChoiceError


def run(
    dataset: DatasetOptions,
    site: Annotated[str, Option(help="A kept site's name, or a black spot's rank.")],
    listed: ListOptions,
    add: Annotated[str | None, Option(metavar="TEXT", help="Add a note, dated today. It keeps a spot.")] = None,
    delete: Annotated[int | None, Option(metavar="NUMBER", help="Delete the note of this number.")] = None,
    yes: Annotated[bool, Option("--yes", help="Confirm a deletion; it cannot be undone.")] = False,
    as_json: Json = False,
) -> None:
    """List, add and delete a site's dated notes."""
    from blackspot.sites import kept
    from blackspot.sites.naming import site_called
    from blackspot.sites.notes import numbered_note, site_notes

    if add is not None and delete is not None:
        raise ChoiceError("Give only one of --add and --delete at a time.")
    opened = dataset.open_workspace()
    found = site_called(opened, listed.narrowed(dataset.selection()), listed.listing(), site)
    if add is not None:
        found = kept.add_note(opened, dataset.name, found, add)
        note(f"Added a note to the kept site “{found.name}”.")
    elif delete is not None:
        doomed = numbered_note(site_notes(opened, dataset.name, found), delete)
        if not yes:
            raise ChoiceError(f"Deleting the note of {doomed.byline} cannot be undone. Add --yes to confirm it.")
        kept.delete_note(opened, dataset.name, found, doomed)
    notes = list(enumerate(site_notes(opened, dataset.name, found), start=1))
    if as_json:
        print_json({"site": found.name, "notes": [{"number": n} | own.model_dump(mode="json") for n, own in notes]})
    elif notes:
        print_table(["Number", "Written", "Note"], ([n, own.byline, " ".join(own.text.split())] for n, own in notes))
    else:
        say(f"“{found.name}” has no notes.")
