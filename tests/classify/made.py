"""Synthetic crashes whose severity follows a known rule."""

import numpy as np


def icy_roads(count=1500, seed=0, usual=0.02, on_ice=0.4):
    """A tenth are on ice, and only that bears on severity."""
    random = np.random.default_rng(seed)
    ice, draws = random.random(count) < 0.1, random.random(count)
    return [
        {
            "date": f"{2018 + i % 3}-03-{13 + i % 14}",
            "road": "ice" if ice[i] else "dry",
            "shop": "abc"[random.integers(3)],
            "wall": "xy"[random.integers(2)],
            "severity": "serious" if draws[i] < (on_ice if ice[i] else usual) else "slight",
        }
        for i in range(count)
    ]
