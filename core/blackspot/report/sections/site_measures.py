"""The measures proposed in the analyst's report on a site."""

from collections.abc import Sequence
from dataclasses import replace

from blackspot.appraisal import tables
from blackspot.appraisal.options import Appraisal, SiteAppraisal
from blackspot.appraisal.proposals import appraise_sheets
from blackspot.errors import MissingDataError
from blackspot.report.document import Beside, Block, Table, Text, heading, note
from blackspot.sites.sheet import SiteSheet
from blackspot.store.workspace import Workspace

_TITLE = "Proposed measures"


def measure_blocks(workspace: Workspace, sheets: Sequence[SiteSheet]) -> list[Block]:
    """A block for each sheet, which stays on one page. The sites are appraised together."""
    try:
        appraisal = appraise_sheets(workspace, sheets)
    except MissingDataError as error:
        return [Beside(((heading(_TITLE), Text(str(error))),))] * len(sheets)
    return [Beside((_proposals(appraisal, site),)) for site in appraisal.sites]


def _proposals(appraisal: Appraisal, site: SiteAppraisal) -> tuple[Block, ...]:
    blocks: list[Block] = [heading(_TITLE), Text(" ".join([tables.outlook(site), *tables.remarks(site)]))]
    if len(frame := tables.proposal_table(site, appraisal.values)):
        widths = dict(zip(frame, (2.3, 0, 1.3, 1.5, 0, 1.1, 0), strict=True))
        blocks.append(replace(Table.of(widths, frame.to_numpy().tolist()), numeric=tuple(range(1, len(widths)))))
        if checks := tables.checks(site):
            blocks.append(Table.of({"Measure": 1, "To confirm on site before building it": 1.6}, checks.items()))
        blocks.append(note(*replace(appraisal, sites=(site,)).notes))
    return tuple(blocks)
