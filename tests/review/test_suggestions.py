from pathlib import Path

from es_psych_concepts.evaluation.mistakes import mistakes
from es_psych_concepts.evaluation.predictions import predict
from es_psych_concepts.gold import read_gold
from es_psych_concepts.io.readers import read_table
from es_psych_concepts.io.spreadsheets.reading import read_spreadsheet
from es_psych_concepts.pipelines import open_pipeline, use_vocabulary

GOLD = """\
Tiene [depresión](depressed_mood). Tuvo una depresión respiratoria.
Lesión del nervio radial. Pinzamiento de un nervio.
Anda con [Desazón](anxiety), mucha [desazón](anxiety). Tiene [TAG](anxiety) y [sueño (+/-)](sleep_disturbance).
Usa sombras de ojos. Dibuja sombras.
Se siente [mal](depressed_mood). Come mal y oye mal.
"""


def test_suggested_rows_are_a_vocabulary_that_mends_the_errors(run, vocabulary):
    Path("gold.txt").write_text(GOLD, encoding="utf-8")
    run("suggest gold.txt --out rows.xlsx")
    assert [(row["phrase"], row["kind"], row["enabled"], row["mends"]) for row in read_table(Path("rows.xlsx"))] == [
        ("desazón", "mention", "yes", "2"),
        ("nervio", "mention", "no", "2"),
        ("sombras", "exclusion", "yes", "2"),
        ('"TAG"', "mention", "yes", "1"),
        ("depresión respiratoria", "exclusion", "yes", "1"),
        ('sueño "(" "+" "/" "-" ")"', "mention", "yes", "1"),
    ]
    nlp, gold = open_pipeline(), read_gold(Path("gold.txt"))
    use_vocabulary(nlp, read_spreadsheet(Path("rows.xlsx"), vocabulary))
    assert [mistake.context[1] for mistake in mistakes(gold, predict(nlp, gold), vocabulary)] == ["mal"]


def test_each_row_is_tried_on_the_notes_that_nobody_labelled(run, vocabulary):
    Path("gold.txt").write_text(GOLD + "Con [agobio](anxiety).", encoding="utf-8")
    others = [
        "Siente desazones por la noche.",
        "Toca un nervio.",
        "Ve sombras. Hay sombras.",
        *["Agobio laboral."] * 10,
    ]
    Path("others.csv").write_text("\n".join(["text", *others]), encoding="utf-8")
    assert "tried on 13 other notes" in run("suggest gold.txt others.csv --out rows.csv")
    hits = {row["phrase"]: (row["new_hits"], row["examples"]) for row in read_table(Path("rows.csv"))}
    assert hits["desazón"] == ("1", "Siente [desazones] por la noche.") and "agobio" not in hits
    assert [hits[phrase][0] for phrase in ("nervio", "sombras", "depresión respiratoria")] == ["1", "2", "0"]
    assert read_spreadsheet(Path("rows.csv"), vocabulary).phrases != vocabulary.phrases


def test_a_word_that_the_vocabulary_takes_only_beside_others_is_not_suggested(run):
    marked = "El [intento](suicide_attempt). Hubo [un intento](suicide_attempt) y de [noctambuleo](insomnia)."
    Path("gold.txt").write_text(marked, encoding="utf-8")
    run("suggest gold.txt --out rows.csv", vocabulary=None)
    assert [row["phrase"] for row in read_table(Path("rows.csv"))] == ["noctambuleo"]
