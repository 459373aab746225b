"""The parts of the Briefing page."""
