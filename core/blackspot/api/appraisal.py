"""The measures proposed at black spots and sites, with their costs and savings."""

from typing import TYPE_CHECKING

from blackspot.api.results import PlacesResult
from blackspot.phrasing.quantities import some

if TYPE_CHECKING:
    from blackspot.appraisal.options import Appraisal


class AppraisalResult(PlacesResult):
    """A row for each measure, or pair of them, that fits a site. Savings are a year; `benefit` is a present value."""

    def __init__(self, appraisal: "Appraisal") -> None:
        from blackspot.appraisal.tables import option_frame, proposed

        paying = sum(bool(proposed(own)) for own in appraisal.sites)
        cost = "example cost" if appraisal.costs_are_examples else "cost"
        finding = f"A measure would repay its {cost} at {paying:,} of {some(len(appraisal.sites), 'site')}."
        super().__init__(appraisal.selection, option_frame(appraisal), finding, appraisal.notes)
