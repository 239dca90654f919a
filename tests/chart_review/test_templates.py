import random

import pytest

from es_psych_concepts.workflows.chart_review import deciding, exploring, groups, index

LEAFLET = "Folleto 7 del hospital, insomnio."
INDEXED = ("standings", "members", "standing_totals WHERE patients", "wordings WHERE mentions")


def test_a_group_is_ranked_by_the_patients_who_rest_on_it_alone(study):
    common = "Hoy con ansiedad."
    study.add(**{f"x{n}": (f"p{n}", "2024-05-01", f"{common} Ansiedad desde hace {n} días.") for n in range(2, 7)})
    ranked = study.do(groups.ranked, "affirmed", (), 0, 10)
    assert [(each.concept, each.patients, each.alone) for each in ranked] == [("insomnia", 3, 2), ("anxiety", 5, 0)]
    assert study.do(groups.ranked, "affirmed", ["anxiety"], 0, 10) == ranked[1:]


@pytest.mark.parametrize("choice", ["rejected", "confirmed", "negated", "family", "historical"])
def test_the_patients_that_it_would_change_are_those_that_it_changes(study, choice):
    before = study.statuses("insomnia")
    foretold = study.do(groups.decide_group, study.key("n3"), choice, "Inés")
    after = study.statuses("insomnia")
    assert foretold == sum(after.get(patient) != status for patient, status in before.items())
    assert foretold == (0 if choice in ("confirmed", "historical") else 2)


def test_one_decision_covers_future_notes_and_is_undone_as_one(study):
    before = study.statuses("insomnia")
    study.decide("n4", "INSOMNIO", "insomnia", "confirmed")
    study.do(groups.decide_group, study.key("n3"), "rejected", "Inés")
    study.add(n7=("fay", "2024-06-01", f"Bien.\n{LEAFLET}"), n8=("gil", "2024-06-01", "Tiene insomnio."))
    # A decision on the mention itself goes before the template's.
    assert study.statuses("insomnia") == dict.fromkeys(("ana", "cid", "gil"), "affirmed")
    study.write()
    assert study.table("decisions", "note_id", "template")[-1] == ("n7", "1")
    assert [each.patients for each in study.do(groups.ranked, "decided", (), 0, 10)] == [3]

    study.do(groups.undo_template, 1, "Inés")
    assert study.statuses("insomnia") == before | {"fay": "affirmed", "gil": "affirmed"}
    assert study.do(groups.ranked, "decided", (), 0, 10) == []


def test_a_sentence_copied_within_one_patient_is_decided_once_and_can_be_found_again(study):
    study.add(**{f"x{n}": ("fay", f"2024-05-0{n}", "Sigue con ansiedad.") for n in (1, 2)})
    assert study.do(groups.ranked, "affirmed", ["anxiety"], 0, 10) == []
    assert study.do(groups.decide_group, study.key("x1", "anxiety"), "negated", "Inés") == 1
    assert [(each.patients, each.mentions) for each in study.do(groups.ranked, "decided", (), 0, 10)] == [(1, 2)]


def test_a_template_outlives_a_vocabulary_that_reads_it_otherwise(study):
    key = study.key("n3")
    study.do(groups.decide_group, key, "rejected", "Inés")
    study.teach("[insomnia]\ninsomnio\nhospital, insomnio\n[anxiety]\nansiedad\n")
    study.add(n7=("fay", "2024-06-01", LEAFLET))
    study.add(n8=("gil", "2024-06-01", LEAFLET))
    assert study.key("n3") != key
    assert study.statuses("insomnia") == {"ana": "affirmed", "cid": "denied"}


def test_only_the_same_words_in_the_same_context_are_a_group(study):
    alike = ["El 01/02/2024 a las 10:30 dice insomnio.", "el 13/11/2023 a las 9:05  dice INSOMNIO"]
    footer = "El taller de manejo del insomnio se reúne los jueves en el aula grande."
    alike += [f"EVOLUCIÓN\nEstable.\n{footer}", f"Plan: control. {footer}"]
    unlike = [
        *("Insomnio: 1", "Insomnio: 2", "¿Insomnio?\nAjá", "¿Insomnio?\nQué va", "Insomnio\nAjá", "Insomnio\nQué va"),
        *(
            "Temas del taller:\n- Insomnio.",
            "Presenta:\n- Insomnio.",
            "Taller: bien. Insomnio.",
            "Hoy: bien. Insomnio.",
        ),
    ]
    study.add(**{f"x{n}": (f"p{n}", "2024-05-01", text) for n, text in enumerate(alike + unlike)})
    keys = [study.key(f"x{n}") for n in range(len(alike + unlike))]
    assert keys[0] == keys[1] and keys[2] == keys[3] and len(set(keys)) == len(keys) - 2


def test_the_thinnest_evidence_comes_first_and_the_reviewed_last(study):
    copied = {f"x{n}": ("fay", f"2024-05-0{n}", "Sigue con insomnio.") for n in range(1, 5)}
    study.add(**copied)

    def order():
        ranks = study.do(exploring.thinnest_first, ("mentions", "sleep"), "affirmed", exploring.Rank(), 10)
        return [study.query(f"SELECT patient_id FROM notes WHERE note = {each.person}")[0][0] for each in ranks]

    assert order() == ["bea", "cid", "fay", "ana"]
    study.decide("n3", "insomnio", "insomnia", "confirmed")
    assert order() == ["cid", "fay", "ana", "bea"]


def test_the_index_after_any_changes_is_that_of_a_fresh_start_and_agrees_with_the_tables(study):
    generator = random.Random(0)
    study.do(groups.decide_group, study.key("n3"), "negated", "Inés")
    study.add(n6=("eva", "2024-01-14", LEAFLET), n7=("", "2024-01-14", LEAFLET), n8=("ana", "", "Con ansiedad."))
    mentions = study.query("SELECT note_id, text, concept FROM mentions JOIN notes USING (note)")
    for _ in range(25):
        made = study.decide(
            *generator.choice(mentions), generator.choice(["rejected", "confirmed", "family", "negated"])
        )
        if generator.random() < 0.3:
            study.do(deciding.undo, made, "Inés")
    study.add(n7=("bea", "2024-01-14", LEAFLET))
    kept = [study.query(f"SELECT * FROM {table}") for table in INDEXED]

    def start_afresh(cohort):
        with cohort.transaction():
            cohort.drop_index()
        index.update_index(cohort)

    study.do(start_afresh)
    assert [study.query(f"SELECT * FROM {table}") for table in INDEXED] == kept
    totals = study.do(exploring.totals)
    counts = study.do(lambda cohort: cohort.status_counts())
    assert counts and all(totals["mentions", concept][status] == count for (concept, status), count in counts.items())
