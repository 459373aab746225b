"""Which variables give a target away, and why."""

import numpy as np
from numpy.typing import NDArray

from blackspot.counting.coded import CodedTable
from blackspot.records.selection import Selection, Variable
from blackspot.rules.variables import is_named_for_harm
from blackspot.store.counts import tells_of_injury

# Fields of one set are made from each other.
_WHO = {"casualty_class", "road_user", "involves_pedestrian"}
_FOLLOW_EACH_OTHER = (_WHO, {"road_user", "vehicle_type", "involves_cyclist", "involves_motorcycle"})
_PURE, _LEAST_RECORDS, _LEAST_SHARE_OF_CLASS = 0.98, 30, 0.05


def by_meaning(selection: Selection, target: Variable) -> dict[str, str]:
    """The reason for each variable that is known to restate the target."""
    found, of_injury = {}, tells_of_injury(selection)
    for name, variable in selection.variables.items():
        pair = {variable.column, target.column}
        if name == target.name or not variable.countable:
            continue
        if variable.field.family == target.field.family or len(pair) == 1:
            found[name] = "it is another form of the target"
        elif any(pair <= together for together in _FOLLOW_EACH_OTHER):
            found[name] = "it and the target are made from each other"
        elif variable.field.saved:
            found[name] = "its clusters may have been made with the target"
        elif target.field.family == "severity" and (name in of_injury or is_named_for_harm(variable)):
            found[name] = "it records the harm done, or the response to it"
    return found


def by_values(table: CodedTable, labels: NDArray[np.intp], classes: tuple[str, ...]) -> dict[str, str]:
    """Variables with values that all but prove a minority class, as a pedestrian's position proves a pedestrian.

    This looks at every record's label, but only to take variables away, so it cannot flatter a model.
    """
    found, sizes = {}, np.bincount(labels, minlength=len(classes))
    for column, (field, states) in enumerate(zip(table.fields, table.states, strict=True)):
        cells = table.codes[:, column].astype(np.intp) * len(classes) + labels
        counts = np.bincount(cells, minlength=len(states) * len(classes)).reshape(-1, len(classes))
        proving = (counts >= _LEAST_RECORDS) & (counts >= _PURE * counts.sum(axis=1, keepdims=True))
        share = (counts * proving).sum(axis=0) / sizes * (sizes <= len(labels) / 2)
        if share.max() >= _LEAST_SHARE_OF_CLASS:
            found[field.name] = f"some of its values occur only with “{classes[share.argmax()]}”"
    return found
