"""Which site a user means by a kept site's name or a black spot's rank."""

from blackspot.records.selection import Selection
from blackspot.sites.kept import kept_sites, site_named
from blackspot.sites.sheet import SiteSheet, site_sheet
from blackspot.sites.site import Part, Site
from blackspot.spots.screening.ranking import Listing, ranked_spots
from blackspot.store.workspace import Workspace


def rank_in(workspace: Workspace, dataset: str, wanted: str) -> int | None:
    """The rank that the text gives, unless it is no number or a kept site is called so."""
    is_a_rank = wanted.isdecimal() and all(own.name != wanted for own in kept_sites(workspace, dataset))
    return int(wanted) if is_a_rank else None


def sheet_called(workspace: Workspace, selection: Selection, listing: Listing, wanted: str) -> SiteSheet:
    """The sheet of the kept site of this name, or else of the spot of this rank."""
    rank = rank_in(workspace, selection.version.dataset, wanted)
    found = ranked_spots(selection, listing.reaching(1 if rank is None else rank))
    return site_sheet(workspace, found, wanted if rank is None else found.at_rank(rank))


def site_called(workspace: Workspace, selection: Selection, listing: Listing, wanted: str) -> Site:
    """The kept site of this name, or else the spot of this rank, as the kept site that it is a part of, if any."""
    sites = kept_sites(workspace, selection.version.dataset)
    if (rank := rank_in(workspace, selection.version.dataset, wanted)) is None:
        return site_named(sites, wanted)
    spot = ranked_spots(selection, listing.reaching(rank)).at_rank(rank)
    unkept = Site(name=spot.name or f"Spot {rank}", parts=(Part.of(spot),))
    return next((site for site in sites if unkept.parts[0] in site.parts), unkept)
