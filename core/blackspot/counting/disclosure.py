"""What may be told to people who may not see the records: in the briefing, to viewers, and in the warning pack."""

FEWEST = 5


def may_be_told(count: int) -> bool:
    """Whether a statement may rest on this many crashes or people."""
    return count >= FEWEST
