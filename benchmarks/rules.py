"""Itemsets and rules beside mlxtend and R's arules."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from math import ceil
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.memory import peak_memory_mb
from benchmarks.peers import ONE_THREAD, has_r_package, run_r
from benchmarks.timing import empty_workspace, print_table
from blackspot.ingest.importer import import_files
from blackspot.records.fields import field_named
from blackspot.records.grouping import Grouping
from blackspot.rules.candidates import TooManyRulesError, candidates
from blackspot.rules.counter import Counter
from blackspot.rules.measures import measures
from blackspot.rules.pruning import search
from blackspot.rules.ranking import best
from blackspot.rules.settings import RuleSettings
from blackspot.stats.coded_table import CodedTable
from blackspot.stats.itemsets import bitsets, families_of, frequent_itemsets, items_of
from blackspot.store.persistence.documents import named
from blackspot.store.queries.arrays import coded_table
from blackspot.store.selecting import select

SUPPORT, LENGTH = 0.01, 4
SETTINGS = RuleSettings.checked(support=SUPPORT, length=LENGTH)
# What a job found, and its least CPU seconds.
Result = tuple[int, float]


def run(data: Path | None) -> None:
    with empty_workspace() as workspace:
        if data and (data / "leeds").is_dir():
            leeds, study = import_files(workspace, [data / "leeds"], "leeds"), named(workspace, Grouping, "leeds-study")
            people = select(leeds, level="person", years="2011-2015", grouping=study)
            variables = [name for name, variable in people.variables.items() if variable.grouped]
            _compare("Leeds", coded_table(people, [*variables, "casualty_class", "sex"]), workspace.root, runs=7)
        _compare("Synthetic", synthetic(1_000_000), workspace.root, runs=1)


def synthetic(rows: int, variables: int = 20) -> CodedTable:
    """Two to eight skewed values a variable. In three records of ten, a variable follows the one before it."""
    rng = np.random.default_rng(0)
    sizes = [2 + column % 7 for column in range(variables)]
    codes = np.zeros((rows, variables), dtype=np.uint8, order="F")
    for column, size in enumerate(sizes):
        weights = 1 / np.arange(1, size + 1)
        drawn = rng.choice(size, rows, p=weights / weights.sum())
        codes[:, column] = np.where(rng.random(rows) < 0.3, codes[:, column - 1] % size, drawn)
    fields = tuple(field_named(f"v{column}") for column in range(variables))
    states = tuple(tuple(map(str, range(size))) for size in sizes)
    return CodedTable(codes, fields, states, np.arange(rows, dtype=np.int32))


def _compare(name: str, table: CodedTable, folder: Path, *, runs: int) -> None:
    # A fresh process has its own peak memory, and reads the limit on threads.
    with patch.dict(os.environ, ONE_THREAD), ProcessPoolExecutor(1, get_context("spawn")) as pool:
        ours, peak_mb = pool.submit(_ours, table, runs).result()
        # mlxtend holds a byte for each record, candidate and item, which a million records put far past any memory.
        peers = pool.submit(_mlxtend, table).result() if len(table) < 50_000 else []
    peers += _arules(table, folder, runs) if has_r_package("arules") else []
    print(f"\n{name}: {len(table):,} records × {len(table.fields)} variables; our peak memory {peak_mb:,.0f} MB\n")
    rows = [[job, "Blackspot", f"{found:,}", f"{cpu_s:.4f}", ""] for job, (found, cpu_s) in ours.items()]
    for job, peer, (found, cpu_s) in peers:
        if job == "Itemsets" and found != ours[job][0]:
            raise RuntimeError(f"{peer} found {found} itemsets, and Blackspot {ours[job][0]}")
        ratios = [f"{cpu_s / own_s:.1f}×" for title, (_, own_s) in ours.items() if title.startswith(job)]
        rows.append([job, peer, f"{found:,}", f"{cpu_s:.3f}", "; with tests ".join(ratios)])
    print_table(["Job", "By", "Found", "CPU seconds", "Times ours"], rows)


def _least(job: Callable[[], int], runs: int) -> Result:
    results = []
    for _ in range(runs):
        start = time.process_time()
        results.append((job(), time.process_time() - start))
    return min(results)


def _ours(table: CodedTable, runs: int) -> tuple[dict[str, Result], float]:
    """Each job starts from the coded table, so making the bitsets is included."""
    items = items_of(table)

    def itemsets() -> int:
        bits, least = bitsets(table, items), ceil(SUPPORT * len(table))
        levels = frequent_itemsets(bits, families_of(table, items), least_count=least, longest=LENGTH)
        return sum(len(level.counts) for level in levels)

    def rules() -> int:
        return sum(len(level) for level, _ in candidates(Counter(table, items), None, SETTINGS))

    def tested() -> int:
        counter = Counter(table, items)
        ranked = best(counter, search(counter, None, SETTINGS), SETTINGS)
        return len(measures(counter, [rule.key for rule in ranked]))

    def refused() -> int:
        try:
            search(Counter(table, items), None, RuleSettings.checked(support=0.00001, length=6))
        except TooManyRulesError:
            return 0
        return 1

    jobs = {"Itemsets": itemsets, "Rules": rules, "Rules, tested, with measures": tested, "Refusal": refused}
    return {name: _least(job, runs) for name, job in jobs.items()}, peak_memory_mb()


def _mlxtend(table: CodedTable) -> list[tuple[str, str, Result]]:
    from mlxtend.frequent_patterns import apriori, association_rules, fpgrowth

    frame = pd.DataFrame({i: table.codes[:, column] == state for i, (column, state) in enumerate(items_of(table))})

    def rules() -> int:
        found = association_rules(apriori(frame, SUPPORT, max_len=LENGTH), len(frame), min_threshold=0)
        return int((found["consequents"].map(len) == 1).sum())

    return [
        ("Itemsets", "mlxtend apriori", _least(lambda: len(apriori(frame, SUPPORT, max_len=LENGTH)), 3)),
        ("Itemsets", "mlxtend fpgrowth", _least(lambda: len(fpgrowth(frame, SUPPORT, max_len=LENGTH)), 1)),
        ("Rules", "mlxtend", _least(rules, 2)),
    ]


def _arules(table: CodedTable, folder: Path, runs: int) -> list[tuple[str, str, Result]]:
    """Reading the file and making transactions of it are not timed."""
    columns = {f"v{i}": pd.Categorical.from_codes(table.codes[:, i], list(s)) for i, s in enumerate(table.states)}
    pd.DataFrame(columns).to_csv(folder / "records.csv", index=False)
    printed = run_r(Path(__file__).with_suffix(".R"), folder / "records.csv", SUPPORT, LENGTH, runs)
    return [
        ("Rules" if job == "rules" else "Itemsets", f"arules {job}", (int(found), float(cpu_s)))
        for job, found, cpu_s in map(str.split, printed.splitlines())
    ]
