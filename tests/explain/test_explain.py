import pytest
from click.testing import CliRunner

from es_psych_concepts.cli import main
from es_psych_concepts.workflows.explain import explain


@pytest.mark.parametrize(
    ("text", "concept", "expected"),
    [
        ("Niega insomnio.", None, ['"insomnio" is insomnia', "found by insomnia.", 'negated by "Niega", negated.']),
        ("Antecedentes familiares: insomnio.", None, ["in the section family_history", "family by"]),
        ("Depresión respiratoria.", None, ["is not depressive_symptoms: an exclusion covers it"]),
        ("Niega fiebre pero tiene insomnio.", None, ["affirmed", 'The cue "Niega"', "no mention is in its reach"]),
        (
            "Quiere conciliar con zutanito.",
            "insomnia",
            ["No mention of insomnia", 'has "conciliar"', 'no phrase has "zutanito"'],
        ),
    ],
)
def test_the_account_names_the_cause(nlp, text, concept, expected):
    account = "\n".join(explain(nlp, text, concept))
    assert [words for words in expected if words not in account] == [], account


def test_a_misspelt_concept_gets_a_suggestion():
    result = CliRunner().invoke(main, ["explain", "No duerme", "--concept", "insomia"])
    assert result.exit_code == 1 and "did you mean" in result.output
