"""What an import would give, worked out by doing it in scratch space and throwing the result away."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from blackspot.geo.boxes import Bounds
from blackspot.ingest.derive import VULNERABLE
from blackspot.ingest.importer import Options, drafted
from blackspot.ingest.mapping.profile import Profile
from blackspot.ingest.mapping.recognise import Plan
from blackspot.quality import account
from blackspot.quality.compare import Comparison, compare
from blackspot.records.meanings import CoreMeaning, Meaning
from blackspot.records.selection import Selection
from blackspot.store.counts import Totals, count_by, total, totals
from blackspot.store.queries.cells import Cells, bounds, cells
from blackspot.store.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Preview:
    """The figures that an import would give.

    `profile` is the one to save for next time. `crashes_before` is None for a new dataset. `meanings` is the checklist
    of the new files alone. `road_users` counts the crashes that have each flag. `changes` are those of an append.
    """

    profile: Profile
    meanings: Mapping[CoreMeaning, Meaning]
    crashes_before: int | None
    totals: Totals
    years: tuple[int, ...]
    road_users: dict[str, int]
    files: pd.DataFrame
    remarks: list[str]
    cells: Cells | None
    bounds: Bounds | None
    changes: Comparison | None


def preview(workspace: Workspace, plan: Plan, name: str, options: Options) -> Preview | None:
    """Try an import without committing it; None if an append would bring nothing new."""
    with drafted(workspace, plan, name, options) as draft:
        if draft.version is None:
            return None
        selection, located = Selection(draft.version), draft.version.has("longitude")
        return Preview(
            draft.profile,
            draft.meanings,
            total(Selection(draft.after)) if draft.after else None,
            totals(selection),
            draft.version.manifest.years,
            {flag: int(count_by(selection, flag).get("yes", 0)) for flag in VULNERABLE if draft.version.has(flag)},
            account.files(draft.version),
            account.remarks(draft.version),
            cells(selection, most=6000) if located else None,
            bounds(selection) if located else None,
            compare(draft.after, draft.version) if draft.after and options.append else None,
        )
