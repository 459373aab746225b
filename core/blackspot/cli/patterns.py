from dataclasses import asdict
from typing import Annotated

from typer import Option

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
    names_in,
    selected,
)
from blackspot.cli.output import note, print_json, say


def run(
    name: Name,
    top: Top = 100,
    radius: Radius = 50,
    method: Method = None,
    seed: Seed = 0,
    variables: Annotated[str | None, Option(help="Fields to test, separated by commas.")] = None,
    years: Years = None,
    dates: Dates = None,
    where: Where = None,
    grouping: GroupingName = None,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Say what is unusual at each black spot."""
    from blackspot.quality.caveats import caveats
    from blackspot.spots.find import find_spots
    from blackspot.spots.patterns import find_patterns
    from blackspot.store.export import about

    found = find_spots(
        selected(workspace, name, years, dates, where, grouping), top=top, radius_m=radius, method=method, seed=seed
    )
    patterns = find_patterns(found, variables=names_in(variables))
    note(*caveats(found.selection, {name for pattern in patterns for name in pattern.conditions}))
    spots = {spot.rank: spot for spot in found.spots}
    if as_json:
        rows = [asdict(pattern) | spots[pattern.spot].centre for pattern in patterns]
        details = about(found.selection, top=top, radius_m=radius, method=found.method, seed=seed)
        print_json({"patterns": rows, "selection": details})
    elif not patterns:
        say(f"Nothing stands out beyond chance at these {len(spots)} black spots.")
    else:
        for rank in dict.fromkeys(pattern.spot for pattern in patterns):
            centre = f" ({spots[rank].latitude}, {spots[rank].longitude})" if spots[rank].is_located else ""
            say(f"Spot {rank}{centre}: {spots[rank].name}")
            say(*(f"  {pattern.sentence}" for pattern in patterns if pattern.spot == rank))
