"""A cohort of invented notes, to try the app on."""

from pathlib import Path

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.paths import ASSETS
from es_psych_concepts.io.readers import Source

from ..cohort.adding import add_notes
from ..cohort.file import open_cohort
from ..extract.progress import Progress, silent

EXAMPLE = ASSETS / "examples" / "hospital.csv"


def add_example(path: Path, progress: Progress = silent) -> None:
    """Invented patients never join real ones. An example that is there is left as she left it."""
    with open_cohort(path, create=True) as cohort, cohort.transaction():
        if not cohort.is_empty:
            if not cohort.about("is_example"):
                raise UserError(f"{path} has notes of its own. Give the example another file's name.")
            return
        cohort.remember(is_example=True)
    add_notes(path, Source(EXAMPLE), progress=progress)
