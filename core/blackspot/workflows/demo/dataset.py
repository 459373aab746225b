"""Opening a dataset by name, with its layers and saved fields. The demo town is built when first asked for."""

from contextlib import suppress

from blackspot.errors import FileError, WorkspaceError
from blackspot.layers.overlay import with_layers
from blackspot.records.version import Version
from blackspot.saved_fields import with_saved_fields
from blackspot.shipped import DATA_FOLDER
from blackspot.store.persistence.derived import clear_unused
from blackspot.store.workspace import DEMO, Workspace

# Marks a demo that is still to get its layers, so that one whose building was cut short is finished.
_WANTS_LAYERS = "wants layers"


def open_dataset(workspace: Workspace, name: str, number: int | None = None) -> Version:
    if (name == DEMO and workspace.latest(DEMO) is None) or workspace.attachments(name, _WANTS_LAYERS):
        _build_demo(workspace, name)
    version = with_saved_fields(workspace, with_layers(workspace, workspace.version(name, number)))
    clear_unused(version)
    return version


def _build_demo(workspace: Workspace, name: str) -> None:
    # Imported here, so that opening any other dataset does not pay for the readers and the generator.
    from blackspot.ingest.importer import Options, import_files
    from blackspot.ingest.mapping.profile import Profile
    from blackspot.layers.adding import add_layers
    from blackspot.layers.source import Options as LayerOptions
    from blackspot.rates.exposure import ALL_AGES, ANY_YEAR, Exposure, save_table
    from blackspot.workflows.demo.files import write_demo
    from blackspot.workflows.demo.recipe import load_recipe

    # It is kept apart from the shipped profiles, so that it can never mark a real file as synthetic.
    profile = Profile.from_toml((DATA_FOLDER / "demo-profile.toml").read_bytes(), "The demo's profile")
    with workspace.scratch() as folder, workspace.writing():
        files = write_demo(folder)
        if workspace.latest(name) is None:
            workspace.attach(name, _WANTS_LAYERS, DEMO, "")
            try:
                import_files(workspace, files.tables, name, Options(profile=profile))
            except WorkspaceError:
                if workspace.latest(name) is None:  # else another process built it first
                    raise
        with suppress(FileError):  # a renamed demo may since have been given the records of somewhere else
            add_layers(
                workspace, name, (files.roads, files.areas, files.flows, files.landmarks), LayerOptions(synthetic=True)
            )
            people = load_recipe().population
            figures = tuple((row, ANY_YEAR, *ALL_AGES, number) for row, number in enumerate(people.values()))
            areas = tuple(("", district) for district in people)
            save_table(
                workspace, name, Exposure(kind="population", source="a synthetic census", areas=areas, figures=figures)
            )
    workspace.detach(name, _WANTS_LAYERS, DEMO)
