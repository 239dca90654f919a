"""Fit the model that restores punctuation, on the project's own notes with theirs removed."""

import random
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from es_psych_concepts.core.extras import require
from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.paths import ASSETS, CORPUS
from es_psych_concepts.gold import parse_markup, read_markup
from es_psych_concepts.matching.tokenizer import TOKEN
from es_psych_concepts.pipes.layout.punctuation import features, weights_path
from es_psych_concepts.vocabulary.folder import rule_files, rules_of

NO_MARK, COMMA, FULL_STOP = range(3)
_MARKS = {",": COMMA, ":": COMMA, ";": FULL_STOP, ".": FULL_STOP}
# Writers who leave most marks out still set a few.
_KEPT_SHARE = 0.1
_SENTENCES_IN_A_ROW = 4
_MAX_WORDS_PER_MARK = 16
_MIN_COUNT = 2
_MIN_WEIGHT = 0.15


def passages(chance: random.Random) -> Iterator[str]:
    """Punctuated lines of the notes; and lone sentences, shuffled and strung together."""
    notes = [note for folder in ("notes", "hospitals", "prose") for note in read_markup(CORPUS / folder)]
    for line in (line for note in notes for line in note.text.splitlines()):
        if (
            line.endswith(".")
            and "\t" not in line
            and len(line.split()) < _MAX_WORDS_PER_MARK * len(re.findall("[.,;:]", line))
        ):
            yield line
    sentences = [note.text for note in read_markup(CORPUS / "synthetic")]
    for path in rule_files(ASSETS / "languages" / "es") + rule_files(ASSETS / "psychiatry"):
        sentences += [parse_markup(each.marked_up)[0] for _, line in rules_of(path, {}) for each in line.examples]
    sentences = [sentence for sentence in sentences if sentence.endswith(".") and not re.search(r"[\\:?]", sentence)]
    chance.shuffle(sentences)
    for first in range(0, len(sentences), _SENTENCES_IN_A_ROW):
        yield " ".join(sentences[first : first + _SENTENCES_IN_A_ROW])


def gaps(texts: Iterable[str], chance: random.Random) -> Iterator[tuple[list[str], int]]:
    """The features of each gap between two words, and the mark that stood there."""
    for text in texts:
        words: list[str] = []
        marks = {}
        for token in TOKEN.findall(fold(text)):
            if token in _MARKS and chance.random() > _KEPT_SHARE:
                marks[len(words)] = _MARKS[token]
            else:
                words.append(token)
        for position in range(1, len(words)):
            if words[position - 1][0].isalnum() and words[position][0].isalnum():
                near = max(0, position - 3)
                yield features(words[near : position + 3], position - near), marks.get(position, NO_MARK)


def fit(examples: list[tuple[list[str], int]]) -> dict[str, Any]:
    """For each feature that matters, what it adds to the log odds of a comma and of a full stop."""
    text, linear = (require(f"sklearn.{name}", "classifier") for name in ("feature_extraction.text", "linear_model"))
    counter = text.CountVectorizer(analyzer=list, min_df=_MIN_COUNT)
    table, marks = counter.fit_transform(names for names, _ in examples), [mark for _, mark in examples]
    first = linear.LogisticRegression(C=0.5, max_iter=200).fit(table, marks)
    kept = abs(first.coef_[1:] - first.coef_[0]).max(axis=0) > _MIN_WEIGHT
    model = linear.LogisticRegression(C=0.5, max_iter=200).fit(table[:, kept], marks)
    weights = dict(zip(counter.get_feature_names_out()[kept], (model.coef_[1:] - model.coef_[0]).T, strict=True))
    return weights | {"bias": weights.get("bias", 0) + model.intercept_[1:] - model.intercept_[0]}


def main() -> None:
    chance = random.Random(0)
    examples = list(gaps(passages(chance), chance))
    rows = [f"{name}\t{comma:.2f}\t{stop:.2f}\n" for name, (comma, stop) in sorted(fit(examples).items())]
    weights_path("es").write_text("feature\tcomma\tfull_stop\n" + "".join(rows), encoding="utf-8", newline="\n")
    print(f"Fitted {len(rows):,} weights on {len(examples):,} gaps between words.", file=sys.stderr)


if __name__ == "__main__":
    main()
