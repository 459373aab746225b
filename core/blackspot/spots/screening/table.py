"""A ranked list as a table, shared by the page, the command and the downloads."""

import math
from collections.abc import Mapping, Sequence

from blackspot.phrasing.quantities import in_series
from blackspot.spots.hurt import hurt_headings
from blackspot.spots.names import streets_hint
from blackspot.spots.patterns import Pattern
from blackspot.spots.report import spot_rows
from blackspot.spots.screening.ranking import Screening
from blackspot.spots.screening.trend import FALSE_DISCOVERY_RATE
from blackspot.store.casualties import gaps
from blackspot.store.counts import worst_crashes

_MOST_NAMED = 10


def screened_rows(screening: Screening, patterns: Sequence[Pattern] | None = None) -> list[dict[str, object]]:
    return [
        row | {name: None if isinstance(value, float) and math.isnan(value) else value for name, value in own.items()}
        for row, own in zip(spot_rows(screening.spot_list, patterns), screening.figures, strict=True)
    ]


def headings(screening: Screening) -> dict[str, str]:
    """The heading of each column to show, by its key in a row. The function `likely_rank` fills that column."""
    worst = worst_crashes(screening.spot_list.selection)
    return {
        "rank": "Rank",
        "name": "Place",
        "crashes": "Crashes",
        **(hurt_headings(screening.spot_list.selection) or ({"ksi": worst} if worst else {})),
        **{key: heading for key, (heading, _) in screening.listing.ranking.columns.items()},
        "likely_rank": "Likely rank",
        **({"course": "Trend"} if screening.split_year else {}),
    }


def likely_rank(figures: Mapping[str, object]) -> str:
    low, high = figures["rank_low"], figures["rank_high"]
    return f"{low} or lower" if high is None else str(low) if low == high else f"{low}-{high}"


def changing_spots(screening: Screening) -> str:
    """The ranks of the spots whose crashes are changing beyond chance, such as "Rising: spots 4 and 17."."""
    said = []
    for trend in ("new", "rising", "fading"):
        if ranks := [str(rank) for rank, own in enumerate(screening.figures, 1) if own.get("course") == trend]:
            named = (
                ranks if len(ranks) <= _MOST_NAMED + 1 else [*ranks[:_MOST_NAMED], f"{len(ranks) - _MOST_NAMED} more"]
            )
            said.append(f"{trend.capitalize()}: spot{'s' * (len(ranks) > 1)} {in_series(named)}.")
    return " ".join(said)


def how_to_read(screening: Screening) -> str:
    year, parts = screening.split_year, [screening.note, "A spot's true rank is in its likely range nine times in ten."]
    if year:
        parts.append(
            f"A spot's trend compares {year} onwards with the selected years before, allowing for the trend in all "
            f"crashes; chance explains up to one in {1 / FALSE_DISCOVERY_RATE:.0f} of those marked as changing."
        )
    if last := screening.last_break:
        outcome = "the trend leaves out earlier years" if year else "too few years compare to give a trend"
        parts.append(f"{last.what} changed in {last.month.year}, so {outcome}.")
    if (selection := screening.spot_list.selection).counts_casualties:
        parts.append("Casualties are people. Spots, trends and patterns are found from crashes.")
        parts += gaps(selection)
    parts.append(streets_hint(screening.spot_list.selection.version))
    return " ".join(part for part in parts if part)
