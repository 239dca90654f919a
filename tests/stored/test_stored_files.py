import csv
import json
import shutil

import pytest
import spacy
from click.testing import CliRunner
from spacy.tokens import DocBin

from es_psych_concepts.cli import main
from es_psych_concepts.core.mention import Mention
from es_psych_concepts.core.spans import flags_of
from es_psych_concepts.gold import read_gold
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.pipes.base import vocabulary_pipes
from es_psych_concepts.workflows.spec import PipelineSpec


def found(doc):
    return [(span.text, span.label_, *flags_of(span)) for span in doc.spans["sc"]]


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_pipeline_keeps_its_own_rules_and_can_be_saved_again(stored, tmp_path):
    nlp = spacy.load(stored / "pipeline")
    assert len({id(pipe.vocabulary) for pipe in vocabulary_pipes(nlp)}) == 1
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    saved, words = json.loads((stored / "pipeline/rules/state.json").read_bytes())["vocabulary"], vocabulary_of(nlp)
    assert [phrase.text for phrase in words.phrases] == [phrase["text"] for phrase in saved["phrases"]]
    assert (len(words.concepts), len(words.phrases), len(words.cues)) == (137, 2937, len(saved["cues"]))
    assert (words.lists, words.files) == (saved["lists"], saved["files"])
    assert found(nlp("Niega insomnio. Madre con depresión. Vive un duelo.")) == [
        ("insomnio", "insomnia", "negated"),
        ("depresión", "depressive_symptoms", "family"),
        ("duelo", "grief"),
    ]


def test_a_hybrid_finds_what_it_learned(stored):
    doc = spacy.load(stored / "hybrid")("Niega desvelos. Refiere tristeza. Viene con tos.")
    assert found(doc) == [("desvelos", "insomnia", "negated"), ("tristeza", "sadness")]
    assert doc.spans["sc"][0].id_ == "trained"


def test_a_classifier_gives_the_same_scores(stored):
    pytest.importorskip("sklearn")
    doc = spacy.load(stored / "classifier")(
        "Mujer de 41 años. Desde hace dos meses está triste, llora a diario y ha perdido el interés por sus cosas. "
        "Se siente inútil y culpable, se despierta de madrugada y ha bajado de peso. Habla despacio y en voz baja. "
        "Dejó de ver a sus amigas y le cuesta levantarse para ir al trabajo. Vive con su esposo y sus dos hijos."
    )
    assert (doc._.age, doc._.sex) == (41, "female")
    assert doc.cats == pytest.approx({"adjustment": 0.6166, "anxiety": 0.3834}, abs=0.001)


def test_a_docbin_keeps_its_flags_and_cues(stored):
    (doc,) = DocBin().from_disk(stored / "docs.spacy").get_docs(spacy.blank("es").vocab)
    assert found(doc) == [("insomnio", "insomnia", "negated"), ("depresión", "depressive_symptoms", "family")]
    assert doc.spans["sc"][0]._.cues == [{"flag": "negated", "rule": "negated.6cccb2", "start": 0, "end": 5}]
    assert len(doc.cats) == 137


def test_a_vocabulary_folder_with_its_own_cues(stored):
    nlp = PipelineSpec(vocabulary=str(stored / "words")).open()
    assert found(nlp("Ni pizca de tristeza. Pasa la noche en blanco. Depresión respiratoria.")) == [
        ("tristeza", "sadness", "negated"),
        ("Pasa la noche en blanco", "insomnia"),
    ]


@pytest.mark.parametrize("name", ["words.xlsx", "changes.csv"])
def test_a_spreadsheet_still_adds_and_switches_off(stored, name):
    nlp = PipelineSpec(vocabulary=str(stored / name)).open()
    doc = nlp("Tiene agripnia. Le cuesta planchar la oreja. Niega alucinaciones.")
    assert [each[1:] for each in found(doc)] == [("insomnia",), ("hallucinations", "negated")]
    assert doc.spans["sc"][0].text.endswith("oreja")
    if name == "words.xlsx":
        assert len(vocabulary_of(nlp).phrases) == 2937
        assert found(nlp("Ni pizca de anhedonia.")) == [("anhedonia", "anhedonia", "negated")]


@pytest.mark.parametrize("name", ["gold.txt", "gold.jsonl", "gold.spacy"])
def test_gold_files(stored, name):
    assert [(note.id, note.patient_id, note.text, note.spans) for note in read_gold(stored / name)] == [
        (
            *("1", "p1", "Niega insomnio. Madre con depresión."),
            (Mention(6, 14, "insomnia", ("negated",)), Mention(26, 35, "sadness", ("family",))),
        ),
        ("2", "p2", "Refiere tristeza.", (Mention(8, 16, "sadness"),)),
    ]


def test_a_corrected_review_workbook(stored, tmp_path):
    run("review", "import", stored / "review.xlsx", "--vocabulary", stored / "words", "--out", tmp_path / "gold.jsonl")
    assert {note.id: (note.patient_id, note.spans) for note in read_gold(tmp_path / "gold.jsonl")} == {
        "1": ("p1", (Mention(26, 35, "sadness", ("family",)),)),
        "2": ("p1", (Mention(8, 16, "sadness"), Mention(28, 37, "sadness", ("family",)))),
    }


def test_finished_results_can_be_scored(stored, tmp_path):
    (tmp_path / "gold.txt").write_text(
        "=== 1\nNiega [insomnio](insomnia negated). Madre con [depresión](sadness family).\n"
        "=== 2\nRefiere [tristeza](sadness). Madre con depresión.\n",
        encoding="utf-8",
    )
    options = ["--predictions", stored / "results", "--vocabulary", stored / "words", "--resamples", 0]
    run("evaluate", tmp_path / "gold.txt", *options, "--out", tmp_path / "report")
    with (tmp_path / "report" / "errors.csv").open(encoding="utf-8") as file:
        assert [(row["note_id"], row["concept"]) for row in csv.DictReader(file)] == [("2", "sadness")]


@pytest.mark.parametrize(("name", "message"), [("results", "a finished run"), ("stopped", "run of another release")])
def test_extract_leaves_an_old_run_alone_until_told_and_then_writes_the_same_tables(stored, tmp_path, name, message):
    out = shutil.copytree(stored / name, tmp_path / name)
    assert message in run("extract", stored / "notes.csv", "--vocabulary", stored / "words", "--out", out, status=1)
    assert contents(out) == contents(stored / name)
    run("extract", stored / "notes.csv", "--pipeline", stored / "hybrid", "--out", out, "--overwrite")
    assert not (out / "extract.unfinished").exists()
    for path in (stored / "results").glob("*.csv"):
        # Later releases may add columns at the end.
        old, new = (each.read_text(encoding="utf-8").splitlines() for each in (path, out / path.name))
        assert [line[: len(earlier)] for earlier, line in zip(old, new, strict=True)] == old
