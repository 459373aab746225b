"""Crashes of three planted kinds, each in its own part of a town."""

import numpy as np

from blackspot.som.fit import train_som
from blackspot.som.settings import SomSettings

VARIABLES = ("weekday", "involves_pedestrian", "surface")
KINDS = {
    "commuters": {"weekday": "tuesday", "involves_pedestrian": "no", "surface": "dry", "at": (10.0, 50.03)},
    "walkers": {"weekday": "saturday", "involves_pedestrian": "yes", "surface": "dry", "at": (10.05, 50.0)},
    "skidders": {"weekday": "thursday", "involves_pedestrian": "no", "surface": "ice", "at": (9.95, 49.98)},
}
SIZES = {"commuters": 200, "walkers": 160, "skidders": 120}


def planted(sizes=SIZES, prefix="c"):
    """Half of the walkers' crashes are serious, and a tenth of the others. Only the skidders' involve a bus."""
    random, rows = np.random.default_rng(1), []
    for kind, size in sizes.items():
        for i in range(size):
            row = dict(KINDS[kind], crash_id=f"{prefix}-{kind}-{i}", kind=kind)
            row["longitude"], row["latitude"] = random.normal(row.pop("at"), 0.003).round(6).tolist()
            row["severity"] = "serious" if i % (2 if kind == "walkers" else 10) == 0 else "slight"
            rows.append(row | {"involves_bus": "yes" if kind == "skidders" and i % 4 else "no"})
    return rows


def trained(selection, *variables, **settings):
    return train_som(selection, SomSettings(variables=variables, **settings))
