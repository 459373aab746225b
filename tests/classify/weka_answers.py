"""Weka's answers on generated records. With Weka 3.6 installed, `python -m tests.classify.weka_answers` records them.

The file holds the records too, so that the tests do not depend on NumPy's random numbers.
"""

from pathlib import Path

import numpy as np

from benchmarks.weka import IBK, KSTAR, TAN, run_weka

FILE = Path(__file__).with_suffix(".npz")
TRAINING, NEW = 600, 400
# Weka's command, and whether values are missing from the training records and from the new ones.
RUNS = {
    "kstar": (KSTAR, False, False),
    "kstar_blend_60": (f"{KSTAR} -B 60", False, False),
    "kstar_gaps": (KSTAR, True, False),
    "ibk": (IBK, False, False),
    "ibk_gaps": (f"{IBK} -K 5", True, True),
    "ibk_inverse": (f"{IBK} -K 7 -I", True, True),
    "ibk_similarity": (f"{IBK} -K 7 -F", True, True),
    "ibk_auto": (f"{IBK} -K 30 -X", False, False),
    "tan": (TAN, False, False),
}


def records_for(name, stored):
    rows_with_gaps = np.repeat(RUNS[name][1:], [TRAINING, NEW])
    return np.where(stored["gaps"] & rows_with_gaps[:, None], -1, stored["codes"])


def beside_weka(model, name):
    """The share of labels that are Weka's, and the largest gap between probabilities."""
    with np.load(FILE) as stored:
        codes, classes, theirs = records_for(name, stored), stored["classes"], stored[name]
    ours = model.fit(codes[:TRAINING], classes[:TRAINING]).predict_proba(codes[TRAINING:])
    return (ours.argmax(axis=1) == theirs.argmax(axis=1)).mean(), np.abs(ours - theirs).max()


def record():
    """Eight skewed variables. Each sometimes follows the class, and sometimes the variable before it."""
    rng, rows = np.random.default_rng(0), TRAINING + NEW
    classes, columns = rng.choice(3, rows, p=[0.55, 0.3, 0.15]), [np.zeros(rows, dtype=int)]
    for size in (2, 3, 4, 5, 6, 3, 2, 4):
        shares, luck = 1 / np.arange(1, size + 1), rng.random(rows)
        drawn = rng.choice(size, rows, p=shares / shares.sum())
        columns.append(np.select([luck < 0.2, luck < 0.5], [classes, columns[-1]], drawn) % size)
    codes = np.column_stack(columns[1:]).astype(np.int8)
    stored = {"codes": codes, "classes": classes.astype(np.int8), "gaps": rng.random(codes.shape) < 0.1}
    folds = np.repeat([-1, 0], [TRAINING, NEW])
    for name, (command, *_) in RUNS.items():
        stored[name] = run_weka(command, records_for(name, stored), classes, folds)[0].astype(np.float32)
    np.savez_compressed(FILE, **stored)


if __name__ == "__main__":
    record()
