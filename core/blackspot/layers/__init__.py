"""Map squares, road links, traffic flows and areas: reading them, and joining them to crashes."""
