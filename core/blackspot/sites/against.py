"""One period against another at black spots and kept sites. Regression to the mean bars any claim of change."""

from collections.abc import Sequence

import pandas as pd

from blackspot.sites.counts import counted
from blackspot.sites.site import Site
from blackspot.spots.find import SpotList
from blackspot.spots.members import crashes_in
from blackspot.trends.against import Periods
from blackspot.trends.against_tables import Comparison, changes_at

_OF_SPOTS = (
    "The spots were chosen for their crashes in {}, so any other period tends to look better (regression to the "
    "mean), and no change is judged."
)
_OF_SITES = (
    "Sites are kept for a bad record, which tends to improve by itself (regression to the mean), so no change is "
    "judged. A site's before-and-after study allows for that."
)


def spot_changes(compared: Periods, found: SpotList) -> Comparison:
    places = pd.DataFrame([(spot.rank, spot.name) for spot in found.spots], columns=["rank", "name"])
    why_not = _OF_SPOTS.format(compared.now_words)
    return changes_at(compared, places, lambda own: [each.tolist() for each in crashes_in(own, found.spots)], why_not)


def site_changes(compared: Periods, sites: Sequence[Site]) -> Comparison:
    places, shapes = pd.DataFrame({"name": [site.name for site in sites]}), [site.parts for site in sites]
    return changes_at(compared, places, lambda own: [spot.members for spot in counted(own, shapes)], _OF_SITES)
