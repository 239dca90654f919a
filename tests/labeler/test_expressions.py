import pytest

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.pipes.labeler import expressions


def found(nlp, text):
    doc = nlp(text)
    return [(span.label_, span.text) for span in doc.spans["labeler"]]


@pytest.mark.parametrize(
    ("lines", "text", "expected"),
    [
        (["[fever]", "pyrexia"], "PYREXIA, apyrexial", [("fever", "PYREXIA")]),
        (["[fever]", "état fébrile"], "Etat\u00a0  fe\u0301brile", [("fever", "Etat\u00a0  fe\u0301brile")]),
        (["[fever]", "high temp"], "It was high. Temp normal.", []),
        (["[fever]", "(?-i:FUO)"], "fuo or FUO", [("fever", "FUO")]),
        (["[fever]", "p(?:yrexia){e<=1}"], "pyrexya", [("fever", "pyrexya")]),
        (["[fever]", "fevers?", "! hay fever"], "Hay fever; fevers", [("fever", "fevers")]),
        (["[fever]", r"oral <<temp>> 3[89]"], "temp 39, oral temp 36, oral Temp 39", [("fever", "Temp")]),
        (["[fever]", "hot|", "[pain]", "x*"], "cold", []),
        (["@hurt = aches", "|hurts", "[pain]", "it @hurt"], "It hurts", [("pain", "It hurts")]),
        (["[pain]", "pain", "[chest_pain]", "chest pain"], "chest pain", [("chest_pain", "chest pain")]),
        (
            ["@a = hot", "@b = sore", "[fever] word=a", "[pain] word=b", "feels <<@word>>"],
            "Feels sore, looks hot, feels hot.",
            [("pain", "sore"), ("fever", "hot")],
        ),
    ],
)
def test_patterns(pipeline, lines, text, expected):
    assert found(pipeline(*lines, tfidf="off"), text) == expected


def test_mentions_get_their_status_and_their_rule(pipeline):
    doc = pipeline("[fever]", "pyrexia")("Denies pyrexia.")
    (span,) = doc.spans["sc"]
    assert span._.is_negated and span.id_.startswith("fever.") and doc.cats["fever"] == 0


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("pyrexi(a", "is broken"),
        ("@nothing", "no list"),
        ("a <<b>> <<c>>", "one <<mention>>"),
        ("(?:a{9999}){9999}", "repeats"),
        ("(" * 5000 + "a" + ")" * 5000, "nests too deep"),
        ("a" * 20_001, "longer than"),
        ("@loop", "holds itself"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_pattern_is_named(pipeline, line, reason):
    with pytest.raises(UserError) as error:
        pipeline("@loop = a@loop", "[fever]", line)("text")
    assert f"regex.txt, line 3: the pattern '{line[:50]}" in str(error.value) and reason in str(error.value)


@pytest.mark.parametrize("line", ["(?:a|aa)+b", "<<secret>> (?:a|aa)+b"])
def test_a_slow_pattern_is_named_without_the_note(pipeline, monkeypatch, line):
    monkeypatch.setattr(expressions, "SECONDS", 0.05)
    with pytest.raises(UserError, match="line 3: the pattern .* took over") as error:
        pipeline("[fever]", "pyrexia", line)(f"secret {'a' * 80} b")
    assert "aaa" not in str(error.value)


def test_an_unknown_concept_is_named(pipeline):
    with pytest.raises(UserError, match="line 1: 'cough' is not in concepts.tsv"):
        pipeline("[cough]", "cough")("text")
