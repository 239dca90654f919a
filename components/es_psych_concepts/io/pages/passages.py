"""The sentences around mentions, which a page shows in place of the whole note."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from es_psych_concepts.core.mention import Mention

# On each side of a mention, where its sentence runs on.
MAX_ASIDE = 140
_WORD = re.compile(r"\S+")


class Passage(NamedTuple):
    start: int
    end: int
    mentions: list[Mention]
    # Whether its sentence goes on before it, and after it.
    is_cut: tuple[bool, bool]


def passages(text: str, mentions: Iterable[Mention]) -> list[Passage]:
    """The mentions carry their sentences, and are in the order of the text. Neighbours share a passage."""
    found: list[Passage] = []
    for mention in mentions:
        own = _around(text, mention)
        if found and mention.start < (last := found[-1]).end and own.end - last.start <= 4 * MAX_ASIDE:
            longer = max(last, own, key=lambda each: each.end)
            found[-1] = Passage(last.start, longer.end, [*last.mentions, mention], (last.is_cut[0], longer.is_cut[1]))
        else:
            found.append(own)
    return found


def _around(text: str, mention: Mention) -> Passage:
    opening = text.rfind(mention.sentence, 0, mention.start + len(mention.sentence))
    closing = opening + len(mention.sentence)
    start, end = min(opening, mention.start), max(closing, mention.end)
    # A form's answer may stand on the line under its label.
    end = max([end, *(cue.end for cue in mention.cues if cue.end and cue.end <= mention.end + MAX_ASIDE)])
    if cut_before := start < mention.start - MAX_ASIDE:
        words = _WORD.finditer(text, mention.start - MAX_ASIDE, mention.start)
        start = [*(word.start() for word in words), mention.start, mention.start][1]
    if cut_after := end > mention.end + MAX_ASIDE:
        words = _WORD.finditer(text, mention.end, mention.end + MAX_ASIDE)
        end = [mention.end, mention.end, *(word.end() for word in words)][-2]
    return Passage(start, end, [mention], (cut_before, cut_after))
