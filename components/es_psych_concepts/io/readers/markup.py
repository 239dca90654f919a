"""The plain text of RTF, of HTML and its fragments, and of a text whose line breaks were escaped."""

import html
import re

from striprtf.striprtf import rtf_to_text

from es_psych_concepts.core.errors import UserError

from .oracle_text import render
from .oracle_tree import BLOCK_TAGS, KNOWN_TAGS, UNSEEN_TAGS, from_xhtml

RTF_START = "{\\rtf"
# An export may escape its HTML once more for each program that it went through.
_MAX_ESCAPINGS = 3
_TAG = re.compile(r"<(/?)([a-zA-Z][\w:-]{0,30})((?:\s+[\w:-]+\s*=[^<>]*)?)(?:\s*/|\s+nowrap|\s*)>")
_TAG_OR_LESS = re.compile(rf"{_TAG.pattern}|<(?![!?])")
_FORMATTING = (KNOWN_TAGS | {"sup", "sub", "small", "big", "mark", "o:p", "input"}) - {"br", "script", "style", "title"}
_ELEMENTS = re.compile(r"\s*<(\w+)[^<>]*>.*</\w+>\s*", re.DOTALL)
_DOCUMENT = re.compile(r"\s*<(?:\?xml|!doctype|html|body)\b", re.IGNORECASE)
_BREAK = re.compile(r"</?br ?/?>", re.IGNORECASE)
_ENTITY = re.compile(
    r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,8}\d{0,2});|&(?:#2[0-5]\d|[aeiouAEIOU]acute|[nN]tilde|nbsp)"
)
_BARE_LINE_BREAK = re.compile(r"(?<![>\r\n])[\r\n]+(?![<\r\n])")
# A carriage return, or else a line feed, as Excel, Power Query, HL7, JSON, PostgreSQL and web forms spell them.
_OTHER_BREAK = re.compile(
    r"(_x000[dD]_|#\(cr\)|\\X0D\\|\\u000[dD]|\\015|%0D(?=%0A)|<CR>(?=<LF>))"
    r"|_x000[aA]_|#\(lf\)|\\X(?:0D)?0A\\|\\\.br\\|\\u000[aA]|\\012|%0A|<LF>|[<\[]CRLF[>\]]|¶"
)
_MAY_HAVE_OTHER_BREAK = ("_x0", "#(", "\\", "%0", "LF", "¶")
_ESCAPED = {"\\n": "\n", "\\r": "\r", "\\t": "\t", "\\\\": "\\"}
# A Windows path and a "si\no" keep their backslashes.
_BACKSLASH = re.compile(r"\b[C-H]:\\(?!r\\n|n[^a-z])\S*|\b[sS][iíIÍ]\\no\b|\\\\?r\\\\?n|\\[nrt\\]")
_RTF_UNSEEN = re.compile(r"\\(strike|deleted|v)1?(?![a-z\d])(?:[^{}\\]+|\\(?!\1[0]|plain)[^\n])*+")


def plain_text(content: str, tables: bool) -> str:
    if RTF_START in content:
        return _from_rtf(content)
    text = _with_line_breaks(content)
    for _ in range(_MAX_ESCAPINGS):
        if "<" in text and has_tags(text):
            text = html_text(text, tables)
        elif "&" in text and _ENTITY.search(text):
            text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
        else:
            break
    if "<" not in text:
        return text
    # In XML, each element is a field. The blanks keep the offsets as they are in the cell.
    is_xml = (first := _ELEMENTS.fullmatch(text)) and first[1].lower() not in KNOWN_TAGS
    return (_TAG if is_xml else _BREAK).sub(lambda tag: "\n".ljust(len(tag[0])), text)


def _with_line_breaks(text: str) -> str:
    """An export that escapes line breaks leaves no real one."""
    has_real_break = "\n" in text.strip()
    if any(map(text.__contains__, _MAY_HAVE_OTHER_BREAK)):
        text = _OTHER_BREAK.sub(lambda found: "\r" if found[1] else "\n", text)
    if not re.search(r"\\[nrt]", text) or (has_real_break and "\\r\\n" not in text):
        return text
    return _BACKSLASH.sub(lambda found: _unescaped(found[0]), text)


def _unescaped(spelling: str) -> str:
    return "\r\n" if spelling.replace("\\", "") == "rn" else _ESCAPED.get(spelling, spelling)


def has_tags(text: str) -> bool:
    """Whether it is a document, or has tags that format it. A note may also merely quote a tag."""
    closed = _closed(text)
    tags = (tag for tag in _TAG.finditer(text) if tag[2].lower() in _FORMATTING and _is_tag(tag, closed))
    return bool(_DOCUMENT.match(text)) or any(tags)


def _closed(text: str) -> set[str]:
    return {tag[2].lower() for tag in _TAG.finditer(text) if tag[1]}


def _is_tag(tag: re.Match[str], closed: set[str]) -> bool:
    """In a note, "<sic>" is a word, and "<S>" or "<P>" may open the subjective part or the plan."""
    name = (tag[2] or "").lower()
    if name in closed:
        return True
    is_known = name in KNOWN_TAGS or name in ("img", "meta", "link", "col", "input", "wbr") or ":" in name
    return is_known and name not in UNSEEN_TAGS and (bool(tag[3]) or tag[2] not in ("A", "I", "U"))


def as_html(text: str) -> str:
    """With each "<" that opens no tag escaped. A parser would drop the rest of "dosis <a la previa"."""
    closed = _closed(text)
    return _TAG_OR_LESS.sub(lambda tag: tag[0] if _is_tag(tag, closed) else "&lt;" + tag[0][1:], text)


def html_text(text: str, tables: bool) -> str:
    first = _TAG.match(text.lstrip())
    # Where tags only dress a plain text, its line breaks are real.
    if not (_DOCUMENT.match(text) or (first and first[2].lower() in BLOCK_TAGS and _lays_out_lines(text))):
        text = _BREAK.sub("\n", re.sub(rf"({_BREAK.pattern})\r?\n", r"\1", text, flags=re.IGNORECASE))
        text = re.sub(r"\r\n?|\n", "<br>", re.sub(r">\s*\n\s*(?=</?(?:t[rdh]|li|[uo]l)\b)", ">", text))
    text = re.sub(r"(</(\w+)>)(?=<\w)", lambda end: end[1] + "<br>" * (end[2].lower() not in _FORMATTING), text)
    return render(from_xhtml(text if "<![CDATA[" in text else as_html(text)), tables)


def _lays_out_lines(text: str) -> bool:
    """One block around lines of plain text is only a wrapper."""
    blocks = sum(tag[2].lower() in BLOCK_TAGS and not tag[1] for tag in _TAG.finditer(text))
    lines = _BARE_LINE_BREAK.split(text)[1:]
    return blocks > 1 or bool(_BREAK.search(text)) or not any(line.lstrip()[:1].isupper() for line in lines)


def _from_rtf(content: str) -> str:
    """A cell may hold several documents, or plain text around one, where striprtf would stop at the first."""
    before, *documents = content.split(RTF_START)
    texts = [before]
    for document in documents:
        bare = re.sub(r"\\.", "", document)
        if bare.count("{") >= bare.count("}"):
            raise UserError("its RTF is cut short")
        body, _, after = document.rpartition("}")
        # Without HYPERLINK, striprtf gives a link's words and not its address.
        body = _RTF_UNSEEN.sub(r"\\fs20 ", body).replace("HYPERLINK", "")
        try:
            text = rtf_to_text(RTF_START + body + "}")
        except (ValueError, LookupError, TypeError, OverflowError):
            raise UserError("its RTF is damaged") from None
        texts += [text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"), after.strip("\0")]
    return "\n".join(filter(None, map(str.strip, texts)))
