"""OpenStreetMap: its tags, its files, Geofabrik's shapefiles of it, and downloads from the Overpass API."""
