"""The `patterns` command, which says what is unusual at each black spot."""

from dataclasses import asdict
from typing import Annotated

from typer import Option

from blackspot.cli.listing import ListOptions
from blackspot.cli.options import DatasetOptions, Json, names_in
from blackspot.cli.output import note, print_json, say


def run(
    dataset: DatasetOptions,
    listed: ListOptions,
    variables: Annotated[str | None, Option(help="Fields to test, separated by commas.")] = None,
    as_json: Json = False,
) -> None:
    """Say what is unusual at each black spot."""
    from blackspot.quality.caveats import caveats
    from blackspot.spots.patterns import find_patterns
    from blackspot.spots.screening.ranking import ranked_spots
    from blackspot.store.export import about

    listing = listed.listing()
    found = ranked_spots(listed.narrowed(dataset.selection()), listing)
    patterns = find_patterns(found, variables=names_in(variables))
    note(*caveats(found.selection, {name for pattern in patterns for name in pattern.conditions}))
    spots = {spot.rank: spot for spot in found.spots}
    if as_json:
        rows = [asdict(pattern) | spots[pattern.spot].centre for pattern in patterns]
        details = about(found.selection, **listing.recipe() | {"method": found.method})
        print_json({"patterns": rows, "selection": details})
    elif not patterns:
        say(f"No pattern is beyond chance at these {len(spots)} black spots. `diagnose` says what happens at each.")
    else:
        for rank in dict.fromkeys(pattern.spot for pattern in patterns):
            centre = f" ({spots[rank].latitude}, {spots[rank].longitude})" if spots[rank].is_located else ""
            say(f"Spot {rank}{centre}: {spots[rank].name}")
            say(*(f"  {pattern.sentence}" for pattern in patterns if pattern.spot == rank))
