"""One site in the analyst's report: where it is, what happens there and why, and each of its crashes."""

from collections import Counter
from dataclasses import replace

from blackspot.charts.style import SEVERITY_COLOURS
from blackspot.report.collision_layout import collision_diagram
from blackspot.report.document import Beside, Block, Points, Section, Sticks, Table, Text, heading, note
from blackspot.report.figures import Dots
from blackspot.report.maps import site_map
from blackspot.report.sections.site import REVIEWED
from blackspot.report.sections.site_visit import checklist, notes_blocks
from blackspot.review.register import Status
from blackspot.sites import geometry
from blackspot.sites.crash_list import ListedCrash, crash_list, toll
from blackspot.sites.kept import kept_sites
from blackspot.sites.layout import Layout, site_layout
from blackspot.sites.outcomes import scheme_outcomes
from blackspot.sites.sheet import SiteSheet
from blackspot.sites.stick_diagram import MOVEMENTS_KEY
from blackspot.store import casualties
from blackspot.store.workspace import Workspace
from blackspot.trends.period import period

NAME = "site_report"
_SHORT_LIST, _FEW_YEARS, _NARROW = 20, 5, 20
_PLAN_MM, _MOST_YEARS, _STICKS_ACROSS, _MOST_PATTERNS = (84, 80), 12, 36, 5
_GRADES = {"fatal": "Fatal", "injury": "Injury", "damage_only": "No injury"}
_MARKS = {True: "●", False: "", None: "?"}
_INITIALS = {"fatal": "F", "serious": "Se", "slight": "Sl", "injury": "In", "damage_only": "–", "unknown": "?"}


def site_report_section(workspace: Workspace, sheet: SiteSheet, measures: Block, most_listed: int) -> Section:
    crashes, when, site = crash_list(sheet), period(sheet.selection), sheet.site
    centre = geometry.centre(site.parts)
    scheme = f", with a scheme of {site.scheme_date}" if site.scheme_date else ""
    kept = f"Kept as “{site.name}”: {site.status}{scheme}. {sheet.overlap_sentence}" if sheet.is_kept else ""
    blocks: list[Block] = [Text(kept)] if kept else []
    blocks += [Text(plan.sentence) for plan in site.plans]
    blocks += [Text(sheet.account)] if crashes else [Text("With no crashes, there is no diagnosis, diagram or list.")]
    layout, history = site_layout(sheet), _history(sheet)
    # A short history fills the room that a layout would have had.
    is_beside = bool(centre) and not layout and len(sheet.history.years if sheet.history else ()) <= _FEW_YEARS
    beside = (*_layout(sheet, layout), *history * is_beside)
    blocks += [Beside((_plan(sheet), beside))] if centre else [note("It has no coordinates, so no plan or layout.")]
    blocks += _diagnosis(sheet) if crashes else []
    blocks += [] if is_beside else [_whole(*history)]
    if site.scheme_date:
        too_few = "The records do not reach far enough on both sides of the scheme's date to judge it."
        blocks += [heading("After the scheme"), Text(sheet.effect.sentence if sheet.effect else too_few)]
        outcomes = scheme_outcomes(sheet.selection, site, kept_sites(workspace, sheet.selection.version.dataset))
        blocks += [Text(f"Against the forecast: {own.sentence}") for own in outcomes]
    blocks += [measures] if crashes else []
    blocks += checklist(sheet, crashes)
    blocks += [*_collisions(sheet), *_sticks(sheet), *_listed(sheet, crashes, most_listed)] if crashes else []
    blocks += notes_blocks(workspace, sheet)
    title = f"{sheet.rank}. {site.name}" if sheet.rank else site.name
    finding = sheet.sentence.removeprefix(f"{when}: ").replace(", 0 of them ", ", none of them ")
    return Section(NAME, title, when, finding, tuple(blocks), own_page=True)


def _plan(sheet: SiteSheet) -> tuple[Block, ...]:
    if not (plan := site_map(sheet.selection.version, sheet.site.parts, _PLAN_MM, for_dots=True)):
        return ()
    located = [own for own in sheet.records.to_pylist() if own["longitude"] is not None]
    places = {
        severity: tuple((own["longitude"], own["latitude"]) for own in located if own["severity"] == severity)
        for severity in SEVERITY_COLOURS
    }
    dots = tuple(Dots(_grade(name), SEVERITY_COLOURS[name], own) for name, own in places.items() if own)
    unplaced = sheet.spot.crashes - len(located)
    said = note(
        "The site is outlined in blue. A larger dot is several crashes.",
        f"Crashes with no exact position, and no dot: {unplaced:,}." if unplaced else "",
    )
    return heading("Plan"), replace(plan, crashes=dots), said


def _grade(severity: str) -> str:
    return _GRADES.get(severity, severity.capitalize())


def _layout(sheet: SiteSheet, layout: Layout | None) -> tuple[Block, ...]:
    blocks: list[Block] = [heading("Layout")]
    if layout:
        rows = ([cell or "?" for cell in road] for road in layout.roads)
        blocks += [*map(Text, layout.junctions), Table.of({"Road": 1, "Limit": 0, "Lanes": 0}, rows)]
        blocks.append(note("From the street data as they are now.", layout.flow or "They give no traffic flow here."))
    features = sheet.features
    if not layout:
        known = "it is known only from the crash records" if features else "its arms, signals and limits are not known"
        blocks.append(Text(f"There are no street data here, so {known}."))
    if layout and features:  # beside the street data's table there is no room for another
        blocks.append(note("In the crash records:", f"{'; '.join(own.words for own in features)}."))
    elif features:
        blocks.append(Table.of({"Recorded": 0, "Share of crashes": 1}, [(own.label, own.values) for own in features]))
    return tuple(blocks)


def _history(sheet: SiteSheet) -> list[Block]:
    if not (found := toll(sheet)):
        return [heading("History"), Text("These records have no dates, so there is no history.")]
    years = list(found.years)
    pooled = years[: len(years) - _MOST_YEARS + 1] if len(years) > _MOST_YEARS else []
    spans = {f"To {pooled[-1]}": pooled} if pooled else {}
    spans |= {f"{year}{'*' * (year in found.part_years)}": [year] for year in years[len(pooled) :]}
    spans |= {"All": years} if len(years) > 1 else {}
    sums = [sum((found.years[year] for year in span), Counter[str]()) for span in spans.values()]
    graded = [own for own in found.severities if found.severities != ("unknown",)]
    rows: list[list[object]] = [[_grade(own), *(counts[own] for counts in sums)] for own in graded]
    rows += [["All casualties", *(counts.total() for counts in sums)]] if found.unit == "casualties" else []
    rows += [["Crashes", *(sum(found.crashes[year] for year in span) for span in spans.values())]]
    table = Table.of({"": 0} | dict.fromkeys(spans, int(len(years) > _FEW_YEARS)), rows)
    said = note(
        "Every year on record, whether selected or not.",
        "* The records cover only part of this year." if any("*" in span for span in spans) else "",
        "" if found.unit == "casualties" else "These records do not count the people hurt, so these are crashes.",
        "" if graded else "They give no severity.",
        f"{sheet.history.unit.capitalize()}: {sheet.history.sentence}"
        if sheet.history and sheet.history.sentence
        else "",
    )
    return [heading(f"History of {found.unit}"), table, said]


def _diagnosis(sheet: SiteSheet) -> list[Block]:
    leading = [own for own in sheet.patterns if not own.pattern.echo][:_MOST_PATTERNS]
    blocks: list[Block] = [heading("Diagnosis")]
    if leading:
        blocks += [Text("Tested against chance, and so the stronger claim:")]
        blocks += [Points(tuple(f"{own.pattern.sentence}.{_reviewed(own.status)}" for own in leading))]
    if sheet.findings:
        found = zip(sheet.findings, sheet.finding_statuses, strict=True)
        blocks += [Text("Probably in excess:")]
        blocks += [Points(tuple(f"{own.sentence}{_reviewed(status)}" for own, status in found))]
    if not leading and not sheet.findings:
        return [*blocks, Text(sheet.diagnosis.why_none)]
    untested = "No pattern here passes the stricter test against chance." * (not leading)
    return [*blocks, note(untested, "Experts have reviewed none of this, except where it says so.")]


def _reviewed(status: Status | None) -> str:
    return f" {REVIEWED[status]}" if status else ""


def _collisions(sheet: SiteSheet) -> list[Block]:
    diagram = collision_diagram(sheet)
    if not diagram.collisions.groups:
        return [heading("Collision diagram"), Text("The records give none of these crashes a conflict to draw.")]
    return [heading("Collision diagram"), diagram]


def _sticks(sheet: SiteSheet) -> list[Block]:
    """The latest crashes, as many as fit across the page."""
    diagram = sheet.stick_diagram
    diagram = replace(diagram, sticks=diagram.sticks[-_STICKS_ACROSS:])
    sticks = diagram.sticks
    rows = diagram.head | {"Severity": [_INITIALS[stick.severity] for stick in sticks]}
    for i, row in enumerate(diagram.rows):
        rows[f"{row.label} ({row.crashes:,}){' *' * row.in_a_pattern}"] = [_MARKS[own.marks[i]] for own in sticks]
    header = ("Reference", *(stick.reference[-20:] for stick in sticks))
    table = Sticks(header, tuple((label, *cells) for label, cells in rows.items()), (1, *[0] * len(sticks)))
    shown = {stick.severity for stick in sticks} - {"unknown"}
    key = ["● true", "? not recorded", *["* in a tested pattern"] * any(row.in_a_pattern for row in diagram.rows)]
    key += [f"{initial} {_grade(own).lower()}" for own, initial in _INITIALS.items() if own in shown]
    capped = f"The latest {len(sticks)} of {diagram.crashes:,} crashes; totals count them all."
    said = note(capped * (diagram.crashes > len(sticks)), f"{'; '.join(key)}.", MOVEMENTS_KEY * diagram.has_movements)
    return [_whole(heading("Stick diagram"), said, table)]


def _whole(*blocks: Block) -> Beside:
    """Blocks that stay on one page."""
    return Beside((blocks,))


def _listed(sheet: SiteSheet, crashes: list[ListedCrash], most: int) -> list[Block]:
    def joined(crash: ListedCrash, *names: str) -> str:
        return " ".join(filter(None, map(crash.values.get, names)))

    has_people = casualties.lists_casualties(sheet.selection.version)
    conflicts = [own.how for own in crashes]
    columns = {
        ("Reference", 0.0): [joined(own, "crash_id") for own in crashes],
        ("Date", 0): [joined(own, "date") or joined(own, "month", "year") for own in crashes],
        ("Time", 0): [f"{joined(own, 'weekday')[:3]} {_time(own)}".strip() for own in crashes],
        ("Severity", 0): [joined(own, "severity") for own in crashes],
        ("Conflict", 1.3 * (max(map(len, conflicts)) > _NARROW)): conflicts,
        ("Light", 0): [joined(own, "light") for own in crashes],
        ("Surface", 0): [joined(own, "surface") for own in crashes],
        ("Involved", 0): ["" if has_people else own.involved for own in crashes],
        ("Who was hurt", 1.7): [own.hurt for own in crashes],
    }
    given = {column: cells for column, cells in columns.items() if any(cells)}
    lacking = [title.lower() for title, _ in columns.keys() - given.keys() if title != "Involved"]
    rows = list(zip(*given.values(), strict=True))[-most:]
    said = note(
        f"These are the latest {most} of {len(crashes):,}. The Site page has them all." * (len(crashes) > most),
        f"Not recorded for any of them: {', '.join(sorted(lacking))}." * bool(lacking),
    )
    blocks: list[Block] = [heading("The crashes"), *[said] * bool(said.text)]
    blocks += [Table.of(dict(given.keys()), rows)] if given else []
    return blocks if len(rows) > _SHORT_LIST else [_whole(*blocks)]


def _time(crash: ListedCrash) -> str:
    hour = crash.values.get("hour", "")
    return crash.values.get("time") or (f"{int(hour):02}h" if hour.isdecimal() else hour)
