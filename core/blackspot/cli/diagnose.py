"""The `diagnose` command, which says which treatable kinds of crash are in excess at each black spot."""

from blackspot.cli.listing import ListOptions
from blackspot.cli.options import DatasetOptions, Json
from blackspot.cli.output import note, print_json, say


def run(dataset: DatasetOptions, listed: ListOptions, as_json: Json = False) -> None:
    """Say what happens at each black spot, and which kinds of crash are in excess."""
    from blackspot.quality.caveats import caveats
    from blackspot.sites.account import accounts
    from blackspot.sites.countermeasures import countermeasures
    from blackspot.sites.diagnosis import diagnose, finding_rows
    from blackspot.spots.screening.ranking import ranked_spots
    from blackspot.store.export import about
    from blackspot.store.workspace import Workspace

    listing = listed.listing()
    found = ranked_spots(listed.narrowed(dataset.selection()), listing)
    selection, spots = found.selection, found.spots
    diagnoses = diagnose(selection, spots, countermeasures(Workspace.of(selection.version)))
    said = accounts(selection, spots, diagnoses)
    note(*caveats(selection, {name for own in diagnoses for finding in own.findings for name in finding.conditions}))
    if as_json:
        told = [{"spot": spot.rank, "account": account} for spot, account in zip(spots, said, strict=True)]
        details = about(selection, **listing.recipe() | {"method": found.method})
        print_json({"findings": finding_rows(spots, diagnoses), "accounts": told, "selection": details})
        return
    for spot, account, own in zip(spots, said, diagnoses, strict=True):
        say(f"Spot {spot.rank}: {spot.name}", *[f"  {account}"] * bool(account))
        for finding in own.findings:
            say(f"  * {finding.measure.problem}: {finding.sentence}")
    if not spots:
        say("The selected crashes make no black spot to diagnose.")
    elif without := sum(not own.findings for own in diagnoses):
        say(f"Spots with no finding (*): {without:,} of {len(spots):,}. At each: {diagnoses[0].why_none}")
