"""Finding places by name: streets, junctions, landmarks, areas, kept sites, crashes and coordinates."""
