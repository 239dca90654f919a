import csv
import json

import pytest
from click.testing import CliRunner

import es_psych_concepts
from es_psych_concepts.cli import main
from es_psych_concepts.core.paths import CORPUS


@pytest.fixture(scope="session")
def diagnosis():
    return es_psych_concepts.build("diagnosis")


@pytest.fixture(scope="session")
def read_csv():
    def read(path):
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture(scope="session")
def example_path():
    return CORPUS / "diagnosis" / "notes.csv"


@pytest.fixture
def examples(read_csv, example_path):
    return read_csv(example_path)


@pytest.fixture
def write_csv(tmp_path):
    def write(rows):
        with (tmp_path / "notes.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return tmp_path / "notes.csv"

    return write


@pytest.fixture(scope="session")
def run():
    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return invoke


@pytest.fixture
def train(run, tmp_path):
    """Run `classify train` with the quickest model, and give its metrics or, if it refuses, its message."""

    def invoke(path, *options, status=0):
        output = run("classify", "train", path, "--out", tmp_path / "out", "--model", "svc", *options, status=status)
        return output if status else json.loads((tmp_path / "out" / "metrics.json").read_text(encoding="utf-8"))

    return invoke
