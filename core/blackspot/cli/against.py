"""The option that sets one period against another, and the printing of the changes."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from blackspot.cli.output import print_table, say

if TYPE_CHECKING:
    from blackspot.trends.against_tables import Comparison

Against = Annotated[str | None, Option(help="Compare --years or --dates with other years, other dates, or “previous”.")]


def print_changes(found: "Comparison") -> None:
    from blackspot.phrasing.quantities import capitalised
    from blackspot.trends.against import VERDICTS
    from blackspot.trends.against_tables import COLUMNS

    names, compared = [name for name in found.table if name not in COLUMNS], found.periods
    header = [
        *(capitalised(name.replace("_", " ")) for name in names),
        compared.now_words,
        compared.then_words,
        "A year",
        "Change",
        "Beyond chance?",
    ]
    rows = (
        [
            *(row[name] for name in (*names, "count", "against")),
            f"{row['change_a_year']:+,.1f}",
            "" if row["change"] is None else f"{row['change']:+.0%}",
            VERDICTS[row["verdict"]],
        ]
        for row in found.rows()
    )
    say("", f"{capitalised(found.counted)}, {found.title}:")
    print_table(header, rows)
    say(*found.notes)
