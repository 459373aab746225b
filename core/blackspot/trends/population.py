"""What all of a dataset's crashes have in common, where its files hold only some kind of crash."""

from blackspot.phrasing.quantities import in_series
from blackspot.records.fields import FIELDS, INVOLVEMENT_FLAGS
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.store import sql
from blackspot.store.counts import headline
from blackspot.store.engine import query
from blackspot.store.results import always_cached, cached


def only_severities(version: Version) -> list[str]:
    """The severities that the files were selected on: fatal, serious or both. Empty if they hold any other."""
    held = list(cached(headline, Selection(version)).severity)
    return held if {*held} <= {"fatal", "serious"} else []


def depends_on_severity(selection: Selection) -> bool:
    """Whether a crash's grading decides if it is counted at all, by the filter or by the files' own selection."""
    chosen = any(condition.variable.field.family == "severity" for condition in selection.filter.conditions)
    return chosen or bool(only_severities(selection.version))


@always_cached
def population(version: Version) -> str:
    """The dataset's crashes in words: "crashes", or such as "fatal or serious crashes involving a pedestrian"."""
    whole, flags, involved = Selection(version), [name for name in INVOLVEMENT_FLAGS if version.has(name)], []
    if flags:
        tests = ", ".join(f"bool_and({name} IS NOT DISTINCT FROM 'yes') AS {name}" for name in flags)
        [shared] = query(whole, f"SELECT {tests} {sql.records(whole)}").to_pylist()
        involved = [FIELDS[name].involved["yes"] for name in flags if shared[name]]
    kinds = " or ".join(only_severities(version))
    return f"{kinds} crashes".lstrip() + (f" involving {in_series(involved)}" if involved else "")
