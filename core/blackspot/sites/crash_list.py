"""A site's crashes one by one, and its casualties by year. They identify crashes, so they are for analysts only."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from blackspot.phrasing.quantities import some, uncapitalised
from blackspot.records.fields import FIELDS, SEVERITIES, UNKNOWN
from blackspot.records.selection import Selection
from blackspot.sites.history import crash_years
from blackspot.sites.sheet import SiteSheet
from blackspot.sites.stick_diagram import SHORT_MOVEMENTS
from blackspot.store import casualties
from blackspot.store.queries.listing import first_records

LISTED = ("crash_id", "date", "time", "severity", "conflict", "movement", "light", "surface")
_CLOCK = ("year", "month", "weekday", "hour")
_INVOLVED = {"involves_pedestrian": "pedestrian", "involves_cyclist": "cyclist", "involves_motorcycle": "motorcycle"}
_GRADES = {"fatal": "killed", "injury": "injured", UNKNOWN: "degree unknown"}
_SHORT = {("movement", "none"): "", ("light", "dark_lit"): "Dark, lit", ("light", "dark_unlit"): "Dark, unlit"}
_SHORT |= {("light", "dark"): "Dark", ("severity", "injury"): "Injury", ("movement", "other"): ""}
_SHORT |= {("movement", name): words for name, words in SHORT_MOVEMENTS.items()}
_ALL = 2**31


@dataclass(frozen=True)
class ListedCrash:
    """A crash in words. `values` has each field that the dataset has, and "" where this crash lacks it."""

    values: dict[str, str]
    hurt: str
    involved: str

    @property
    def how(self) -> str:
        """Its conflict, and then how anyone on foot or on a bicycle was hit, if that adds anything."""
        conflict, movement = (self.values.get(name, "") for name in ("conflict", "movement"))
        if movement and (not conflict or conflict == FIELDS["conflict"].word("other") or movement.startswith(conflict)):
            return movement
        is_implied = (conflict, movement) == (FIELDS["conflict"].word("turn_across"), SHORT_MOVEMENTS["turning"])
        return f"{conflict}: {uncapitalised(movement)}" if movement and not is_implied else conflict


def crash_list(sheet: SiteSheet) -> list[ListedCrash]:
    """The site's selected crashes, oldest first, each with everyone who was hurt in it."""
    if not sheet.spot.members:
        return []
    crashes = Selection(sheet.selection.version).among(sheet.spot.members)
    names = [name for name in (*LISTED, *_CLOCK, *_INVOLVED) if crashes.version.has(name)]
    records = first_records(crashes, _ALL, names or ["severity"]).to_pylist()
    hurt = _who_was_hurt(crashes)
    listed = [
        ListedCrash(
            {name: _word(name, record[name]) for name in names},
            hurt.get(number, ""),
            ", ".join(word for name, word in _INVOLVED.items() if record.get(name) in (True, "yes")),
        )
        for number, record in zip(sorted(sheet.spot.members), records, strict=True)
    ]
    keys = [
        [(own.get(n) is not None, own.get(n)) for n in ("year", "month", "date", "hour", "time")] for own in records
    ]
    return [listed[i] for i in sorted(range(len(listed)), key=keys.__getitem__)]


def _word(name: str, value: object) -> str:
    if value is None or value == UNKNOWN:
        return ""
    return str(value)[:5] if name == "time" else _SHORT.get((name, str(value)), FIELDS[name].word(str(value)))


def _who_was_hurt(crashes: Selection) -> dict[int, str]:
    """By crash number, the worst hurt first, such as "Pedestrian aged 9 (serious); 2 cyclists aged 40, 41 (slight)"."""
    if not casualties.records_casualties(crashes.version):
        return {}
    ages: dict[tuple[int, str, str], list[int | None]] = defaultdict(list)
    rows = casualties.each_casualty(crashes, "severity", "road_user", "age").to_pylist()
    for row in sorted(rows, key=lambda row: SEVERITIES.index(row["severity"] or UNKNOWN)):
        who = "" if row.get("road_user") == "other" else _word("road_user", row.get("road_user"))
        ages[row["crash"], row["severity"] or UNKNOWN, who] += [row.get("age")] * row["number"]
    said = defaultdict(list)
    for (crash, severity, who), own in ages.items():
        grade, known = _GRADES.get(severity, severity), [str(age) for age in own if age is not None]
        aged = f" aged {', '.join(known + ['?'] * (len(own) > len(known)))}" if known else ""
        people = (who or "Person") if len(own) == 1 else some(len(own), who.lower() or "person")
        said[crash].append(f"{people}{aged} ({grade})" if who or known else f"{len(own)} {grade}")
    return {crash: "; ".join(own) for crash, own in said.items()}


@dataclass(frozen=True)
class Toll:
    """A site's casualties, or its crashes where the source does not count people, by year and severity.

    It has every year with records, selected or not. `part_years` are those that the records cover only in part.
    """

    unit: str
    severities: tuple[str, ...]
    years: dict[int, Counter[str]]
    crashes: dict[int, int]
    part_years: frozenset[int]


def toll(sheet: SiteSheet) -> Toll | None:
    """None where the records have no dates."""
    if not sheet.history or not sheet.history.years:
        return None
    past = crash_years(replace(sheet.selection, grouping=None).counting("crashes"))
    here = past.whole.among(past.inside(sheet.site.parts))
    of_people = casualties.can_count(here)
    years = {year.year: Counter[str]() for year in sheet.history.years}
    records = first_records(here, _ALL, ["year", "severity"]).to_pylist()
    rows = casualties.each_casualty(here, "year", "severity").to_pylist() if of_people else records
    for row in rows:
        if row["year"] in years:
            years[row["year"]][row["severity"] or UNKNOWN] += row.get("number", 1)
    given = {*(casualties.severities(here.version) if of_people else ()), *(own for n in years.values() for own in n)}
    crashes = Counter(record["year"] for record in records)
    return Toll(
        "casualties" if of_people else "crashes",
        tuple(own for own in SEVERITIES if own in given),
        years,
        {year: crashes[year] for year in years},
        frozenset(year.year for year in sheet.history.years if not year.complete),
    )
