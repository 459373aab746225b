"""The parts of the analyst's report that serve the visit: the list of sites, each one's checklist, and its notes."""

from collections import Counter
from collections.abc import Sequence

from blackspot.phrasing.quantities import in_series
from blackspot.report.document import Beside, Block, Section, Table, Text, heading, note
from blackspot.sites.crash_list import ListedCrash
from blackspot.sites.notes import site_notes
from blackspot.sites.sheet import SiteSheet
from blackspot.store.counts import worst_crashes
from blackspot.store.workspace import Workspace

_BOX = "☐"
_GENERAL = (
    "Drive, ride or walk each approach, and photograph it",
    "Sight lines, and what blocks them: parking, plants, signs",
    "Signs, markings and signals: present, clean and consistent",
    "Surface, drainage, skid marks and damaged furniture",
    "Speeds, queues and near misses, watched for half an hour",
    "Where people walk and cycle, and what has changed lately",
)
_CONDITIONS = {"dark": "after dark", "slippery": "in the wet", "weekend": "at a weekend"}
_WINDOW_H, _FEWEST_FOR_A_TIME = 3, 3


def contents_section(sheets: Sequence[SiteSheet], source: Text) -> Section:
    worst = worst_crashes(sheets[0].selection)
    columns = {"Rank": 0.0, "Site": 1, "Crashes": 0} | ({worst: 0.42} if worst else {}) | {"What happens there": 2.4}
    rows = (
        (sheet.rank or "", sheet.site.name, sheet.spot.crashes, *([sheet.spot.ksi] if worst else []), sheet.account)
        for sheet in sheets
    )
    return Section("contents", "", "", "", (Table.of(columns, rows), source))


def checklist(sheet: SiteSheet, crashes: Sequence[ListedCrash]) -> list[Block]:
    """Tick boxes for what its findings suggest, and then for any visit."""
    rows = [(_BOX, f"{own.measure.problem}: {own.measure.advice}") for own in sheet.findings]
    own: list[Block] = [Table.of({" ": 0, "Look at": 1}, rows)] if rows else []
    half = len(_GENERAL) // 2
    general = [(_BOX, left, _BOX, right) for left, right in zip(_GENERAL[:half], _GENERAL[half:], strict=True)]
    usual = Table.of({" ": 0, "At any site": 1, "  ": 0, "": 1}, general)
    caution = note("This checklist is general practice, and no safety audit.")
    top: list[Block] = [heading("Checklist for the visit"), Text(when_to_visit(sheet, crashes))]
    return [Beside(((*top, *own),)), Beside(((usual, caution),))] if own else [Beside(((*top, usual, caution),))]


def when_to_visit(sheet: SiteSheet, crashes: Sequence[ListedCrash]) -> str:
    found = [*(own.conditions for own in sheet.findings), *(own.pattern.conditions for own in sheet.patterns)]
    also = [words for name, words in _CONDITIONS.items() if any(own.get(name) == "yes" for own in found)]
    return f"When to visit: {_busiest(crashes)}." + (f" See it {in_series(also)} too." if also else "")


def _busiest(crashes: Sequence[ListedCrash]) -> str:
    """The three hours with most of its crashes. It describes them, and claims nothing against chance."""
    hours = Counter(int(own.values["hour"]) for own in crashes if own.values.get("hour", "").isdecimal())
    within = {start: sum(hours[(start + i) % 24] for i in range(_WINDOW_H)) for start in sorted(hours)}
    if max(within.values(), default=0) < _FEWEST_FOR_A_TIME:
        return "the records point to no time of day, so go when it is busiest"
    start = max(within, key=within.__getitem__)
    span = f"{start:02}:00 and {(start + _WINDOW_H) % 24:02}:00"
    return f"between {span}, when {within[start]:,} of {hours.total():,} crashes happened"


def notes_blocks(workspace: Workspace, sheet: SiteSheet) -> list[Block]:
    notes = site_notes(workspace, sheet.selection.version.dataset, sheet.site)
    return [heading("Notes"), *(Text(f"{own.byline}: {own.text}", "quote") for own in notes)] if notes else []
