"""Where `classify train` takes its labels from, and what it refuses."""

import json

import pytest


def test_every_row_is_used_or_counted(train, examples, write_csv):
    rows = examples[:50]
    extra = [{"text": "Nota breve."}, {"label": " "}, {"label": "NA"}, {"label": "psicosis"}, {"text": ""}, {}]
    rows += [rows[0] | {"note_id": f"x{number}"} | changes for number, changes in enumerate(extra)]
    rows[1]["label"] = f" {rows[1]['label'].upper()}. "
    metrics = train(write_csv(rows), "--label-column", "LABEL", "--class", "Anxiety", "--class", "adjustment")
    assert metrics["classes"] == ["adjustment", "anxiety"]
    assert (metrics["notes"]["rows_read"], metrics["notes"]["used"]) == (56, 50)
    assert metrics["notes"]["left_out"] == {
        "under 600 characters": 1,
        "no label": 2,
        "another label": 1,
        "skipped by the reader": 1,
        "copy of an earlier note": 1,
    }


def test_a_text_under_two_labels_is_left_out_both_times(train, examples, write_csv):
    rows = [*examples[:50], examples[0] | {"note_id": "x", "label": "adjustment"}]
    assert train(write_csv(rows), "--label-column", "label")["notes"]["left_out"] == {
        "same text under different labels": 2
    }


def test_near_copies_without_patient_ids_cannot_stand_on_both_sides(train, examples, write_csv):
    forms = ("{}", "Ingreso del 3/4/2024. {}", "{} Control en quince días.")
    rows = [
        {"label": "ab"[number % 2], "text": form.format(row["text"])}
        for number, row in enumerate(examples[:30])
        for form in forms
    ]
    notes = train(write_csv(rows), "--label-column", "label", "--min-length", 100)["notes"]
    assert (notes["used"], notes["left_out"]) == (30, {"near copy of another patient's note": 60})


def test_a_patient_is_one_however_the_id_is_spelt(train, examples, write_csv):
    rows = [
        {"patient_id": form.format(number), "label": label.format(number % 2), "text": row["text"] + end}
        for number, row in enumerate(examples[:30])
        for form, label, end in (("{}a", "{}", ""), ("00{}A", "{}.0", " Sigue igual."))
    ]
    metrics = train(write_csv(rows), "--label-column", "label", "--min-length", 100)
    assert metrics["classes"] == ["0", "1"]
    assert (metrics["notes"]["used"], sum(metrics["notes"][side]["patients"] for side in ("train", "test"))) == (60, 30)


def test_a_wrong_label_column_is_not_quoted(train, examples, write_csv):
    rows = [row | {"motivo": f"Oye voces {number}"} for number, row in enumerate(examples[:12])]
    message = train(write_csv(rows), "--text-column", "text", "--label-column", "motivo", status=1)
    assert "rare labels 12" in message and "voces" not in message


def test_an_unreadable_row_gives_the_exit_status_of_extract(train, examples, tmp_path):
    path = tmp_path / "notes.jsonl"
    path.write_text("\n".join([*map(json.dumps, examples[:50]), "{broken"]), encoding="utf-8")
    assert "could not be read 1" in train(path, "--label-column", "label", status=3)


def test_extracted_diagnoses_are_corrected_through_review(train, run, examples, write_csv, read_csv, tmp_path):
    path = write_csv(examples[:50])
    tasks, gold = tmp_path / "tasks.jsonl", tmp_path / "gold.jsonl"
    run("review", "export", path, "--pipeline", "diagnosis", "--format", "prodigy", "--out", tasks)
    exported = map(json.loads, tasks.read_text(encoding="utf-8").splitlines())
    task = next(task for task in exported if [span["label"] for span in task["spans"]] == ["anxiety"])
    task["spans"][0]["label"] = "adjustment"
    tasks.write_text(json.dumps(task | {"answer": "accept"}), encoding="utf-8")
    run("review", "import", tasks, "--pipeline", "diagnosis", "--out", gold)

    assert train(path, "--reviewed", gold, "--class", "anxiety")["notes"]["reviewed"] == 1
    labels = {row["note_id"]: row["label"] for row in read_csv(tmp_path / "out" / "predictions.csv")}
    changed = [row["text"] for row in examples if (row["label"], labels.get(row["note_id"])) == ("anxiety", "rest")]
    assert changed == [task["text"]]


def test_a_label_stays_text_in_the_page_and_the_tables(train, examples, write_csv, read_csv, tmp_path):
    names = {"anxiety": "<script>a</script>", "adjustment": "=1+1"}
    rows = [{"text": row["text"], "label": names[row["label"]]} for row in examples[:50]]
    train(write_csv(rows), "--label-column", "label")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "<script>" not in page and "50 notes have no patient id" in page
    assert "'=1+1" in {row["label"] for row in read_csv(tmp_path / "out" / "predictions.csv")}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--label-column", "label"], "each needs notes of at least 10 patients"),
        (["--label-column", "label", "--min-length", 5000], "under 5000 characters 12"),
        (["--label-column", "grupo"], "no one column 'grupo'"),
        (["--class", "psychotic"], "No note has the label 'psychotic'"),
        (["--label-column", "label", "--reviewed", __file__], "does not go with --label-column"),
    ],
)
def test_what_cannot_be_trained_gets_a_message(train, examples, write_csv, options, message):
    assert message in train(write_csv(examples[:12]), *options, status=1)


def test_earlier_results_are_kept(train, example_path, tmp_path):
    (tmp_path / "out" / "model").mkdir(parents=True)
    assert "--overwrite" in train(example_path, status=1)
