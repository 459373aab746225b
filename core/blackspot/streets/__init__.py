"""The street network: junctions and sections built from the road layer, and their names."""
