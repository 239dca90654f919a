"""What the server holds between requests. Nothing that a reviewer decides is here: that is in the cohort file."""

import shutil
from pathlib import Path
from tempfile import mkdtemp
from threading import Lock
from typing import Any

from es_psych_concepts.workflows.chart_review.deciding import Refused
from es_psych_concepts.workflows.chart_review.exports import Preview
from es_psych_concepts.workflows.chart_review.subjects import Subjects
from es_psych_concepts.workflows.cohort.file import Cohort, scratch_of
from es_psych_concepts.workflows.extract.layout import Layout

from .archive import Archive
from .jobs import Job, Work

_SECONDS_TO_STOP = 5


class Workspace:
    """A context manager, which leaves no file behind."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._scratch = scratch_of(path)
        self.job: Job | None = None
        self.preview: Preview | None = None
        self.archive: Archive | None = None
        # For the next page to say: a text's key, and its values.
        self.messages: list[tuple[str, dict[str, Any]]] = []
        self._lock = Lock()
        self._known: tuple[object, Layout | None, dict[str, Subjects]] = None, None, {}

    def __enter__(self) -> "Workspace":
        shutil.rmtree(self._scratch, ignore_errors=True)  # what a kill left
        return self

    def __exit__(self, *_: object) -> None:
        if self.job:
            self.job.stop()
            self.job.ends_within(_SECONDS_TO_STOP)
        self.archive = None
        shutil.rmtree(self._scratch, ignore_errors=True)

    def new_folder(self, purpose: str) -> Path:
        """In place of the last one for this purpose."""
        self.discard(purpose)
        self._scratch.parent.mkdir(parents=True, exist_ok=True)
        self._scratch.mkdir(mode=0o700, exist_ok=True)
        return Path(mkdtemp(prefix=f"{purpose}-", dir=self._scratch))

    def discard(self, purpose: str) -> None:
        for folder in self._scratch.glob(f"{purpose}-*"):
            shutil.rmtree(folder, ignore_errors=True)

    def start(self, name: str, work: Work) -> Job:
        with self._lock:
            if self.job and not self.job.ends_within(0):
                raise Refused("app.busy")
            self.job = Job(name, work)
            return self.job

    def say(self, key: str, **values: Any) -> None:
        self.messages.append((key, values))

    def subjects(self, cohort: Cohort, language: str) -> Subjects:
        """Also gives the cohort its layout, whose vocabulary takes longer to read than a page does to make."""
        made_by, layout, subjects = self._known
        if layout is None or made_by != cohort.about("identity"):
            self._known = made_by, layout, subjects = cohort.about("identity"), cohort.layout, {}
        cohort.layout = layout
        return subjects.setdefault(language, Subjects(layout, language))
