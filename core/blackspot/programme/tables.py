"""A programme as plain values: rows for files and notebooks, a table for people, and one JSON document."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from blackspot.appraisal.options import DEATHS, Range
from blackspot.appraisal.tables import with_measures_as_text
from blackspot.programme.offers import Scheme
from blackspot.programme.result import Programme, people, rounded, times
from blackspot.programme.shares import by_area, by_road_user
from blackspot.sites.counts import format_of
from blackspot.sites.geometry import centre, outline
from blackspot.store.export import about, exporting, write_geojson, writers
from blackspot.store.export.spreadsheets import rows_of_frame
from blackspot.store.workspace import Workspace

_RANGED = ("ksi_saved", "casualties_saved", "benefit", "benefit_cost_ratio", "first_year_return")
_COLUMNS = (
    *("rank", "site", "measures", "measure_keys", "area", "cost", "currency", "cost_is_example"),
    *(f"{name}{end}" for name in _RANGED for end in ("", "_low", "_high")),
    *("firmness", "crashes", "expected_crashes", "longitude", "latitude", "outline"),
)


def scheme_rows(programme: Programme) -> list[dict[str, Any]]:
    """Savings and `expected_crashes` are a year, `benefit` is a present value, and `crashes` were recorded."""
    rows = []
    for rank, (scheme, firmness) in enumerate(zip(programme.schemes, programme.firmness, strict=True), 1):
        option, parts = scheme.option, scheme.site.parts
        cells = (
            *(rank, scheme.site.name, [own.name for own in option.measures], list(option.keys), scheme.area),
            *(option.cost, programme.currency, option.cost_is_example),
            *(figure for name in _RANGED for figure in _ranged(name, getattr(option, name)).values()),
            *(firmness, scheme.appraised.spot.crashes, scheme.appraised.expected.central),
            *((*middle, outline(parts).wkt) if (middle := centre(parts)) else (None,) * 3),
        )
        rows.append(dict(zip(_COLUMNS, cells, strict=True)))
    return rows


def scheme_frame(programme: Programme) -> pd.DataFrame:
    return with_measures_as_text(pd.DataFrame(scheme_rows(programme), columns=list(_COLUMNS)))


def scheme_table(programme: Programme, schemes: Sequence[Scheme] | None = None) -> pd.DataFrame:
    """The schemes as text, or some others without their numbers and firmness."""
    money = programme.values.money
    rows = [
        (
            own.site.name,
            own.option.name,
            money(own.option.cost),
            people(own.option.ksi_saved.central),
            money(rounded(own.option.benefit.central)),
            ratio_words(own.option.benefit_cost_ratio),
        )
        for own in (programme.schemes if schemes is None else schemes)
    ]
    saved = f"{'Lives' if programme.appraisal.severe_words == DEATHS else 'KSI'} saved a year"
    table = pd.DataFrame(rows, columns=["Site", "Measures", "Cost", saved, "Benefit", "Benefit ÷ cost"])
    if schemes is None:
        table.insert(0, "No.", range(1, len(table) + 1))
        table["Choice"] = [own.capitalize() for own in programme.firmness]
    return table


def ratio_words(ratio: Range) -> str:
    low, central, high = map(times, ratio)
    return f"{central} ({low} to {high})"


def about_programme(programme: Programme) -> dict[str, object]:
    """What a download says about itself."""
    return about(programme.selection, budget=programme.budget, notes=" ".join(programme.notes))


def as_document(programme: Programme) -> dict[str, object]:
    more, ratio = programme.with_a_tenth_more, programme.benefit_cost_ratio

    def named(schemes: Sequence[Scheme]) -> list[dict[str, object]]:
        return [
            {"site": own.site.name, "measures": [each.name for each in own.option.measures], "cost": own.option.cost}
            for own in schemes
        ]

    def records(table: pd.DataFrame) -> object:
        return table.astype(object).where(table.notna(), None).to_dict("records")

    return {
        "finding": programme.finding,
        "budget": programme.budget,
        "currency": programme.currency,
        "cost": programme.cost,
        **_ranged("benefit", programme.benefit),
        **_ranged("ksi_saved", programme.ksi_saved),
        "benefit_cost_ratio": ratio and ratio.central,
        "costs_are_examples": programme.costs_are_examples,
        "candidates": len(programme.candidates.sites),
        "schemes": scheme_rows(programme),
        "next_tenth": {
            "budget": more.budget,
            "cost": more.cost,
            "benefit": more.benefit.central,
            "ksi_saved": more.ksi_saved.central,
            "added": named(more.beyond(programme)),
            "dropped": named(programme.beyond(more)),
        },
        "by_area": records(by_area(programme)),
        "by_road_user": records(by_road_user(programme)),
        "notes": programme.notes,
        "selection": about(programme.selection),
    }


def write_schemes(programme: Programme, path: Path) -> None:
    """Write the schemes as .csv, .xlsx or .geojson."""
    kind, version = format_of(path), programme.selection.version
    rows, details = rows_of_frame(scheme_frame(programme)), about_programme(programme)
    with exporting(version, path, "programme") as sink:
        if kind == "geojson":
            write_geojson(rows, sink, details, "outline")
        else:
            writers(Workspace.of(version))[kind](rows, sink, details)


def _ranged(name: str, figure: Range) -> dict[str, float]:
    return {name: figure.central, f"{name}_low": figure.low, f"{name}_high": figure.high}
