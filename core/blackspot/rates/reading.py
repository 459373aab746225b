"""Reading a published table of population or distance travelled, whichever way it is laid out."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from blackspot.errors import DecisionNeededError, FileError
from blackspot.ingest import columns
from blackspot.ingest.reading.archives import File, as_files, unpacked
from blackspot.ingest.reading.files import read_files
from blackspot.ingest.reading.heading import are_numbered
from blackspot.ingest.reading.sheet import Sheet
from blackspot.ingest.values.numbers import read_numbers
from blackspot.rates import labels
from blackspot.rates.exposure import ALL_AGES, ANY_YEAR, Exposure
from blackspot.rates.joining import KnownAreas, known_areas
from blackspot.records.spelling import folded, not_on_offer
from blackspot.records.version import Version

MOST_CELLS, MOST_BYTES = 3_000_000, 100 * 10**6
_NUMBER = re.compile(r"[-+]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?")
_CODE = re.compile(r"(?:code|cd|\bid|geoid|fips|ags|insee|nuts|codigo|schlussel|\bnr)$|^cod")
_YEAR = re.compile(r"\b(?:year|yr|time|period|date|jahr|annee|ano|anno|jaar|vuosi)\b")
_AGE = re.compile(r"\b(?:ages?|alter\w*|edad|eta|leeftijd|ika)\b")
_CELL = ["code", "name", "year", "youngest", "oldest"]


def read_table(
    version: Version, file: str | Path | File, *, figures: str | None = None, unit: str | None = None
) -> Exposure:
    """Read a file for a dataset. `figures` names the column, or the worksheet, where several could be meant."""
    known = known_areas(version)
    sheets = _sheets(file)
    grids = {sheet.name: grid for sheet in sheets if (grid := _grid(sheet))}
    if not grids:
        raise FileError("The file has no table with a header, a column of areas and a column of figures.")
    parts, refusals = [], []
    for name, (title, cells) in grids.items():
        try:
            parts.append(_long(name, title, cells, known, figures, is_alone=len(grids) == 1))
        except FileError as error:
            refusals.append(error)
    if not parts:
        raise refusals[0]
    rows = pd.concat(parts, ignore_index=True)
    series = _chosen(
        "The table has several sets of figures. Which is meant?",
        "figures",
        figures,
        {own: own for own in rows["series"].unique()},
    )
    rows = rows[rows["series"] == series]
    source, said = str(rows["source"].iloc[0]), " ".join(rows["said"].unique())
    unit = _unit(rows, said, source, unit)
    kind, size = labels.UNITS[unit]
    daily = kind == "travel" and labels.is_daily(said)
    notes = [
        f"“{series}” was read as {unit.replace('-', ' ', unit.count('-') - (kind == 'travel'))}{' a day' * daily}."
    ]
    rows = rows.assign(figure=rows["figure"] * size * (365.25 if daily else 1)).drop_duplicates(
        [*_CELL, "sex", "figure"]
    )
    names = rows[["code", "name"]].drop_duplicates()
    rows["area"] = rows.groupby(["code", "name"], sort=False).ngroup()
    repeated = rows.loc[rows.duplicated([*_CELL, "sex"]), "area"].unique()
    if len(repeated) > len(names) / 2:
        raise FileError(f"{source} has several figures for the same area, year and age. Keep one of each.")
    by_sex = rows.pivot_table("figure", ["area", *_CELL[2:]], "sex", "first").reindex(columns=["", "male", "female"])
    both = by_sex[""].fillna(by_sex["male"] + by_sex["female"]).dropna().reset_index()
    if both.empty:
        raise FileError(f"{source} has figures for one sex only. Give a table with both, or with their total.")
    return Exposure(
        kind=kind,
        source=source,
        areas=tuple(names.itertuples(index=False, name=None)),
        figures=tuple(both.itertuples(index=False, name=None)),
        repeated=tuple(repeated.tolist()),
        notes=tuple(notes),
    )


def lists_areas(version: Version, file: str | Path | File) -> bool:
    """Whether a file is a plain table with a column that has several of the dataset's areas."""
    sheets, known = _sheets(file), known_areas(version)
    cells = (own.dictionary.to_pylist() for sheet in sheets for own in sheet.columns.values())
    worded = ([cell for cell in own if not cell.isdigit()] for own in cells)
    return any(areas.recognised(own) > 1 for own in worded for areas in known)


def _sheets(file: str | Path | File) -> tuple[Sheet, ...]:
    members = unpacked(as_files([file]))
    if (size := sum(member.size for member in members)) > MOST_BYTES:
        raise FileError(
            f"The table holds {size / 10**6:,.0f} MB, and one of population or travel must be under "
            f"{MOST_BYTES // 10**6} MB. Keep only the areas and years needed."
        )
    return read_files(members, no_header=True).sheets


def _chosen(question: str, option: str, given: str | None, choices: Mapping[str, str]) -> str:
    if given is not None:
        if found := [choice for choice in choices if folded(choice) == folded(given)]:
            return found[0]
        raise not_on_offer(f"choice of {option} called", given, choices)
    if len(choices) > 1:
        raise DecisionNeededError(question, option, dict(choices))
    return next(iter(choices))


def _unit(rows: pd.DataFrame, said: str, source: str, given: str | None) -> str:
    kind = labels.kind_in(" ".join(rows["header"].unique())) or labels.kind_in(said) or labels.kind_in(source)
    kind = kind or ("population" if (rows["youngest"] > 0).any() or rows["sex"].any() else None)
    possible = list(labels.UNITS) if given else labels.units_in(said, kind)
    if not given and len(possible) == 1:
        kind, size = labels.UNITS[possible[0]]
        largest = rows.groupby(["code", "name"])["figure"].max() * size
        fractions = possible == ["people"] and (largest % 1 > 0).any() and largest.median() < 5000
        few = (rows["youngest"] == 0).all() and largest.median() < (1000 if kind == "population" else 1e5)
        # Figures may be in thousands unannounced, and “60.123” thousand may be sixty thousand or sixty million.
        if fractions or few or (size >= 1000 and rows["dotted"].all()):
            possible = [unit for unit, (own, _) in labels.UNITS.items() if own == kind]
    question = f"{source} does not say clearly what unit its figures are in, such as {rows['figure'].iloc[0]:,.10g}."
    return _chosen(question, "unit", given, {unit: unit.replace("-", " ").capitalize() for unit in possible})


def _grid(sheet: Sheet) -> tuple[str, pd.DataFrame] | None:
    """The words above and below a table, and its cells under their headers, which may be years or ages."""
    if len(sheet) * len(sheet.columns) > MOST_CELLS:
        raise FileError(f"{sheet.name} has more than {MOST_CELLS:,} cells. Keep only the areas and years needed.")
    cells = pd.DataFrame({h: own.cast(pa.string()).to_pylist() for h, own in sheet.columns.items()}, sheet.lines)
    if not are_numbered(list(sheet.columns)):
        return sheet.title, cells.fillna("")
    aside = pd.DataFrame([row.cells for row in sheet.aside], [row.line for row in sheet.aside], cells.columns)
    cells = pd.concat([cells, aside]).sort_index().fillna("").astype(str)
    sizes = (cells != "").sum(axis=1)
    is_wide = sizes >= max(2, 0.6 * sizes.max())
    top = cells[is_wide].head(40).to_numpy().tolist()
    numbers = [[cell for cell in row if _NUMBER.fullmatch(cell)] for row in top]
    first = next((i for i in range(len(top)) if all(numbers[i : i + 3])), None)
    if first is None or len(top) < 2:
        return None
    years = all(re.fullmatch(r"(19|20)\d\d", cell) for cell in numbers[first])
    is_header = first == 0 or years or numbers[first][:3] == ["0", "1", "2"]
    line = cells.index[is_wide][first - (not is_header)]
    around = cells[(cells.index < line) | (sizes == 1)].to_numpy().ravel()
    headers = [own or f"column {i + 1}" for i, own in enumerate(cells.loc[line])]
    if len(set(headers)) < len(headers):
        raise FileError(f"{sheet.name} has columns with the same header. Give each one header that says all it holds.")
    body = cells[(cells.index > line) & (sizes > 1)].set_axis(headers, axis=1)
    return " ".join(filter(None, [sheet.title, *around])), body


def _long(
    source: str, title: str, cells: pd.DataFrame, known: list[KnownAreas], wanted: str | None, *, is_alone: bool
) -> pd.DataFrame:
    """One row for each figure, with its area, year, ages, sex and series."""
    values = {header: [cell for cell in cells[header].unique() if cell] for header in cells}
    values = {header: own for header, own in values.items() if own}

    def mostly(header: str, test: Callable[[str], object]) -> bool:
        return bool(np.mean([bool(test(cell)) for cell in values[header][:500]]) > 0.5)

    def headed(pattern: re.Pattern[str]) -> list[str]:
        return [header for header in values if pattern.search(labels.plain(header))]

    of_header = labels.ages_in(values)
    year = next((h for h in headed(_YEAR) if mostly(h, labels.year_in)), None)
    age = next((h for h in headed(_AGE) if h not in of_header and not labels.is_no_figure(h)), None)
    of_cell = labels.ages_in(values[age] if age else ())
    age = age if age and mostly(age, of_cell.get) else None
    sex = next((h for h in values if len(values[h]) <= 4 and sum(map(bool, map(labels.sex_in, values[h]))) == 2), None)
    rest = [header for header in values if header not in (year, age, sex)]
    numeric = [h for h in rest if h not in headed(_CODE) and mostly(h, _NUMBER.fullmatch)]
    texts = [header for header in rest if header not in numeric]
    if not texts and len(numeric) > 1:
        texts = [numeric.pop(0)]
    codes = [h for h in texts if mostly(h, lambda cell: re.fullmatch(r"\S*\d\S*", cell))]

    def best(headers: list[str]) -> str | None:
        def merit(header: str) -> tuple[int, int]:
            return max((areas.recognised(values[header]) for areas in known), default=0), len(values[header])

        return max(headers, key=merit, default=None)

    code, name = best(codes), best([h for h in texts if h not in codes])
    if code and name and len(values[name]) < len(values[code]) / 2:
        name = None  # it names regions, or the unit
    measured = _figure_columns(numeric, wanted)
    if not measured or not (code or name):
        raise FileError(f"{source} needs a column of areas' codes or names, and one of people or distance travelled.")
    rows = pd.DataFrame({"code": cells[code] if code else "", "name": cells[name] if name else ""})
    if (year or age or sex) and (blank := (rows == "").all(axis=1)).mean() > 0.3:  # named only on its first row
        rows = rows.mask(blank, axis=0).ffill().fillna("")
    sheet = "" if is_alone else source.rpartition("[")[2].rstrip("]")
    rows["year"] = cells[year].map(labels.year_in) if year else labels.year_in(sheet) or labels.year_in(title)
    rows["ages"] = cells[age].map(of_cell.get) if age else None
    rows["sex"] = cells[sex].map({own: labels.sex_in(own) for own in values[sex]}) if sex else labels.sex_in(sheet)
    kept = (rows[["code", "name"]] != "").any(axis=1) & rows[["year"] * bool(year) + ["ages"] * bool(age)].notna().all(
        axis=1
    )
    rows["part"], rows["said"] = "", f"{title} {sheet}"
    for header in (h for h in texts if h not in (code, name)):
        if len(values[header]) == 1:
            rows["said"] += f" {values[header][0]}"
        elif (cells[header].groupby([rows["code"], rows["name"]]).nunique() > 1).mean() > 0.5:
            rows["part"] += " " + cells[header]  # such as the kind of vehicle
    parts = []
    for header in measured:
        figure = read_numbers(columns.text_column(pa.array(cells[header], pa.string())), large=True)
        own = rows.assign(figure=figure, header=header + rows["part"], source=source)[kept & (figure >= 0)]
        ages = own["ages"].tolist() if age else [of_header.get(header, ALL_AGES)] * len(own)
        own["youngest"], own["oldest"] = np.reshape(ages, (-1, 2)).T
        own["year"] = labels.year_in(header) or own["year"].fillna(ANY_YEAR).astype(int)
        own["sex"] = labels.sex_in(header) or own["sex"]
        series = (
            header if labels.kind_in(header) == "travel" and not labels.year_in(header) else labels.series_of(header)
        )
        own["series"] = (f"{labels.series_of(sheet) and sheet} {series}" + own["part"]).str.strip()
        own["dotted"] = cells[header].str.fullmatch(r"\d{1,3}\.\d{3}")
        own["said"] += " " + own["header"]
        parts.append(own)
    found = pd.concat(parts)
    if found.empty:
        raise FileError(f"{source} has no figures that can be read.")
    plainest = next((h for h in measured if not labels.series_of(h) and of_header.get(h, ALL_AGES) == ALL_AGES), "")
    return found.assign(series=found["series"].replace("", plainest if labels.kind_in(plainest) else "total"))


def _figure_columns(numeric: list[str], wanted: str | None) -> list[str]:
    """The columns that may hold people or distance: those that say so, or else any that is not something else."""
    possible = [header for header in numeric if not labels.is_no_figure(header)]
    likely = [h for h in possible if labels.kind_in(h) or not labels.series_of(h)] or possible
    return likely + [h for h in numeric if h not in likely and wanted and folded(h) == folded(wanted)]
