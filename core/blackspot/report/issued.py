"""Which versions of a dataset bulletins have been issued for, and so where the next one starts.

Each filter has its own series, so that one district's bulletin does not use up the news of another.
"""

import hashlib

import pandas as pd

from blackspot.errors import ChoiceError
from blackspot.records.selection import Selection
from blackspot.store.workspace import Workspace
from blackspot.workflows.pruning import ISSUED


def _series(selection: Selection) -> str:
    """The filter, less its period. It is hashed, since a label that is purged must not live on here."""
    recipe = selection.at("crash").recipe()
    timeless = {"dataset", "version", "level", "years", "dates", "grouping", "layers", "where", "count"}
    where = sorted(term for term in selection.filter.terms() if not term.startswith(("year=", "month=")))
    rest = sorted((key, str(value)) for key, value in recipe.items() if value and key not in timeless)
    return f"{ISSUED}{hashlib.sha256(repr((where, rest)).encode()).hexdigest()[:16]}"


def issued_versions(selection: Selection) -> list[int]:
    """The numbers of the versions that this filter's bulletins were issued for, in order."""
    return sorted(map(int, Workspace.of(selection.version).attachments(selection.version.dataset, _series(selection))))


def mark_issued(selection: Selection) -> None:
    version = selection.version
    Workspace.of(version).attach(version.dataset, _series(selection), str(version.number), "")


def starting_version(selection: Selection, month: pd.Period, since: int | None) -> tuple[int, bool]:
    """The version that a bulletin reports the changes from, and whether its reader is taken to know all of that one.

    A first bulletin starts at the last version that ended before its month, or else at the dataset's first.
    """
    version = selection.version
    if since is not None:
        if not 1 <= since < version.number:
            raise ChoiceError(f"A bulletin can start only at a version before this one, which is {version.number}.")
        return since, True
    history = Workspace.of(version).history(version.dataset)
    # A page that was drawn before a pruning can still mark the bulletin of a version that has gone.
    if earlier := {own.number for own in history if own.number < version.number} & {*issued_versions(selection)}:
        return max(earlier), True
    for own in history:
        last_day, years = own.manifest.last_date, own.manifest.years
        ended = last_day < month.start_time.date() if last_day else bool(years) and years[-1] < month.year
        if own.number < version.number and ended:
            return own.number, False
    return (history[-1].number if history else 1), False
