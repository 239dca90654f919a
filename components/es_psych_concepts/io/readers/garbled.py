"""Find words whose accented letters were replaced by something else, whichever program did it.

A gap is a run of characters that no Spanish word has. Clean notes are full of them ("¿duerme?", "ansiedad→insomnio"),
so a gap counts only where an accented letter in its place would make a word, or where no typist could have put it.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache

from es_psych_concepts.core.folding import fold

from . import known_words

REASON = (
    "its accents are garbled or lost; name the file's encoding with --encoding (mac_roman for a Mac's CSV, cp850 "
    "for MS-DOS), or export it again as UTF-8"
)
_ACCENTED = "áéíóúñüÁÉÍÓÚÑÜ"
_LETTER = f"a-zA-Z{_ACCENTED}"
# How Python, R, JSON, RTF, Excel, web addresses and e-mail spell a character that they cannot write.
_ESCAPE = r"\\+(?:u[0-9a-fA-F]{3}|[x'][89a-fA-F])[0-9a-fA-F]|\\[23][0-7]{2}|<U\+\w{4,8}>|<[89a-f][0-9a-f]>|_x00[C-F]\w_"
_ESCAPE += r"|\\00[C-F][0-9A-F]|\\X[C-Fc-f]\w"  # Oracle and HL7
_SIGNS = "_#*~^@$`{}"
_FOREIGN = f"[^ -~\\t-\\r{_ACCENTED}\\u0300-\\u036f\\u00ad\\u200b-\\u200d\\ufeff]"
_GAP = re.compile(f"(?:{_ESCAPE}|[%=][89A-F][0-9A-F]|{_FOREIGN}|(?<=Ã)\xad|[?{_SIGNS}])+")
# One character class is searched many times faster than the alternatives above.
_MAY_START_GAP = re.compile(f'[^ -"&-)+-;>A-[\\]a-z|\\t-\\r{_ACCENTED}]')
_NEVER_TYPED = re.compile(f"{_ESCAPE}|[ÃÂ]{_FOREIGN}|Ã\xad|â€|ï¿½|[√├][^\\d(]")
_NEVER_INSIDE = re.compile("[\ufffd\x1a\x80-\x84\x86-\x9f‡¢¤ƒŽ├\u4e00-\u9fff]")
_LAST_LETTERS, _FIRST_LETTERS = re.compile(f"[{_LETTER}]*$"), re.compile(f"[{_LETTER}]*")
_ENDING = re.compile(r"[a-z][csx]i\?n$|l\?gic[oa]s?$|log\?a$|[a-z]\?tic[oa]s?$")
_SOUND_ENDING = re.compile(r"ion$|logi[ac]|[aeio]tic[oa]s?$")
# Where the accented letter is itself another accented letter, or a blank, no gap is left to see.
_MISSPELLED = re.compile(r"(?:[a-z]{3}[cs]i {1,2}n|[A-Z]{3}[CS]I {1,2}N)\b(?![°º./=])|[a-z]Ú[a-z]")
_MAY_BE_MISSPELLED = ("i n ", "i n.", "i n,", "I N ", "I N.", "i  n", "Ú")
_SOUND_ACCENT = re.compile("[áéíóúñ]")
_DROPPED_ENDING = re.compile(r"(?:in|IN)\b(?<=\w\w\w[csCS]..)")
_LONGEST_WORD = 30


def is_garbled(text: str, in_garbled_file: bool = False) -> bool:
    """In a file whose accents are mostly garbled, a note without a sound one gets no benefit of the doubt."""
    is_suspect = in_garbled_file and not _SOUND_ACCENT.search(text)
    if any(_breaks_word(*gap) or (is_suspect and gap[1].strip(_SIGNS)) for gap in _gaps(text)):
        return True
    if _without_their_accents(text) > (not in_garbled_file):  # one may be a slip of the finger
        return True
    return any(map(text.__contains__, _MAY_BE_MISSPELLED)) and bool(_MISSPELLED.search(text))


def are_mostly_garbled(texts: Iterable[str]) -> bool:
    texts = list(texts)
    if 3 * sum(bool(_without_their_accents(text)) for text in texts) > max(3, len(texts)):
        return True
    return sum(1 if is_garbled(text) else -bool(_SOUND_ACCENT.search(text)) for text in texts) > 0


def _without_their_accents(text: str) -> int:
    """How many words lost an accented letter altogether, as "ideacin" has, in a text that has no such letter left."""
    if not text.isascii() or not _DROPPED_ENDING.search(text):
        return 0
    return len(_with_gaps_closed().intersection(re.findall("[a-z]+", text.lower())))


def _gaps(text: str) -> Iterator[tuple[str, str, str]]:
    """Each gap that touches a letter, between the letters before it and those after it."""
    end = 0
    while found := _MAY_START_GAP.search(text, end):
        start = found.start()
        gap = _GAP.match(text, start)
        end = gap.end() if gap else start + 1
        if gap and (text[start - 1 : start].isalpha() or text[end : end + 1].isalpha()):
            before = _LAST_LETTERS.search(text, max(0, start - _LONGEST_WORD), start)
            after = _FIRST_LETTERS.match(text, end, end + _LONGEST_WORD)
            if before and after and (before[0] or after[0]):
                yield before[0], gap[0], after[0]


def _breaks_word(before: str, gap: str, after: str) -> bool:
    if _NEVER_TYPED.search(gap) or (before and after and _NEVER_INSIDE.search(gap)):
        return True
    if gap.isalpha() and gap.isupper() and before[-2:].islower() and len(before) > 1:  # as in "cortÛ"
        return unicodedata.name(gap[0], "").startswith("LATIN") and not known_words.is_word(before + gap + after)
    if gap.isalpha() and gap.islower() and before.istitle():  # another language's name, such as Mèsa or Sjön
        return False
    if not after and not _NEVER_INSIDE.search(gap):  # "intent?" is as much a question as a broken "intentó"
        return False
    if not before and (len(after) < 4 or known_words.is_word(after)):  # "¿poca energía?" is no broken "época"
        return False
    if gap in "´¨˜":  # the accent stands beside its letter, as in some PDFs
        return len(before + after) > 4 and known_words.is_word(before + after)
    holed, word = fold(f"{before}?{after}"), fold(before + gap + after)
    if word.isascii() and gap.isalpha() and (known_words.is_word(word) or _SOUND_ENDING.search(word)):
        return False  # "depresiòn" is a slip of the finger, and matches as it is
    return holed in _with_holes() or bool(_ENDING.search(holed))


@cache
def _with_holes() -> frozenset[str]:
    """Each known word with a question mark for its accent. "dormir—a veces" is no broken "dormiría"."""
    holed = {re.sub(f"[{_ACCENTED}]+", "?", word) for word in known_words.spelled() if not word.isascii()}
    holed |= {word[:-1] + ending for word in holed if word[-1] in "oa" for ending in ("o", "a", "os", "as")}
    holed |= {word + "s" for word in holed if word[-1] == "e"}
    return frozenset(word for word in holed if len(word) > 2 and not re.search(r"[aei]r\?[aons]s?$", word))


@cache
def _with_gaps_closed() -> frozenset[str]:
    closed = (word.replace("?", "") for word in _with_holes())
    return frozenset(word for word in closed if len(word) > 4 and not known_words.is_word(word))
