import csv
import shutil
import subprocess
import sys

import pytest

from es_psych_concepts.io.readers import Source
from es_psych_concepts.workflows.chart_review import deciding, index
from es_psych_concepts.workflows.chart_review.record import entries
from es_psych_concepts.workflows.cohort.adding import add_notes
from es_psych_concepts.workflows.cohort.file import open_cohort
from es_psych_concepts.workflows.cohort.tables import write_tables
from es_psych_concepts.workflows.cohort.templates import keyed
from es_psych_concepts.workflows.extract.settings import Settings
from es_psych_concepts.workflows.spec import PipelineSpec

CONCEPTS = "id\tparent\tname\nsleep\t\tsueño\ninsomnia\tsleep\tinsomnio\nanxiety\t\tansiedad\n"
PATTERNS = "[insomnia]\ninsomnio\n[anxiety]\nansiedad\n"
LEAFLET = "Folleto 7 del hospital, insomnio."
NOTES = {
    "n1": ("ana", "2024-01-10", "Refiere insomnio. Niega ansiedad. Se inicia sertralina 50 mg al día. PHQ-9: 14."),
    "n2": ("ana", "2024-02-10", f"Persiste el insomnio.\n{LEAFLET}"),
    "n3": ("bea", "2024-01-11", f"Duerme con la luz encendida, muy angustiada.\n{LEAFLET}"),
    "n4": ("cid", "2024-01-12", f"Niega insomnio.\n{LEAFLET.upper()}"),
    "n5": ("dan", "2024-01-13", "Tiene ansiedad.\nDiagnóstico: trastorno bipolar."),
    "n6": ("eva", "2024-01-14", "Acude a control."),
}


class Study:
    """A cohort, with a vocabulary that is small enough to compile at once."""

    def __init__(self, folder):
        self.folder, self.path, self.words = folder, folder / "study.sqlite", folder / "words"
        self.said = []

    def teach(self, patterns=PATTERNS, concepts=CONCEPTS):
        (self.words / "patterns").mkdir(parents=True, exist_ok=True)
        (self.words / "vocabulary.json").write_text('{"language": "es"}')
        (self.words / "concepts.tsv").write_text(concepts, encoding="utf-8")
        (self.words / "patterns" / "all.txt").write_text(patterns, encoding="utf-8")

    def add(self, **notes):
        """With no notes, it only brings the findings up to date."""
        export = self.folder / "export.csv"
        with export.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(
                [["note_id", "patient_id", "date", "text"], *([k, *v] for k, v in notes.items())]
            )
        spec = PipelineSpec(vocabulary=str(self.words))
        add_notes(self.path, Source(export) if notes else None, spec, say=self.said.append)
        self.do(index.update_index)

    def do(self, work, *arguments):
        with open_cohort(self.path) as cohort:
            return work(cohort, *arguments)

    def query(self, query):
        return self.do(lambda cohort: cohort.db.execute(query).fetchall())

    def place(self, note_id, words, label, kind="mentions"):
        with open_cohort(self.path) as cohort:
            (entry,) = entries(cohort, "notes.note_id = ?", note_id)
            start = cohort.note(entry.note).text.index(words)
        return deciding.Place(entry.note, kind, label, start, start + len(words), entry.digest)

    def decide(self, note_id, words, label, choice, kind="mentions"):
        return self.do(deciding.decide, self.place(note_id, words, label, kind), choice, "Inés")

    def key(self, note_id, concept="insomnia"):
        """Of the note's last mention of it."""
        note = self.query(f"SELECT note FROM notes WHERE note_id = '{note_id}'")[0]
        return self.do(lambda cohort: list(keyed(cohort, note, [concept]))[-1][0])

    def statuses(self, concept):
        return dict(self.query(f"SELECT patient_id, status FROM patient_concepts WHERE concept = '{concept}'"))

    def write(self, **settings):
        return write_tables(self.path, self.folder / "out", Settings(**settings), overwrite=True)

    def table(self, name, *columns):
        with (self.folder / "out" / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            return [tuple(row[each] for each in columns) if columns else row for row in csv.DictReader(file)]


@pytest.fixture(scope="session")
def first_study(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("study"))
    study.teach()
    study.add(**NOTES)
    return study


@pytest.fixture
def study(first_study, tmp_path):
    shutil.copytree(first_study.folder, tmp_path / "study")
    return Study(tmp_path / "study")


class Running:
    """`cohort open`, as a process of its own."""

    def __init__(self, path, *options):
        self.log = path.with_name("log.txt")
        command = [sys.executable, "-m", "es_psych_concepts", "cohort", "open", path, "--no-browser", *options]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        self.address = self.process.stdout.readline().strip()
        self.origin = self.address.partition("/?")[0]

    def kill(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def start():
    started = []

    def start(path, *options):
        started.append(Running(path, *options))
        return started[-1]

    yield start
    for each in started:
        if each.process.poll() is None:
            each.kill()
