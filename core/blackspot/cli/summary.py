"""The `summary` command, which shows a dataset's totals."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from blackspot.cli.against import Against, print_changes
from blackspot.cli.options import Count, DatasetOptions, Json, names_in
from blackspot.cli.output import print_json, say
from blackspot.errors import ChoiceError

if TYPE_CHECKING:
    from blackspot.records.selection import Selection


def run(
    dataset: DatasetOptions,
    against: Against = None,
    by: Annotated[str | None, Option(help="With --against, the fields to compare by, such as area.")] = None,
    count: Count = "crashes",
    as_json: Json = False,
) -> None:
    """Show a dataset's totals."""
    if against is None:
        if by is not None:
            raise ChoiceError("--by goes with --against, which names the period to compare with.")
        return show(dataset.selection(count=count), as_json)
    from blackspot.store.casualties import summary
    from blackspot.trends.against import periods
    from blackspot.trends.against_tables import changes_by, headline_changes

    compared = periods(selection := dataset.selection(count=count), against)
    found = changes_by(compared, *names) if (names := names_in(by)) else headline_changes(compared)
    if as_json:
        return print_json(summary(selection) | {"comparison": found.document()})
    show(selection, as_json)
    return print_changes(found)


def show(selection: "Selection", as_json: bool) -> None:
    from blackspot.phrasing.casualties import casualty_words
    from blackspot.phrasing.filters import whose_words
    from blackspot.records.fields import FIELDS
    from blackspot.store.casualties import by_severity as casualties
    from blackspot.store.casualties import can_count, gaps, summary
    from blackspot.store.counts import matching_people, totals
    from blackspot.store.parties import is_about_people

    if as_json:
        return print_json(summary(selection))

    def by_severity(counts: dict[str, int]) -> str:
        return "; ".join(f"{FIELDS['severity'].word(value).lower()} {count:,}" for value, count in counts.items())

    figures, manifest = totals(selection), selection.version.manifest
    matching = matching_people(selection)
    hurt = []
    if selection.counts_casualties or any(map(is_about_people, selection.filter.conditions)):
        can = selection.counts_casualties or can_count(selection)
        hurt = [f"Hurt     {casualty_words(selection, casualties(selection))}", *gaps(selection)] if can else []
    lines = [
        "These records are synthetic." if manifest.synthetic else "",
        *hurt,
        f"Crashes  {figures.crashes:,} ({by_severity(figures.severity) or 'none'})",
        f"People   {figures.people:,} ({by_severity(figures.person_severity)})" if figures.people else "",
        f"Matching {sum(matching.values()):,} ({by_severity(matching) or 'none'}) meet the conditions themselves"
        if matching != figures.person_severity
        else "",
        f"Located  {figures.located:,}"
        + (f", around {figures.centre[1]:.4f}, {figures.centre[0]:.4f}" if figures.centre else ""),
        f"Dates    {figures.first_date} to {figures.last_date}" if figures.first_date else "",
        f"Rows     {manifest.ledger.rows_read:,} read, of which {manifest.ledger.rows_set_aside:,} were set aside",
        *whose_words(selection),
    ]
    return say(*filter(None, lines))
