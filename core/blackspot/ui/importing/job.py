"""The import that a user is preparing, kept in their session until they confirm it or drop its files."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import PurePath
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from blackspot.errors import BlackspotError, NothingUnderstoodError
from blackspot.ingest.importer import Options, understand
from blackspot.ingest.mapping.editing import blank_plan
from blackspot.ingest.mapping.recognise import Plan
from blackspot.ingest.reading.archives import File
from blackspot.ingest.reading.files import read_files
from blackspot.store.workspace import Workspace, free_name
from blackspot.workflows.preview import Preview, preview

_KEY = "import_job"


@dataclass
class Job:
    """`answers` are the user's replies to the import's questions, by option. `edits` counts changes to the plan."""

    made_from: Hashable
    target: Hashable
    plan: Plan
    problem: str = ""
    edits: int = 0
    asks_for_crs: bool = False
    answers: dict[str, Any] = field(default_factory=dict)
    previewed: tuple[Hashable, Preview | None] | None = None

    def edit(self, change: Callable[..., Plan], *arguments: object, **settings: object) -> None:
        """For widgets' callbacks, where an error could not be shown in its place."""
        try:
            self.plan, self.problem = change(self.plan, *arguments, **settings), ""
        except BlackspotError as error:
            self.problem = str(error)
        self.edits += 1

    def preview(self, workspace: Workspace, name: str, options: Options) -> Preview | None:
        key = (self.plan.profile, workspace.latest(name), options := replace(options, **self.answers))
        if self.previewed is None or self.previewed[0] != key:
            with st.spinner("Reading the records"):
                self.previewed = (key, preview(workspace, self.plan, name, options))
        return self.previewed[1]


def job_for(workspace: Workspace, uploads: Sequence[UploadedFile], name: str, options: Options) -> Job:
    """The files are read again only when they or the way to read them change, so that edits are not lost."""
    made_from = (tuple(upload.file_id for upload in uploads), replace(options, append=False))
    target = name if workspace.latest(name) else None
    job: Job | None = st.session_state.get(_KEY)
    if job and job.made_from == made_from and (job.target == target or job.edits):
        return job
    forget_job()
    files = [File(upload.name, upload.getvalue()) for upload in uploads]
    with st.spinner("Reading the files"):
        try:
            job = Job(made_from, target, understand(workspace, files, name, options)[1])
        except NothingUnderstoodError:
            reading = read_files(files, encoding=options.encoding, skip_ragged=options.skip_ragged, workspace=workspace)
            job = Job(made_from, target, blank_plan(reading))
    st.session_state[_KEY] = job
    return job


def suggested_name(workspace: Workspace, uploads: Sequence[UploadedFile]) -> str:
    """What the files' names start with; failing that, once they have been read, the profile that they match."""
    stems = [PurePath(upload.name).stem for upload in uploads]
    by_position = zip(*(re.findall(r"[^\W_]+", stem) for stem in stems), strict=False)
    shared = " ".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, by_position))
    name = stems[0] if len(stems) == 1 else shared if any(map(str.isalpha, shared)) else ""
    job: Job | None = st.session_state.get(_KEY)
    if not name and uploads and job and not job.plan.is_proposed:
        name = job.plan.profile.name
    return free_name(name or "crashes", workspace.datasets())


def forget_job() -> None:
    st.session_state.pop(_KEY, None)
