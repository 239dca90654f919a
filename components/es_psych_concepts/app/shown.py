"""A finding as a page shows it: its highlight, its passage, and what the panel says of it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

from es_psych_concepts.core.keys import DIAGNOSES_KEY, MEDICATIONS_KEY, SCALES_KEY
from es_psych_concepts.core.mention import main_status
from es_psych_concepts.core.texts import Texts
from es_psych_concepts.io.pages import Mark, marks_within
from es_psych_concepts.workflows.chart_review.deciding import Place
from es_psych_concepts.workflows.chart_review.groups import Group, group_of
from es_psych_concepts.workflows.chart_review.record import Entry, sentence_around
from es_psych_concepts.workflows.chart_review.subjects import Subjects
from es_psych_concepts.workflows.cohort.file import Cohort
from es_psych_concepts.workflows.cohort.findings import LABELS, MENTIONS, Finding
from es_psych_concepts.workflows.cohort.templates import context_of, key_of

from .words import day, moment

# The characters shown on each side of a passage, dimmed.
_GLIMPSE = 50
_ENDS = re.compile(r"[.\n]")


@dataclass
class Named:
    """What can be said of a finding without its note."""

    finding: Finding
    subjects: Subjects

    @property
    def t(self) -> Texts:
        return self.subjects.wording.texts

    @property
    def name(self) -> str:
        return self.subjects.name(self.finding.kind, self.finding.label)

    @property
    def choice(self) -> str:
        """Its status, as one of those that a reviewer can give."""
        return self.finding.cells.get("action") or main_status(self.finding.flags)

    @property
    def look(self) -> str:
        """A class of the style sheets."""
        if self.finding.is_rejected:
            return "rejected"
        return {MEDICATIONS_KEY: "drug", SCALES_KEY: "score"}.get(self.finding.kind, self.choice)

    @property
    def status(self) -> str:
        if self.finding.is_rejected:
            return self.t("decide.rejected")
        if self.finding.kind == MEDICATIONS_KEY:
            return self.t(f"action.{self.choice}")
        if self.finding.kind == SCALES_KEY:
            return self.amount + f", {self.t('decide.earlier_score')}" * bool(self.finding.flags)
        return self.subjects.wording.status(self.finding.flags)

    @property
    def amount(self) -> str:
        """A score, or a daily dose."""
        value = self.finding.cells.get("value" if self.finding.kind == SCALES_KEY else "daily_mg")
        if value is None:
            return "?" if self.finding.kind == SCALES_KEY else ""
        return f"{value:g}".replace(".", "," if self.t.language == "es" else ".")

    @property
    def facts(self) -> Iterator[str]:
        cells, t = self.finding.cells, self.t
        if cells.get("daily_mg"):
            yield t("decide.daily_mg", amount=self.amount)
        yield from (t(f"decide.{name}") for name in ("as_needed", "depot", "implausible", "main") if cells.get(name))
        if cells.get("stop_reason"):
            yield t.name("action", cells["stop_reason"])
        if cells.get("code"):
            yield t("decide.code", code=cells["code"])
        if cells.get("event_date"):
            yield f"{t('column.event_date')}: {day(cells['event_date'], t)}"
        if cells.get("method"):
            yield f"{t('column.method')}: {t.name('value', cells['method'])}"
        if self.finding.kind == SCALES_KEY and cells.get("value_flag"):
            yield t("decide.out_of_range")

    @property
    def label(self) -> str:
        """What follows its words in the text."""
        kind, tick = self.finding.kind, " ✓" * bool(self.finding.decision and not self.finding.is_rejected)
        name = self.t("decide.diagnosis", name=self.name) if kind == DIAGNOSES_KEY else self.name
        if kind == MEDICATIONS_KEY and self.amount and not self.finding.is_rejected:
            return f"{name} ({self.status}, {self.t('decide.daily_mg', amount=self.amount)}){tick}"
        return (name if self.look == "affirmed" else f"{name} ({self.status})") + tick

    @property
    def key(self) -> str:
        each = self.finding
        return (
            f"f{each.note}-{each.start}-"
            + blake2b(f"{each.kind}{each.label}{each.end}".encode(), digest_size=4).hexdigest()
        )


@dataclass
class Shown(Named):
    entry: Entry
    text: str
    cohort: Cohort

    @property
    def place(self) -> str:
        each = self.finding
        return json.dumps(Place(each.note, each.kind, each.label, each.start, each.end, self.entry.digest)._asdict())

    @cached_property
    def reason(self) -> str:
        """Why it has its status."""
        each, t = self.finding, self.t
        if each.decision and each.decision.verdict != "confirmed":
            if each.found is None:
                return t("decide.not_found")
            return t("decide.was", status=Named(each.as_found, self.subjects).status)
        if each.kind == MENTIONS:
            return self.subjects.wording.reason(each.mention)
        if each.kind == DIAGNOSES_KEY:
            return t(f"decide.why_{self.choice}")
        return t(f"action.why_{self.choice}" if each.kind == MEDICATIONS_KEY else f"decide.why_{each.kind}")

    @property
    def decided(self) -> str:
        if not (decision := self.finding.decision):
            return ""
        how = "decide.by_template" if decision.template else "decide.by"
        verdict = self.t(f"decide.{decision.verdict}")
        return self.t(how, verdict=verdict, reviewer=decision.reviewer, time=moment(decision.time, self.t))

    @cached_property
    def group(self) -> Group | None:
        """The mentions with its wording, if there are others."""
        if self.finding.kind != MENTIONS or not self.finding.found:
            return None
        group = group_of(self.cohort, key_of(self.text, self.finding))
        return (
            group
            if group and (group.mentions > 1 or self.finding.decision) and not self.finding.has_own_decision
            else None
        )

    @property
    def marks(self) -> list[Mark]:
        each = self.finding
        own = Mark(each.start, each.end, self.label, self.look, f"{self.name} ({self.status}): {self.reason}", self.key)
        cues = () if each.is_rejected else each.cues
        return [own, *(Mark(cue.start, cue.end, kind="cue") for cue in cues if cue.start is not None and cue.end)]

    @cached_property
    def passage(self) -> "Passage":
        return passage_of(self.text, self.finding, self.marks)


@dataclass
class Passage:
    """A finding's sentence in one line, under its heading and between glimpses of its neighbours."""

    heading: str
    ahead: str
    text: str
    marks: list[Mark]
    behind: str


def passage_of(text: str, finding: Finding, marks: list[Mark], glimpse: int = _GLIMPSE) -> Passage:
    """Without a glimpse, it is just what the mentions of its template have in common."""
    if finding.kind == LABELS:
        return Passage("", "", "", [], "")
    if not finding.cells.get("sentence"):
        cells = {"sentence": sentence_around(text, finding.start, finding.end)}
        finding = Finding(finding.kind, finding.note, finding.label, finding.start, finding.end, cells)
    heading, start, end, needs_heading = context_of(text, finding)
    while start and text[start - 1 : start + 1].isalnum() and start < finding.start:
        start += 1
    while text[end - 1 : end + 1].isalnum() and finding.end < end < len(text):
        end -= 1
    ahead, behind = text[max(0, start - glimpse) : start], text[end : end + glimpse]
    if start > glimpse and (glimpse or not _ENDS.search(text, max(0, start - 3), start)):
        ahead = "…" + ahead.partition(" ")[2]
    if end + glimpse < len(text) and (glimpse or not _ENDS.search(text, end - 1, end + 2)):
        behind = behind.rpartition(" ")[0] + "…"
    heading = heading if (heading not in ahead if glimpse else needs_heading) else ""
    ahead, own, behind = (each.replace("\n", "¶").replace("\r", " ") for each in (ahead, text[start:end], behind))
    return Passage(heading, ahead, own, marks_within(marks, start, end), behind)


def show(cohort: Cohort, subjects: Subjects, findings: list[Finding], record: list[Entry]) -> list[Shown]:
    entries, texts = {each.note: each for each in record}, cohort.texts({each.note for each in findings})
    return [Shown(each, subjects, entries[each.note], texts[each.note], cohort) for each in findings]
