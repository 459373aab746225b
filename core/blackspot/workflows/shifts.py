"""The force's shifts as a variable, whatever grouping is in use."""

from dataclasses import replace

from blackspot.records.grouping import Grouping
from blackspot.records.selection import Selection
from blackspot.store import documents
from blackspot.store.workspace import Workspace


def with_shifts(workspace: Workspace, selection: Selection) -> Selection:
    """They come from the Selection's own grouping if it has `shift`, and else from the grouping called `shifts`."""
    own = selection.grouping or Grouping(name="", fields={})
    shift = documents.named(workspace, Grouping, "shifts").fields.get("shift")
    if shift is None or "shift" in own.fields or "shift" in selection.variables:
        return selection
    return replace(selection, grouping=own.changed(fields=own.fields | {"shift": shift}))
