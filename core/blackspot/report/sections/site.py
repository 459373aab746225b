"""One site's sheet. It has no crash's reference, date or place, and no number of people by age, sex or origin."""

import re
from dataclasses import replace

from blackspot.charts.style import INK, KSI, SKY
from blackspot.disclosure import FEWEST, is_personal, may_be_told
from blackspot.phrasing.conditions import predicate
from blackspot.phrasing.years import years_in_words
from blackspot.quality.caveats import caveats
from blackspot.report.document import Beside, Block, Points, Section, Table, Text, heading, note
from blackspot.report.figures import Columns, Label, Series
from blackspot.report.maps import site_map
from blackspot.report.scope import Scope
from blackspot.sites import geometry
from blackspot.sites.account import account_of
from blackspot.sites.diagnosis import Finding
from blackspot.sites.sheet import SitePattern, SiteSheet
from blackspot.trends.period import period, years_covered
from blackspot.trends.trend import worst_counted

_MOST_PATTERNS, _MOST_MEASURES, _ON_A_SLIDE = 4, 4, 2
_MOST_FEATURES, _MOST_COMPARED, _WIDE = 4, 4, 0.05
_PLAN_HIGH_MM = 80
_COORDINATES = re.compile(r" (?:of|around) (-?\d+\.\d{5}, -?\d+\.\d{5})")
_TOO_FEW = "What stands out rests on too few crashes to be told."
REVIEWED = {
    None: "Not reviewed by experts.",
    "waiting": "Waiting for experts' review.",
    "approved": "Approved by experts.",
    "rejected": "Rejected by experts.",
    "disputed": "Experts disagree about it.",
    "back in the queue": "Waiting to be reviewed again.",
}


def may_have_a_sheet(scope: Scope, sheet: SiteSheet) -> bool:
    """Whether the sheet may be handed out. A spot is centred on its crashes, so with few it would locate them."""
    return sheet.is_kept or may_be_told(sheet.spot.crashes) or _in_full(scope, sheet)


def _in_full(scope: Scope, sheet: SiteSheet) -> bool:
    ever = sheet.history.crashes if sheet.history else 0
    return may_be_told(max(ever, sheet.spot.crashes)) and not scope.is_sensitive


def site_section(
    scope: Scope, sheet: SiteSheet, title: str, others: tuple[Label, ...] = (), *, compared: bool = True
) -> Section:
    """The page for one site. `others` are the numbered markers of other sites, for its map.

    Unless `compared`, it leaves out the table against comparable sites, which is for engineers.
    """
    site, count = sheet.site, sheet.spot.crashes
    in_full = _in_full(scope, sheet)
    when = period(sheet.selection)
    finding = (
        sheet.sentence.removeprefix(f"{when}: ")
        .replace(", 0 of them ", ", none of them ")
        .replace(f", {count:,} of them ", ", all of them ")
    )
    if not in_full:
        where = geometry.described(site.parts)
        finding = f"{count:,} crashes {where}." if may_be_told(count) else f"Fewer than {FEWEST} crashes {where}."
        if scope.selection.counts_casualties and may_be_told(sheet.hurt.crashes):
            finding = f"{finding[:-1]}, with {sheet.hurt.casualties:,} casualties."
    centre = "".join(f"It lies at {found}." for found in _COORDINATES.findall(finding))
    finding = _COORDINATES.sub("", f"{finding[:-1]} ({when})." if when else finding)
    status = site.status + (f", with a scheme of {site.scheme_date}" if site.scheme_date else "")
    history = _history(sheet) if in_full else None
    plan = site_map(scope.selection.version, site.parts, (84 if history else 174, _PLAN_HIGH_MM))
    columns: list[tuple[Block, ...]] = [(heading("Where it is"), replace(plan, markers=others))] if plan else []
    columns += [(heading(history.alt), history if plan else replace(history, size_mm=(174, 56)))] if history else []
    blocks: list[Block] = [Beside(tuple(columns))] if columns else []
    slide = list(blocks)
    if in_full:
        features = "; ".join(own.words for own in sheet.features[:_MOST_FEATURES])
        paler = f"Paler years are outside {period(scope.selection)}, or not whole." if history and history.pale else ""
        key = "The site is outlined in blue, and the small map shows where the plan lies." if plan else ""
        blocks += [note(key, centre, paler, features and f"{features}.")]
        trend = (
            f"{sheet.selection.count.capitalize()} here: {sheet.history.sentence}"
            if sheet.history and sheet.history.sentence
            else ""
        )
        blocks += [Text(said)] if (said := f"{trend} {sheet.overlap_sentence}".strip()) else []
        if sheet.effect:
            blocks += [heading("After the scheme"), Text(sheet.effect.sentence)]
        patterns = _patterns(scope, sheet) if may_be_told(count) else []
        account = [Text(said)] if (said := account_of(sheet.diagnosis, None, _may_tell)) else []
        blocks += [heading("What happens here"), *account]
        if patterns:
            blocks += [Points(tuple(patterns))]
        elif not any(map(_reason, sheet.findings)):
            blocks += [Text(_TOO_FEW if sheet.patterns or sheet.findings else sheet.diagnosis.why_none)]
        blocks += _caveats(scope, sheet) if patterns else []
        blocks += [*(_compared(scope, sheet) if compared else ()), *_measures(sheet)] if may_be_told(count) else []
        slide += [note(paler)] if paler else []
        slide += [Points(tuple(patterns[:_ON_A_SLIDE]))] if patterns else account
    else:
        why = (
            "its filter picks crashes by who was in them"
            if scope.is_sensitive
            else f"it has fewer than {FEWEST} crashes"
        )
        blocks.append(note(centre, f"This sheet has no history or patterns, because {why}."))
    kept = [Text(f"Followed as “{site.name}”: {status}.")] if sheet.is_kept else []
    slides = ((*kept, *slide),)
    return Section("site", title, period(scope.selection), finding, (*kept, *blocks), slides, own_page=True)


def _history(sheet: SiteSheet) -> Columns | None:
    if not (history := sheet.history) or len(years := history.years) < 2:
        return None
    chosen, worst = years_covered(sheet.selection), worst_counted(sheet.selection)
    bars = [Series(f"{history.unit.capitalize()} at the site", SKY, tuple(year.crashes for year in years))]
    if worst and any(year.ksi < year.crashes for year in years):
        bars.append(Series(f"Of which {worst.lower()}", KSI, tuple(year.ksi for year in years)))
    on_trend = tuple(year.on_trend and round(year.on_trend, 1) for year in years)
    line = Series(f"Had it followed the {history.unit} around it", INK, on_trend) if any(on_trend) else None
    pale = tuple(i for i, year in enumerate(years) if not (year.year in chosen and year.complete))
    title = f"Its whole history, {years_in_words([year.year for year in years])}"
    return Columns(title, tuple(str(y.year) for y in years), tuple(bars), line, pale, (84, _PLAN_HIGH_MM))


def _patterns(scope: Scope, sheet: SiteSheet) -> list[str]:
    told = (_pattern(scope, own) for own in sheet.patterns if not own.pattern.echo)
    return [text for text in told if text][:_MOST_PATTERNS]


def _pattern(scope: Scope, own: SitePattern) -> str:
    """A pattern in words. Personal counts are withheld, since subtracting overlapping ones could leave one child."""
    pattern = own.pattern
    if not scope.any_personal(tuple(pattern.conditions)):
        return f"{pattern.sentence}. {REVIEWED[own.status]}"
    if not may_be_told(pattern.crashes):
        return ""
    conditions = ((scope.selection.variable(name).field, value) for name, value in pattern.conditions.items())
    return f"Unusually many crashes here {predicate(conditions)} (number withheld). {REVIEWED[own.status]}"


def _caveats(scope: Scope, sheet: SiteSheet) -> list[Block]:
    leading = [own.pattern for own in sheet.patterns if not own.pattern.echo][:_MOST_PATTERNS]
    names = sorted({name for p in leading if not scope.any_personal(tuple(p.conditions)) for name in p.conditions})
    return [note(*said)] if (said := caveats(scope.impersonal, names)) else []


def _compared(scope: Scope, sheet: SiteSheet) -> list[Block]:
    personal = tuple(v.label for v in scope.selection.variables.values() if scope.is_personal(v))
    gaps = {
        row: row.share_here - row.share_elsewhere
        for row in sheet.profile.rows
        if row.share_elsewhere is not None and may_be_told(row.crashes) and not row.label.startswith(personal)
    }
    widest = [row for row in sorted(gaps, key=gaps.__getitem__, reverse=True)[:_MOST_COMPARED] if gaps[row] >= _WIDE]
    rows = ((row.label, row.crashes, f"{row.share_here:.0%}", f"{row.share_elsewhere:.0%}") for row in widest)
    table = Table.of({"Commoner here": 1, "Crashes": 0, "Share here": 0, "At comparable sites": 0}, rows)
    said = note("These are shares of all crashes, and are not tested against chance.", sheet.reference_sites.sentence)
    return [heading("Against comparable sites"), replace(table, numeric=(1, 2, 3)), said] if widest else []


def _measures(sheet: SiteSheet) -> list[Block]:
    told = [(own.measure, reason) for own in sheet.findings if (reason := _reason(own))][:_MOST_MEASURES]
    if not told:
        return []
    rows = ((f"{measure.problem}\n{reason}", measure.advice) for measure, reason in told)
    caution = "The advice is general practice. It is no design, and promises no effect."
    table = Table.of({"Problem": 1, "Look at": 1}, rows)
    return [heading("Probably in excess"), table, note(caution)]


def _may_tell(finding: Finding) -> bool:
    return may_be_told(finding.crashes) and not any(map(is_personal, finding.conditions))


def _reason(finding: Finding) -> str:
    if _may_tell(finding):
        return finding.sentence
    return "Number withheld." if may_be_told(finding.crashes) else ""
