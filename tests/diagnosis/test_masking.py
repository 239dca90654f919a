import pytest

from es_psych_concepts.pipes.diagnosis.classifier.masking import masked
from es_psych_concepts.pipes.diagnosis.classifier.terms import Terms
from es_psych_concepts.vocabulary import load_vocabulary


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Refiere ansiedad. JC: trastorno adaptativo con ansiedad. Alta.", "Refiere ansiedad. Alta."),
        ("Paciente con TAG (F41.1). Su TAG empeora.", "Paciente con ( ). Su empeora."),
        ("Se descarta trastorno de pánico. Madre con esquizofrenia.", "Se descarta . Madre con ."),
        ("Le diagnosticaron depresión en mayo.", "Le diagnosticaron en mayo."),
        ("Tos seca.\nDIAGNÓSTICO\nCoqueluche grave.\nSe aísla.", "Tos seca. Se aísla."),
        ("Tos seca. Dx: 1. Coqueluche. Se aísla.", "Tos seca. Se aísla."),
        ("Tos seca.\nDx:\n1. Coqueluche\nPlan: se aísla.", "Tos seca. Plan: se aísla."),
        ("Llora. Dx:\n1. HTA\n2. Reacción al estrés\n3) Duelo\nVuelve a casa.", "Llora. Vuelve a casa."),
        ("Llora. Dx: 1. Mareo. 2. Estrés. Vuelve a casa.", "Llora. Vuelve a casa."),
        ("Llora. JC:\n- Mareo.\n- Estrés laboral.\nTratamiento: reposo", "Llora. Tratamiento: reposo"),
        ("Tiene un trastorno adaptativo de predominio ansioso y llora.", "Tiene un y llora."),
        ("Impresiona de ansiedad adaptativa.", "Impresiona de ."),
    ],
)
def test_diagnoses_go_and_symptoms_stay(diagnosis, text, expected):
    assert masked(diagnosis(text)) == expected


def test_no_example_note_names_its_label_once_masked(diagnosis, examples):
    text = " ".join(masked(diagnosis(row["text"])) for row in examples).lower()
    assert [
        word for word in ("adaptativ", "adaptaci", "generalizada", "agorafobia", "f41", "f43") if word in text
    ] == []


def test_terms_are_unaccented_lemmas_without_stop_words():
    terms = Terms(load_vocabulary("diagnosis"))
    assert terms("Toma clozapina") == "toma clozapina"
    assert terms("La PACIENTE no duerme, y tiene 3 síntomas de sueño.") == "paciente no dormir tener sintoma sueño"
