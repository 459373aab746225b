"""Which base map lies under the maps."""

import os

from blackspot.errors import ChoiceError

NO_TILES = "off"
PUBLIC_STYLE = "https://tiles.openfreemap.org/styles/positron"  # free for any use, with no key, if it is credited


def tile_setting() -> str:
    tiles = os.environ.get("BLACKSPOT_TILES") or "public"
    if named := {"off": NO_TILES, "public": PUBLIC_STYLE}.get(tiles.lower()):
        return named
    if not tiles.startswith(("http://", "https://")):
        raise ChoiceError(f"The base map cannot be “{tiles}”. Set it to off, public, or the address of a tile server.")
    return tiles
