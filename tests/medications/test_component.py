import csv
import random
import re
from dataclasses import replace

import openpyxl
import pytest
import spacy
from click.testing import CliRunner
from spacy.tokens import DocBin

from es_psych_concepts.cli import main
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.spreadsheets.export import write_spreadsheet
from es_psych_concepts.io.spreadsheets.reading import read_spreadsheet
from es_psych_concepts.pipes.medications.reader import Reader
from es_psych_concepts.vocabulary import load_vocabulary
from es_psych_concepts.vocabulary.medications import TABLE, ingredients_of
from es_psych_concepts.workflows.explain import explain

BUILT_IN = load_vocabulary("psychiatry")
NOTE = "Niega insomnio. Suspendo Risperdal por acatisia. Inicio quetiapina 100 mg 1-0-2."


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def changed_by(tmp_path, text):
    (tmp_path / "words.csv").write_text(text, encoding="utf-8")
    return ingredients_of(read_spreadsheet(tmp_path / "words.csv", BUILT_IN))


def test_every_name_in_the_table_is_found_as_its_ingredient(nlp):
    for row in ingredients_of(BUILT_IN).values():
        assert re.fullmatch(r"(N\d\d[A-Z]{2}\d\d)?", row.atc) and row.min_mg <= row.max_mg
        names = [row.id, *row.names, *row.brands, *row.depot_brands, *row.unsure_names]
        for name, doc in zip(names, nlp.pipe(f"Se suspende {name.upper()}." for name in names), strict=True):
            assert (row.id, name.upper()) in [(span.label_, span.text) for span in doc.spans["medications"]]


def test_the_concepts_are_the_same_without_the_component(nlp):
    doc, without = nlp(NOTE), spacy.load("es_psych_concepts", exclude=["medications"])(NOTE)
    assert "medications" not in without.spans and doc.cats == without.cats
    assert [span.text for span in doc.spans["sc"]] == [span.text for span in without.spans["sc"]]


def test_a_brand_with_two_ingredients_keeps_both_through_a_doc_bin(nlp):
    saved = DocBin(docs=[nlp("Toma Deanxit 1-1-0.")], store_user_data=True).to_bytes()
    (doc,) = DocBin(store_user_data=True).from_bytes(saved).get_docs(nlp.vocab)
    assert [(span.label_, span._.atc, span._.daily_mg) for span in doc.spans["medications"]] == [
        ("flupentixol", "N05AF01", None),
        ("melitracen", "N06AA14", None),
    ]


@pytest.mark.parametrize(
    ("text", "actions"),
    [
        ("Dejó el litio en marzo.", ["stopped", "stopped", "past"]),
        ("En marzo de 2024 dejó el litio.", ["past", "stopped", "past"]),
        ("En marzo de 2024 se inició litio.", ["past", "taking", "taking"]),
    ],
)
def test_the_notes_date_tells_how_long_ago_it_was(nlp, text, actions):
    for day, action in zip([None, "2024-04-20", "2024-11-20"], actions, strict=True):
        doc = nlp.make_doc(text)
        doc._.note_date = day
        assert nlp(doc).spans["medications"][0]._.action == action


def test_any_jumble_of_words_is_read_the_same_alone_and_in_a_batch(nlp):
    words = (
        "litio Rivotril AVP 0 1 2 1/2 0,5 300 00 ٣ ² 1.2.3 mg ml g - / ( ) , . : | \n y o a de por x tab gotas media"
    )
    words = [*words.split(" "), "c/8h", "noche", "día", "si ansiedad", "hasta", "cambio", "subo", "suspendo", "depot"]
    texts = [" ".join(random.Random(seed).choices(words, k=seed % 25)) for seed in range(1000)]
    docs = list(nlp.pipe(texts))
    for span in (span for doc in docs for span in doc.spans["medications"]):
        assert span._.action in ("started", "taking", "stopped", "past", "other")
        assert span._.daily_mg is None or (span._.daily_mg > 0 and not span._.is_as_needed and not span._.is_depot)
    assert [doc.user_data for doc in docs[:100]] == [nlp(text).user_data for text in texts[:100]]


def test_extract_writes_the_table_with_a_brand_added_in_one_row(tmp_path):
    notes, words = tmp_path / "notes.csv", tmp_path / "words.csv"
    notes.write_text(f"note_id,patient_id,date,text\nn1,p1,2024-05-02,{NOTE}\nn2,p1,,Toma Serlina 50 mg c/12h\n")
    words.write_text("ingredient,brands\nsertralina,Serlina\n")
    run("extract", notes, "--out", tmp_path / "out", "--vocabulary", words)
    assert (tmp_path / "out" / "medications.csv").read_text(encoding="utf-8").splitlines() == [
        "note_id,patient_id,date,ingredient,atc,class,action,daily_mg,as_needed,depot,implausible,stop_reason,start,end",
        "n1,p1,2024-05-02,risperidone,N05AX08,antipsychotic,stopped,,0,0,0,adverse_effect,25,34",
        "n1,p1,2024-05-02,quetiapine,N05AH04,antipsychotic,started,300.0,0,0,0,,56,66",
        "n2,p1,,sertraline,N06AB06,antidepressant,taking,100.0,0,0,0,,5,12",
    ]
    run("vocabulary", "diff", notes, "--vocabulary", words, "--out", tmp_path / "changes.csv")
    with (tmp_path / "changes.csv").open(encoding="utf-8") as file:
        assert [(row["concept"], row["change"]) for row in csv.DictReader(file)] == [("sertraline", "added")]


def test_a_row_moves_a_brand_and_changes_only_its_filled_cells(tmp_path):
    table = changed_by(
        tmp_path, 'ingredient,brands,max_mg,class\nsertraline,DEPRAX®,"250,5",\nclonidine,Catapresan,,adhd'
    )
    assert "Deprax" not in table["trazodone"].brands and {"Zoloft", "DEPRAX"} <= set(table["sertraline"].brands)
    assert (table["sertraline"].max_mg, table["sertraline"].atc) == (250.5, "N06AB06")
    assert table["clonidine"].brands == ("Catapresan",)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("sertalina,Serlina,", "Did you mean 'sertralina'"),
        ("litio,,mucho", "max_mg must be"),
        ("litio,300,", "no name"),
    ],
)
def test_a_mistaken_row_is_named(tmp_path, row, message):
    with pytest.raises(UserError, match=f"row 2: .*{message}"):
        changed_by(tmp_path, f"ingredient,brands,max_mg\n{row}\n")


def test_an_exported_workbook_says_which_drugs_there_are(tmp_path):
    path, small = tmp_path / "words.xlsx", replace(BUILT_IN, phrases=(), cues=())
    write_spreadsheet(small, path)
    assert read_spreadsheet(path, small).files == BUILT_IN.files
    book = openpyxl.load_workbook(path)
    book["Medications"].delete_rows(2)
    book.save(path)
    assert list(ingredients_of(read_spreadsheet(path, small))) == list(ingredients_of(BUILT_IN))[1:]


def test_a_vocabulary_without_the_files_uses_the_built_in_ones(nlp):
    (items,) = Reader(replace(BUILT_IN, files={})).read([nlp(NOTE)])
    assert [(item.drug, item.daily_mg) for item in items] == [("risperidone", None), ("quetiapine", 300)]


@pytest.mark.parametrize(
    ("path", "text"),
    [(TABLE, "ingredient\tclass\nlithium\t"), ("medications/doses.txt", "\n[times value=often]\ncada rato")],
)
def test_a_mistake_in_a_file_is_named(path, text):
    with pytest.raises(UserError, match=f"{path}, line 2"):
        Reader(replace(BUILT_IN, files={path: text}))


def test_explain_names_the_cue_and_the_words_of_the_dose(nlp):
    account = "\n".join(explain(nlp, NOTE))
    assert '"Risperdal" is the medication risperidone: stopped, reason adverse_effect' in account
    assert 'its cue is "Inicio" (started)' in account and 'its dose is read from "100 mg 1-0-2"' in account
