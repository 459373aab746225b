"""Target leakage: which variables give a target away, and why."""

import numpy as np
from numpy.typing import NDArray

from blackspot.records.fields import FIELDS, UNKNOWN
from blackspot.records.selection import Selection, Variable
from blackspot.records.spelling import words
from blackspot.rules.variables import is_named_for_harm
from blackspot.stats.coded_table import CodedTable
from blackspot.store.counts import tells_of_injury
from blackspot.store.queries.arrays import coded_table

# Fields of one set are made from each other.
_WHO = {"casualty_class", "road_user", "involves_pedestrian"}
_FOLLOW_EACH_OTHER = (_WHO, {"road_user", "vehicle_type", "involves_cyclist", "involves_motorcycle"})
# A source's own columns that conflicts and movements are worked out from.
_KEPT_COPIES = {
    *("vehicle_manoeuvre", "first_point_of_impact", "vehicle_direction_from", "vehicle_direction_to", "v_impact"),
    *("pedestrian_movement", "pedestrian_location", "hit_object_in_carriageway", "junction_location"),
    *("TIPO_ACCIDENTE", "IMPACTYPE", "Ontyyppi", "Ontyypsel", "parkedVehicle", "conflict (source)"),
}
_PURE, _LEAST_RECORDS, _LEAST_SHARE_OF_CLASS = 0.98, 30, 0.05
_COUNTS_OF_HARM, _ALIKE = ("killed", "seriously_injured", "slightly_injured"), 0.9


def by_meaning(selection: Selection, target: Variable) -> dict[str, str]:
    """The reason for each variable that is known to restate the target."""
    found, of_injury = {}, tells_of_injury(selection)
    for name, variable in selection.variables.items():
        pair = {variable.column, target.column}
        if name == target.name or not variable.countable:
            continue
        if variable.field.family == target.field.family or len(pair) == 1:
            found[name] = "it is another form of the target"
        elif variable.field.shares_facts_with(target.field) or any(pair <= own for own in _FOLLOW_EACH_OTHER):
            found[name] = "it and the target are made from each other"
        elif variable.field.saved:
            found[name] = "its clusters may have been made with the target"
        elif _is_harm(target) and (name in of_injury or _is_harm(variable)):
            found[name] = "it records the harm done, or the response to it"
        elif target.column in _WHO and variable.column in ("collision_type", "initial_conflict"):
            found[name] = "it can say that a pedestrian was hit"
        elif target.column in ("conflict", "movement") and variable.column in _KEPT_COPIES:
            found[name] = "the target is made from it"
        elif target.column in _WHO and _is_named_for_a_role(variable):
            found[name] = "it describes pedestrians or passengers"
    return found


def _is_harm(variable: Variable) -> bool:
    numbers_rows = " ".join(words(variable.name)).rpartition(" ")[2] in ("reference", "ref", "id")
    return variable.field.family == "severity" or (is_named_for_harm(variable) and not numbers_rows)


def _is_named_for_a_role(variable: Variable) -> bool:
    said = set(words(variable.name))
    of_the_road = said & {"crossing", "facility", "facilities", "zone"}
    return variable.column not in FIELDS and bool(said & {"pedestrian", "passenger"}) and not of_the_road


def by_likeness(selection: Selection, target: Variable, names: list[str]) -> dict[str, str]:
    """A source's own columns that repeat a count of the killed or injured, as at 24 hours beside 30 days."""
    counts = [name for name in _COUNTS_OF_HARM if name in selection.variables]
    own = [name for name in names if selection.variables[name].column not in FIELDS]
    if not (counts and own and _is_harm(target)):
        return {}
    table, found = coded_table(selection, [*counts, *own]), {}
    for i, count in enumerate(counts):
        states, codes = table.states[i], table.codes[:, i]
        some, none = ~np.isin(states, ["0", UNKNOWN])[codes], np.isin(states, ["0"])[codes]
        for j, name in enumerate(own, len(counts)):
            as_count = np.array([states.index(s) if s in states else -1 for s in table.states[j]], dtype=np.intp)
            same = as_count[table.codes[:, j]] == codes
            if all(part.any() and same[part].mean() >= _ALIKE for part in (some, none)):
                found[name] = f"it all but repeats “{selection.variables[count].label}”"
    return found


def by_values(table: CodedTable, labels: NDArray[np.intp], classes: tuple[str, ...]) -> dict[str, str]:
    """Variables with values that all but prove a minority class, as a pedestrian's position proves a pedestrian.

    So too those that some classes always have and the others never, as where only drivers are given a vehicle.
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
        elif UNKNOWN in states and (large := sizes >= _LEAST_RECORDS).any():
            lacking = counts[states.index(UNKNOWN)] / sizes
            never, always = large & (lacking >= _PURE), large & (lacking <= 1 - _PURE)
            if never.any() and always.any():
                found[field.name] = (
                    f"it is recorded for “{classes[always.argmax()]}”, but not “{classes[never.argmax()]}”"
                )
    return found
