import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
import srsly

from es_psych_concepts.gold import read_gold
from es_psych_concepts.pipes.merge import Merger


@pytest.fixture
def tasks(run):
    run("export notes.csv --format label-studio --out tasks.json")
    return json.loads(Path("tasks.json").read_text(encoding="utf-8"))


def submit(task, reviewer=1, **fields):
    annotation = {"completed_by": reviewer, "result": task["predictions"][0]["result"], "was_cancelled": False}
    task.setdefault("annotations", []).append(annotation | fields)


def imported(run, records, options="", status=0):
    srsly.write_json("back.json", records)
    output = run(f"import back.json --out gold.jsonl --overwrite {options}", status)
    return output if status else read_gold(Path("gold.jsonl"))


def test_label_studio_round_trip(run, tasks, texts, mentions):
    start = texts["007"].index(" ánimo")
    added = {"start": start, "end": start + 17, "text": " ánimo  marchito ", "labels": ["depressed_mood"]}
    submit(tasks[0], result=[*tasks[0]["predictions"][0]["result"], {"id": "new", "type": "labels", "value": added}])
    submit(tasks[1], was_cancelled=True, result=[])
    [note] = imported(run, tasks)
    assert (note.id, note.patient_id, note.text) == ("007", "p007", texts["007"])
    assert mentions(note) == [
        ("alucinaciones", "hallucinations", "negated"),
        ("insomnio", "insomnia"),
        ("ánimo  marchito", "depressed_mood"),
    ]
    assert read_gold(Path("gold.spacy")) == [note]
    assert "1 skipped, 1 unreviewed" in run("import back.json --out other.jsonl")


def test_the_config_offers_every_concept_and_flag(tasks, vocabulary):
    config = ElementTree.parse("tasks.config.xml")
    hints = {label.get("alias"): label.get("hint") for label in config.iter("Label")}
    assert hints == {concept.id: concept.definition for concept in vocabulary.concepts.values()}
    assert len(list(config.iter("Choice"))) == 5


def test_predictions_alone_are_never_gold(run, tasks):
    assert "No note has been reviewed" in imported(run, tasks, status=1)
    assert not Path("gold.jsonl").exists()


def test_reviewers_who_differ_are_not_merged(run, tasks):
    submit(tasks[0])
    submit(tasks[0], reviewer={"id": 2, "email": "b@example.org"}, result=[])
    assert "differ on note 007" in imported(run, tasks, status=1)
    assert imported(run, tasks, "--reviewer b@example.org")[0].spans == ()
    tasks[0]["annotations"][0]["ground_truth"] = True
    assert len(imported(run, tasks)[0].spans) == 2


def test_of_one_reviewers_answers_the_ground_truth_counts_or_else_the_last(run, tasks):
    submit(tasks[0], updated_at="2024-01-02", result=[])
    submit(tasks[0], updated_at="2024-01-01")
    assert imported(run, tasks)[0].spans == ()
    assert "the last answer counts: note 007." in run("import back.json --out other.jsonl")
    tasks[0]["annotations"][1]["ground_truth"] = True
    assert len(imported(run, tasks)[0].spans) == 2


def test_a_draft_is_named_but_not_imported(run, tasks):
    tasks[1]["drafts"] = [{"result": []}]
    assert "so left out: note 008." in imported(run, tasks, status=1)


def test_a_selection_without_a_concept_is_not_dropped(run, tasks):
    submit(tasks[0])
    tasks[0]["annotations"][0]["result"][0]["value"]["labels"] = []
    assert "a selection has no concept" in imported(run, tasks, status=1)


def test_one_reviewer_id_in_two_files_may_be_two_people(run, tasks):
    submit(tasks[0])
    srsly.write_json("first.json", tasks)
    tasks[0]["annotations"][0]["result"] = []
    assert "differ on note 007" in imported(run, tasks, "first.json", status=1)


def test_shifted_offsets_are_refused(run, tasks):
    submit(tasks[0])
    tasks[0]["data"]["text"] = tasks[0]["data"]["text"].replace("\r\n", "\n")
    assert "do not hold the mention's words" in imported(run, tasks, status=1)


@pytest.mark.parametrize("record", [{"text": "x", "annotation_id": 1}, {"data": {}}, 7, None])
def test_other_files_get_a_message(run, record):
    assert "Label Studio's JSON export" in imported(run, [record], status=1)


def test_an_empty_export_among_others_is_refused(run, tasks):
    submit(tasks[0])
    Path("empty.json").write_text("[]")
    assert "empty.json holds no tasks" in imported(run, tasks, "empty.json", status=1)


def test_nothing_is_overwritten_unasked(run, tasks):
    assert "exists already" in run("export notes.csv --format label-studio --out tasks.json", status=1)
    Path("tasks.json").unlink()
    assert "config.xml exists" in run("export notes.csv --format label-studio --out tasks.json", status=1)


def test_prodigy_round_trip(run, texts, mentions):
    run("export notes.csv --format prodigy --out tasks.jsonl")
    tasks = list(srsly.read_jsonl("tasks.jsonl"))
    for task in tasks:
        tokens = task["tokens"]
        assert "".join(token["text"] + " " * token["ws"] for token in tokens) == task["text"]
        for span in task["spans"]:
            assert (tokens[span["token_start"]]["start"], tokens[span["token_end"]]["end"]) == (
                span["start"],
                span["end"],
            )
    assert "NEGATED" in Path("tasks.labels.txt").read_text().split()

    tasks[0]["spans"].append(tasks[0]["spans"][1] | {"label": "HISTORICAL"})
    answers = ("accept", "reject", "ignore")
    [note] = imported(run, [task | {"answer": answer} for task, answer in zip(tasks, answers, strict=True)])
    assert mentions(note) == [("alucinaciones", "hallucinations", "negated"), ("insomnio", "insomnia", "historical")]


@pytest.mark.parametrize(
    ("pipeline", "text", "label"),
    [("diagnosis", "Diagnóstico: trastorno adaptativo.", "adjustment"), ("als", "She takes riluzole.", "riluzole")],
)
def test_any_pipelines_concepts_can_be_reviewed(run, pipeline, text, label):
    srsly.write_jsonl("other.jsonl", [{"id": "1", "text": text}])
    run(f"export other.jsonl --format prodigy --out tasks.jsonl --pipeline {pipeline}", vocabulary=None)
    srsly.write_jsonl("back.jsonl", [task | {"answer": "accept"} for task in srsly.read_jsonl("tasks.jsonl")])
    assert "--pipeline" in run("import back.jsonl --out gold.jsonl", status=1)
    run(f"import back.jsonl --out gold.jsonl --pipeline {pipeline}", vocabulary=None)
    assert [span.label for span in read_gold(Path("gold.jsonl"))[0].spans] == [label]


def test_the_sections_of_several_text_columns_reach_the_gold(run):
    srsly.write_jsonl("parts.jsonl", [{"id": "1", "motivo": "Insomnio", "plan": "Control"}])
    run("export parts.jsonl --text-column motivo --text-column plan --format prodigy --out tasks.jsonl")
    [note] = imported(run, [task | {"answer": "accept"} for task in srsly.read_jsonl("tasks.jsonl")])
    assert [title for title, _, _ in note.meta["parts"]] == ["motivo", "plan"]


def test_a_note_that_failed_goes_out_unlabelled_and_is_reported(run, monkeypatch):
    def fail(self, docs):
        for doc in docs:
            doc._.failures = ("timed out",)

    monkeypatch.setattr(Merger, "annotate", fail)
    assert "3 of the notes failed" in run("export notes.csv --format prodigy --out tasks.jsonl", status=3)
    assert [task["spans"] for task in srsly.read_jsonl("tasks.jsonl")] == [[], [], []]
