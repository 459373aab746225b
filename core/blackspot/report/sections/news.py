"""The bulletin's news: the crashes since the last one, and what happened at the kept sites."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from blackspot.errors import BlackspotError
from blackspot.phrasing.quantities import capitalised, in_series, shortened, some
from blackspot.quality.compare import Comparison, compare
from blackspot.records.fields import FIELDS, INVOLVEMENT_FLAGS, SEVERITIES
from blackspot.records.selection import Filter, Selection
from blackspot.records.version import Version
from blackspot.report.document import Block, Section, Table, Text
from blackspot.sites.counts import counted
from blackspot.sites.site import Site
from blackspot.spots.names import NAMING_FIELDS, PART_FIELDS, coordinates_of
from blackspot.spots.street_names import StreetNames, street_names
from blackspot.store import casualties, sql
from blackspot.store.counts import worst_crashes
from blackspot.store.engine import query
from blackspot.store.queries.listing import first_records
from blackspot.store.selecting import select
from blackspot.store.workspace import Workspace

MOST_CRASHES = 1000
_HURT = {"fatal": "killed", "serious": "serious", "slight": "slight", "injury": "injured"}
Crash = dict[str, Any]


@dataclass(frozen=True, eq=False)
class News:
    """The selected `crashes` that a bulletin tells of: those that changed, and the numbers of any `others`.

    `hurt` has each crash's casualties, if those are counted.
    """

    crashes: Selection
    changes: Comparison | None
    others: frozenset[int]
    scope: str
    hurt: pd.DataFrame | None

    def casualties_in(self, numbers: Iterable[int | None]) -> str:
        """These crashes' casualties in words, or nothing if casualties are not counted."""
        if self.hurt is None:
            return ""
        sums = self.hurt.reindex([number for number in numbers if number is not None], fill_value=0).sum()
        return ", ".join(f"{sums[own]:,} {word}" for own, word in _HURT.items() if sums[own])

    @property
    def arrived(self) -> list[int]:
        """The numbers of the crashes that the reader has not been told of before."""
        rows = self.changes.rows if self.changes else None
        return [*self.others, *([] if rows is None else rows.loc[rows["was"].isna(), "crash"])]


def news_of(crashes: Selection, month: pd.Period, since: int | None, *, is_known: bool) -> News:
    """The changes from version `since`. If the reader has not seen that one, they also get the month's crashes."""
    hurt = casualties.per_crash(crashes) if crashes.counts_casualties else None
    crashes = crashes.counting("crashes")
    version, changes, named = crashes.version, None, month.strftime("%B %Y")
    if since is not None and since != version.number:
        earlier = Workspace.of(version).version(version.dataset, since)
        changes = compare(earlier, version)
        if crashes.filter != Filter():
            changes = _of_the_filter(changes, crashes, earlier)
    if is_known:
        assert changes
        return News(crashes, changes, frozenset(), f"Since version {since}, of {changes.earlier.made_at[:10]}", hurt)
    test = f"crash.year * 12 + crash.month {'=' if since is None else '>='} {month.year * 12 + month.month}"
    others = _numbers(crashes, test) - set(changes.rows["crash"].dropna() if changes else ())
    scope = named if since is None else f"From {named}{f', and all changes since version {since}' * bool(changes)}"
    return News(crashes, changes, others, scope, hurt)


def _of_the_filter(changes: Comparison, crashes: Selection, earlier: Version) -> Comparison:
    """The changes to crashes that match the filter, or did. A revision into the filter or out of it is news."""
    rows, chosen = changes.rows, crashes.filter
    matches = rows["crash"].isin(_numbers(crashes))
    try:
        past = select(earlier, where=chosen.terms(), grouping=crashes.grouping).in_place(chosen.place)
        matched = rows["was"].isin(_numbers(past))
    except BlackspotError:  # the filter names a field or a value that came later
        matched = matches | rows["crash"].isna()
    crossed = (rows["change"] == "revised") & (matches != matched) & (chosen.among is None)
    words = matches.map({True: "now matches the filter", False: "no longer matches the filter"}).where(crossed)
    rows = rows.assign(is_notable=rows["is_notable"] | crossed, crossed=words)
    return replace(changes, rows=rows[matches | (matched & (crossed | rows["crash"].isna()))])


def _numbers(crashes: Selection, *tests: str) -> frozenset[int]:
    return frozenset(query(crashes, f"SELECT crash._crash {sql.records(crashes, *tests)}").column(0).to_pylist())


def _records(crashes: Selection, numbers: Sequence[int]) -> dict[int, Crash]:
    names = ["crash_id", "date", "year", "month", "time", "severity", "longitude", "latitude"]
    names += filter(crashes.version.has, (*NAMING_FIELDS, *PART_FIELDS, "location_precision_m", *INVOLVEMENT_FLAGS))
    records = first_records(crashes.unfiltered().among(numbers), len(numbers), names).to_pylist()
    return dict(zip(sorted(numbers), records, strict=True))


def crashes_section(news: News) -> list[Section]:
    """Every fatal and serious crash: deaths first, and within each severity the late and revised before the new."""
    crashes, changes = news.crashes, news.changes
    finding = " ".join(changes.sentences()) if changes else ""
    grave = changes.only(changes.rows["is_grave"] & changes.rows["is_notable"]) if changes else None
    if not (worst := worst_crashes(crashes)) and not (grave and len(grave.rows)):
        return [Section("crashes", "What changed", news.scope, finding, ())] if changes else []
    others = [n for own in SEVERITIES[:2] for n in sorted(_numbers(crashes.having("severity", own)) & news.others)]
    count, listed = len(others) + (len(grave.rows) if grave else 0), grave.listed(MOST_CRASHES) if grave else []
    now = _records(crashes, [*others[:MOST_CRASHES], *(own["crash"] for own in listed if own["crash"] is not None)])
    gone = [own["was"] for own in listed if own["crash"] is None]
    before = _records(Selection(changes.earlier), gone) if changes and gone else {}
    rows = [(before[own["was"]] if own["crash"] is None else now[own["crash"]]) | own for own in listed]
    rows += [now[number] | {"crash": number, "what": "New", "change": "new"} for number in others[:MOST_CRASHES]]
    rows.sort(key=_when, reverse=True)
    rows.sort(key=_urgency)
    streets = street_names(crashes.version)
    columns = {"Reference": 0, "When": 0, "Severity": 0, "Where": 2, "Involved": 1, "Change": 1}
    columns |= {} if news.hurt is None else {"Casualties": 1}
    cells = ((*_row(crash, streets), news.casualties_in([crash["crash"]])) for crash in rows[:MOST_CRASHES])
    table = Table.of(columns, (row[: len(columns)] for row in cells))
    blocks: list[Block] = [table if count else Text("There were none.")]
    if count > MOST_CRASHES:
        left = f"A bulletin lists at most {MOST_CRASHES:,} crashes, deaths first, so {count - MOST_CRASHES:,} are left"
        blocks.insert(0, Text(f"{left} out. Write one for each area to list them all."))
    title = f"{'New and changed' if changes else 'New'} {(worst or 'Fatal or serious').lower()} crashes: {count:,}"
    return [Section("crashes", title, news.scope, finding, tuple(blocks))]


def _urgency(crash: Crash) -> tuple[bool, ...]:
    severities = (crash["severity"], crash.get("severity_before"))
    return "fatal" not in severities, crash["change"] == "new"


def _when(crash: Crash) -> str:
    day = crash["date"] or "-".join(f"{crash[name]:02d}" for name in ("year", "month") if crash[name])
    return f"{day} {str(crash['time'] or '')[:5]}".strip()


def _where(crash: Crash, streets: StreetNames | None) -> str:
    at = crash["longitude"], crash["latitude"]
    is_exact = at[0] is not None and not crash.get("location_precision_m")
    held = Counter(crash[name] for name in PART_FIELDS if crash.get(name))
    if streets and is_exact and (found := streets.at(*at, 0, held)):
        return cut(found.name, 80)
    roads = " / ".join(dict.fromkeys(crash[name] for name in ("road_name", "cross_street") if crash.get(name)))
    place = ", ".join(filter(None, (roads, crash.get("neighbourhood") or crash.get("area"))))
    return "; ".join(filter(None, (cut(place, 60), "" if at[0] is None else coordinates_of(*at))))


def _row(crash: Crash, streets: StreetNames | None) -> tuple[str, ...]:
    involved = [
        FIELDS[name].involved["yes"].removeprefix("a ") for name in INVOLVEMENT_FLAGS if crash.get(name) == "yes"
    ]
    return (
        cut(str(crash["crash_id"] or ""), 24),
        _when(crash),
        FIELDS["severity"].word(crash["severity"] or "unknown"),
        _where(crash, streets),
        ", ".join(involved[:2]),
        crash["what"],
    )


def cut(text: str, letters: int) -> str:
    return shortened(" ".join(text.split()), letters)


def sites_section(news: News, sites: Sequence[Site]) -> list[Section]:
    """Each kept site, with the crashes that have come to light there and those that were revised."""
    crashes, changes = news.crashes, news.changes
    if not sites or not crashes.version.has("longitude"):
        return []
    arrived, rows = frozenset(news.arrived), []
    by_severity = {own: _numbers(crashes.having("severity", own)) & arrived for own in SEVERITIES[:2]}
    for site, spot in zip(sites, counted(crashes, [site.parts for site in sites]), strict=True):
        new = arrived.intersection(spot.members)
        said = [f"{count:,} {own}" for own, held in by_severity.items() if (count := len(held & new))]
        if changes:
            here = changes.only(changes.rows["crash"].isin(spot.members) & changes.rows["is_notable"])
            said += [f"{count:,} reported late"] if (count := here.count("late")) else []
            revised = here.only(here.rows["change"] == "revised").listed()
            said += [f"the crash of {own['date']} revised ({own['what'].lower()})" for own in revised]
        words = in_series(said) if said else "None fatal or serious" if new and worst_crashes(crashes) else ""
        rows.append((site.name, site.status.capitalize(), len(new), capitalised(words), news.casualties_in(new)))
    rows.sort(key=lambda row: (-row[2], not row[3]))
    columns = {"Site": 1, "Status": 0, "New crashes": 0, "What happened": 1}
    columns |= {} if news.hurt is None else {"Casualties in the new crashes": 1}
    table = Table.of(columns, (row[: len(columns)] for row in rows))
    finding = f"New crashes at {sum(bool(row[2]) for row in rows):,} of {some(len(sites), 'kept site')}."
    return [Section("sites", "Kept sites", news.scope, finding, (table,))]
