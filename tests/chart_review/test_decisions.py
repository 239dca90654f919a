import pytest

from es_psych_concepts.workflows.chart_review import deciding, history
from es_psych_concepts.workflows.cohort.removing import remove

LEAFLET = "Folleto 7 del hospital, insomnio."


def troubles(study):
    return [(each.words, each.trouble) for each in study.do(history.latest, True, 10**9, 10)]


def test_decisions_reach_every_table_and_are_marked(study):
    study.write(period="year", omop=True)
    columns = {name: list(study.table(name)[0]) for name in ("mentions", "notes", "patients", "patients_wide")}
    study.decide("n3", "insomnio", "insomnia", "rejected")
    study.decide("n1", "ansiedad", "anxiety", "uncertain")
    study.decide("n5", "ansiedad", "anxiety", "confirmed")
    study.do(deciding.add, study.place("n3", " angustiada", "anxiety"), "affirmed", "Inés")
    study.write(period="year", omop=True)

    marked = [row for row in study.table("mentions", "note_id", "text", "uncertain", "review") if row[-1]]
    assert marked == [("n1", "ansiedad", "1", "changed"), ("n3", "angustiada", "0", "added")] + [
        ("n5", "ansiedad", "0", "confirmed")
    ]
    assert ("n3", "0", "0", "1") in study.table("notes", "note_id", "insomnia", "sleep", "anxiety")
    assert ("bea", "not_mentioned", "affirmed") in study.table("patients_wide", "patient_id", "sleep", "anxiety")
    for table in ("patients", "periods"):
        rows = study.table(table, "patient_id", "concept", "status", "reviewed")
        assert {("ana", "anxiety", "other", "1"), ("ana", "insomnia", "affirmed", "0")} <= set(rows)
    assert [note for note, mark in study.table("details", "note_id", "reviewed") if mark == "1"] == ["n1", "n3", "n5"]
    terms = dict(study.table("note_nlp", "lexical_variant", "term_modifiers"))
    assert terms["angustiada"].endswith(";review=added")
    first = study.table("decisions")[0]
    assert [first[each] for each in ("note_id", "verdict", "reviewer")] == ["n3", "rejected", "Inés"]
    assert first["decided_at"] and "insomnio" not in first.values()
    added = {name: list(study.table(name)[0])[len(old) :] for name, old in columns.items()}
    assert added == {"mentions": ["review"], "notes": [], "patients": ["reviewed"], "patients_wide": []}
    assert not any("component" in text for (text,) in study.table("dictionary", "description_en"))


def test_medications_scales_and_diagnoses_are_decided_too(study):
    study.decide("n1", "sertralina", "sertraline", "past", "medications")
    ((start, end),) = study.query("SELECT start, end FROM scales")
    study.do(deciding.decide, study.place("n1", "14", "phq9", "scales")._replace(start=start, end=end), "rejected", "I")
    study.decide("n5", "trastorno bipolar", "bipolar", "family", "diagnoses")
    study.do(deciding.add, study.place("n6", "control", "lithium", "medications"), "taking", "Inés")
    study.write()
    assert study.table("medications", "atc", "action", "review") == [
        ("N06AB06", "past", "changed"),
        ("N05AN01", "taking", "added"),
    ]
    assert study.table("patient_medications", "patient_id", "history_only", "reviewed") == [
        ("ana", "1", "1"),
        ("eva", "0", "1"),
    ]
    assert study.table("scales") == []
    assert study.table("diagnoses", "family", "main", "review") == [("1", "0", "changed")]
    assert ("n5", "") in study.table("details", "note_id", "diagnosis")


def test_undoing_brings_back_the_decision_before(study):
    first = study.decide("n5", "ansiedad", "anxiety", "negated")
    second = study.decide("n5", "ansiedad", "anxiety", "rejected")
    assert "dan" not in study.statuses("anxiety")
    study.do(deciding.undo, second, "Luis")
    assert study.statuses("anxiety")["dan"] == "denied"
    study.do(deciding.undo, first, "Luis")
    assert study.statuses("anxiety")["dan"] == "affirmed"
    assert study.query("SELECT reviewer, undone_by FROM decisions") == [("Inés", "Luis")] * 2


def test_decisions_outlive_another_vocabulary(study):
    study.decide("n3", "insomnio", "insomnia", "rejected")
    study.decide("n5", "ansiedad", "anxiety", "confirmed")
    # The rejected words are now a longer span of a narrower concept, and the confirmed ones are not found at all.
    study.teach(
        "[early]\nhospital, insomnio\n[anxiety]\nnervios\n",
        "id\tparent\ninsomnia\t\nearly\tinsomnia\nanxiety\t\n",
    )
    study.add()
    assert study.statuses("insomnia") == {"ana": "affirmed", "cid": "affirmed"}
    assert study.statuses("anxiety") == {"dan": "affirmed"}

    study.teach("[insomnia]\ninsomnio\n", "id\tparent\ninsomnia\t\n")
    study.add()
    assert troubles(study) == [("ansiedad", "unknown")] and study.statuses("anxiety") == {}
    study.teach()
    study.add()
    assert troubles(study) == [] and "bea" not in study.statuses("insomnia")


def test_decisions_outlive_an_upgrade(study, monkeypatch):
    study.decide("n3", "insomnio", "insomnia", "rejected")
    monkeypatch.setattr("es_psych_concepts.workflows.extract.identity.__version__", "9.0.0")
    study.add()
    assert "All findings are made anew" in study.said[0]
    assert "bea" not in study.statuses("insomnia")


def test_a_decision_whose_note_changed_is_shown_and_counts_only_if_its_passage_is_still_there(study):
    old = study.place("n5", "ansiedad", "anxiety")
    moved = study.decide("n3", "insomnio", "insomnia", "rejected")
    study.decide("n5", "ansiedad", "anxiety", "rejected")
    study.add(
        n3=("bea", "2024-01-11", f"Nota firmada. Duerme con la luz encendida, muy angustiada.\n{LEAFLET}"),
        n5=("dan", "2024-01-13", "Tuvo ansiedad grave."),
    )
    assert troubles(study) == [("ansiedad", "lost"), ("insomnio", "moved")]
    assert "bea" not in study.statuses("insomnia") and study.statuses("anxiety")["dan"] == "affirmed"
    assert "has changed: 2." in study.said[-1] and "has changed: 2." in study.write()["notices"][0]
    with pytest.raises(deciding.Refused):
        study.do(deciding.decide, old, "confirmed", "Inés")

    study.do(deciding.keep, moved)
    study.add(n7=("bea", "2024-03-01", "Sin cambios."))
    assert troubles(study) == [("ansiedad", "lost")] and "bea" not in study.statuses("insomnia")


def test_a_withdrawn_patient_takes_their_decisions_along(study):
    study.do(deciding.add, study.place("n3", "angustiada", "anxiety"), "affirmed", "Inés")
    study.decide("n5", "ansiedad", "anxiety", "rejected")
    (left := study.folder / "study.sqlite-temporary" / "upload-1").mkdir(parents=True)
    remove(study.path, ["bea"])
    assert b"angustiada" not in study.path.read_bytes() and not left.exists()
    assert study.query("SELECT label, verdict FROM decisions") == [("anxiety", "rejected")]
    assert "dan" not in study.statuses("anxiety")


@pytest.mark.parametrize("change", [{"end": 10**6}, {"start": -1}, {"label": "nothing"}, {"kind": "notes"}])
def test_what_cannot_be_a_finding_is_refused(study, change):
    with pytest.raises(deciding.Refused):
        study.do(deciding.add, study.place("n6", "control", "anxiety")._replace(**change), "affirmed", "Inés")
    assert study.query("SELECT * FROM decisions") == []
