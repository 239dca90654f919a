"""Other projects' status engines. Each sees a copy of one sentence, so nothing of theirs stays on the note's Doc."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span

from es_psych_concepts.core.extras import require
from es_psych_concepts.core.mention import Evidence
from es_psych_concepts.matching.medspacy_export import ended_flags, token_patterns
from es_psych_concepts.matching.words import words_of
from es_psych_concepts.vocabulary import Cue, Vocabulary
from es_psych_concepts.vocabulary.model import SETS_FLAG

# A flag, the rule that set it, and the cue's tokens in the copied sentence if the engine tells them.
_Finding = tuple[str, str, tuple[int, int] | None]


class _SentenceEngine:
    def __call__(self, notes: list[tuple[Doc, list[Span]]]) -> list[list[list[Evidence]]]:
        return [self._evidence(doc, spans) for doc, spans in notes]

    def _evidence(self, doc: Doc, spans: list[Span]) -> list[list[Evidence]]:
        words = words_of(doc)
        sentences = words.sentences(doc)
        starts = [start for start, _ in sentences]
        grouped: dict[int, list[int]] = {}
        for number, span in enumerate(spans):
            if words.position(span.start) < words.position(span.end):
                grouped.setdefault(bisect_right(starts, words.position(span.start)) - 1, []).append(number)
        evidence: list[dict[str, Evidence]] = [{} for _ in spans]
        for sentence, numbers in grouped.items():
            start, end = sentences[sentence]
            copy = Doc(doc.vocab, words.texts[start:end], sent_starts=[i == start for i in range(start, end)])
            targets = [
                Span(copy, words.position(span.start) - start, min(words.position(span.end), end) - start, span.label)
                for span in (spans[number] for number in numbers)
            ]
            for number, findings in zip(numbers, self._judge(copy, targets), strict=True):
                for flag, rule, tokens in findings:
                    cue = tokens and words.span(doc, start + tokens[0], start + tokens[1])
                    evidence[number][flag] = Evidence(flag, rule, *((cue.start_char, cue.end_char) if cue else ()))
        return [list(found.values()) for found in evidence]

    def _judge(self, sentence: Doc, targets: list[Span]) -> list[list[_Finding]]:
        raise NotImplementedError


class MedspacyConText(_SentenceEngine):
    """medspaCy's ConText on our cues. It knows nothing of sections, commas, or cues that clear a flag."""

    def __init__(self, nlp: Language, vocabulary: Vocabulary) -> None:
        context = require("medspacy.context", "medspacy")
        self._context = context.ConText(nlp, rules=None, span_attrs=None, input_span_type="group")
        self._context.add([context.ConTextRule(**fields) for fields in _medspacy_rules(vocabulary)])

    def _judge(self, sentence: Doc, targets: list[Span]) -> list[list[_Finding]]:
        sentence.spans[self._context.span_group_name] = targets
        findings: dict[Span, list[_Finding]] = {}
        for target, modifier in self._context(sentence)._.context_graph.edges:
            finding = SETS_FLAG[modifier.category], modifier.rule.literal, modifier.modifier_span
            findings.setdefault(target, []).append(finding)
        return [findings.get(target, []) for target in targets]


def _medspacy_rules(vocabulary: Vocabulary) -> Iterator[dict[str, Any]]:
    enders = {_category(cue): ended_flags(cue) for cue in vocabulary.cues}
    for cue, pattern in token_patterns(vocabulary):
        yield {
            "literal": cue.id,
            "category": _category(cue),
            # medspaCy's TERMINATE ends every flag. A pseudo-cue named in `terminated_by` ends only some.
            "direction": "PSEUDO" if ended_flags(cue) else cue.direction,
            "terminated_by": {name for name, flags in enders.items() if SETS_FLAG.get(cue.category) in flags},
            "pattern": pattern,
            "max_scope": cue.max_scope,
            "max_targets": cue.max_targets,
            "allowed_types": set(cue.allowed_types) if cue.allowed_types else None,
            "excluded_types": set(cue.excluded_types) if cue.excluded_types else None,
        }


def _category(cue: Cue) -> str:
    return "_".join(["ENDS", *flags]).upper() if (flags := ended_flags(cue)) else cue.category


class Negspacy(_SentenceEngine):
    """NegEx with negspacy's own clinical terms. It sets `negated` alone, and does not say which words did."""

    def __init__(self, nlp: Language, vocabulary: Vocabulary) -> None:
        from negspacy.negation import Negex
        from negspacy.termsets import termset

        terms = termset(f"{vocabulary.language}_clinical").get_patterns()
        self._negex = Negex(nlp, "negex", neg_termset=terms, ent_types=[], extension_name="negex", chunk_prefix=[])

    def _judge(self, sentence: Doc, targets: list[Span]) -> list[list[_Finding]]:
        findings: list[list[_Finding]] = []
        for target in targets:  # one at a time, since it reads `doc.ents`, which cannot overlap
            sentence.set_ents([Span(sentence, target.start, target.end, "TARGET")])
            findings.append([("negated", "negspacy", None)] if self._negex(sentence).ents[0]._.negex else [])
        return findings
