"""The `spots` command, which ranks black spots."""

from blackspot.cli.against import Against, print_changes
from blackspot.cli.listing import ListOptions
from blackspot.cli.options import Count, DatasetOptions, Json
from blackspot.cli.output import print_json, print_table, say


def run(
    dataset: DatasetOptions,
    listed: ListOptions,
    against: Against = None,
    count: Count = "crashes",
    as_json: Json = False,
) -> None:
    """Rank black spots."""
    from blackspot.sites.against import spot_changes
    from blackspot.spots.report import coverage_sentence, missed_sentence
    from blackspot.spots.screening.ranking import screen
    from blackspot.spots.screening.table import headings, how_to_read, likely_rank, screened_rows
    from blackspot.store.export import about
    from blackspot.trends.against import periods
    from blackspot.trends.period import period

    screening = screen(listed.narrowed(dataset.selection(count=count)), listed.listing())
    found, rows = screening.spot_list, screened_rows(screening)
    changes = None if against is None else spot_changes(periods(found.selection, against), found)
    if as_json:
        compared = {"comparison": changes.document()} if changes else {}
        beyond = {"beyond_streets": found.beyond_streets} if found.is_of_streets else {}
        shares = {"share_of_crashes": found.share_of_crashes, "share_of_ksi": found.share_of_ksi} | beyond
        return print_json(
            {"spots": rows, **shares, **compared, "selection": about(found.selection, **screening.listing.recipe())}
        )
    say(f"{when}: {coverage_sentence(found)}" if (when := period(found.selection)) else coverage_sentence(found))
    if rows:
        columns = headings(screening) | (
            {} if found.method == "posts" else {"latitude": "Latitude", "longitude": "Longitude"}
        )
        columns["name"] = columns.pop("name")  # last, as it is the widest
        cells = (row | {"likely_rank": likely_rank(row)} for row in rows)
        print_table(list(columns.values()), ([row[key] for key in columns] for row in cells))
        say(f"{missed_sentence(found)} {how_to_read(screening)}".strip())
    return print_changes(changes) if changes else None
