"""Make 0.1.0.tar.xz. Run it in an empty folder with release 0.1.0 installed, and give it that release's clone."""

import csv
import json
import shutil
import sys
import tarfile
from pathlib import Path
from unittest.mock import patch

import openpyxl
import spacy
from spacy.tokens import DocBin

from es_psych_concepts.cli import main

CLONE = Path(sys.argv[1])
NOTES = """note_id,patient_id,date,text
1,p1,2023-01-10,Niega insomnio. Madre con depresión.
2,p1,2023-02-10,Refiere tristeza. Madre con depresión.
3,p2,2023-03-05,Ni pizca de tristeza. Anda en vela y no duerme.
4,p2,2023-03-06,
"""
GOLD = """=== 1 patient=p1
Niega [insomnio](insomnia negated). Madre con [depresión](sadness family).
=== 2 patient=p2
Refiere [tristeza](sadness).
"""


def run(command):
    main(command.split(), standalone_mode=False)


def vocabularies():
    shutil.copytree(CLONE / "tests" / "training" / "vocabulary", "words")
    Path("words/patterns/ours.txt").write_text("[insomnia]\n~pasar @det noche en blanco | en vela\n", encoding="utf-8")
    cue = {"literal": "ni pizca de", "category": "NEGATED_EXISTENCE", "direction": "FORWARD", "max_scope": 3}
    Path("words/cues.json").write_text(json.dumps({"context_rules": [cue]}), encoding="utf-8")
    run("vocabulary export --out words.xlsx")
    book = openpyxl.load_workbook("words.xlsx")
    row = next(row for row in book["Phrases"] if row[1].value.startswith("insomnio | insomne"))
    row[3].value = "no"
    with Path("changes.csv").open("w", encoding="utf-8", newline="") as file:
        header, off = ([cell.value for cell in each] for each in (book["Phrases"][1], row))
        csv.writer(file).writerows([header, off, ["insomnia", "@struggles planchar la oreja", "", "", ""]])
    book["Phrases"].append(["insomnia", "@struggles planchar la oreja"])
    book["Cues"].append(["ni pizca de", "negated"])
    book.save("words.xlsx")


def pipelines():
    nlp = spacy.load("es_psych_concepts")
    nlp.get_pipe("rules").add_patterns([{"label": "grief", "pattern": "duelo"}])
    nlp.to_disk("pipeline")
    DocBin(docs=[nlp("Niega insomnio. Madre con depresión.")], store_user_data=True).to_disk("docs.spacy")
    findings = ["[desvelos](insomnia)", "[insomnio](insomnia)", "[achantado](sadness)", "tos", "asma"]
    frames = ["Refiere {}.", "Viene con {}.", "Hoy {}.", "Sigue con {}.", "Cuenta {} desde mayo.", "Acude por {}."]
    lines = [frame.format(each) + end for each in findings for frame in frames for end in ("", " Vive en Pasto.")]
    Path("../sentences.txt").write_text("\n".join(["// model-written", *lines]), encoding="utf-8")
    run("synthesize ../sentences.txt --vocabulary words --out ../synthetic")
    small = {"vars.steps": 250, "training.eval_frequency": 50, "vars.width": 24}
    small["components.spancat.model.tok2vec.embed.rows"] = 500
    with patch("es_psych_concepts.cli.train._schedule", lambda steps: small):
        run("train all ../synthetic/notes.jsonl --vocabulary words --out ../trained")
    shutil.copytree("../trained/hybrid", "hybrid")
    run(f"classify train {CLONE}/corpus/diagnosis/notes.csv --label-column label --model svc --out ../classified")
    shutil.copytree(next(Path("../classified").rglob("config.cfg")).parent, "classifier")


def labels():
    Path("gold.txt").write_text(GOLD, encoding="utf-8")
    for name in ("gold.jsonl", "gold.spacy"):
        run(f"gold convert gold.txt --vocabulary words --out {name}")
    run("review export notes.csv --vocabulary words --format xlsx --out review.xlsx")
    book = openpyxl.load_workbook("review.xlsx")
    header, *rows = book["review"].iter_rows(min_row=2)
    rows = [{name.value: cell for name, cell in zip(header, row, strict=True)} for row in rows]
    next(row for row in rows if row["words"].value == "insomnio")["wrong"].value = "x"
    for note_id in ("1", "2"):
        next(row for row in rows if row["note_id"].value == note_id)["reviewed"].value = "yes"
    book.save("review.xlsx")


def results():
    run("extract notes.csv --pipeline hybrid --out results")
    with patch("es_psych_concepts.runs.extract.write_tables", side_effect=KeyboardInterrupt):
        try:
            run("extract notes.csv --pipeline hybrid --out stopped")
        except SystemExit:
            assert Path("stopped/extract.unfinished/checkpoint.sqlite").exists()


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname, member.mtime = 0, 0, "", "", 0
    return member


Path("notes.csv").write_text(NOTES, encoding="utf-8")
for make in (vocabularies, pipelines, labels, results):
    make()
with tarfile.open("../0.1.0.tar.xz", "w:xz") as archive:
    for path in sorted(Path().iterdir()):
        archive.add(path, filter=anonymous)
