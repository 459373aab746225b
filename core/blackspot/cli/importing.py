"""The `import` command, which reads crash records into a dataset."""

import gc
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from blackspot.cli.options import Append, Json, NewName, WorkspaceFolder, open_workspace
from blackspot.cli.output import note, print_json, print_table, say
from blackspot.cli.summary import show
from blackspot.errors import ChoiceError
from blackspot.records.meanings import CORE_MEANINGS, CoreMeaning, Meaning

if TYPE_CHECKING:
    from blackspot.quality.compare import Comparison
    from blackspot.records.version import Version
    from blackspot.store.workspace import Workspace

_MOST_PRINTED = 40


def run(
    files: Annotated[list[Path], Argument(help="Files, archives or folders.")],
    name: NewName,
    profile: Annotated[
        str | None, Option(help="A profile's name, a .toml file, or “none” to propose one. Default: recognised.")
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(metavar="MEANING=HEADER", help="Read a field from this column, such as year=VV. Repeat it for others."),
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="HEADER", help="Store this column, though it may be personal. Repeat it for others."),
    ] = None,
    no_header: Annotated[
        bool, Option("--no-header", help="The first row is a record; the columns are “column 1” and so on.")
    ] = False,
    crs: Annotated[str | None, Option(help="The coordinate system, such as EPSG:27700.")] = None,
    axes: Annotated[Literal["as-given", "swapped"] | None, Option(help="Whether x and y are swapped.")] = None,
    hemisphere: Annotated[
        Literal["as-given", "west", "south", "south-west"] | None,
        Option(help="Where degrees that are written with no sign lie."),
    ] = None,
    date_order: Annotated[
        Literal["day-first", "month-first"] | None, Option(help="For files whose dates do not show it.")
    ] = None,
    time_zone: Annotated[
        str | None, Option(help="Such as Europe/Oslo, for times in UTC where the records have no places.")
    ] = None,
    encoding: Annotated[str | None, Option(help="Such as cp1252. Default: detected.")] = None,
    skip_ragged: Annotated[
        bool, Option("--skip-ragged", help="Set aside rows with too many or too few cells.")
    ] = False,
    append: Append = False,
    on_clash: Annotated[
        Literal["replace", "skip", "keep-both", "add-people"] | None, Option(help="When a reference is there already.")
    ] = None,
    crash_counts: Annotated[
        Literal["ignore"] | None, Option(help="Count each row as one crash, though a column says how many it is.")
    ] = None,
    workspace: WorkspaceFolder = None,
    as_json: Json = False,
) -> None:
    """Import crash records."""
    # Arrow's own allocator takes huge pages, and clearing them was a tenth of an import. It reads this as it loads.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    gc.disable()  # the libraries' objects last as long as the process, and need no search for cycles
    from blackspot.ingest.importer import Options, carry_out, plan_for
    from blackspot.ingest.mapping.profile import Profile
    from blackspot.store.persistence.documents import named_or_file

    gc.freeze()
    gc.enable()
    opened = open_workspace(workspace)
    options = Options(
        profile=named_or_file(opened, Profile, profile) if profile and profile != "none" else None,
        propose=profile == "none",
        columns=tuple(map(_meaning_and_header, column or ())),
        keep=tuple(keep or ()),
        no_header=no_header,
        crs=crs,
        axes=axes,
        hemisphere=hemisphere,
        date_order=date_order,
        time_zone=time_zone,
        encoding=encoding,
        skip_ragged=skip_ragged,
        append=append,
        on_clash=on_clash,
        crash_counts=crash_counts,
    )
    before = opened.latest(name)
    plan = plan_for(opened, files, name, options)
    version = carry_out(opened, plan, name, options)
    note(
        "No profile was used, so the columns were worked out."
        if plan.is_proposed
        else f"Read with the profile “{plan.profile.name}”."
    )
    report(opened, version, before, as_json, append)


def _meaning_and_header(text: str) -> tuple[str, str]:
    meaning, sign, header = (part.strip() for part in text.partition("="))
    if not meaning or not sign:
        raise ChoiceError(f"“{text}” does not name a meaning and a column. Write it as in --column date=HEADER.")
    return meaning, header


def report(workspace: "Workspace", version: "Version", before: "Version | None", as_json: bool, append: bool) -> None:
    from blackspot.layers.overlay import with_layers
    from blackspot.quality.account import remarks
    from blackspot.quality.compare import compare
    from blackspot.records.selection import Selection
    from blackspot.store.casualties import summary

    unchanged, version = version == before, with_layers(workspace, version)
    if unchanged:
        note("The dataset has all these crashes already, so nothing was changed.")
    else:
        note(f"Saved as version {version.number} of “{version.dataset}”.", *remarks(version))
    meanings, changes = version.manifest.ledger.meanings, compare(before, version) if before and append else None
    if as_json:
        note(*_checklist_lines(meanings))
        checklist = {name: meaning.model_dump(mode="json") for name, meaning in meanings.items()}
        print_json(
            {**summary(Selection(version)), "meanings": checklist} | ({"changes": changes.as_json()} if changes else {})
        )
    else:
        say(*_checklist_lines(meanings), "")
        show(Selection(version), as_json)
        if changes and not unchanged:
            say("")
            say_changes(changes)


def say_changes(changes: "Comparison") -> None:
    say(*changes.sentences())
    urgent = changes.urgent()
    if rows := urgent.table(_MOST_PRINTED):
        names = ("reference", "date", "severity", "what")
        print_table(("Reference", "Date", "Severity", "Change"), ([row[n] or "" for n in names] for row in rows))
    if len(urgent.rows) > len(rows):
        say(f"These are the first {len(rows)} of {len(urgent.rows):,}. The bulletin and --json have more.")


def _checklist_lines(meanings: Mapping[CoreMeaning, Meaning]) -> Iterator[str]:
    for name, meaning in meanings.items():
        yield f"{CORE_MEANINGS[name]:<12}{meaning.status:<10}{', '.join(meaning.columns)}".rstrip()
        samples = [f"“{source}” → {became}" for source, became in meaning.samples]
        yield from (f"{'':<22}{line}" for line in ("; ".join(samples), *meaning.remarks) if line)
