"""Directions in words."""

import math

COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


def compass_point(east: float, north: float, points: int = 8) -> str:
    """The nearest of 4 or 8 points of the compass to a step so far east and north."""
    return COMPASS[round(math.atan2(east, north) / math.tau * points) * 8 // points % 8]
