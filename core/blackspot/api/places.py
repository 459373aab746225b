"""Where crashes concentrate: black spots and their patterns, back-tests, roads, kept sites and heat maps."""

from dataclasses import asdict, fields, replace
from typing import TYPE_CHECKING, Literal

import pandas as pd

from blackspot.api.filters import Choices, Names, names_of
from blackspot.api.results import PlacesResult, Result
from blackspot.api.selected import Selected
from blackspot.phrasing.quantities import some
from blackspot.records.selection import Selection
from blackspot.records.weights import SeverityWeights
from blackspot.store.selecting import Years, span_of_years

if TYPE_CHECKING:
    import pydeck
    from plotly.graph_objects import Figure

    from blackspot.api.dataset import Dataset
    from blackspot.spots.backtest import Backtest
    from blackspot.spots.injury_network import InjuryNetwork
    from blackspot.spots.risk.ranking import StreetRisk
    from blackspot.spots.screening.ranking import Screening
    from blackspot.workflows.heat.panels import HeatMaps

Weights = tuple[float, float, float]
_SPOT_COLUMNS = ["rank", "name", "roads", "crashes", "ksi", "score", "longitude", "latitude", "radius_m"]


class SpotsResult(PlacesResult):
    """Ranked black spots, a row each, with the columns of the `spots` command's JSON."""

    def __init__(self, choices: Choices, screening: "Screening") -> None:
        from blackspot.spots.report import coverage_sentence, missed_sentence
        from blackspot.spots.screening.table import how_to_read, screened_rows

        self._choices, self._found = choices, screening.spot_list
        rows = screened_rows(screening)
        table = pd.DataFrame(rows, columns=None if rows else _SPOT_COLUMNS)
        notes = list(filter(None, (missed_sentence(self._found), how_to_read(screening)))) if rows else []
        super().__init__(self._found.selection, table, coverage_sentence(self._found), notes)

    def records(self, rank: int) -> "Dataset":
        """The selected records at the spot of this rank, to list, export or analyse further."""
        from blackspot.api.dataset import Dataset

        return Dataset(replace(self._choices, crashes=self._found.at_rank(rank).members))

    def patterns(self, variables: Names | None = None) -> PlacesResult:
        """What is unusual at each spot: the conditions that are commoner there than elsewhere, beyond chance."""
        from blackspot.quality.caveats import caveats
        from blackspot.spots.patterns import Pattern, find_patterns

        found = find_patterns(self._found, variables=names_of(variables))
        rows = [asdict(pattern) | self._found.at_rank(pattern.spot).centre for pattern in found]
        table = pd.DataFrame(rows, columns=[*(own.name for own in fields(Pattern)), "longitude", "latitude"])
        finding = (
            f"Patterns beyond chance: {len(found):,}, at {table['spot'].nunique():,} of {len(self):,} black spots."
        )
        used = {name for pattern in found for name in pattern.conditions}
        return PlacesResult(self._selection, table, finding, caveats(self._selection, used))

    def diagnose(self) -> PlacesResult:
        """The treatable kinds of crash that are probably in excess at each spot, with the lift to expect later."""
        from blackspot.quality.caveats import caveats
        from blackspot.sites.countermeasures import countermeasures
        from blackspot.sites.diagnosis import FINDING_COLUMNS, diagnose, finding_rows
        from blackspot.store.workspace import Workspace

        selection, spots = self._selection, self._found.spots
        found = diagnose(selection, spots, countermeasures(Workspace.of(selection.version)))
        table = pd.DataFrame(finding_rows(spots, found), columns=list(FINDING_COLUMNS))
        finding = f"Findings: {len(table):,}, at {table['spot'].nunique():,} of {len(self):,} black spots."
        used = {name for conditions in table["conditions"] for name in conditions}
        return PlacesResult(selection, table, finding, caveats(selection, used))

    def figure(self) -> "pydeck.Deck":
        """A map of the spots among the crashes."""
        from blackspot.charts.maps import spot_markers
        from blackspot.charts.spot_shapes import outlines

        spots = self._found.spots
        return _map(self._selection, [*outlines(spots, None), *spot_markers(spots, spots[0])] if spots else [])


class BacktestResult(Result):
    """For each method of finding black spots, the later crashes that its spots would have caught."""

    def __init__(self, found: "Backtest") -> None:
        self._found = found
        super().__init__(found.selection, pd.DataFrame(found.rows()), found.finding, [found.terms])

    def figure(self, *, ksi: bool = False) -> "Figure":
        """A chart of the later crashes caught as each list grows; with `ksi`, of the fatal and serious ones."""
        from blackspot.charts.spot_curves import backtest_curves

        return backtest_curves(self._found, ksi)


class InjuryNetworkResult(PlacesResult):
    """The road sections of the high-injury network, worst first. Their shapes are lines."""

    def __init__(self, found: "InjuryNetwork") -> None:
        self._found = found
        super().__init__(found.selection, found.table(), found.finding, [found.later_words, found.unmatched_words])

    def figure(self) -> "Figure":
        """A chart of the share of crashes against the share of road length."""
        from blackspot.charts.spot_curves import network_curves

        return network_curves(self._found)


class RiskResult(PlacesResult):
    """The riskiest lengths of street, worst first, with the crashes to expect in a year. Their shapes are lines."""

    def __init__(self, found: "StreetRisk") -> None:
        self._found, tried = found, [found.trial.finding(found.km)] if found.trial else []
        super().__init__(found.selection, found.table(), found.finding, [*found.notes, *tried])

    def figure(self) -> "pydeck.Deck":
        """A map of the streets, coloured by risk."""
        from blackspot.charts.risk import risk_lines

        return _map(self._selection, risk_lines(self._found.sections))

    def places(self) -> pd.DataFrame:
        """The forecast for every junction and section of the street network, the riskiest first."""
        from blackspot.spots.risk.places import place_table

        return place_table(self._selection)

    def backtest(self) -> pd.DataFrame:
        """The held-back crashes that the model and past counts caught. It is empty if there were too few to try."""
        return pd.DataFrame(self._found.trial.rows(self._found.km) if self._found.trial else [])


class HeatMapResult(PlacesResult):
    """The cells, hexagons, points or areas of a heat map, each with its count or weight of crashes."""

    def __init__(self, selection: Selection, found: "HeatMaps") -> None:
        [self._panel] = found.panels
        tally, peak = self._panel.tally, self._panel.peak
        finding = f"On the map: {tally.mapped:,} of {some(tally.crashes, 'crash')}." + f" Highest {peak}." * bool(peak)
        table = self._panel.table.reset_index(drop=True)
        if "area" in table:
            table["outline"] = table["area"].map(_area_outlines(selection))
        super().__init__(selection, table, finding, ["More crashes may only mean more traffic."])

    def figure(self) -> "pydeck.Deck":
        """The heat map itself."""
        return _map(self._selection, self._panel.layers)


def _area_outlines(selection: Selection) -> dict[str, str]:
    import shapely

    from blackspot.store.queries.layers import areas

    layer = areas(selection.version)
    pieces = pd.Series(layer.shapes, index=layer.names) if layer else pd.Series()
    return {name: shapely.union_all(own.to_numpy()).wkt for name, own in pieces.groupby(level=0)}


def _map(selection: Selection, layers: list["pydeck.Layer"]) -> "pydeck.Deck":
    """There is no base map, so that no tile server learns which places are looked at."""
    from blackspot.charts import maps
    from blackspot.charts.tiles import NO_TILES
    from blackspot.errors import MissingDataError
    from blackspot.store.queries.cells import bounds, by_place_only, cells

    around = by_place_only(selection)
    if (box := bounds(around)) is None:
        raise MissingDataError("None of the selected crashes has a location, so there is no map. Use to_frame().")
    context = maps.faint_crashes(cells(around, most=12_000))
    edge = selection.filter.place.outline if selection.filter.place else ""
    return maps.deck(maps.Backdrop(box, NO_TILES, selection.version, outline=edge), [context, *layers], (800, 500))


def weights_text(weights: Weights | None) -> str | None:
    """Severity weights as the library's settings hold them."""
    return weights if weights is None or isinstance(weights, str) else ",".join(map(str, weights))


class PlaceAnalyses(Selected):
    """The Dataset's analyses of where crashes happen."""

    def spots(
        self,
        top: int = 100,
        *,
        radius_m: float = 50,
        method: str | None = None,
        rank_by: str = "score",
        weights: Weights | None = None,
        seed: int = 0,
    ) -> SpotsResult:
        """Find and rank black spots. `weights` are those of fatal, serious and slight crashes, for a weighted rank."""
        from blackspot.spots.screening.ranking import Listing, screen

        settings = {"top": top, "radius_m": radius_m, "method": method, "rank_by": rank_by, "seed": seed}
        listing = Listing.of(settings | {"weights": weights_text(weights)})
        return SpotsResult(self._choices, screen(self._selection, listing))

    def patterns(self, top: int = 100, *, radius_m: float = 50, variables: Names | None = None) -> PlacesResult:
        """Say what is unusual at each black spot. For another method or ranking, use `spots(...).patterns()`."""
        return self.spots(top, radius_m=radius_m).patterns(variables)

    def diagnose(self, top: int = 100, *, radius_m: float = 50) -> PlacesResult:
        """Find the kinds of crash in excess at each black spot. For another method, use `spots(...).diagnose()`."""
        return self.spots(top, radius_m=radius_m).diagnose()

    def backtest(
        self,
        *,
        train: Years | None = None,
        test: Years | None = None,
        top: int = 100,
        radius_m: float = 50,
        methods: Names | None = None,
        seed: int = 0,
    ) -> BacktestResult:
        """Choose black spots on the `train` years by each method, and count the crashes at them in the `test` years."""
        from blackspot.spots.backtest import backtest

        earlier, later = (None if years is None else span_of_years(years) for years in (train, test))
        return BacktestResult(
            backtest(
                self._selection,
                train=earlier,
                test=later,
                top=top,
                radius_m=radius_m,
                methods=names_of(methods),
                seed=seed,
            )
        )

    def risk(self, km: float = 100, *, road_user: Literal["pedestrians", "cyclists"] | None = None) -> RiskResult:
        """Forecast fatal and serious crashes on every street, and list the riskiest `km` kilometres."""
        from blackspot.spots.risk.ranking import street_risk

        return RiskResult(street_risk(self._selection, km=km, road_user=road_user))

    def injury_network(self, share: float = 0.5) -> InjuryNetworkResult:
        """Find the high-injury network: the road sections that hold this share of the fatal and serious crashes."""
        from blackspot.spots.injury_network import injury_network

        return InjuryNetworkResult(injury_network(self._selection, share=share))

    def find(self, text: str, *, top: int = 20) -> PlacesResult:
        """Find streets, junctions, landmarks, areas, kept sites and crashes by name, whatever the filter."""
        from blackspot.gazetteer.place import COLUMNS
        from blackspot.gazetteer.search import find_places, nothing_found
        from blackspot.sites.kept import kept_sites

        version = self._selection.version
        places = find_places(version, text, kept_sites(self._workspace, version.dataset), most=top)
        finding = f"The best match is {places[0].label}." if places else nothing_found(version, text)
        return PlacesResult(self._selection, pd.DataFrame([own.as_row() for own in places], columns=COLUMNS), finding)

    def sites(self) -> PlacesResult:
        """List the dataset's kept sites, with their status and the selected crashes at each."""
        from blackspot.sites.counts import site_frame, total_of
        from blackspot.sites.kept import kept_sites

        kept = kept_sites(self._workspace, self._selection.version.dataset)
        finding = total_of(self._selection, kept).sentence if kept else "This dataset has no kept sites."
        return PlacesResult(self._selection, site_frame(self._selection, kept), finding)

    def evaluate_site(self, name: str, *, period: int = 3) -> Result:
        """Judge the scheme at a kept site by a before-and-after study, with `period` years on each side of its date."""
        from blackspot.sites.kept import kept_sites, site_named
        from blackspot.sites.schemes import crashes_judged, evaluate_site

        kept = kept_sites(self._workspace, self._selection.version.dataset)
        effect = evaluate_site(self._selection, site_named(kept, name), kept, years=period)
        return Result(
            self._selection, pd.DataFrame([asdict(effect)]), effect.sentence, [crashes_judged(self._selection)]
        )

    def heat_map(
        self,
        style: Literal["heat", "hexagons", "points", "areas"] = "heat",
        *,
        size_m: int | None = None,
        weights: Weights | None = None,
    ) -> HeatMapResult:
        """Map the density of crashes. `size_m` is the smoothing or a cell's width; `weights` are as in `spots`."""
        from blackspot.workflows.heat.panels import COUNT, Look, heat_maps

        text, crashes = weights_text(weights), self._selection.at("crash")
        look = Look(style, SeverityWeights.from_text(text) if text else COUNT, size_m=size_m)
        return HeatMapResult(crashes, heat_maps((crashes,), look))
