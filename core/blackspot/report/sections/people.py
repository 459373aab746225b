"""The section on who is being hurt. Rows have no totals, so small counts are suppressed a column at a time."""

from blackspot.disclosure import FEWEST, is_personal, may_be_told, protected_people
from blackspot.errors import MissingDataError
from blackspot.phrasing.quantities import in_series
from blackspot.records.fields import FIELDS, INVOLVEMENT_FLAGS, UNKNOWN, Level
from blackspot.records.selection import Selection, in_display_order
from blackspot.report.document import Section, Table, note, side_by_side
from blackspot.report.scope import Scope
from blackspot.report.sections.registry import SECTIONS
from blackspot.report.sections.telling import follows_from_filter, is_all
from blackspot.store import sql
from blackspot.store.counts import count_by, may_be, tally, tells_serious, total, worst_crashes
from blackspot.store.results import always_cached
from blackspot.trends.period import period

# The first of each that is recorded. A driver's age beside a casualty's would let one be taken from the other.
_BREAKDOWNS = (("road_user",), ("age_band", "driver_age_band"), ("sex", "driver_sex"), ("visitor",))
_GROUPS = {
    "road_user": "were {}s",
    "sex": "were {}",
    "driver_sex": "had a {} driver",
    "age_band": "were aged {}",
    "driver_age_band": "had a driver aged {}",
}
_OF_CRASHES = {"road_user": "hurt a {}", "sex": "hurt a {} person", "age_band": "hurt someone aged {}"}
_OF_DRIVERS = {"driver_sex": "were {}", "driver_age_band": "were aged {}"}
_WELL_RECORDED, _MOST_INVOLVED = 0.9, 3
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
    findings = [f"Of the {who}, {'; '.join(groups)}." for who, groups in largest.items() if groups]
    by_flags = not scope.is_sensitive and not any(version.has("road_user", level) for level in _LEVELS)
    if by_flags and (involved := _involved(scope.stored)):
        tables.insert(0, involved[0])
        findings[:0] = filter(None, involved[1:])
    if not tables:
        raise MissingDataError("Nothing may be told of who was hurt.")
    withheld = any("withheld" in row for table in tables for row in table.rows)
    said = [f"A count from under {FEWEST} crashes is withheld, and so are enough others to hide it."] * withheld
    said += [f"Withheld altogether: {', '.join(withheld_fields)}."] * bool(withheld_fields)
    said += [version.manifest.visitor_definition] * any(table.header[0] == "Visitor" for table in tables)
    said += ["The records say which road users were involved, but not which were hurt."] * bool(by_flags and involved)
    said += ["These are counts and not risks: the records do not say how much each group travels."]
    rows = tuple(side_by_side((table,) for table in tables))
    finding = " ".join(findings[:2])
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
    group, is_patchy = values[most], sum(known) < _WELL_RECORDED * whole
    # Where more are unknown than in the group, or the group is a remainder, to call it the largest tells nothing.
    if group == "other" or is_all(known[most], sum(known)) or whole - sum(known) > known[most]:
        return table, who, []
    if (is_patchy and columns[0][-1] is None) or _is_asked_for(kinds[next(iter(counted))][0], records, name, group):
        return table, who, []
    shares = ["" if columns[0][i] is None else f"{count / whole:.0%}" for i, count in enumerate(known)]
    words = (_GROUPS | {"crash": _OF_CRASHES, "vehicle": _OF_DRIVERS}.get(records.level, {}))[name]
    level = [i for i, share in enumerate(shares) if share == shares[most] and values[i] != "other"]
    said = in_series([f"{shares[i]} {words.format(labels[i].lower())}" for i in level])
    return table, who, [said + f" (not recorded for {1 - sum(known) / whole:.0%})" * is_patchy]


def _is_asked_for(counted: Selection, records: Selection, name: str, group: str) -> bool:
    """Whether a group is large because of the filter. `counted` is `records` narrowed to one column of the table."""
    if not (chosen := records.filter.conditions):
        return False
    family = records.variable(name).field.family
    if any(own.variable.column == name or (family and own.variable.field.family == family) for own in chosen):
        return True
    counts = count_by(counted, name).to_dict()
    # Each is lifted in turn, since another, such as one on light, takes its share of every group.
    others = (tuple(own for own in counted.filter.conditions if own is not lifted) for lifted in chosen)
    wider = (count_by(counted.refiltered(conditions=own), name).to_dict() for own in others)
    return any(follows_from_filter(group, counts, own) for own in wider)


def _crashes_behind(records: Selection, name: str, values: list[str]) -> list[int]:
    crashes = tally(records, [records.variable(name)], sql.records(records), "count(DISTINCT crash._crash)")
    return [int(crashes.get(value, 0)) for value in values]


def _involved(crashes: Selection) -> tuple[Table, str] | None:
    """The road users in the crashes, and those most often in the worst ones. One that is in them all is left out."""
    everything, worst = total(crashes), worst_crashes(crashes)
    every = {name: total(crashes.having(name, "yes")) for name in INVOLVEMENT_FLAGS if crashes.version.has(name)}
    every = {name: count for name, count in every.items() if not is_all(count, everything)}
    if not any(every.values()):
        return None
    severe, columns = crashes.having("severity", *_WORST) if worst else crashes, {"Crashes": every}
    if worst and may_be_told(total(severe)) and total(severe) < everything:
        columns = {
            f"{worst} crashes": {name: total(severe.having(name, "yes")) for name in every},
            "All crashes": every,
        }
        crashes = severe
    counts, whole = next(iter(columns.values())), total(crashes)
    names, involved = sorted(counts, key=lambda name: -counts[name]), {n: FIELDS[n].involved["yes"] for n in counts}
    rows = [(involved[name].capitalize(), *(own[name] for own in columns.values())) for name in names]
    table = Table.of({"Involved": 1.2} | dict.fromkeys(columns, 1), rows)
    named = [name for name in names[:_MOST_INVOLVED] if may_be_told(counts[name]) and not is_all(counts[name], whole)]
    said = [f"{counts[name] / whole:.0%} {'involved ' * (name == named[0])}{involved[name]}" for name in named]
    patchy = any(count_by(crashes, name).get(UNKNOWN, 0) > (1 - _WELL_RECORDED) * whole for name in named)
    subject = f"{worst.lower()} crashes" if worst and total(severe) == whole else "crashes"
    return table, f"Of the {whole:,} {subject}, {'at least ' * patchy}{in_series(said)}." if said else ""
