"""Records ready to cluster, with many-valued numbers in the same ranges that rules use."""

from blackspot.cluster.find import Records, records_of
from blackspot.records.selection import Selection
from blackspot.rules.variables import with_ranges


def records_to_cluster(selection: Selection, variables: tuple[str, ...]) -> Records:
    names = list(dict.fromkeys(selection.variable(name).name for name in variables))
    return records_of(selection, tuple(names), with_ranges(selection, names).grouping)
