"""Mentions with the same wording and context, which one decision covers in all notes, also in those to come.

A template's decision is copied to each mention that it covers, so it lasts as a decision on one mention does.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from hashlib import blake2b
from itertools import islice
from typing import NamedTuple

from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.mention import FLAGS

from .decisions import save_decision
from .file import Cohort
from .findings import MENTIONS, Finding

# Of a sentence that runs on, this many characters on each side count.
_ASIDE = 120
_TELLING_WORDS = 8
_HEADING_WITHIN, _MAX_LABEL, _NOTES_AT_ONCE = 600, 80, 200
# Other numbers stay, since "ideación suicida: 0" is not "ideación suicida: 3".
_STAMP = re.compile(r"\b(?:\d{1,4}[-/]\d{1,2}[-/]\d{2,4}|\d{1,2}:\d\d|\d{5,})\b")
_LABEL = re.compile(r"[^:.\n]{2,50}:(?!\d)")
_TITLE = re.compile(r"[^\W\d]+(?: [^\W\d]+){0,3}")
_WORD = re.compile(r"[^\W\d]+")
_ANSWERED = re.compile(r"[:?|]\s*\S")
_REPLY = re.compile(r"\s*[^\n.]{1,40}")
_SHORT_LINE = re.compile(r"[ \t\r]*\n\s*[^\n:]{1,20}(?=\n|$)")


class Context(NamedTuple):
    """The title or the opening of a list that a mention stands under, and the stretch of text around it."""

    heading: str
    start: int
    end: int
    # A few words may mean anything under another heading. A long sentence that repeats is the same wherever it stands.
    needs_heading: bool


def context_of(text: str, finding: Finding) -> Context:
    sentence = finding.cells["sentence"]
    opening = text.rfind(sentence, 0, finding.start + len(sentence))
    closing = max(finding.end, opening + len(sentence))
    opening = opening if opening >= 0 else finding.start
    # A field's answer may follow its sentence, and the rules may have missed it.
    last, rest = text[finding.start : closing].rstrip()[-1:], text[finding.end : closing]
    may_be_label = last != "." and closing - opening <= _MAX_LABEL and not _ANSWERED.search(rest)
    reply = _REPLY if last in "?:" else _SHORT_LINE if may_be_label else None
    if reply and (answer := reply.match(text, closing)):
        closing = answer.end()
    start, end = max(opening, finding.start - _ASIDE), min(closing, finding.end + _ASIDE)
    other_words = _WORD.findall(f"{text[start : finding.start]} {text[finding.end : end]}")
    return Context(_heading(text, opening), start, end, len(other_words) < _TELLING_WORDS)


def _heading(text: str, opening: int) -> str:
    *lines, own = text[max(0, opening - _HEADING_WITHIN) : opening].split("\n")
    if label := _LABEL.match(own):
        return label[0].strip()
    for line in map(str.strip, reversed(lines)):
        if line.endswith(":") or (line.isupper() and _TITLE.fullmatch(line)):
            return line.rpartition(". ")[2]
    return ""


def key_of(text: str, finding: Finding) -> int:
    """The same for mentions that the pipeline read alike in the same words, whatever their case, accents and dates."""
    heading, start, end, needs_heading = context_of(text, finding)
    heading = (heading or finding.cells["section"]) if needs_heading else ""
    words = heading, text[start : finding.start], text[finding.start : finding.end], text[finding.end : end]
    plain = "|".join(" ".join(each.split()) for each in words).rstrip(" .")
    reading = finding.label, finding.as_found.flags, [cue.text for cue in finding.found_cues]
    content = _STAMP.sub("#", fold(f"{plain}{reading}")).encode()
    return int.from_bytes(blake2b(content, digest_size=8).digest(), signed=True)


def keyed(cohort: Cohort, notes: Iterable[int], concepts: Iterable[str]) -> Iterator[tuple[int, Finding]]:
    """The mentions of these concepts that the pipeline found in these notes, each after its key."""
    notes, concepts = iter(notes), set(concepts)
    while some := list(islice(notes, _NOTES_AT_ONCE)):
        found = [each for each in cohort.findings(some, MENTIONS) if each.found and each.label in concepts]
        texts = cohort.texts({each.note for each in found})
        yield from ((key_of(texts[each.note], each), each) for each in found)


def cover(cohort: Cohort, template: int, finding: Finding) -> None:
    """A decision on the mention itself goes before this one. Commits nothing."""
    query = "SELECT verdict, flags, reviewer, time FROM templates WHERE template = ?"
    verdict, flags, reviewer, time = cohort.db.execute(query, (template,)).fetchone()
    cells = finding.cells | {flag: int(flag in json.loads(flags)) for flag in FLAGS}
    save_decision(cohort, replace(finding, cells=cells), verdict, reviewer, time, template)


def cover_new_notes(cohort: Cohort) -> None:
    """After a run, and before its patients get their statuses. Commits nothing."""
    identity, first_new = cohort.about("covered", (None, 0))
    cohort.remember(covered=(cohort.about("identity"), cohort.about("next_note")))
    concepts = [each for (each,) in cohort.db.execute("SELECT DISTINCT concept FROM templates WHERE undone_at IS NULL")]
    if not concepts:
        return
    query = "SELECT note FROM notes WHERE patient_id IS NULL OR patient_id IN (SELECT patient_id FROM waiting)"
    notes = [note for (note,) in cohort.db.execute(query)]
    if identity != cohort.about("identity"):
        _learn_new_keys(cohort, [note for note in notes if note < first_new], concepts)
    templates = dict(cohort.db.execute("SELECT key, template FROM template_keys"))
    has_it = "SELECT count(*) FROM decisions WHERE note = ? AND +template = ? AND start < ? AND ? < end"
    for key, finding in keyed(cohort, notes, concepts):
        if key in templates and not cohort.one(has_it, finding.note, templates[key], finding.end, finding.start):
            cover(cohort, templates[key], finding)


def _learn_new_keys(cohort: Cohort, notes: list[int], concepts: list[str]) -> None:
    """Another pipeline may read a template otherwise. Its new key is taken if all mentions with it were covered."""
    covered = {note for (note,) in cohort.db.execute("SELECT note FROM decisions WHERE template IS NOT NULL")}
    owners: dict[int, set[int | None]] = {}
    for key, finding in keyed(cohort, sorted(covered), concepts):
        if finding.decision and finding.decision.template:
            owners[key] = set()
    for key, finding in keyed(cohort, notes, concepts):
        if key in owners and not finding.has_own_decision:
            owners[key].add(finding.decision.template if finding.decision else None)
    learned = [(key, *own) for key, own in owners.items() if len(own) == 1 and None not in own]
    cohort.db.executemany("INSERT OR IGNORE INTO template_keys VALUES (?, ?)", learned)
