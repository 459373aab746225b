"""Judging the scheme at a site."""

from collections.abc import Sequence
from datetime import date

from blackspot.errors import MissingDataError
from blackspot.records.selection import Selection
from blackspot.sites.site import Site
from blackspot.spots.screening.before_after import SchemeEffect, evaluate_scheme

YEARS = 3


def evaluate_site(
    selection: Selection, site: Site, sites: Sequence[Site], *, opened: date | None = None, years: int = YEARS
) -> SchemeEffect:
    """All crashes on the site's ground, even those that count at a smaller site in it: the scheme acts on them too.

    Those of `sites` that have a scheme's date, or are marked as treated, are left out of the comparison group.
    """
    if (opened := opened or site.scheme_date) is None:
        raise MissingDataError(f"“{site.name}” has no scheme date. Give the day that its scheme opened.")
    treated = [other for other in sites if other != site and (other.scheme_date or other.status == "treated")]
    others = [spot for other in treated for spot in other.spots(selection.version)]
    return evaluate_scheme(selection, site.spots(selection.version), opened, years=years, others=others)
