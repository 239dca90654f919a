from pathlib import Path

import openpyxl
import pytest
import srsly

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.evaluation.scoring import score
from es_psych_concepts.gold import GoldNote, read_gold
from es_psych_concepts.workflows.review.passages import passages_of


def test_only_the_passages_go_out_and_decisions_come_back(run, vocabulary):
    assert "1 notes have no mention" in run("export notes.csv --passages --format prodigy --out tasks.jsonl")
    assert "Acude" not in Path("tasks.jsonl").read_text(encoding="utf-8")
    task, unanswered = srsly.read_jsonl("tasks.jsonl")
    assert [task["text"][span["start"] : span["end"]] for span in task["spans"]] == ["alucinaciones", "insomnio"]
    assert task["accept"] == ["insomnia"]

    srsly.write_jsonl("back.jsonl", [task | {"answer": "accept", "accept": ["hallucinations"]}, unanswered])
    assert "12 words of the 15" in run("import back.jsonl --out decisions.jsonl")
    [note] = read_gold(Path("decisions.jsonl"))
    assert (note.labels, note.judged) == ({"affirmed": ("hallucinations",)}, ("hallucinations", "insomnia"))
    with pytest.raises(UserError, match="cannot show what it missed"):
        score([note], [note], vocabulary)


def test_a_passage_keeps_the_title_that_set_its_status(run):
    text = "Antecedentes familiares:\nDiabetes. Gota. Insomnio.\nPlan:\nControl. Tiene ansiedad."
    srsly.write_jsonl("one.jsonl", [{"id": "1", "text": text}])
    run("export one.jsonl --passages --concept sleep_disturbance --format prodigy --out tasks.jsonl")
    [task] = srsly.read_jsonl("tasks.jsonl")
    assert task["text"].replace(":", "").split() == ["Antecedentes", "familiares", "[…]", "Insomnio."]
    assert [option["id"] for option in task["options"]] == ["sleep_disturbance"]


def test_a_blank_answer_in_the_workbook_is_not_a_no(run):
    run("export notes.csv --passages --format xlsx --out tasks.xlsx")
    book = openpyxl.load_workbook("tasks.xlsx")
    book["review"]["F3"] = "No"
    book.save("tasks.xlsx")
    run("import tasks.xlsx --out decisions.jsonl")
    [note] = read_gold(Path("decisions.jsonl"))
    assert (note.id, note.labels, note.judged) == ("007", {"affirmed": ()}, ("hallucinations",))


def test_a_failed_note_goes_out_whole(nlp, vocabulary):
    note = GoldNote("1", "Una frase. Otra frase.", failed=True)
    task = passages_of(nlp.make_doc(note.text), note, vocabulary, ["anxiety"])
    assert (task.text, task.judged) == (note.text, ("anxiety",))
