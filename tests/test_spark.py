import csv
import os
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from es_psych_concepts.cli import main
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.paths import ASSETS
from es_psych_concepts.spark import Criteria, extract, read_notes
from es_psych_concepts.workflows.llm import trial

pytestmark = pytest.mark.real
FAULTS = Path(__file__).parent / "readers" / "faults"


@pytest.fixture(scope="module")
def spark():
    from pyspark.sql import SparkSession

    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "3"}
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


def test_spark_gives_the_command_lines_tables(spark, tmp_path):
    from pyarrow import parquet

    with (ASSETS / "examples" / "notes.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    rows += [["a", "", "", "Insomnio."], ["b", "001", "16/03/2023", "(CLOB)"], ["c", "NA", "", "=Ansiedad"]]
    rows += [["d", "009", "2023-03-16", "Mujer de 30 años con insomnio desde ayer. PHQ-9: 14. Dx: F32.1"]]
    with (tmp_path / "export.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    options = ["--out", str(tmp_path), "--format", "parquet", "--min-dates", "2"]
    assert CliRunner().invoke(main, ["extract", str(tmp_path / "export.csv"), *options]).exit_code == 3

    notes = spark.createDataFrame([[cell or None for cell in row] for row in rows], header).repartition(3)
    tables = extract(notes, criteria=Criteria(min_dates=2))
    for name, frame in vars(tables).items():
        expected = parquet.read_table(tmp_path / f"{name}.parquet").select(frame.columns).to_pylist()
        assert expected and sorted(str(row.asDict()) for row in frame.collect()) == sorted(map(str, expected))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("1", "7", "2023-01-20", "a"), ("1", "7", "2023-01-21", "b")], "duplicate"),
        ([("1", "7", "01/02/2023", "a")], "date_order"),
        ([("1", "7", "2023-01-20", "a"), ("2", "007", "2023-01-21", "b")], "patient_ids"),
    ],
)
def test_doubts_stop_the_job_before_it_starts(spark, rows, message):
    with pytest.raises(UserError, match=message):
        extract(spark.createDataFrame(rows, ["id", "paciente", "fecha", "texto"]))


def test_the_reader_lists_what_the_command_line_lists_and_needs_no_persist(spark, monkeypatch):
    def refuse(*arguments):
        raise RuntimeError("[NOT_SUPPORTED_WITH_SERVERLESS]")

    notes = read_notes(spark, FAULTS / "spbad.csv")
    monkeypatch.setattr(type(notes), "persist", refuse)
    tables = extract(notes)
    assert sorted((row.patient_id, row.outcome) for row in tables.problems.collect()) == [
        ("P1", "failed"),
        ("P2", "failed"),
    ]
    assert [row.outcome for row in extract(notes.drop("reading")).problems.collect()].count("failed") == 2
    assert [(row.patient_id, row.text) for row in tables.mentions.collect()] == [("P3", "Crisis de pánico")]


def test_a_work_folder_takes_the_place_of_memory(spark, tmp_path):
    notes = read_notes(spark, FAULTS / "sp1252.csv", FAULTS / "lines2.csv", work_dir=tmp_path)
    tables = extract(notes.where("patient_id = 'P1'"), work_dir=tmp_path)
    statuses = {row.concept: row.status for row in tables.patients.collect()}
    assert statuses["suicidal_ideation"] == "denied" and statuses["insomnia"] == "affirmed"
    assert "Crisis de pánico" in [row.text for row in tables.mentions.collect()]
    assert sorted(path.name.split("-")[0] for path in tmp_path.iterdir()) == ["notes", "results"]


def test_a_language_model_that_guesses_stops_the_job(spark, monkeypatch):
    monkeypatch.setattr(trial, "try_model", lambda nlp: trial.Trial(6, 0, 6, 6, 0, None))
    notes = spark.createDataFrame([["1", "Insomnio."]], ["id", "text"])
    with pytest.raises(UserError, match="guessing.*llm_insist"):
        extract(notes)
    assert extract(notes, llm_insist=True).mentions.count() == 1
