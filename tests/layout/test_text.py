import pytest

from es_psych_concepts.core.decoding import read_text

LONG_LINE = "Durante la entrevista de hoy el paciente cuenta"


@pytest.mark.parametrize(
    "sentences",
    [
        ["Duerme bien.", "Come poco."],
        ["Visto por la Dra. Ruiz. ", "Toma 2.5 mg."],
        ["Sueño: malo\n", "Apetito: bueno"],
        ["Sueño: malo  ", "Apetito: bueno"],
        [f"{LONG_LINE}\nque duerme mal."],
        [f"{LONG_LINE}\n\n", "que duerme mal."],
        ["Síntomas:\n", "- tos\n", "- fiebre"],
        ["TRAIDO POR SU FAMILIA PORQUE DESDE HACE TRES DIAS NO TIENE IDEAS\nCLARAS Y NO QUIERE SALIR"],
        ["HABITOS ALCOHOL SI TABACO SI DROGAS NO\n", "EXAMEN SIN HALLAZGOS"],
        ["MUY " * 40 + "DESPIERTO\n", "TRANQUILO"],
        ["¿Duerme? No. ", "¿Come? ", "No come nada."],
    ],
)
def test_sentences(nlp, sentences):
    doc = nlp("".join(sentences))
    assert [sentence.text.strip() for sentence in doc.sents] == [sentence.strip() for sentence in sentences]


def sections(doc):
    return [(span.label_, span.text) for span in doc.spans["sections"]]


def test_headings_open_sections(nlp):
    doc = nlp("ANTECEDENTES FAMILIARES\nAsma\n\nVino solo.\nExamen mental: tranquilo. Plan: alta.")
    assert sections(doc) == [
        ("family_history", "ANTECEDENTES FAMILIARES\nAsma"),
        ("mental_exam", "Examen mental: tranquilo."),
        ("plan", "Plan: alta."),
    ]


def test_a_part_that_the_caller_marked_is_a_section_and_ends_a_cue(nlp):
    doc = nlp.make_doc("niega insomnio")
    doc.spans["sections"] = [doc.char_span(0, 5, "Motivo"), doc.char_span(6, 14, "antecedentes_familiares")]
    doc = nlp(doc)
    assert sections(doc) == [("motivo", "niega"), ("family_history", "insomnio")]
    assert [cue["rule"] for cue in doc.spans["sc"][0]._.cues] == ["section.family_history"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("text", ["niño", "Ánimo bajo; ¿pérdida de peso? “No”."])
def test_short_spanish_files_are_read_in_every_encoding(tmp_path, text, encoding):
    (tmp_path / "note.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "note.txt") == text
