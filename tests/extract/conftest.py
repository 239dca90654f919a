import csv
import json

import pytest
from click.testing import CliRunner

from es_psych_concepts.cli import main


class Project:
    """A folder with notes, results, and a vocabulary small enough to compile at once."""

    def __init__(self, folder):
        self.notes, self.out, self.words = folder / "export.csv", folder / "out", folder / "words"
        (self.words / "patterns").mkdir(parents=True)
        (self.words / "vocabulary.json").write_text('{"language": "es"}')
        (self.words / "concepts.tsv").write_text("id\tparent\nsleep\t\ninsomnia\tsleep\nanxiety\t\n")
        (self.words / "patterns" / "all.txt").write_text("[insomnia]\ninsomnio\n[anxiety]\nansiedad\n")

    def write(self, *rows):
        """Each row has a patient, a date and a text. The notes get the ids n1, n2 and so on."""
        with self.notes.open("w", encoding="utf-8", newline="") as file:
            numbered = ([f"n{number}", *row] for number, row in enumerate(rows, 1))
            csv.writer(file).writerows([["note_id", "patient_id", "date", "text"], *numbered])

    def arguments(self, *options):
        return list(map(str, ["extract", self.notes, "--out", self.out, "--vocabulary", self.words, *options]))

    def extract(self, *options, status=0):
        result = CliRunner().invoke(main, self.arguments(*options), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    def table(self, name, *columns):
        with (self.out / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]

    @property
    def run(self):
        return json.loads((self.out / "run.json").read_bytes())

    @property
    def files(self):
        return sorted(path.name for path in self.out.iterdir())


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
