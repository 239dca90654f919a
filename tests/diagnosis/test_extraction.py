import shutil
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin

import es_psych_concepts
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.paths import ASSETS
from es_psych_concepts.gold import parse_markup


def cases(name):
    lines = (Path(__file__).parent / "cases" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines if not line.startswith("//")]


@pytest.mark.parametrize(("field", "case"), [(field, case) for field in ("age", "sex") for case in cases(field)])
def test_age_and_sex(diagnosis, field, case):
    expected, text = case.split(" ", 1)
    assert diagnosis(text)._.get(field) == (None if expected == "-" else int(expected) if field == "age" else expected)


@pytest.mark.parametrize("case", cases("diagnosis"))
def test_stated_diagnosis(diagnosis, case):
    text, spans = parse_markup(case)
    doc = diagnosis(text)
    assert [(span.text, span.label_) for span in doc.spans["sc"]] == [(text[s.start : s.end], s.label) for s in spans]
    assert doc._.diagnosis == (spans[0].label if spans else None)


@pytest.mark.parametrize("text", ["", " \n ", "Dx:", "Diagnóstico", "Edad: " + "9" * 5000, "Edad: ²"])
def test_an_empty_or_odd_note_states_nothing(diagnosis, text):
    doc = diagnosis(text)
    assert (doc._.age, doc._.sex, doc._.diagnosis) == (None, None, None)


def test_diagnoses_that_were_passed_over_keep_their_status(diagnosis):
    doc = diagnosis("Padre con esquizofrenia. Se descarta TOC. Dx: distimia.")
    found = [(span.label_, span._.is_family, span._.is_negated) for span in doc.spans["diagnoses"]]
    assert found == [("psychotic", True, False), ("anxiety", False, True), ("depressive", False, False)]
    assert [label for label, score in doc.cats.items() if score] == ["depressive"]


def test_a_saved_pipeline_and_a_stored_doc_keep_the_results(diagnosis, tmp_path):
    diagnosis.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    stored = DocBin(docs=[nlp("Pte fem 34a. IDx: F41.1")], store_user_data=True).to_bytes()
    (doc,) = DocBin().from_bytes(stored).get_docs(nlp.vocab)
    assert (doc._.age, doc._.sex, doc._.diagnosis) == (34, "female", "anxiety")


def test_extract_writes_the_columns_and_reads_a_column_of_diagnoses(run, write_csv, read_csv, tmp_path):
    rows = [
        {"id": "1", "anamnesis": "Varón de 50 años. Antecedente de distimia.", "diagnóstico": "Ansiedad"},
        {"id": "2", "anamnesis": "No acude a la cita.", "diagnóstico": ""},
    ]
    columns = ["--text-column", "anamnesis", "--text-column", "diagnóstico"]
    run("extract", write_csv(rows), *columns, "--pipeline", "diagnosis", "--out", tmp_path / "out")
    notes, mentions = (read_csv(tmp_path / "out" / name) for name in ("notes.csv", "mentions.csv"))
    assert [(row["age"], row["sex"], row["diagnosis"]) for row in notes] == [("50", "male", "anxiety"), ("", "", "")]
    assert [(row["text"], row["concept"]) for row in mentions] == [("Ansiedad", "anxiety")]


@pytest.fixture
def own_vocabulary(tmp_path):
    folder = shutil.copytree(ASSETS / "diagnosis", tmp_path / "ours")

    def build(additions):
        for name, lines in additions.items():
            with (folder / name).open("a", encoding="utf-8") as file:
                file.write(lines)
        return es_psych_concepts.build("diagnosis", config={"vars.vocabulary": str(folder)})

    return build


def test_a_site_adds_a_group_without_python(own_vocabulary):
    nlp = own_vocabulary(
        {
            "concepts.tsv": "sleep\tdiagnosis\n",
            "patterns/names.txt": "[sleep]\nsonambulismo\n",
            "codes.txt": "sleep = F51 G47\n",
        }
    )
    assert [nlp(text)._.diagnosis for text in ("Dx: sonambulismo", "Dx: F51.3")] == ["sleep", "sleep"]


@pytest.mark.parametrize(("name", "lines"), [("clues/sex.txt", "[other 1]\nx\n"), ("codes.txt", "sleep = F51\n")])
def test_a_mistake_in_a_data_file_is_named_with_its_line(own_vocabulary, name, lines):
    with pytest.raises(UserError, match=rf"{name}, line \d+"):
        own_vocabulary({name: lines})("Dx: F51")
