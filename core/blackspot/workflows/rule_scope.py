"""Narrowing a Selection to one of its black spots, to mine rules there."""

from blackspot.errors import ChoiceError
from blackspot.records.selection import Selection
from blackspot.review.claims import Place
from blackspot.spots.find import find_spots
from blackspot.spots.profile import spot_names


def in_spot(selection: Selection, rank: int, radius_m: float) -> tuple[Selection, Place]:
    found = find_spots(selection, top=rank, radius_m=radius_m)
    if len(found.spots) < rank:
        raise ChoiceError(f"There is no black spot {rank}: the selection has {len(found.spots)}. Choose one of those.")
    return selection.among(found.spots[-1].members), Place.of(found.spots[-1], spot_names(found)[rank])
