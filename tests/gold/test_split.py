from collections import Counter

import pytest
from click.testing import CliRunner

from es_psych_concepts.cli import main
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import Mention
from es_psych_concepts.core.paths import CORPUS
from es_psych_concepts.gold import GoldNote, read_gold
from es_psych_concepts.gold.split import split_gold
from es_psych_concepts.vocabulary import load_vocabulary

VOCABULARY = load_vocabulary("psychiatry")


def notes_with(*patients_and_labels):
    return [GoldNote(str(n), "x", (Mention(0, 1, label),), p) for n, (p, label) in enumerate(patients_and_labels)]


def test_the_corpus_is_split_by_patient_with_each_concepts_shares(tmp_path):
    result = CliRunner().invoke(main, ["gold", "split", str(CORPUS / "notes"), "--out", str(tmp_path)])
    assert result.exit_code == 0, result.output
    parts = {name: read_gold(tmp_path / f"{name}.spacy") for name in ("train", "dev", "test")}
    assert parts["test"] == read_gold(tmp_path / "test.jsonl")
    notes = read_gold(CORPUS / "notes")
    assert sorted(note.id for part in parts.values() for note in part) == sorted(note.id for note in notes)
    sides = Counter(patient for part in parts.values() for patient in {note.patient_id for note in part})
    assert set(sides.values()) == {1}

    total, in_test = (
        Counter(concept for note in some for concept in note.concepts(VOCABULARY, "mentioned"))
        for some in (notes, parts["test"])
    )
    assert len(total) > 100
    assert [c for c, count in total.items() if count > 1 and not 0.2 <= in_test[c] / count <= 0.5] == []


def test_the_seed_decides_the_split():
    notes = notes_with(*((f"p{n // 2}", "insomnia") for n in range(60)))
    first, again, other = (split_gold(notes, VOCABULARY, seed=seed).parts for seed in (1, 1, 2))
    assert first == again != other


def test_concepts_that_cannot_be_shared_are_named():
    lopsided = [("a", "guilt")] * 9 + [("b", "guilt"), ("c", "apathy")]
    result = split_gold(notes_with(*lopsided, *((f"p{n}", "anxiety") for n in range(20))), VOCABULARY)
    assert (result.too_rare, result.unmet) == (["apathy"], ["guilt"])


def test_too_few_patients_are_refused():
    with pytest.raises(UserError, match="at least 3 patients"):
        split_gold(notes_with(("a", "guilt"), ("a", "guilt"), ("b", "guilt")), VOCABULARY)
