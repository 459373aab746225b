"""The closing page: data quality, sources, methods and settings."""

from collections.abc import Mapping, Sequence

from blackspot.disclosure import FEWEST, is_personal
from blackspot.phrasing.quantities import first_few
from blackspot.quality.account import label_of
from blackspot.quality.caveats import caveats
from blackspot.quality.gaps import ALL_YEARS, missing_shares
from blackspot.records.fields import FIELDS
from blackspot.records.version import Version
from blackspot.report.document import Block, Points, Section, Table, heading
from blackspot.report.scope import Scope
from blackspot.report.sections.registry import SECTIONS
from blackspot.store.casualties import gaps
from blackspot.store.results import always_cached

_NOTABLY_MISSING, _MOST_FIELDS, _MOST_FILES = 0.02, 6, 12
_SHEET_METHOD = (
    "A pattern is reported only if it passes a test against chance that allows for every site and pattern tried. "
    "Up to one in ten may still be chance, and none proves a cause."
)
_DISCLOSURE = (
    f"It lists no crash or person. Counts by age, sex or visitor status under {FEWEST} are withheld, with any that "
    "would give them away; at a site, all such counts are."
)
_SENSITIVE = (
    "The filter may pick crashes by who was in them, so that rule holds for every count, and finer splits are left out."
)
_CASUALTIES = (
    "Casualties are the people who were hurt or killed. Sites, patterns, schemes and patrol slots are found and judged "
    "from crashes, and counts of casualties are withheld by the number of crashes that they come from."
)
_SETTINGS = {"years": "Years", "dates": "Dates", "grouping": "Grouping", "sites": "Black spots"}


def closing_section(
    scope: Scope, included: Sequence[str], left_out: Sequence[str], made_from: Mapping[str, object]
) -> Section:
    """The last page. `included` names the document's sections, and `left_out` says why it lacks others."""
    version = scope.selection.version
    ledger, quality = version.manifest.ledger, []
    if not scope.is_sensitive:  # the filter's own total, taken from these, could leave a few people
        quality.append(
            f"Of {ledger.rows_read:,} rows read for the whole dataset, {ledger.rows_kept:,} were kept and "
            f"{ledger.rows_set_aside:,} set aside."
        )
    quality += [*_gaps(version), *caveats(scope.impersonal)]
    quality += gaps(scope.impersonal.unfiltered()) if scope.selection.counts_casualties else []
    quality.append("Police records miss crashes that nobody reported, above all slight ones and those of cyclists.")
    known = {name: kind.method for name, kind in SECTIONS.items()} | {"site": _SHEET_METHOD}
    methods = [known[name] for name in dict.fromkeys(included) if known.get(name)]
    methods += [_CASUALTIES] * scope.selection.counts_casualties
    blocks: list[Block] = [heading("Data quality"), Points(tuple(quality))]
    blocks += [heading("Left out"), Points(tuple(left_out))] if left_out else []
    blocks += [heading("Methods"), Points(tuple(methods))] if methods else []
    blocks += [heading("Privacy"), Points((_DISCLOSURE, *[_SENSITIVE] * scope.is_sensitive))]
    blocks += [heading("Sources and settings"), _settings(scope, made_from)]
    finding = "Every figure can be made again in Blackspot from the sources and settings below."
    return Section("about", "About this briefing", "", finding, tuple(blocks), own_page=True)


@always_cached
def _gaps(version: Version) -> list[str]:
    shares = missing_shares(version)[ALL_YEARS]
    allowed = {label_of(name) for name in FIELDS if not is_personal(name) and FIELDS[name].kind != "text"}
    notable = [
        f"{label.lower()} {share:.0%}"
        for label, share in shares.items()
        if share >= _NOTABLY_MISSING and (label in allowed or label.rpartition(" (")[0] in allowed)
    ]
    return [f"Most often missing in the whole dataset: {', '.join(notable[:_MOST_FIELDS])}."] if notable else []


def _settings(scope: Scope, made_from: Mapping[str, object]) -> Table:
    version = scope.selection.version
    files = list(dict.fromkeys(source.name for source in version.manifest.ledger.sources))
    rows = {
        "Source": version.manifest.credit,
        "Files": first_few(files, _MOST_FILES),
        "Map layers": ", ".join(layer.source for layer in version.overlay.layers) if version.overlay else "",
        "Map data": version.layer_credit,
        "Dataset": f"{version.dataset}, version {version.number} of {version.made_at[:10]}",
        "Filter": scope.filter_words or "None",
    }
    for name, label in _SETTINGS.items():
        value = made_from.get(name)
        rows[label] = " to ".join(map(str, value)) if isinstance(value, list) else str(value or "")
    return Table.of({"Setting": 0, "Value": 1}, (row for row in rows.items() if row[1]))
