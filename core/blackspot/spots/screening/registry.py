"""Every way to rank black spots. Commands, pages, briefings and driver warnings all follow `RANKINGS`.

The command's help reads this module, so it names functions in place of importing them, and loads quickly.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

from blackspot.errors import ChoiceError
from blackspot.records.spelling import not_on_offer

DEFAULT_RANKING = "score"  # the order in which the method itself found the spots
_BY_EMPIRICAL_BAYES = (
    "Expected crashes are for as long a time again, corrected for regression to the mean by empirical Bayes."
)


@dataclass(frozen=True)
class Ranking:
    """One way to rank. `measure`, `needs` and `shortlist` name functions of this package, as "module:function"."""

    label: str
    measure: str  # takes the Candidates, and returns their Measure
    needs: str = ""  # takes a Selection, and returns something true if its records allow this ranking
    explanation: str = ""  # printed under the list, where the label is not enough
    keys: tuple[str, ...] = ()  # the Measure's columns that JSON and downloads include
    columns: Mapping[str, tuple[str, str | None]] = field(default_factory=dict)  # by key: heading and number format
    shortlist: str = ""  # takes Candidates, and gives every junction's or section's value; by default its score
    public: bool = False  # whether briefings and driver warnings may use it
    counts_only: bool = False  # it reveals only crash counts, so it is safe under a filter on people
    by_severity: bool = False  # the places with most serious crashes are candidates too
    uses_weights: bool = False  # the page offers the severity weights


RANKINGS = {
    "score": Ranking(
        "The method's score", "counts:by_score", columns={"score": ("Score", "%.1f")}, public=True, counts_only=True
    ),
    "crashes": Ranking(
        "Number of crashes", "counts:by_crashes", shortlist="shortlist:by_crashes", public=True, counts_only=True
    ),
    "ksi": Ranking(
        "Fatal or serious crashes",
        "counts:by_ksi",
        needs="counts:has_ksi",
        shortlist="shortlist:by_ksi",
        public=True,
        by_severity=True,
    ),
    "weighted": Ranking(
        "Weighted severity",
        "counts:by_weight",
        shortlist="shortlist:by_weight",
        needs="counts:has_ksi",
        columns={"weighted": ("Weighted", None)},
        public=True,
        by_severity=True,
        uses_weights=True,
    ),
    "casualties": Ranking(
        "Number of casualties",
        "counts:by_casualties",
        needs="counts:has_casualties",
        shortlist="shortlist:by_casualties",
        explanation="The likely rank allows for several casualties to a crash, so it is wide where one crash had many.",
        keys=("casualties", "most_in_one_crash"),
        columns={"casualties": ("Casualties", None), "most_in_one_crash": ("In one crash", None)},
        public=True,
        by_severity=True,
    ),
    "expected": Ranking(
        "Expected crashes",
        "expected:by_expected",
        shortlist="shortlist:by_expected",
        explanation=_BY_EMPIRICAL_BAYES,
        keys=("expected", "expected_sd", "usual", "excess"),
        columns={"expected": ("Expected", "%.1f"), "expected_sd": ("± sd", "%.1f")},
        public=True,
    ),
    "excess": Ranking(
        "Excess crashes",
        "expected:by_excess",
        shortlist="shortlist:by_excess",
        explanation=_BY_EMPIRICAL_BAYES,
        keys=("expected", "expected_sd", "usual", "excess"),
        columns={"excess": ("Excess", "%.1f"), "usual": ("Usual", "%.1f")},
        public=True,
    ),
    "rate": Ranking(
        "Rate against critical rate",
        "traffic:by_rate",
        shortlist="shortlist:by_rate",
        needs="traffic:has_flows",
        explanation="Rates are crashes a million vehicles; one above its critical rate is beyond chance for that "
        "much traffic.",
        keys=("daily_flow", "rate", "critical_rate"),
        columns={"rate": ("Rate", "%.2f"), "critical_rate": ("Critical", "%.2f")},
        public=True,
    ),
    "visitors": Ranking(
        "Share of visitors",
        "visitors:by_visitors",
        needs="visitors:records_of_visitors",
        explanation="An excess of visitors is beyond chance where q is 0.1 or less.",
        keys=("visitors", "visitors_expected", "q_value"),
        columns={"visitors": ("Visitors", None), "visitors_expected": ("Expected", "%.1f"), "q_value": ("q", "%.3f")},
    ),
}


def ranking_named(name: str, *, for_public: bool = False) -> Ranking:
    if name not in RANKINGS:
        raise not_on_offer("ranking", name, RANKINGS)
    if for_public and not RANKINGS[name].public:
        raise ChoiceError(f"A ranking by {RANKINGS[name].label.lower()} is not for the public. Rank another way.")
    return RANKINGS[name]


def call(function: str, argument: object) -> Any:
    """Import the function that an entry names, and call it."""
    return resolve_name(f"{__package__}.{function}")(argument)
