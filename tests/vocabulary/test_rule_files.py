import pytest

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.vocabulary.rule_files import EXPRESSIONS, read_groups, read_lines, rules_in


def rules(text, **options):
    return [(header.name, line.text) for header, line in rules_in(read_groups("a.txt", text, {}, **options))]


def test_a_rule_belongs_to_the_header_above_it():
    assert rules("[one]\na\nb\n\n[two]\nc") == [("one", "a"), ("one", "b"), ("two", "c")]


def test_comments_spacing_and_line_endings_do_not_matter():
    assert rules("// top\r\n  [one]  // why\r\n\r\n a \t b // note\r\n") == [("one", "a b")]


def test_a_bar_continues_the_line_above_and_keeps_its_place():
    (line,) = read_lines("a.txt", "\na\n// between\n  | b")
    assert (line.place, line.text) == ("a.txt, line 2", "a | b")


def test_examples_belong_to_the_rule_above_and_are_kept_as_written():
    first, second = read_lines("a.txt", "a\n  | b\n  > x  // y\n> z\nc")
    assert first.examples == [("a.txt, line 3", "x  // y"), ("a.txt, line 4", "z")]
    assert second.examples == []


def test_a_phrase_that_opens_with_an_optional_word_is_no_header():
    assert rules("[one]\n[muy] triste\n[a | b]") == [("one", "[muy] triste"), ("one", "[a | b]")]


def test_headers_in_a_row_share_their_rules_and_keep_their_settings():
    (group,) = read_groups("a.txt", "[one weak only=a,b]\n[two]\nc", {})
    assert [header[1:] for header in group.headers] == [("one", {"weak": "", "only": "a,b"}), ("two", {})]


def test_lists_are_gathered_across_files_and_may_be_repeated_unchanged():
    lists = {"old": "x"}
    groups = read_groups("a.txt", "@old = x\n[one]\n@new = a\n | b\n@new c", lists)
    assert lists == {"old": "x", "new": "a | b"}
    assert [line.text for line in groups[0].rules] == ["@new c"]


def test_a_regular_expression_is_taken_as_it_stands():
    found = rules("// top\n[one] case=yes\na  b//c\n|d\n> e\n[a-z]", syntax=EXPRESSIONS)
    assert found == [("one", "a  b//c|d"), ("one", "> e"), ("one", "[a-z]")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\ninsomnio", "line 2: a rule must stand under a"),
        ("[one]\n  > Insomnio.", "line 2: an example must stand under the rule"),
        ("[one]\n@a = b\n  > Insomnio.", "line 3: an example must stand under the rule"),
        ("@a = b\n@a = c", "line 2: the list @a is defined twice"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, message):
    with pytest.raises(UserError, match=f"a.txt, {message}"):
        rules(text)
