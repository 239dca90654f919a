"""Labels written into the text: `Niega [alucinaciones](hallucinations negated).` Overlapping mentions nest."""

import re
from collections.abc import Iterable
from pathlib import Path

from es_psych_concepts.core.decoding import read_text
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import FLAGS, Mention

from .model import GoldNote

# The brackets of a tick box, as in [x] and [ ], are text.
_BRACKET = re.compile(r"\[(?![ xX+-]?\](?!\([^()]))|\]\( *([^()\s][^()]*)\)")
_NOTE_HEADER = re.compile(r"^===[^\S\n]*(\S.*)$", re.MULTILINE)


def parse_markup(marked: str) -> tuple[str, tuple[Mention, ...]]:
    """The plain text and its spans."""
    text, read, opened, spans = "", 0, [], []
    for bracket in _BRACKET.finditer(marked):
        text, read = text + marked[read : bracket.start()], bracket.end()
        if bracket[1] is None:
            opened.append(len(text))
            continue
        if not opened:
            raise UserError("A mention closes that was never opened.")
        label, *rest = bracket[1].split()
        values = [_value(word.removeprefix("value=")) for word in rest if word.startswith("value=")]
        flags = tuple(flag for flag in FLAGS if flag in rest)
        if len(flags) + len(values) != len(rest):
            raise UserError(f"A mention of {label} has a flag that is none of {', '.join(FLAGS)}.")
        spans.append(Mention(opened.pop(), len(text), label, flags, values[0] if values else None))
    if opened:
        raise UserError("A mention opens and is never closed.")
    return text + marked[read:], tuple(sorted(spans, key=lambda span: (span.start, span.end)))


def _value(text: str) -> float | str:
    return float(text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else text


def to_markup(text: str, spans: Iterable[Mention]) -> str:
    """For showing spans to a person. Spans that cross without nesting do not parse back."""
    marks: dict[int, list[str]] = {}
    for span in sorted(spans, key=lambda span: span.end - span.start):
        marks.setdefault(span.start, []).append("[")
        closers = marks.setdefault(span.end, [])
        closers.insert(len(closers) - closers.count("["), f"]({' '.join((span.label, *span.flags))})")
    return "".join("".join(marks.get(i, ())) + text[i : i + 1] for i in range(len(text) + 1))


def read_markup(path: Path) -> list[GoldNote]:
    """The notes of a file, or of a folder's .txt files.

    A note runs from a line `=== id key=value` to the next. In a file without such lines, each line is a note.
    """
    if path.is_dir():
        return [note for file in sorted(path.glob("*.txt")) for note in read_markup(file)]
    content = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    preamble, *pieces = _NOTE_HEADER.split(content)
    if pieces and any("](" in line and not line.startswith("//") for line in preamble.splitlines()):
        raise UserError(f"{path} has a labelled note above its first line `=== id`. Give it such a line too.")
    lines = [(f"{path.stem}-{number}", line) for number, line in enumerate(content.splitlines(), 1)]
    entries = (
        zip(pieces[::2], pieces[1::2], strict=True)
        if pieces
        else [(header, line) for header, line in lines if line.strip() and not line.startswith("//")]
    )
    notes = []
    for header, marked in entries:
        note_id, *pairs = header.split()
        meta = {key: value for key, _, value in (pair.partition("=") for pair in pairs)}
        try:
            notes.append(GoldNote(note_id, *parse_markup(marked.strip()), meta.pop("patient", None), {**meta}))
        except UserError as error:
            raise UserError(f"{path}, {note_id}: {error}") from None
    return notes
