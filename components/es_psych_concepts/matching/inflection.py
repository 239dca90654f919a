"""The forms of a word, from the tables in a language's grammar.json."""

from es_psych_concepts.vocabulary import Grammar

from .notation import INFLECTED, VERB

_SHORTEST_INFLECTED = 4
_NO_ENDING = "-"


def forms(key: str, grammar: Grammar) -> list[str]:
    """The words that a key stands for, with their accents."""
    kind, word = key[0], key[1:]
    if kind == VERB:
        return _conjugate(word, grammar)
    if kind == INFLECTED and len(word) >= _SHORTEST_INFLECTED and word.isalpha():
        return [word, *_with_endings(word, grammar.inflections)]
    return [word, *grammar.short_words.get(word, ())] if kind == INFLECTED else [word]


def _split_ending(word: str, table: dict[str, list[str]]) -> tuple[str, list[str]]:
    """The stem, and the endings that the table gives for the longest of its keys that the word ends in."""
    for cut in range(max(0, len(word) - 4), len(word) + 1):
        if word[cut:] in table:
            return word[:cut], ["" if ending == _NO_ENDING else ending for ending in table[word[cut:]]]
    return word, []


def _with_endings(word: str, table: dict[str, list[str]]) -> list[str]:
    stem, endings = _split_ending(word, table)
    return [stem + ending for ending in endings]


def _conjugate(verb: str, grammar: Grammar) -> list[str]:
    if verb in grammar.verb_forms:
        plain = [verb, *grammar.verb_forms[verb]]
    else:
        stem, endings = _split_ending(verb, grammar.conjugations)
        # Every stem takes every ending. The surplus is not words, so it matches nothing.
        plain = [verb, *(each + ending for each in (stem, *grammar.verb_stems.get(verb, ())) for ending in endings)]
        plain += [respelled for form in plain for respelled in _respelled(stem, form)]
    return plain + [joined for form in plain for joined in _with_endings(form, grammar.clitics)]


def _respelled(stem: str, form: str) -> list[str]:
    """Spanish keeps a stem's sound by changing its last letter: ahorcar, ahorqué; padecer, padezco."""
    ending = form[len(stem) :]
    if not form.startswith(stem) or not ending:
        return []
    changes = {"c": "qu", "g": "gu", "z": "c"} if ending[0] in "eé" else {"c": "zc", "g": "j"}
    return [stem[:-1] + changes[stem[-1]] + ending] if ending[0] in "eéao" and stem[-1:] in changes else []
