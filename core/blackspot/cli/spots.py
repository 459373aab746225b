from typing import Annotated

from typer import Option

from blackspot.cli.options import (
    Dates,
    GroupingName,
    Json,
    Method,
    Name,
    Radius,
    RankBy,
    Seed,
    Top,
    Weights,
    Where,
    WorkspaceFolder,
    Years,
    selected,
)
from blackspot.cli.output import print_json, print_table, say


def run(
    name: Name,
    top: Top = 100,
    radius: Radius = 50,
    method: Method = None,
    rank_by: RankBy = "score",
    weights: Weights = "5,3,1",
    motorways: Annotated[bool, Option(help="Whether crashes on motorways count.")] = True,
    seed: Seed = 0,
    years: Years = None,
    dates: Dates = None,
    where: Where = None,
    grouping: GroupingName = None,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Rank black spots."""
    from blackspot.records.weights import SeverityWeights
    from blackspot.spots.report import coverage_sentence
    from blackspot.spots.screening.motorways import without_motorways
    from blackspot.spots.screening.ranking import Listing, screen
    from blackspot.spots.screening.table import headings, how_to_read, likely_rank, screened_rows
    from blackspot.store.export import about

    selection = selected(workspace, name, years, dates, where, grouping)
    listing = Listing(top, radius, method, rank_by, SeverityWeights.from_text(weights), seed)
    screening = screen(selection if motorways else without_motorways(selection), listing)
    found, rows = screening.spot_list, screened_rows(screening)
    if as_json:
        shares = {"share_of_crashes": found.share_of_crashes, "share_of_ksi": found.share_of_ksi}
        return print_json({"spots": rows, **shares, "selection": about(found.selection, **screening.listing.recipe())})
    say(coverage_sentence(found))
    if rows:
        columns = headings(screening) | (
            {} if found.method == "posts" else {"latitude": "Latitude", "longitude": "Longitude"}
        )
        columns["name"] = columns.pop("name")  # last, as it is the widest
        cells = (row | {"likely_rank": likely_rank(row)} for row in rows)
        print_table(list(columns.values()), ([row[key] for key in columns] for row in cells))
        say(how_to_read(screening))
    return None
