"""Learning networks from a Selection, comparing them, and measuring how sure each arc is."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.network.knowledge import Arcs, Knowledge, knowledge_of
from blackspot.network.scores import Scorer
from blackspot.network.search import find_arcs
from blackspot.network.settings import METHODS, SCORES, Arc, Method, NetworkSettings, Score
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection
from blackspot.stats.coded_table import CodedTable
from blackspot.stats.contingency import RARER, coarsened, combinations, joint_counts
from blackspot.store.queries.arrays import coded_table

Progress = Callable[[float], object]
MOST_STATES, MOST_NAMED, RANGES = 49, 5000, 6
HELD_OUT_SHARE = 0.2
_SAMPLED, _MOSTLY = 20_000, 0.7
RESAMPLES, FEWER_RESAMPLES, MANY_DISTINCT_ROWS = 100, 20, 50_000


@dataclass(frozen=True, eq=False)
class Sample:
    """The records that networks are learnt from. `merged` names the variables that had too many values.

    `named` is the same records with rare labels still apart, for questions. In `table` those share one state, a pool.
    """

    selection: Selection
    settings: NetworkSettings
    table: CodedTable
    knowledge: Knowledge
    merged: tuple[str, ...]
    named: CodedTable

    @cached_property
    def pools(self) -> list[NDArray[np.intp]]:
        """For each column, the code in `table` of each state in `named`."""
        codes = [{state: code for code, state in enumerate(states)} for states in self.table.states]
        return [
            np.array([own[state if state in own else RARER] for state in states])
            for own, states in zip(codes, self.named.states, strict=True)
        ]

    @cached_property
    def shares_of_pool(self) -> list[NDArray[np.float64]]:
        return self.shares_of_pool_in(self.named)

    def shares_of_pool_in(self, named: CodedTable) -> list[NDArray[np.float64]]:
        """For each column, each named state's share of its pool among these records; 1 if it is not pooled."""
        shares = [np.ones(len(pools)) for pools in self.pools]
        for column, pools in enumerate(self.pools):
            if len(pools) > len(self.table.states[column]):
                counts = joint_counts(named, [column]) + self.settings.prior / len(pools)
                shares[column] = counts / np.bincount(pools, counts)[pools]
        return shares

    @cached_property
    def distinct(self) -> tuple[NDArray[np.int32], CodedTable, NDArray[np.intp]]:
        """The distinct rows: which one each record is, a table of them, and each one's count."""
        row_of, examples, counts = combinations(self.table)
        return row_of.astype(np.int32), self.table.take(examples), counts

    def scorer_with(self, times: NDArray[np.number] | NDArray[np.bool_]) -> Scorer:
        """Each crash, with all its records, counts `times[i]` times; crashes are numbered in order from 0."""
        row_of, table, _ = self.distinct
        weights = np.bincount(row_of, times[self.crash_of_record]).astype(float, copy=False)
        return Scorer(table.take(weights > 0), self.settings.prior, weights[weights > 0])

    @cached_property
    def crash_of_record(self) -> NDArray[np.int32]:
        return np.cumsum(np.diff(self.table.crashes, prepend=self.table.crashes[:1]) > 0, dtype=np.int32)

    @cached_property
    def crash_sizes(self) -> NDArray[np.unsignedinteger]:
        """How many of the records each crash has."""
        sizes = np.bincount(self.crash_of_record)
        return sizes.astype(np.min_scalar_type(sizes.max()))

    @cached_property
    def scorer(self) -> Scorer:
        """Every record counted once, which gives the probabilities."""
        return scorer_of(self.table, self.settings.prior)

    @cached_property
    def arc_scorer(self) -> Scorer:
        """Every crash counted once, shared among its records, which chooses the arcs: the ten people on a bus are one
        piece of evidence about its road and its weather."""
        return self.scorer if len(self.crash_sizes) == len(self.table) else self.scorer_with(1 / self.crash_sizes)

    @property
    def notes(self) -> list[str]:
        found = []
        for field, states, named in zip(self.table.fields, self.table.states, self.named.states, strict=True):
            if len(states) == 1:
                found.append(
                    f"{field.label} is constant here (always “{field.word(states[0])}”), so it is linked to nothing."
                )
            elif len(named) > len(states):
                found.append(
                    f"{field.label} has too many values for the graph, which pools the rarer ones. "
                    "Answers keep them apart."
                )
            elif field.name in self.merged:
                found.append(f"{field.label} has too many values, so they were merged into {len(states)}.")
        return found


def scorer_of(table: CodedTable, prior: float) -> Scorer:
    """A Scorer for a table. Equal records are counted once, if there are many and a sample shows that many repeat."""
    if len(table) < _SAMPLED:
        return Scorer(table, prior)
    some = table.take(np.arange(0, len(table), 1 + len(table) // _SAMPLED))
    if len(combinations(some)[1]) > _MOSTLY * len(some):
        return Scorer(table, prior)
    _, examples, counts = combinations(table)
    return Scorer(table.take(examples), prior, counts.astype(float))


@dataclass(frozen=True, eq=False)
class Network:
    sample: Sample
    method: Method
    arcs: Arcs

    @property
    def named_arcs(self) -> list[Arc]:
        fields = self.sample.table.fields
        return [(fields[parent].name, fields[child].name) for parent, child in sorted(self.arcs)]

    @cached_property
    def scores(self) -> dict[Score, float]:
        return {score: self.sample.arc_scorer.total(score, self.arcs) for score in SCORES}


def sample_of(selection: Selection, settings: NetworkSettings) -> Sample:
    def named(name: str) -> str:
        return selection.variable(name).name

    settings = settings.changed(
        variables=selection.countable_names(settings.variables, "a variable of a network"),
        **{
            key: [[*map(named, names)] for names in lists]
            for key in ("required", "forbidden", "tiers")
            if (lists := getattr(settings, key))
        },
    )
    table = coded_table(selection, settings.variables)
    if not len(table):
        raise MissingDataError(f"No {selection.unit} match the filter, so there is nothing to learn from. Widen it.")
    many = [column for column, states in enumerate(table.states) if len(set(states) - {UNKNOWN}) > MOST_STATES]
    apart = _with_fewer_states(table, many, MOST_NAMED)
    pooled = _with_fewer_states(table, many, MOST_STATES)
    merged = tuple(table.fields[column].name for column in many)
    return Sample(selection, settings, pooled, knowledge_of(pooled.fields, settings), merged, apart)


def _with_fewer_states(table: CodedTable, many: list[int], most_labels: int) -> CodedTable:
    if not many:
        return table
    codes = table.codes.astype(np.min_scalar_type(most_labels + 1), order="F")  # what overflows is replaced below
    fields, states = list(table.fields), list(table.states)
    for column in many:
        fewer = coarsened(
            table.columns([column]), RANGES if fields[column].kind in ("integer", "number") else most_labels
        )
        codes[:, column], fields[column], states[column] = fewer.codes[:, 0], fewer.fields[0], fewer.states[0]
    return replace(table, codes=codes, fields=tuple(fields), states=tuple(states))


def learn(sample: Sample, method: Method) -> Network:
    return Network(sample, method, _arcs(sample, sample.arc_scorer, method))


def _arcs(sample: Sample, scorer: Scorer, method: Method) -> Arcs:
    return find_arcs(scorer, method, sample.knowledge, restarts=sample.settings.restarts, seed=sample.settings.seed)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Networks by method. `held_out` is the mean log-likelihood of a fifth of the crashes, learning from the others.

    `refused` says why a method could not be used. With too few crashes to hold any out, `best` is the first.
    """

    networks: dict[Method, Network]
    held_out: dict[Method, float]
    refused: dict[Method, str]

    @property
    def sample(self) -> Sample:
        return self.networks[self.best].sample

    @property
    def best(self) -> Method:
        return max(self.networks, key=lambda method: round(self.held_out.get(method, 0), 9))


def compare(sample: Sample, progress: Progress = lambda share: None) -> Comparison:
    crashes = len(sample.crash_sizes)
    is_held_out = np.random.default_rng(sample.settings.seed).permutation(crashes) < int(HELD_OUT_SHARE * crashes)
    split = (sample.scorer_with(~is_held_out), sample.scorer_with(is_held_out)) if is_held_out.any() else None
    by_crash = sample.scorer_with(~is_held_out / sample.crash_sizes) if crashes < len(sample.table) else None
    networks, held_out = {}, {}
    refused: dict[Method, str] = {}
    for done, method in enumerate(METHODS):
        progress(done / len(METHODS))
        try:
            networks[method] = learn(sample, method)
        except ChoiceError as error:
            if method != "chow-liu":
                raise
            refused[method] = str(error)
            continue
        if split:
            held_out[method] = split[0].log_likelihood_of(split[1], _arcs(sample, by_crash or split[0], method))
    return Comparison(networks, held_out, refused)


def compare_on(selection: Selection, settings: NetworkSettings, progress: Progress = lambda share: None) -> Comparison:
    """One call for a cache to keep. A large sample that was kept apart would be dropped, and its networks with it."""
    return compare(sample_of(selection, settings), progress)


def arc_strengths(
    network: Network, resamples: int | None = None, progress: Progress = lambda share: None
) -> dict[tuple[int, int], float]:
    """Each arc's bootstrap strength: the share of networks, learnt from resampled crashes, that link its variables."""
    sample, random = network.sample, np.random.default_rng(network.sample.settings.seed)
    resamples = resamples or (RESAMPLES if len(sample.distinct[1]) <= MANY_DISTINCT_ROWS else FEWER_RESAMPLES)
    crashes = len(sample.crash_sizes)
    linked: Counter[frozenset[int]] = Counter()
    for done in range(resamples):
        times = np.bincount(random.integers(crashes, size=crashes), minlength=crashes)
        scorer = sample.scorer_with(times / sample.crash_sizes)
        linked.update(map(frozenset, find_arcs(scorer, network.method, sample.knowledge)))
        progress((done + 1) / resamples)
    return {arc: linked[frozenset(arc)] / resamples for arc in network.arcs}
