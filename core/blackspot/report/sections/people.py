"""The section on who is being hurt. Rows have no totals, so small counts are suppressed a column at a time."""

from blackspot.disclosure import FEWEST, is_personal, may_be_told, protected_people
from blackspot.errors import MissingDataError
from blackspot.records.fields import FIELDS, INVOLVEMENT_FLAGS, UNKNOWN, Level
from blackspot.records.selection import Selection, in_display_order
from blackspot.report.document import Section, Table, note, side_by_side
from blackspot.report.scope import Scope
from blackspot.report.sections.registry import SECTIONS
from blackspot.store import sql
from blackspot.store.counts import count_by, may_be, tally, tells_serious, total, worst_crashes
from blackspot.store.results import always_cached
from blackspot.trends.period import period

# The first of each that is recorded. A driver's age beside a casualty's would let one be taken from the other.
_BREAKDOWNS = (("road_user",), ("age_band", "driver_age_band"), ("sex", "driver_sex"), ("visitor",))
_GROUPS = {
    "road_user": "{}s",
    "sex": "{}",
    "driver_sex": "{} driver",
    "age_band": "aged {}",
    "driver_age_band": "driver aged {}",
}
_WELL_RECORDED = 0.9
_LEVELS: tuple[Level, ...] = ("person", "vehicle", "crash")
_WORST, _OTHER = ("fatal", "serious"), ("slight", "injury")


@always_cached
def people_section(scope: Scope) -> Section:
    version, tables, withheld_fields = scope.selection.version, [], []
    largest: dict[str, list[str]] = {}
    for names in _BREAKDOWNS[: 1 if scope.is_sensitive else None]:
        found = next(((name, level) for name in names for level in _LEVELS if version.has(name, level)), None)
        if found and (told := _breakdown(scope, scope.stored.at(found[1]), found[0])):
            tables.append(told[0])
            largest.setdefault(told[1], []).extend(told[2])
        elif found:
            withheld_fields.append(FIELDS[found[0]].label.lower())
    findings = [f"The largest groups among {who}: {', '.join(groups)}." for who, groups in largest.items() if groups]
    by_flags = not scope.is_sensitive and not any(version.has("road_user", level) for level in _LEVELS)
    if by_flags and (involved := _involved(scope.stored)):
        tables.insert(0, involved[0])
        findings.insert(0, involved[1])
    if not tables:
        raise MissingDataError("Nothing may be told of who was hurt.")
    withheld = any("withheld" in row for table in tables for row in table.rows)
    said = [f"A count from under {FEWEST} crashes is withheld, and so are enough others to hide it."] * withheld
    said += [f"Withheld altogether: {', '.join(withheld_fields)}."] * bool(withheld_fields)
    said += [version.manifest.visitor_definition] * any(table.header[0] == "Visitor" for table in tables)
    said += ["These are counts and not risks: the records do not say how much each group travels."]
    rows = tuple(side_by_side((table,) for table in tables))
    finding = " ".join(findings[:2]) or "Some groups are too small to be told of."
    return Section("people", SECTIONS["people"].title, period(scope.selection), finding, (*rows, note(*said)), (rows,))


def _columns(scope: Scope, records: Selection) -> dict[str, tuple[Selection, str]]:
    """For each column's heading, its records and what they are called in a sentence."""
    if records.level == "vehicle":
        return {"Drivers": (records, "drivers involved")}
    if records.level == "crash":
        if scope.is_sensitive or not (worst := worst_crashes(records)):
            return {"Crashes": (records, "crashes")}
        others = [value for value in FIELDS["severity"].values if value not in _WORST]
        return {
            f"{worst} crashes": (records.having("severity", *_WORST), f"{worst.lower()} crashes"),
            "Other crashes": (records.having("severity", *others), "other crashes"),
        }
    if not records.version.has("severity", "person"):
        return {"People": (records, "people recorded")}
    if scope.is_sensitive or not worst_crashes(records):
        return {"People hurt": (records.having("severity", *_WORST, *_OTHER), "people hurt")}
    title = "Killed or seriously injured" if tells_serious(records.version) else "Killed"
    title = title if may_be(records, "fatal") else "Seriously injured"
    return {
        title: (records.having("severity", *_WORST), f"people {title.lower()}"),
        "Other injuries": (records.having("severity", *_OTHER), "people with other injuries"),
    }


def _breakdown(scope: Scope, records: Selection, name: str) -> tuple[Table, str, list[str]] | None:
    """A table by one field, what its first column counts, and that column's largest group if it may be named."""
    field, suppress = records.variable(name).field, scope.is_sensitive or is_personal(name)
    kinds = _columns(scope, records)
    counted = {title: counts for title, (own, _) in kinds.items() if len(counts := count_by(own, name))}
    values = in_display_order(field, {value for counts in counted.values() for value in counts.index})
    labels = [field.word(value) for value in values]
    cells = [[int(counts.get(value, 0)) for value in values] for counts in counted.values()]
    behind = [_crashes_behind(kinds[title][0], name, values) for title in counted] if suppress else cells
    if not values or values == [UNKNOWN]:
        return None
    # A few unknowns are merged into the last group, which would otherwise be suppressed to hide them.
    if suppress and values[-1] == UNKNOWN and len(values) > 2 and not all(may_be_told(own[-1]) for own in behind):
        labels, cells = [*labels[:-2], f"{labels[-2]}, or unknown"], [[*own[:-2], sum(own[-2:])] for own in cells]
        both = [total(kinds[title][0].having(name, *values[-2:]).at("crash")) for title in counted]
        behind = [[*own[:-2], min(sum(own[-2:]), last)] for own, last in zip(behind, both, strict=True)]
    columns = [protected_people(own, crashes) if suppress else own for own, crashes in zip(cells, behind, strict=True)]
    if not any(any(column) for column in columns):
        return None
    table = Table.of({field.label: 1.2} | dict.fromkeys(counted, 1), zip(labels, *columns, strict=True))
    whole, known = sum(cells[0]), cells[0][: len(labels) - (labels[-1] == field.word(UNKNOWN))]
    who, most = f"{whole:,} {kinds[next(iter(counted))][1]}", known.index(max(known))
    # To call a group the largest would say something of those that are withheld, unless it outnumbers them all.
    withheld = sum(count for count, told in zip(cells[0], columns[0], strict=True) if told is None)
    if withheld >= (columns[0][most] or 0) or name not in _GROUPS or not may_be_told(known[most]):
        return table, who, []
    if any(condition.variable.column == name for condition in records.filter.conditions):  # the filter made it so
        return table, who, []
    unknown = f", with {1 - sum(known) / whole:.0%} unknown" if sum(known) < _WELL_RECORDED * whole else ""
    if unknown and columns[0][-1] is None:
        return table, who, []
    shares = ["" if columns[0][i] is None else f"{count / whole:.0%}" for i, count in enumerate(known)]
    level = [_GROUPS[name].format(labels[i].lower()) for i, share in enumerate(shares) if share == shares[most]]
    return table, who, [f"{' and '.join(level)} ({shares[most]}{' each' * (len(level) > 1)}{unknown})"]


def _crashes_behind(records: Selection, name: str, values: list[str]) -> list[int]:
    crashes = tally(records, [records.variable(name)], sql.records(records), "count(DISTINCT crash._crash)")
    return [int(crashes.get(value, 0)) for value in values]


def _involved(crashes: Selection) -> tuple[Table, str] | None:
    chosen = {condition.variable.column for condition in crashes.filter.conditions}
    flags = [name for name in INVOLVEMENT_FLAGS if crashes.version.has(name) and name not in chosen]
    counts = {name: total(crashes.having(name, "yes")) for name in flags}
    if not any(counts.values()):
        return None
    most, everything = max(counts, key=counts.__getitem__), total(crashes)
    rows = [(FIELDS[name].involved["yes"].capitalize(), count) for name, count in counts.items()]
    table = Table.of({"Involved": 1, "Crashes": 0}, rows, (count / counts[most] for count in counts.values()))
    share = f"{counts[most] / everything:.0%} of the crashes involved {FIELDS[most].involved['yes']}"
    return table, f"The records say which road users were involved, but not which were hurt: {share}."
