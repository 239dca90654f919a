"""From what a cell or file holds to a note's text, and whether that text can be judged."""

import re
from collections.abc import Iterable

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.pipelines import MAX_NOTE_LENGTH

from . import garbled
from .markup import plain_text
from .model import Note, Part
from .oracle import parse_oracle

# A note's text in pieces, each with its title, which may be empty.
Pieces = list[tuple[str, str]]

# Room for the longest note with markup around it.
MAX_MARKUP_LENGTH = 20 * MAX_NOTE_LENGTH
_SHORT_TEXT = 40
_ORACLE = re.compile(r"\s*[<{\[].*?(?:ddsection|ddfreetext|blockformattedtext)", re.DOTALL)
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_JSON = re.compile(r'\[?\{"[^"]*": ?.*[}\]]|\["[^"]*"(, ?".*")?\]', re.DOTALL)
# What database tools write in place of a long text: its type, or the object that held it.
_STAND_IN = re.compile(
    r"[(<\[{]*(?:(?:huge|wide|ora|long|medium)?[ _]?(?:n?[cb]lob|lob|memo|bytea|(?:var)?binary|binario)"
    r"|long[ _]?(?:text|raw)?|datos binarios|texto largo|object object|unreadable|unsupported)"
    r"(?: data| value| type)?(?:[ :(-]+[\d.,]+ ?\w{0,5})?[)>\]}]*|[(<\[](?:text|texto|value|data)[)>\]]"
    r"|[\w.$\[]+@[0-9a-f]{4,}|<[\w.]+(?: object)? at 0x\w+>|System\.[\w.]+(?:\[\])?"
    r"|[^\n]{0,20}(?:\b(?:n?[cb]lob|bfile|bytea)\b|\.LOB\b|\braw\[\d)[^\n]{0,20}|https?://\S+"
    r"|[(<\[*]*(?:redacted|x{3,}|confidencial|nota confidencial)[)>\]*]*",
    re.IGNORECASE,
)
# Hexadecimal or Base64, perhaps in lines.
_ENCODED = re.compile(
    r"(?:0[xX]|\\+x)[0-9a-fA-F]{4,}|(?=.*\d)(?:[0-9a-fA-F]{2} ?){8,}|data:[\w/+.-]+;base64,.*"
    r"|(?=\S*[a-z\d][A-Z]\S*?[a-z\d][A-Z]|\S*=$)(?:[A-Za-z\d+/]{60,}\s+)*+(?:[A-Za-z\d+/]{4})*+(?:[A-Za-z\d+/]{2,3}=+)?",
    re.DOTALL,
)
_ONLY_PICTURES = re.compile(r"(?:\s|<img\b[^<>]*>)*+", re.IGNORECASE)
_BINARY = re.compile(r"%PDF-|PK\x03\x04|ÐÏ\x11à|(?:[^\0]\0){4}")
_FILE_NAME = re.compile(r"(?:\S+|[A-Z]:\\[^\n]{0,200})\.(?:pdf|docx?|rtf|odt|txt|tiff?|jpe?g|png)", re.IGNORECASE)


def read_content(content: str, tables: bool) -> Pieces:
    """Plain text stays as it is. Markup is read for its text, since "depresi&oacute;n" would match nothing."""
    if len(content) > MAX_MARKUP_LENGTH:
        raise UserError(_too_long(content))
    if _ORACLE.match(content):
        return [section for note in parse_oracle(content, tables=tables) for section in note.sections]
    bare = content.strip()
    if _JSON.fullmatch(bare):
        raise UserError("it is a JSON list or object; export it as plain text")
    if _STAND_IN.fullmatch(bare) or _FILE_NAME.fullmatch(bare):
        raise UserError("it has a placeholder or a file's name where its text belongs; export the text itself")
    if _BINARY.match(bare) or (len(bare) >= 8 and _ENCODED.fullmatch(bare)):
        raise UserError("its text is binary, hexadecimal or Base64; export it as plain text")
    text = plain_text(content, tables)
    if _ONLY_PICTURES.fullmatch(text) and re.search(r"<img\b|\\pict\b|\\object\b", content, re.IGNORECASE):
        raise UserError("it has a picture and no text")
    return [("", text)]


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


def vet(note: Note, in_garbled_file: bool) -> None:
    """Mark a note that must not go to the pipeline, where it would come out as having no concepts."""
    if len(note.text) > MAX_NOTE_LENGTH:
        note.text, note.failure = "", _too_long(note.text)
    elif not note.text:
        note.skipped = "it has no text"
    elif len(note.text) < _SHORT_TEXT and re.fullmatch(r"[\d\s.,:/-]+", note.text):
        # PostgreSQL exports the number of a large object in place of its text.
        note.skipped, note.incomplete = "it has only a number where its text belongs", True
    elif garbled.is_garbled(note.text, in_garbled_file):
        note.failure = garbled.REASON


def _too_long(text: str) -> str:
    return f"it has {len(text):,} characters, and the limit is {MAX_NOTE_LENGTH:,}"
