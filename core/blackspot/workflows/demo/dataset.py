"""Opening a dataset by name, with its saved fields. The demo town is built the first time that it is asked for."""

from blackspot.errors import WorkspaceError
from blackspot.records.version import Version
from blackspot.shipped import DATA_FOLDER
from blackspot.store.workspace import DEMO, Workspace
from blackspot.workflows.saved_fields import with_saved_fields


def open_dataset(workspace: Workspace, name: str, number: int | None = None) -> Version:
    if name == DEMO and workspace.latest(DEMO) is None:
        try:
            _build_demo(workspace)
        except WorkspaceError:
            if workspace.latest(DEMO) is None:  # else another process built it first
                raise
    return with_saved_fields(workspace, workspace.version(name, number))


def _build_demo(workspace: Workspace) -> None:
    # Imported here, so that opening any other dataset does not pay for the readers and the generator.
    from blackspot.ingest.importer import Options, import_files
    from blackspot.ingest.mapping.profile import Profile
    from blackspot.workflows.demo.files import write_demo

    # It is kept apart from the shipped profiles, so that it can never mark a real file as synthetic.
    profile = Profile.from_toml((DATA_FOLDER / "demo-profile.toml").read_bytes(), "The demo's profile")
    with workspace.scratch() as folder, workspace.writing():
        files = write_demo(folder)
        for name, path in (("roads", files.roads), ("areas", files.areas)):
            workspace.attach(DEMO, "layer", name, path.read_text(encoding="utf-8"))
        import_files(workspace, files.tables, DEMO, Options(profile=profile))
