"""Records for the tests of trees. `python -m tests.classify.tree_cases` asks R's C50 again and rewrites its answers."""

import json
from pathlib import Path

import numpy as np

R_ANSWERS = Path(__file__).with_name("c50_in_r.json")
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "a weight of 3 is deliberately less evidence than three records",
}
CASES = {"complete": 0.0, "a tenth missing": 0.1}


def from_counts(counts):
    """One variable, where `counts[code][label]` records have that code and label."""
    cells = np.repeat(np.arange(np.size(counts)), np.ravel(counts))
    codes, labels = np.divmod(cells, np.shape(counts)[1])
    return codes[:, None], labels


def planted(missing=0.0, rows=6000):
    """Three classes follow four of eight variables, with a fifth of the labels drawn at random. And three folds."""
    random = np.random.RandomState(0)  # its stream is frozen, so R's answers stay valid
    codes = random.randint(0, [6, 4, 3, 5, 2, 7, 3, 4], (rows, 8))
    labels = np.where(codes[:, 0] % 3 == 0, codes[:, 1] % 2, np.where(codes[:, 2] == 1, 2, codes[:, 3] > 2))
    labels = np.where(random.rand(rows) < 0.2, random.randint(0, 3, rows), labels)
    codes[random.rand(rows, 8) < missing] = -1
    return codes, labels, np.arange(rows) % 3


def branches(tree, node=0):
    return sorted(tree.branch(child) for child in np.flatnonzero(tree.parents == node))


if __name__ == "__main__":
    from benchmarks.trees import c50_in_r

    answers = {case: {name: found[0] for name, found in c50_in_r(*planted(CASES[case])).items()} for case in CASES}
    R_ANSWERS.write_text(json.dumps(answers, indent=2) + "\n", encoding="utf-8")
