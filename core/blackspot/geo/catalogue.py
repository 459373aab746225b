"""The projected coordinate systems that a user can pick from."""

from functools import cache

from pyproj.database import query_crs_info
from pyproj.enums import PJType


@cache
def projected_systems() -> dict[str, str]:
    """EPSG code -> its name and region, to be searched by any of the three."""
    return {
        f"EPSG:{info.code}": f"EPSG:{info.code} {info.name} ({getattr(info.area_of_use, 'name', '')[:160]})"
        for info in query_crs_info("EPSG", [PJType.PROJECTED_CRS])
    }
