"""Synthetic codes. Run as a script, it stores the kmodes package's costs on them: python -m tests.cluster.planted"""

import json
from pathlib import Path

import numpy as np

PEER_COSTS = Path(__file__).with_name("kmodes_costs.json")
# Records, variables, values, planted kinds, share of values replaced by noise, and clusters asked for.
CASES = {
    "clear": (1500, 10, 5, 9, 0.15, 9),
    "noisy": (1500, 10, 4, 9, 0.5, 9),
    "noise alone": (1000, 8, 3, 1, 1.0, 9),
    "too few asked": (1500, 12, 6, 12, 0.3, 4),
    "too many asked": (1500, 8, 4, 3, 0.3, 12),
    "flags": (2000, 12, 2, 6, 0.4, 6),
}


def planted(records, variables, values, kinds, noise):
    """Codes, and each record's kind. RandomState's stream is frozen, so the stored costs stay valid."""
    random = np.random.RandomState(0)
    modes, kind = random.randint(values, size=(kinds, variables)), random.randint(kinds, size=records)
    noisy = random.random_sample((records, variables)) < noise
    return np.where(noisy, random.randint(values, size=noisy.shape), modes[kind]), kind


if __name__ == "__main__":
    import kmodes.kmodes

    costs = {
        name: {
            init: int(kmodes.kmodes.KModes(count, init=init, random_state=0).fit(planted(*case)[0]).cost_)
            for init in ("Cao", "Huang")
        }
        for name, (*case, count) in CASES.items()
    }
    PEER_COSTS.write_text(json.dumps({"kmodes": kmodes.__version__, "costs": costs}, indent=2) + "\n")
