"""The month's routine: append a folder's new files, then write the bulletin.

Each step looks at what the workspace holds, and not at what this run has done. So a second run finds nothing to do,
and a run that was killed is finished by the next.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from blackspot.errors import FileError
from blackspot.ingest.importer import Options, commit_draft, drafted, plan_for, profile_of
from blackspot.ingest.inbox import Inbox, has_no_header, require_no_reversal, require_whole, sorted_inbox
from blackspot.quality.account import remarks
from blackspot.quality.compare import Comparison, compare
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.report.bulletin import bulletin
from blackspot.report.rendering import renderer_for
from blackspot.store.export import exporting
from blackspot.store.persistence.scratch import in_turn
from blackspot.store.workspace import Workspace
from blackspot.workflows.demo.dataset import open_dataset

# Markers. A file that brought nothing is in no ledger, yet read again later it would undo the revisions since.
_BROUGHT_NOTHING, _WRITTEN = "file with nothing new", "bulletin written"


@dataclass(frozen=True)
class Update:
    """What one run did. `changes` is None if it made no version, and `notes` are the import's new remarks."""

    version: Version
    appended: list[str]
    passed_over: list[str]
    changes: Comparison | None
    notes: list[str]
    is_written: bool


def update(
    workspace: Workspace,
    name: str,
    folder: Path,
    out: Path,
    options: Options,
    title: str = "",
    chosen: Callable[[Version], Selection] = Selection,
) -> Update:
    """Do the routine. All new crashes are appended; `chosen` gives those that the bulletin is about."""
    render = renderer_for(out)
    if not out.parent.is_dir():
        raise FileError(f"{out} cannot be written, since there is no such folder. Make it, or choose another.")
    with in_turn(workspace.root / "scratch", "update"):
        before = workspace.version(name)
        crashes = chosen(open_dataset(workspace, name, before.number))  # so that a faulty filter changes nothing
        inbox = sorted_inbox(before, folder, workspace.attachments(name, _BROUGHT_NOTHING), out)
        after = _append(workspace, before, inbox, options) if inbox.new else before
        if after != before:
            crashes = chosen(open_dataset(workspace, name, after.number))
        marks = workspace.attachments(name, _WRITTEN)
        is_due = not out.exists() or _mark(crashes, title, out.read_bytes()) not in marks
        if is_due:
            written = bulletin(crashes, title=title)
            content = render(written.report)
            with exporting(crashes.version, out, "bulletin") as sink:
                sink.write(content)
            written.issue()
            workspace.attach(name, _WRITTEN, _mark(crashes, title, content), "")
    if after == before:
        unneeded = [f"{own.path.name} has only crashes that the dataset has already." for own in inbox.new]
        return Update(after, [], inbox.passed_over + unneeded, None, [], is_due)
    old_remarks, names = remarks(before), [own.path.name for own in inbox.new]
    notes = [remark for remark in remarks(after) if remark not in old_remarks]
    return Update(after, names, inbox.passed_over, compare(before, after), notes, is_due)


def _append(workspace: Workspace, before: Version, inbox: Inbox, options: Options) -> Version:
    name, profile = before.dataset, profile_of(before)
    options = replace(options, append=True, no_header=has_no_header(profile))
    plan = plan_for(workspace, [file for own in (*inbox.new, *inbox.companions) for file in own.files], name, options)
    with drafted(workspace, plan, name, options) as draft:
        inbox.require_unchanged()
        if draft.version:
            require_whole(before, draft.version)
            if not options.on_clash:
                require_no_reversal(before, draft.version)
            return commit_draft(workspace, draft, plan, name, options)
    for own in inbox.new:
        workspace.attach(name, _BROUGHT_NOTHING, own.digest, "")
    return before


def _mark(crashes: Selection, title: str, content: bytes) -> str:
    asked = repr((crashes.recipe(), title)).encode()
    return f"{crashes.version.number} {hashlib.sha256(asked + content).hexdigest()}"
