"""The `risk` command, which forecasts fatal and serious crashes on every street."""

from typing import Annotated

from typer import Option

from blackspot.cli.options import DatasetOptions, Json, Seed
from blackspot.cli.output import note, print_json, print_table, say

_PLACES_SHOWN = 100
_STAGES = {0.05: "Measuring the streets…", 0.4: "Trying the model on held-back crashes…", 0.7: "Forecasting…"}


def _progress(share: float) -> None:
    if share in _STAGES:
        note(_STAGES[share])


def run(
    dataset: DatasetOptions,
    km: Annotated[float, Option(help="How many kilometres of street to list.")] = 100,
    road_user: Annotated[str | None, Option(help="pedestrians or cyclists. Default: everyone.")] = None,
    places: Annotated[bool, Option("--places", help="List every junction and section instead.")] = False,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """List the streets with most fatal and serious crashes to come."""
    from blackspot.spots.risk.places import place_table
    from blackspot.spots.risk.ranking import street_risk
    from blackspot.store.export import about

    found = street_risk(dataset.selection(), km=km, road_user=road_user, seed=seed, progress=_progress)
    note(*found.notes)
    table = place_table(found.selection, seed) if places else None
    if as_json:
        print_json(
            {
                "sections": found.rows(),
                "forecast_of": found.subject,
                "expected_total": round(found.total, 3),
                "street_km": round(found.street_m / 1000, 1),
                "method": "model" if found.by_model else "counts",
                "backtest": found.trial.rows(km) if found.trial else [],
                "selection": about(found.selection, km=km, seed=seed),
            }
            | ({} if table is None else {"places": table.to_dict("records")})
        )
        return
    if table is not None:
        say(f"The {min(len(table), _PLACES_SHOWN)} riskiest of {len(table):,} places; --json gives them all.")
        shown = table.head(_PLACES_SHOWN)[["name", "kind", found.column, "crashes"]].round(3)
        print_table(["Place", "Kind", "Expected", "Past crashes"], shown.to_numpy().tolist())
        return
    say(found.finding, *([found.trial.finding(km)] if found.trial else []))
    rows = ([s.rank, s.name, round(s.length_m), f"{s.expected:.2f}", "; ".join(s.reasons)] for s in found.sections)
    print_table(["Rank", "Street", "Metres", "Expected", "Why"], rows)
