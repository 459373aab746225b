"""Questions to a network, each answered by the matching records shrunk towards the network's own answer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray
from pydantic import Field as Attribute

from blackspot.errors import ChoiceError
from blackspot.network.learning import Network
from blackspot.network.model import MOST_ANSWERS, Given, Inference
from blackspot.network.shrinkage import Floats, shrunk, strength_for
from blackspot.records.documents import Document
from blackspot.records.fields import UNKNOWN, Field
from blackspot.records.spelling import folded, not_on_offer
from blackspot.stats.coded_table import CodedTable
from blackspot.stats.contingency import RARER, joint_counts
from blackspot.stats.significance import wilson_interval

THIN, PLENTIFUL = 30, 100  # crashes that meet the evidence
# A gap matters from two points; or, for rare outcomes such as death, from a third of the larger figure.
LEAST_GAP, LEAST_RELATIVE_GAP = 0.02, 1 / 3
WORTH_SAYING = 0.005
# The Lima study's questions, in its order.
CHAIN = (("area",), ("cause", "collision_type"), ("shift",), ("cause",))


class Question(Document):
    """The variables to `ask` about, and the evidence `given`. Values given for one variable are alternatives."""

    ask: tuple[str, ...] = Attribute(min_length=1)
    given: dict[str, tuple[str, ...]] = Attribute(default_factory=dict)


@dataclass(frozen=True)
class Row:
    """One possible answer. `estimate` is the best figure, `probability` the network's, `baseline` with no evidence.

    `count` records have these values and meet the evidence, and `overall` is the values' share of all the records.
    `disagrees` says that the count contradicts `probability`.
    """

    values: tuple[str, ...]
    words: str
    estimate: float
    probability: float
    baseline: float
    overall: float
    count: int
    interval: tuple[float, float]
    disagrees: bool

    @property
    def is_known(self) -> bool:
        return not {UNKNOWN, RARER} & set(self.values)


@dataclass(frozen=True, eq=False)
class Answer:
    """A question's answer, with the likeliest `rows` first. `records` meet the evidence, and are of `crashes` crashes.

    In the estimates the network counts as `strength` records. `informed` is false if it has no path by which the
    evidence could move its own answer.
    """

    question: Question
    fields: tuple[Field, ...]
    given_words: str
    unit: str
    rows: tuple[Row, ...]
    records: int
    crashes: int
    strength: float
    informed: bool = True

    @property
    def sentence(self) -> str:
        among = f"Among recorded {self.unit}" + (f" with {self.given_words}" if self.given_words else "")
        subject = " and ".join(
            f"answer to “{field.label}”" if field.kind == "flag" else field.label.lower() for field in self.fields
        )
        if (top := next((row for row in self.rows if row.is_known), None)) is None:
            return f"{among}, the {subject} is never known."
        against = f", against {top.overall:.1%} of all" if self.given_words else ""
        parts = [f"{among}, the likeliest {subject} is “{top.words}”, at an estimated {top.estimate:.1%}{against}."]
        unknown = sum(row.estimate for row in self.rows if UNKNOWN in row.values)
        pooled = sum(row.estimate for row in self.rows if not row.is_known) - unknown
        if unknown >= WORTH_SAYING:
            parts.append(f"It is not known for {unknown:.0%}.")
        if pooled >= WORTH_SAYING:
            parts.append(f"Rarer values, which were pooled and are not ranked, make up {pooled:.0%}.")
        return " ".join(parts)

    @property
    def warning(self) -> str:
        if not self.records:
            return "No record has this evidence, and it may be impossible. The answer is only the model's guess."
        if self.crashes < THIN:
            return f"The evidence is thin: crashes that meet it number only {self.crashes}."
        return ""

    @property
    def disagreement(self) -> str:
        """For wherever the network's own figures are given without the estimate."""
        if self.crashes < PLENTIFUL:
            return ""
        if row := next((row for row in self.rows if row.disagrees), None):
            return (
                f"The model disagrees with the records, which are plentiful: “{row.words}” is "
                f"{row.count / self.records:.1%} of {self.records:,}, where the model gives {row.probability:.1%}. "
                "Trust the estimate, or try another network."
            )
        return ""


def column_of(table: CodedTable, name: str) -> int:
    for column, field in sorted(enumerate(table.fields), key=lambda pair: pair[1].name != name):
        if folded(name) in (folded(field.name), folded(field.label)):
            return column
    raise not_on_offer("variable of the network called", name, [field.name for field in table.fields])


def codes_given(table: CodedTable, given: Mapping[str, Sequence[str]]) -> Given:
    found: dict[int, set[int]] = {}
    for name, values in given.items():
        column = column_of(table, name)
        field, states = table.fields[column], table.states[column]
        for value in values:
            alike = (
                [states.index(value)]
                if value in states
                else [i for i, s in enumerate(states) if folded(value) in (folded(s), folded(field.word(s)))]
            )
            if not alike and RARER in states:
                raise ChoiceError(
                    f"“{value}” is not among the commonest values of {field.name}; any others were pooled as "
                    f"“{RARER}”. Check its spelling, or filter the records so that fewer values are left."
                )
            if not alike:
                raise not_on_offer(f"value of {field.name} among these records called", value, states)
            found.setdefault(column, set()).update(alike)
    return {column: sorted(codes) for column, codes in found.items()}


def _meeting(table: CodedTable, given: Given) -> NDArray[np.bool_]:
    rows = np.ones(len(table), dtype=bool)
    for column, codes in given.items():
        rows &= np.isin(np.arange(len(table.states[column])), codes)[table.codes[:, column]]
    return rows


def _words(table: CodedTable, column: int, codes: Sequence[int]) -> str:
    return " or ".join(table.fields[column].word(table.states[column][code]) for code in codes)


def answer(network: Network, question: Question) -> Answer:
    sample, table = network.sample, network.sample.named
    columns = list(dict.fromkeys(column_of(table, name) for name in question.ask))
    given = codes_given(table, question.given)
    if both := [column for column in columns if len(given.get(column, ())) == 1]:
        raise ChoiceError(f"{table.fields[both[0]].label} is both asked about and given. Take it out of one.")
    inference = Inference(network, given)
    informed = inference.bears_on(columns)
    # Where every label apart would give too many answers, the rarer ones stay pooled.
    apart = math.prod(len(table.states[column]) for column in columns) <= MOST_ANSWERS
    joint, asked = (Inference.named_joint, table) if apart else (Inference.joint, sample.table)
    baseline, asked = joint(Inference(network, {}), columns), asked.columns(columns)
    probabilities = joint(inference, columns) if informed else baseline
    meeting = asked.take(_meeting(table, given))
    crashes, counts = (
        int(np.count_nonzero(np.diff(meeting.crashes, prepend=-1))),
        joint_counts(meeting, range(len(columns))),
    )
    strength = strength_for(network, tuple(sorted(columns)), tuple(sorted(given.keys() - {*columns})))
    estimates, strength = estimated(counts, crashes, probabilities, strength)
    overall = joint_counts(asked, range(len(columns))) / len(asked)
    rows = _rows(meeting, crashes, counts, estimates, probabilities, baseline, overall)
    given_words = ", ".join(
        f"{table.fields[column].label.lower()} “{_words(table, column, codes)}”" for column, codes in given.items()
    )
    unit = sample.selection.unit
    return Answer(question, meeting.fields, given_words, unit, rows, len(meeting), crashes, strength, informed)


def estimated(counts: NDArray[np.intp], crashes: int, probabilities: Floats, strength: float) -> tuple[Floats, float]:
    """The shrunk estimates, and the shrinkage strength, which is halved while these records contradict the result."""
    records = int(counts.sum())
    while _contradicted(estimates := shrunk(counts, records, probabilities, strength), counts, crashes).any():
        strength /= 2
    return estimates, strength


def _contradicted(probabilities: Floats, counts: NDArray[np.intp], crashes: int) -> NDArray[np.bool_]:
    """The people of one crash are alike, so margins count crashes and not records."""
    shares = counts / max(counts.sum(), 1)
    # Every row is a comparison, so the bar for "beyond chance" rises with their number.
    z = NormalDist().inv_cdf(1 - 0.005 / counts.size)
    variances = np.maximum(probabilities * (1 - probabilities), shares * (1 - shares)).clip(0) / max(crashes, 1)
    mattering = np.minimum(LEAST_GAP, LEAST_RELATIVE_GAP * np.maximum(probabilities, shares))
    return (abs(probabilities - shares) > np.maximum(z * np.sqrt(variances), mattering)) & (crashes >= THIN)


def _rows(
    meeting: CodedTable,
    crashes: int,
    counts: NDArray[np.intp],
    estimates: Floats,
    probabilities: Floats,
    baseline: Floats,
    overall: Floats,
) -> tuple[Row, ...]:
    shares, disagree = counts / max(len(meeting), 1), _contradicted(probabilities, counts, crashes)
    words = [[*map(field.word, states)] for field, states in zip(meeting.fields, meeting.states, strict=True)]
    intervals = {share: wilson_interval(share, crashes) for share in np.unique(shares).tolist()}
    figures = (estimates, probabilities, baseline, overall, counts, shares, disagree)
    rows = [
        Row(values, " · ".join(labels), estimate, probability, before, of_all, count, intervals[share], disagrees)
        for values, labels, estimate, probability, before, of_all, count, share, disagrees in zip(
            product(*meeting.states), product(*words), *(cells.ravel().tolist() for cells in figures), strict=True
        )
    ]
    return tuple(rows[i] for i in np.argsort(-estimates.round(12), axis=None, kind="stable"))


def marginals(network: Network, question: Question) -> list[NDArray[np.float64]]:
    """Every variable's probabilities under the question's evidence."""
    inference = Inference(network, codes_given(network.sample.named, question.given))
    return [inference.marginal(column) for column in range(len(inference.sizes))]


@dataclass(frozen=True)
class Influence:
    """The effect of one further fact, `words`: the outcome's probability goes from `before` to `after`."""

    words: str
    before: float
    after: float
    records: int


def influences(network: Network, question: Question, name: str, value: str) -> list[Influence]:
    """The single facts that move an outcome, most first. Unknown values, and those of few records, are left out."""
    table, named = network.sample.table, network.sample.named
    [(target, [code, *_])] = codes_given(table, {name: [value]}).items()
    given = {column: codes for column, codes in codes_given(named, question.given).items() if column != target}
    inference, meeting, found = Inference(network, given), table.take(_meeting(named, given)), []
    for column, field in enumerate(table.fields):
        if column in given or field.family == table.fields[target].family:
            continue
        joint, records = inference.joint([column, target]), joint_counts(meeting, [column])
        before, after = float(joint[:, code].sum()), joint[:, code] / joint.sum(axis=1)
        found += [
            Influence(f"{field.label}: {field.word(state)}", before, float(after[i]), int(records[i]))
            for i, state in enumerate(table.states[column])
            if records[i] >= THIN and state not in (UNKNOWN, RARER) and abs(after[i] - before) > 1e-6
        ]
    return sorted(found, key=lambda influence: -abs(influence.after - influence.before))


def _chain(table: CodedTable) -> list[tuple[str, ...]]:
    varied = {field.name for field, states in zip(table.fields, table.states, strict=True) if len(states) > 1}
    return [present for step in CHAIN if (present := tuple(name for name in step if name in varied))]


def first_question(table: CodedTable) -> Question:
    """The question to open on: the study's first, for fatal or serious crashes where they can be told from others."""
    names = [field.name for field in table.fields]
    ask = next(iter(_chain(table)), (names[0],))
    if "severity" not in names or ask == ("severity",):
        return Question(ask=ask)
    states = table.states[names.index("severity")]
    worst = tuple(state for state in states if state.lower() in ("fatal", "serious"))
    return Question(ask=ask, given={"severity": worst} if 0 < len(worst) < len(states) else {})


def drilled(table: CodedTable, question: Question, values: Sequence[str]) -> Question:
    """Drill down: add an answer to the evidence, and ask the study's next question, or about a variable still open.

    When the chain comes back to a variable, the earlier answer that held it is let go.
    """
    given, chain = (
        question.given | {name: (value,) for name, value in zip(question.ask, values, strict=True)},
        _chain(table),
    )
    # One step may stand in the chain twice; it is the later one once the steps between are answered.
    places = [i for i, step in enumerate(chain) if step == question.ask]
    place = next(
        (i for i in reversed(places) if i == places[0] or set(chain[i - 1]) <= question.given.keys()), len(chain)
    )
    if place + 1 < len(chain):
        released = {name for step in chain[: place + 1] if set(step) & set(chain[place + 1]) for name in step}
        released |= set(chain[place + 1])
        return Question(ask=chain[place + 1], given={name: own for name, own in given.items() if name not in released})
    still_open = [
        f.name for f, states in zip(table.fields, table.states, strict=True) if f.name not in given and len(states) > 1
    ]
    return Question(ask=(still_open[0],), given=given) if still_open else question
