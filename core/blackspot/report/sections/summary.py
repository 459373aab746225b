"""The first page: headline figures, the finding of each section, and the analyst's notes."""

from collections.abc import Sequence

from blackspot.disclosure import may_be_told, protected, protected_people
from blackspot.records.fields import FIELDS
from blackspot.report.document import Block, Points, Section, Text, Tiles, heading
from blackspot.report.scope import Scope
from blackspot.store import casualties
from blackspot.store.counts import may_be, tells_serious, total, totals, worst_crashes
from blackspot.store.parties import is_about_people
from blackspot.store.results import always_cached
from blackspot.trends.period import period

_WORST = ("fatal", "serious")
_HURT = {
    "fatal": "people killed",
    "serious": "seriously injured",
    "slight": "slightly injured",
    "ksi": "killed or seriously injured",
}


def summary_section(scope: Scope, sections: Sequence[Section], notes: str) -> Section:
    when = period(scope.selection)
    told = (own for own in sections if own.name != "site" and own.finding)
    findings = [own.finding if own.scope == when else f"{own.scope}: {own.finding}" for own in told]
    points = [Points(tuple(findings))] if findings else []
    blocks: list[Block] = [_tiles(scope), *points]
    remarks: tuple[Block, ...] = (heading("Notes"), Text(notes.strip(), "quote")) if notes.strip() else ()
    slides = (tuple(blocks), *([remarks[1:]] if remarks else []))
    return Section("summary", "Key findings", when, "", (*blocks, *remarks), slides)


@always_cached
def _tiles(scope: Scope) -> Tiles:
    if scope.selection.counts_casualties:
        return _casualty_tiles(scope)
    version, figures, worst = scope.selection.version, totals(scope.selection), worst_crashes(scope.selection)
    all_worst = worst and figures.ksi == figures.crashes and not scope.is_sensitive
    tiles: dict[str, int | None] = {f"crashes, all {str(worst).lower()}" if all_worst else "crashes": figures.crashes}
    if scope.is_sensitive:
        told = protected(list(figures.severity.values())) if len(figures.severity) > 1 else []
        tiles |= {
            f"crashes: {FIELDS['severity'].word(value).lower()}": n
            for value, n in zip(figures.severity, told, strict=False)
        }
    else:
        if worst and figures.ksi < figures.crashes:
            tiles[f"{worst.lower()} crashes"] = figures.ksi
        hurt, killed = figures.person_severity, figures.killed
        if any(map(is_about_people, scope.selection.filter.conditions)) and casualties.records_casualties(version):
            hurt = casualties.by_severity(scope.selection)
            killed = killed and hurt.get("fatal", 0)
        if worst and version.has("severity", "person") and tells_serious(version):
            tiles["people killed or seriously injured"] = sum(hurt.get(s, 0) for s in _WORST)
        if may_be(scope.selection, "fatal"):
            tiles["people killed"] = killed
    people = [label for label in reversed(tiles) if label.startswith("people")]
    return Tiles(tuple(_tile(tiles[own], own) for own in dict.fromkeys([*people, *tiles]) if tiles[own] is not None))


def _tile(count: int | None, label: str) -> tuple[str, str]:
    return f"{count:,}", label.replace("people", "person").replace("crashes", "crash") if count == 1 else label


def _casualty_tiles(scope: Scope) -> Tiles:
    hurt, crashes = casualties.by_severity(scope.stored), casualties.crashes_behind(scope.stored, "severity").to_dict()
    people = sum(hurt.values())
    if scope.is_sensitive and set(_WORST) <= hurt.keys() and not all(may_be_told(crashes[own]) for own in _WORST):
        hurt = {"ksi": sum(hurt[own] for own in _WORST)} | {own: n for own, n in hurt.items() if own not in _WORST}
        crashes["ksi"] = max(crashes[own] for own in _WORST)  # at least so many
    elif scope.is_sensitive and "serious" in hurt and "fatal" not in hurt:  # so that the label gives no death away
        hurt = {"ksi" if own == "serious" else own: n for own, n in hurt.items()}
        crashes["ksi"] = crashes["serious"]
    counts = list(hurt.values())
    told = protected_people(counts, [crashes[own] for own in hurt]) if scope.is_sensitive else counts
    parts = [(f"{count:,}", _HURT[own]) for own, count in zip(hurt, told, strict=True) if own in _HURT and count]
    whole = total(casualties.their_crashes(scope.selection))
    return Tiles(((f"{people:,}", f"casualties, in {whole:,} crashes"), *parts))
