"""Writing only the crashes that an append or correction touches.

Cleaning and every other decision about the whole dataset are still worked out from all its records. A crash's stored
rows follow from its rows as read, its edits and those decisions, so if all three are as they were, so are its rows.
"""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from blackspot.ingest.cleaning.rules import Earlier
from blackspot.ingest.cleaning.settings import Cleaning
from blackspot.ingest.staging import Staging
from blackspot.records.version import Version
from blackspot.store.engine import Connection
from blackspot.store.persistence import segments, sharing
from blackspot.store.sql import parquet, quoted, segments_of

# A smaller dataset takes no time to write whole, and its queries would notice each further file.
FEWEST_CRASHES = 100_000
NO_CRASHES = "SELECT NULL::INTEGER AS _crash LIMIT 0"


@dataclass(frozen=True)
class Change:
    """How staged records were made from a version. `crashes` is SQL for those whose rows as read are not the same."""

    base: Version
    crashes: str = NO_CRASHES

    def earlier(self, connection: Connection) -> Earlier | None:
        """How the base was cleaned, if it was by this release's rules and is large enough to build on."""
        base = self.base.as_imported()
        if not base.manifest.derived_by or sharing.count_rows(connection, base.table("crash")) < FEWEST_CRASHES:
            return None
        cleaning = Cleaning.model_validate_json(base.manifest.cleaning)
        time_zone = json.loads(base.manifest.profile).get("time_zone")
        return Earlier(cleaning, time_zone, parquet(base.table("edits")), self.crashes)


@dataclass(frozen=True)
class Touched:
    """The crashes to write again. They are in the table `touched`, and `test` is SQL for being one of them."""

    connection: Connection
    base: Version
    test: str

    def write(self, table: Path, statement: str) -> bool:
        """Store a table as the base's, with the touched crashes' rows from `statement`, unless its columns differ."""
        self.connection.execute(f"CREATE OR REPLACE TABLE touched_rows AS {statement}")
        types = sharing.types_of(self.connection, "touched_rows")
        if old := sharing.shareable(self.connection, self.base.table(table.stem), types):
            self._without_the_same(segments_of(old), ", ".join(map(quoted, types)))
            new = sharing.write_changes(self.connection, segments.own_file(table), old, "touched_rows", "replaced")
            segments.write_list(table, new)
        return bool(old)

    def _without_the_same(self, old: str, names: str) -> None:
        """Make the table `replaced`, of the crashes whose rows differ. Masking any others would only slow queries."""
        run = self.connection.execute
        run(f"CREATE OR REPLACE TABLE earlier_rows AS SELECT {names} FROM {old} WHERE {self.test}")
        if not run("FROM earlier_rows LIMIT 1").fetchall():
            run("CREATE OR REPLACE TABLE replaced AS SELECT _crash FROM touched_rows")
            return
        gone, come = "FROM earlier_rows EXCEPT ALL FROM touched_rows", "FROM touched_rows EXCEPT ALL FROM earlier_rows"
        run(f"CREATE OR REPLACE TABLE replaced AS SELECT _crash FROM ({gone}) UNION SELECT _crash FROM ({come})")
        run("DELETE FROM touched_rows WHERE _crash NOT IN (FROM replaced)")


def touched_by(change: Change, staging: Staging, removed: Collection[int], *, makes_references: bool) -> Touched | None:
    """Find the crashes whose stored rows may differ, once `edits` is made. None if all are better written."""
    base, run = change.base.as_imported(), staging.connection.execute
    if (count := sharing.count_rows(staging.connection, base.table("crash"))) < FEWEST_CRASHES:
        return None
    before = parquet(base.table("edits"))
    found = [change.crashes, f"FROM edits EXCEPT FROM {before}", f"FROM {before} EXCEPT FROM edits"]
    found.append(f"SELECT unnest({list(removed)}::INTEGER[]) AS _crash")
    if segments.is_stored(base.table("removed_crash")):
        found.append(f"FROM {parquet(base.table('removed_crash'))}")
    if makes_references:  # a duplicate changes the reference that was made for its twin
        found.append(f"""SELECT _crash FROM made_references JOIN {parquet(base.table("crash"))} USING (_crash)
                         WHERE _made <> crash_id""")
    run(f"CREATE TABLE touched AS {' UNION '.join(f'SELECT _crash FROM ({own})' for own in found)}")
    if run("SELECT count(*) FROM touched").fetchall()[0][0] > sharing.MOST_CHANGED_SHARE * count:
        return None
    return Touched(staging.connection, base, sharing.among(staging.connection, "touched"))


def fingerprint(statement: str) -> str:
    """It stands for all that was decided in deriving a level's fields, since all of that is in the statement."""
    return hashlib.sha256(statement.encode()).hexdigest()[:16]
