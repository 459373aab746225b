"""A list of black spots as the page, the command and the downloads all give it."""

from collections import Counter
from collections.abc import Mapping, Sequence

from blackspot.spots.find import SpotList
from blackspot.spots.patterns import Pattern
from blackspot.store.counts import worst_crashes


def spot_rows(
    spot_list: SpotList, names: Mapping[int, str], patterns: Sequence[Pattern] | None = None
) -> list[dict[str, object]]:
    found = Counter(pattern.spot for pattern in patterns or () if not pattern.echo)
    return [
        {
            "rank": spot.rank,
            "name": names[spot.rank],
            "crashes": spot.crashes,
            "ksi": spot.ksi,
            "score": round(spot.score, 2),
            **({} if patterns is None else {"patterns": found[spot.rank]}),
            "longitude": spot.longitude,
            "latitude": spot.latitude,
            "radius_m": spot.radius_m,
        }
        for spot in spot_list.spots
    ]


def coverage_sentence(spot_list: SpotList) -> str:
    """Spots are never the whole problem, so every list says how much of it they hold."""
    if not spot_list.spots:
        return f"No two crashes lie in one disc of {spot_list.radius_m:g} m. Choose more years, or a larger radius."
    count = len(spot_list.spots)
    subject = "This black spot holds" if count == 1 else f"These {count:,} black spots hold"
    text = (
        f"{subject} {spot_list.crashes_in_spots:,} of {spot_list.crashes:,} crashes ({spot_list.share_of_crashes:.1%})"
    )
    if spot_list.share_of_ksi is not None:
        worst = (worst_crashes(spot_list.selection) or "").lower()
        text += f", and {spot_list.ksi_in_spots:,} of {spot_list.ksi:,} {worst} ones"
        text += f" ({spot_list.share_of_ksi:.1%})"
    unlocated = spot_list.crashes - spot_list.located
    return text + (f". Crashes with no location: {unlocated:,}." if unlocated else ".")
