import csv
import json
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner
from spacy.util import load_config

from es_psych_concepts.cli import main
from es_psych_concepts.core.paths import CONFIGS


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


class CohortProject(Project):
    def __init__(self, folder):
        super().__init__(folder)
        self.file = folder / "study.sqlite"
        # The other components take seconds to compile.
        config, kept = load_config(CONFIGS / "psychiatry.cfg"), ["sentences", "sections", "rules", "merge", "status"]
        config["nlp"] |= {"pipeline": kept, "disabled": []}
        config["components"] = {name: config["components"][name] for name in kept}
        config.to_disk(folder / "quick.cfg", interpolate=False)
        self.pipeline = folder / "quick.cfg"

    @property
    def finding(self):
        return "--pipeline", self.pipeline, "--vocabulary", self.words

    def export(self, *rows, header="note_id,patient_id,date,text"):
        self.notes.write_text("\n".join([header, *rows]) + "\n", encoding="utf-8")

    def cohort(self, name, *options, status=0):
        arguments = list(map(str, ["cohort", name, self.file, *options]))
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    def add(self, *rows, options=(), status=0, **header):
        if rows:
            self.export(*rows, **header)
        return self.cohort("add", self.notes, *self.finding, *options, status=status)

    def tables(self, *options, status=0):
        """Their hashes."""
        self.cohort("tables", "--out", self.out, "--overwrite", *options, status=status)
        return self.run["files"]

    def extracted(self, *options, status=0):
        self.extract("--overwrite", "--pipeline", self.pipeline, *options, status=status)
        return self.run["files"]

    def query(self, query):
        with closing(sqlite3.connect(self.file)) as db, db:
            return db.execute(query).fetchall()


@pytest.fixture
def study(tmp_path):
    return CohortProject(tmp_path)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
