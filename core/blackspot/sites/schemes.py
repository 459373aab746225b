"""The before-and-after evaluation of the safety scheme at a site."""

from collections.abc import Sequence
from datetime import date

from blackspot.errors import MissingDataError
from blackspot.records.selection import Selection
from blackspot.rules.wording import briefly
from blackspot.sites.site import Site
from blackspot.spots.find import Spot
from blackspot.spots.screening.before_after import SchemeEffect, evaluate_scheme

YEARS = 3


def evaluate_site(
    selection: Selection, site: Site, sites: Sequence[Site], *, opened: date | None = None, years: int = YEARS
) -> SchemeEffect:
    """Compare the crashes at a site before and after its scheme.

    Those of `sites` that have a scheme's date, or are marked as treated, are left out of the comparison group.
    """
    if (opened := opened or site.scheme_date) is None:
        raise MissingDataError(f"“{site.name}” has no scheme date. Give the day that its scheme opened.")
    others = comparison_leaves_out(selection, site, sites)
    return evaluate_scheme(selection, site.spots(selection.version), opened, years=years, others=others)


def comparison_leaves_out(selection: Selection, site: Site, sites: Sequence[Site]) -> list[Spot]:
    treated = [other for other in sites if other != site and (other.scheme_date or other.status == "treated")]
    return [spot for other in treated for spot in other.spots(selection.version)]


def crashes_judged(selection: Selection) -> str:
    """A sentence on which crashes an evaluation counts: it follows the filter's conditions, but not its period."""
    chosen = "years and place are" if selection.filter.place else "years are"
    if conditions := selection.filter.conditions:
        return f"Only crashes that meet the filter count here ({briefly(conditions)}), whatever {chosen} chosen."
    return f"Every crash at this site in these two periods counts, whatever {chosen} chosen."
