"""The Dataset: selecting, counting and listing records. Its analyses are in the modules beside this one."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from blackspot.api.causes import CauseAnalyses
from blackspot.api.documents import Documents
from blackspot.api.filters import Choices, Names, Value, names_of
from blackspot.api.models import Models
from blackspot.api.named_places import NamedPlaces
from blackspot.api.places import PlaceAnalyses
from blackspot.api.programme import Programmes
from blackspot.api.progress import Progress
from blackspot.api.rates import RateAnalyses
from blackspot.api.results import ROWS_SHOWN, Result, feature_collection, notebook_view
from blackspot.api.site_reports import SiteReports
from blackspot.errors import ChoiceError, system_faults
from blackspot.phrasing.filters import whose_words
from blackspot.records.fields import Level
from blackspot.records.grouping import Grouping
from blackspot.records.selection import Count, Selection
from blackspot.store import casualties, counts
from blackspot.store.export import export
from blackspot.store.persistence.documents import named_or_file
from blackspot.store.queries.arrays import require_places
from blackspot.store.queries.listing import all_records, first_records
from blackspot.store.queries.user_sql import run_query
from blackspot.store.selecting import Dates, Years
from blackspot.workflows.demo.dataset import open_dataset


class SummaryResult(Result):
    """The totals of the `summary` command. Read one as `summary["crashes"]`, or all as `dict(summary)`."""

    def __init__(self, selection: Selection) -> None:
        self._figures = casualties.summary(selection)
        totals = counts.totals(selection)
        dates = f", from {totals.first_date} to {totals.last_date}" if totals.first_date else ""
        finding = f"Crashes: {totals.crashes:,}, of which {totals.located:,} have a location{dates}."
        super().__init__(
            selection, pd.json_normalize(self._figures), finding, whose_words(selection, with_option=False)
        )

    def keys(self) -> list[str]:
        """The names of the totals."""
        return list(self._figures)

    def __iter__(self) -> Iterator[str]:
        return iter(self._figures)

    def __getitem__(self, key: str) -> Any:
        return self._figures[key]


class Dataset(
    PlaceAnalyses, NamedPlaces, CauseAnalyses, RateAnalyses, Models, Progress, SiteReports, Programmes, Documents
):
    """Crash records to select from, count and analyse. Get one from `load` or `import_data`.

    It never changes: `select` gives a new one, and later imports do not alter it.
    """

    @property
    def name(self) -> str:
        """The dataset's name in its workspace."""
        return self._selection.version.dataset

    @property
    def version(self) -> int:
        """The number of the dataset's version, which `load` takes to open these same records again."""
        return self._selection.version.number

    @property
    def notes(self) -> tuple[str, ...]:
        """What the import found that a reader should know, such as rows that were set aside."""
        from blackspot.quality.account import remarks

        return tuple(remarks(self._selection.version))

    def select(
        self,
        where: Mapping[str, Value] | None = None,
        /,
        *,
        years: Years | None = None,
        dates: Dates | None = None,
        level: Level | None = None,
        grouping: str | Path | None = None,
        motorways: bool = True,
        count: Count | None = None,
        group: Names | None = None,
        near: str | tuple[float, float] | None = None,
        within: float | None = None,
        on: str | None = None,
        in_site: str | None = None,
        inside: object = None,
        **fields: Value,
    ) -> Self:
        """Narrow the records, as in `select(years=(2021, 2025), severity="Fatal", age=range(16), dark=True)`.

        A value is a label or a stored value. A list gives alternatives, and a pair of numbers or dates a span with
        both ends included. Pass a dict for names that are no Python keywords. `level` counts vehicles or people
        instead of crashes, and `grouping` names a grouping or its .toml file. A field or value that the dataset
        cannot have is refused. Chained calls mean the same as one call with all their arguments.

        A place is one of: `near` a name or a (latitude, longitude), `within` 300 metres unless given; `on` a street;
        `in_site`, a kept site's name; or `inside` a polygon in WGS84, as a Shapely shape, GeoJSON or WKT.

        `count="casualties"` makes figures count the people who were hurt or killed. `group` names a ready-made group
        of people, such as "children"; with several, a person must be in them all.
        """
        if where is not None and not isinstance(where, Mapping):
            raise ChoiceError('Give each condition as a keyword or in a dict, as in select(severity="Fatal").')
        if not isinstance(motorways, bool | np.bool_):
            raise ChoiceError(f"motorways cannot be {motorways!r}. Give False to leave them out, or True to keep them.")
        choices = replace(self._choices, motorways=self._choices.motorways and motorways)
        if level is not None:
            choices = replace(choices, level=level)
        if grouping is not None:
            choices = replace(choices, grouping=named_or_file(self._workspace, Grouping, str(grouping)))
        if count is not None:
            choices = replace(choices, count=count)
        for name in names_of(group) or ():
            choices = choices.in_group(name)
        if years is not None:
            choices = choices.during(years)
        if dates is not None:
            choices = choices.between(dates)
        if any(own is not None for own in (near, within, on, in_site, inside)):
            choices = choices.located(near, inside, within=within, on=on, in_site=in_site)
        for name, value in [*(where or {}).items(), *fields.items()]:
            choices = choices.where(name, value)
        return type(self)(choices)

    def fields(self) -> pd.DataFrame:
        """The fields that `select` takes, with each one's label and the kind of record that it describes."""
        rows = [(name, own.label, own.level, own.field.kind) for name, own in self._selection.filterable.items()]
        return pd.DataFrame(rows, columns=["field", "label", "level", "kind"])

    def count(self) -> int:
        """How many records are selected: crashes, unless casualties or another level were chosen."""
        if self._selection.counts_casualties:
            return sum(casualties.by_severity(self._selection).values())
        return counts.total(self._selection)

    def count_by(self, field: Names, *more: str) -> pd.Series:
        """How many records have each value of a field, or each combination of several fields' values."""
        if not (names := [*(names_of(field) or ()), *more]):
            raise ChoiceError("Name at least one field to count by, or use count().")
        return casualties.counted_by(self._selection, *names)

    def summary(self) -> SummaryResult:
        """The totals of crashes, vehicles and people, by severity."""
        return SummaryResult(self._selection)

    def to_frame(self) -> pd.DataFrame:
        """The selected records as a pandas table, with the columns of an export."""
        with all_records(self._selection) as records:
            return records.read_all().to_pandas(date_as_object=False)

    def sql(self, query: str) -> pd.DataFrame:
        """Answer one SELECT, in DuckDB's dialect, from the selected records.

        The tables `crash`, `vehicle` and `person` have the columns of an export, and `_crash` to join on, since a
        source may use a `crash_id` twice. Nothing can be changed, and no file or other dataset can be read.
        """
        return run_query(self._selection, query)

    def export(self, path: str | Path) -> int:
        """Write the selected records to a .csv, .xlsx, .parquet or .geojson file, and say how many there are."""
        with system_faults():
            return export(self._selection, Path(path))

    def add_layers(self, *files: str | Path) -> Self:
        """Add streets or other map layers to the stored dataset, and give its latest version with them, unfiltered."""
        from blackspot.layers.adding import add_layers

        with system_faults():
            add_layers(self._workspace, self.name, files)
        return self._reopened()

    def download_streets(self, *, mirror: str | None = None) -> Self:
        """As `add_layers`, with OpenStreetMap's streets. The Overpass server, or its `mirror`, is sent a coarse box."""
        from blackspot.layers.osm.overpass import download_streets

        with system_faults():
            download_streets(self._workspace, self.name, mirror=mirror)
        return self._reopened()

    def _reopened(self) -> Self:
        return type(self)(Choices(open_dataset(self._workspace, self.name)))

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        require_places(self._selection)
        with all_records(self._selection) as records:
            return feature_collection(records.read_all().to_pandas(), None)

    def __len__(self) -> int:
        return counts.total(self._selection)

    def __repr__(self) -> str:
        return f"<Dataset {self._description()}>"

    def _repr_html_(self) -> str:
        head = first_records(self._selection, ROWS_SHOWN).to_pandas()
        return notebook_view(self._description(), head, len(self), whose_words(self._selection, with_option=False))

    def _description(self) -> str:
        chosen, selection, count = self._choices, self._selection, len(self)
        parts = [
            f"{count:,} {selection.level if count == 1 else selection.unit}",
            *["synthetic"] * selection.version.manifest.synthetic,
            *(" to ".join(map(str, dict.fromkeys(span))) for span in (chosen.years, chosen.dates) if span),
            *(
                f"{name}: {' or '.join(own) if len(own) < 4 else f'{len(own):,} values'}"
                for name, own in chosen.values.items()
            ),
            *["counting casualties"] * selection.counts_casualties,
            *([chosen.place.words] if chosen.place else []),
            *["no motorways"] * (not chosen.motorways),
            *["at one spot"] * (chosen.crashes is not None),
        ]
        return f"“{self.name}”, version {self.version}: {', '.join(parts)}"
