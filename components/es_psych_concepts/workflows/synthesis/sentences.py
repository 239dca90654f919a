"""Labelled sentences: their files, their checks, and a varied sample of them."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path

from es_psych_concepts.core.decoding import read_text
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.mention import Mention
from es_psych_concepts.gold import read_gold, to_markup
from es_psych_concepts.matching.quotes import Quotes
from es_psych_concepts.matching.tokenizer import TOKEN
from es_psych_concepts.vocabulary import Vocabulary

MAX_WORDS = 80
# A file's first line says that no patient's words are in it. Its name says that the rules must not label it.
MODEL_WRITTEN = "// model-written"
LOOKALIKES = "lookalikes"


@dataclass(frozen=True)
class Sentence:
    text: str
    spans: tuple[Mention, ...] = ()
    is_lookalike: bool = False
    is_model_written: bool = True


def read_sentences(paths: Iterable[Path], vocabulary: Vocabulary) -> Iterator[Sentence]:
    """From marked-up files with a sentence on each line, or folders of them."""
    for path in paths:
        files = sorted(path.glob("*.txt")) if path.is_dir() else [path]
        if not files or files[0].suffix.lower() != ".txt":
            raise UserError(f"{path} is no .txt file of sentences, and no folder that holds one.")
        for file in files:
            is_model_written = read_text(file).startswith(MODEL_WRITTEN)
            for note in read_gold(file, vocabulary, may_be_unmarked=True):
                yield Sentence(note.text, note.spans, file.name.lower().startswith(LOOKALIKES), is_model_written)


def write_sentences(sentences: Iterable[Sentence], path: Path) -> None:
    lines = [MODEL_WRITTEN, *(to_markup(sentence.text, sentence.spans) for sentence in sentences), ""]
    path.write_text("\n".join(lines), encoding="utf-8", newline="\n")


def checked(sentences: Iterable[Sentence], dropped: Counter[str]) -> list[Sentence]:
    """Those of a sentence's length that hold their phrases as whole words, each once. `dropped` counts the others."""
    kept: dict[str, Sentence] = {}
    for sentence in sentences:
        key, quotes = _key(sentence.text), Quotes(sentence.text)
        if not 0 < len(key.split()) <= MAX_WORDS:
            dropped["empty or too long"] += 1
        elif not all(_stands_in(span, sentence.text, quotes) for span in sentence.spans):
            dropped["without its phrase"] += 1
        elif key in kept:
            dropped["duplicate"] += 1
        else:
            kept[key] = sentence
    return list(kept.values())


def _stands_in(span: Mention, text: str, quotes: Quotes) -> bool:
    return any(span.start <= start and end <= span.end for start, end in quotes.find(text[span.start : span.end]))


def _key(text: str) -> str:
    return " ".join(word for word in TOKEN.findall(fold(text)) if word[0].isalnum())


def diverse_sample(sentences: Sequence[Sentence], size: int | None, seed: int) -> list[Sentence]:
    """Concepts take turns, and within a concept its wordings do. Sentences without mentions keep their share."""
    shuffled = random.Random(seed).sample(sentences, len(sentences))
    plain = [sentence for sentence in shuffled if not sentence.spans]
    by_concept: dict[str, dict[str, list[Sentence]]] = defaultdict(lambda: defaultdict(list))
    for sentence in shuffled:
        for span in sentence.spans[:1]:
            by_concept[span.label][_key(sentence.text[span.start : span.end])].append(sentence)
    size = min(size or len(sentences), len(sentences))
    plain = plain[: len(plain) * size // max(1, len(sentences))]
    return plain + list(islice(_in_turns(_in_turns(each.values()) for each in by_concept.values()), size - len(plain)))


def _in_turns(groups: Iterable[Iterable[Sentence]]) -> Iterator[Sentence]:
    return filter(None, chain.from_iterable(zip_longest(*groups)))
