import random
from itertools import islice

from es_psych_concepts import build
from es_psych_concepts.core.paths import ASSETS
from es_psych_concepts.gold import GoldNote, parse_markup, to_markup
from es_psych_concepts.vocabulary import load_vocabulary
from es_psych_concepts.workflows.training.lessons import Lesson, endless, lessons_of, rule_examples
from es_psych_concepts.workflows.training.packing import Pair, packed


def test_a_lesson_is_a_sentence_with_the_flags_that_it_shows_by_itself():
    note = (
        "Vive sola. Niega [insomnio](insomnia negated).\nANTECEDENTES FAMILIARES:\n[Tristeza](depressed_mood family)."
    )
    lessons = lessons_of([GoldNote("1", *parse_markup(note))], build("psychiatry"))
    marked = [to_markup(*lesson) for lesson in lessons]
    assert marked[:2] == ["Vive sola", "Niega [insomnio](insomnia negated)"]
    assert marked[-1] == "[Tristeza](depressed_mood)"
    assert [(cue.start, cue.end) for cue in lessons[1].mentions[0].cues] == [(0, 5)]


def test_short_lessons_are_joined_with_their_marks_but_never_to_a_denial():
    denial = Lesson(*parse_markup("sin [x](x negated)"))
    lessons = [denial, *(Lesson(*parse_markup(f"con [{word}]({word})")) for word in "abcdef")]
    drawn = list(islice(endless(lessons, random.Random(0)), 50))
    assert all(each.text[span.start : span.end] == span.label for each in drawn for span in each.mentions)
    assert max(len(each.mentions) for each in drawn) > 2
    assert {each for each in drawn if "sin" in each.text} == {denial}


def test_the_examples_beside_the_rules_are_lessons_too():
    vocabulary = load_vocabulary("psychiatry")
    labels = {span.label for note in rule_examples(vocabulary, ASSETS / "psychiatry") for span in note.spans}
    assert {"insomnia", "suicide_attempt"} <= labels <= vocabulary.concepts.keys()


def test_packing_keeps_every_pair_once_and_leaves_little_padding():
    draw = random.Random(0)
    pairs = [Pair([number] * draw.randint(4, 60), [1] * draw.randint(2, 30)) for number in range(500)]
    rows = [row for batch in packed(pairs, 512, draw) for row in batch]
    assert sorted(pair for row in rows for pair in row) == pairs
    used = [sum(pair.size for pair in row) for row in rows]
    assert sum(-size % 64 for size in used) < 0.05 * sum(used)
