from blackspot.cli.options import (
    Dates,
    GroupingName,
    Json,
    Method,
    Name,
    Radius,
    Seed,
    Top,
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
    method: Method = "coverage",
    seed: Seed = 0,
    years: Years = None,
    dates: Dates = None,
    where: Where = None,
    grouping: GroupingName = None,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Rank black spots."""
    from blackspot.spots.find import find_spots
    from blackspot.spots.profile import spot_names
    from blackspot.spots.report import coverage_sentence, spot_rows
    from blackspot.store.counts import worst_crashes
    from blackspot.store.export import about

    found = find_spots(
        selected(workspace, name, years, dates, where, grouping), top=top, radius_m=radius, method=method, seed=seed
    )
    rows = spot_rows(found, spot_names(found))
    if as_json:
        shares = {"share_of_crashes": found.share_of_crashes, "share_of_ksi": found.share_of_ksi}
        return print_json(
            {
                "spots": rows,
                **shares,
                "selection": about(found.selection, top=top, radius_m=radius, method=method, seed=seed),
            }
        )
    columns = {
        "rank": "Rank",
        "crashes": "Crashes",
        "ksi": worst_crashes(found.selection) or "Fatal or serious",
        "score": "Score",
        "latitude": "Latitude",
        "longitude": "Longitude",
        "name": "Place",
    }
    say(coverage_sentence(found))
    return print_table(list(columns.values()), ([row[key] for key in columns] for row in rows)) if rows else None
