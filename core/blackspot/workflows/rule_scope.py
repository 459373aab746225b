"""Narrowing a Selection to one of its black spots, to mine rules there."""

from blackspot.errors import ChoiceError
from blackspot.records.selection import Selection
from blackspot.review.claims import Place
from blackspot.spots.find import SpotList


def in_spot(selection: Selection, found: SpotList, rank: int) -> tuple[Selection, Place]:
    if len(found.spots) < rank:
        raise ChoiceError(f"There is no black spot {rank}: the list has {len(found.spots)}. Choose one of those.")
    spot = found.spots[rank - 1]
    return selection.among(spot.members), Place.of(spot, spot.name)
