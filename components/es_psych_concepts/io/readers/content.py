"""From what a cell or file holds to a note's text, and whether that text can be judged."""

import html
import re
from collections.abc import Iterable

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.pipelines import MAX_NOTE_LENGTH

from .model import Note, Part
from .oracle import parse_oracle
from .oracle_text import render
from .oracle_tree import from_xhtml

# A note's text in pieces, each with its title, which may be empty.
Pieces = list[tuple[str, str]]

_ORACLE = re.compile(r"\s*[<{\[].*?(?:ddsection|ddfreetext|blockformattedtext)", re.DOTALL)
_HTML = re.compile(r"\s*<(?:\?xml|!doctype|html|body|div|p|span)\b[^<>]*>", re.IGNORECASE)
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_ESCAPED_ACCENT = re.compile(r"&(?:[aeiou]acute|ntilde|#2[2-5]\d);", re.IGNORECASE)
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_JSON = re.compile(r'\[?\{"[^"]*": ?.*[}\]]|\["[^"]*"(, ?".*")?\]', re.DOTALL)
# An accent or ñ that was written in UTF-8 and read as Windows-1252, or the ending -ión with its accent lost.
_GARBLED = re.compile(r"Ã[¡©\xad³º±‰“š‘]|[?\ufffd](?<=[csCS][iI].)[nN]\b")


def read_content(content: str, tables: bool) -> Pieces:
    """Plain text stays as it is. Markup is read for its text, since "depresi&oacute;n" would match nothing."""
    if content.lstrip().startswith("{\\rtf"):
        raise UserError("it is RTF; export it as plain text")
    if _ORACLE.match(content):
        return [section for note in parse_oracle(content, tables=tables) for section in note.sections]
    if _JSON.fullmatch(content):
        raise UserError("it is a JSON list or object; export it as plain text")
    if _HTML.match(content) and content.rstrip().endswith(">"):
        return [("", render(from_xhtml(content), tables))]
    # The blanks keep the offsets as they are in the cell.
    text = _BREAK.sub(lambda tag: "\n".ljust(len(tag[0])), content.replace("_x000D_", "\r"))
    return [("", html.unescape(text) if _ESCAPED_ACCENT.search(text) else text)]


def set_text(note: Note, pieces: Iterable[tuple[str, str]]) -> None:
    """Join the pieces with an empty line. If any has a title, they are the note's parts."""
    texts, parts, start = [], [], 0
    for title, text in pieces:
        if text.strip():
            texts.append(text)
            parts.append(Part(title or "text", start, start + len(text)))
            start += len(text) + 2
    note.text = _HALF_CHARACTER.sub("\ufffd", "\n\n".join(texts))
    note.parts = tuple(parts) if any(part.title != "text" for part in parts) else ()


def vet(note: Note, encoding_is_given: bool) -> None:
    """Mark a note that must not go to the pipeline, where it would come out as having no concepts."""
    if len(note.text) > MAX_NOTE_LENGTH:
        note.text, note.failure = "", f"it has {len(note.text):,} characters, and the limit is {MAX_NOTE_LENGTH:,}"
    elif not note.text:
        note.skipped = "it has no text"
    elif _GARBLED.search(note.text):
        reason = "its accents are garbled or lost, as when a file is opened in the wrong encoding"
        if encoding_is_given:
            note.warnings.append(reason)
        else:
            note.failure = f"{reason}; mend the export, or give its --encoding to read it all the same"
