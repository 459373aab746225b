"""Where the crashes of each area lie, for maps of areas that have no boundaries."""

from blackspot.records.selection import Selection
from blackspot.store import sql
from blackspot.store.engine import query
from blackspot.store.results import always_cached


@always_cached
def centres(selection: Selection, name: str) -> dict[str, tuple[float, float]]:
    """For each value of a variable, the median longitude and latitude of its crashes."""
    statement = f"""SELECT {sql.stored(selection.variable(name))}::VARCHAR AS value, median(longitude) AS x,
                    median(latitude) AS y {sql.records(selection, "longitude IS NOT NULL")} GROUP BY 1"""
    return {row["value"]: (row["x"], row["y"]) for row in query(selection, statement).to_pylist()}
