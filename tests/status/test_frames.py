"""Every concept, in a seeded sample of ways to affirm it, deny it or set it aside.

A frame's `not_for` lists the concepts with which it means something else: "Maltrato (padre)" names the one who does it.
One that `needs_marks` has no run-on form, because its meaning is in its punctuation.
"""

import csv
import random
from pathlib import Path

import pytest

from es_psych_concepts.core.folding import without_accents
from es_psych_concepts.core.mention import is_affirmed
from es_psych_concepts.core.spans import flags_of
from es_psych_concepts.pipelines import vocabulary_of

FRAMES_PER_CONCEPT = 25
TEMPLATES = {
    "Refiere {}.": [],
    "Niega {}.": ["negated"],
    "Posible {}.": ["uncertain"],
    "Antecedente de {}.": ["historical"],
    "Consultar si presenta {}.": ["hypothetical"],
    "Madre con {}.": ["family"],
}


def rows(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""))


TERMS, FRAMES = {row["concept"]: row["term"] for row in rows("terms.tsv")}, rows("frames.tsv")


def capitals(text):
    return "Ñ".join(map(without_accents, text.upper().split("Ñ")))


def run_on(text):
    return capitals(text).translate(dict.fromkeys(map(ord, ".,;:")))


def fill(frame, term):
    text = frame["frame"].replace("\\n", "\n").replace("\\t", "\t")
    return text.format(x=term, X=term.capitalize(), U=capitals(term), PAD=term.capitalize().ljust(40))


def statuses(nlp, doc, concept):
    return [flags_of(span) for span in doc.spans["sc"] if concept in vocabulary_of(nlp).lineage(span.label_)]


def mistakes(nlp, frames, style):
    chance, wrong = random.Random(12), []
    pairs = [(concept, frame) for concept in TERMS for frame in chance.sample(frames, FRAMES_PER_CONCEPT)]
    pairs = [(concept, frame) for concept, frame in pairs if concept not in frame["not_for"].split()]
    for (concept, frame), doc in zip(pairs, nlp.pipe(style(fill(f, TERMS[c])) for c, f in pairs), strict=True):
        found = statuses(nlp, doc, concept)
        affirmed, denied = any(map(is_affirmed, found)), any("negated" in flags for flags in found)
        if not {"affirmed": affirmed, "denied": denied and not affirmed, "other": not affirmed}[frame["status"]]:
            wrong.append(doc.text)
    return wrong


def test_every_concept_has_a_term(nlp):
    assert TERMS.keys() == vocabulary_of(nlp).concepts.keys()


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_concept_takes_every_flag(nlp, template):
    found = {term: statuses(nlp, nlp(template.format(term)), concept) for concept, term in TERMS.items()}
    assert {term: flags for term, flags in found.items() if flags[:1] != [TEMPLATES[template]]} == {}


def test_every_frame_holds_for_every_concept(nlp):
    assert mistakes(nlp, FRAMES, str) == []


def test_nearly_every_frame_holds_in_capitals_with_no_punctuation(nlp):
    """Here a statistical model finds the edges, so a few are bound to be wrong."""
    wrong = mistakes(nlp, [frame for frame in FRAMES if not frame["needs_marks"]], run_on)
    assert len(wrong) < 0.02 * len(TERMS) * FRAMES_PER_CONCEPT, wrong
