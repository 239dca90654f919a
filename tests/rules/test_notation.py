import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.matching.automaton import Automaton
from es_psych_concepts.matching.notation import Notation
from es_psych_concepts.matching.tokenizer import TOKEN
from es_psych_concepts.vocabulary import load_vocabulary

LISTS = {"mood": "triste | de mal humor", "loop": "a @loop"}


def notation():
    return Notation(replace(load_vocabulary("psychiatry"), lists=LISTS))


def matched(phrase, text, **options):
    texts, parser = TOKEN.findall(text), notation()
    matches = Automaton(parser, [(parser.parse(phrase), None)], **options).find(texts, 0, len(texts))
    return [" ".join(texts[match.start : match.end]) for match in matches]


@pytest.mark.parametrize(
    ("phrase", "text", "expected"),
    [
        ("ansioso", "ANSIOSAS, ansioso, ansiar", ["ANSIOSAS", "ansioso"]),
        ("día", "dos dias", ["dias"]),
        ('"llanto"', "llanta, Llanto", ["Llanto"]),
        ('"TEC"', "tec TEC", ["TEC"]),
        ("'si'", "sí Si", ["Si"]),
        ("~dormir", "duerme y dormirse", ["duerme", "dormirse"]),
        ("anhed* | *mente", "anhedónica claramente", ["anhedónica", "claramente"]),
        ("está [muy] @mood", "está triste, está muy de mal humor", ["está triste", "está muy de mal humor"]),
        ("idea ... delirante", "ideas claramente delirantes, ideas no delirantes", ["ideas claramente delirantes"]),
        ("en @year | # kg", "en 12 en 2016 7,5 kg", ["en 2016", "7,5 kg"]),
        ("alucinación ... <visual>", "campo visual, alucinaciones de tipo visual", ["visual"]),
        ("^ no come $", "ya no come, no come carne, no come y", ["no come"]),
    ],
)
def test_notation(phrase, text, expected):
    assert matched(phrase, text) == expected


def test_typos_are_corrected_but_real_words_are_not():
    text = "anciedad insonmio disfonía dsiforia"
    assert matched("ansiedad | insomnio | disforia", text, correct_spelling=True) == [
        "anciedad",
        "insonmio",
        "dsiforia",
    ]


@pytest.mark.parametrize(
    ("phrase", "reason"),
    [
        ("(a | b", "do not pair up"),
        ("a | | b", "nothing between"),
        ("[muy]", "not optional"),
        ("@unknown", "no list @unknown"),
        ("@loop", "holds itself"),
        ("(<a> | b)", "one <mention>"),
        ("a*", "three letters"),
        ("a " * 20_000, "longer than"),
        ("(" * 10 + "a b" + " | c)+" * 10, "written out"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_phrase_says_what_is_wrong(phrase, reason):
    with pytest.raises(UserError, match=reason):
        notation().parse(phrase)


# A phrase over the words a, b and c, with the regular expression that means the same.
PHRASES = st.recursive(
    st.sampled_from("abc").map(lambda letter: (letter, letter)),
    lambda inner: st.one_of(
        st.tuples(inner, inner).map(lambda two: (f"{two[0][0]} {two[1][0]}", two[0][1] + two[1][1])),
        st.tuples(inner, inner).map(lambda two: (f"({two[0][0]} | {two[1][0]})", f"(?:{two[0][1]}|{two[1][1]})")),
        inner.map(lambda one: (f"a [{one[0]}]", f"a(?:{one[1]})?")),
    ),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(PHRASES, PHRASES, PHRASES, st.text("abc", min_size=3, max_size=10))
def test_the_automaton_agrees_with_regular_expressions(before, mention, after, letters):
    parser = notation()
    automaton = Automaton(parser, [(parser.parse(f"[{before[0]}] <{mention[0]}> [{after[0]}]"), None)])
    found = {(m.outer_start, m.start, m.end, m.outer_end) for m in automaton.find(list(letters), 0, len(letters))}

    def stretches(expression):
        edges = range(len(letters) + 1)
        return [(i, j) for i in edges for j in edges[i:] if re.fullmatch(expression, letters[i:j])]

    assert found == {
        (first, start, end, last)
        for start, end in stretches(mention[1])
        for first, touching in stretches(f"(?:{before[1]})?")
        for following, last in stretches(f"(?:{after[1]})?")
        if (touching, following) == (start, end)
    }


def test_a_phrase_may_need_a_word_elsewhere_in_the_text():
    assert matched("tab & @mood", "Triste desde ayer, TAB") == ["TAB"]
    assert matched("tab & @mood", "Losartán TAB") == []
