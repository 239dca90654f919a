"""A vocabulary's concepts, and the reasons for a mention's status, in the words of the reader's language."""

from collections.abc import Iterable
from functools import cache, cached_property

from es_psych_concepts.core.keys import LLM_KEY, REVIEW_KEY
from es_psych_concepts.core.mention import Evidence, Mention
from es_psych_concepts.core.texts import TEXTS, Texts, text_table

from .folder import built_in_concepts
from .model import Concept, Vocabulary

_BLANK, _SECTION = "layout.blank", "section."
_MAX_QUOTED_CHARACTERS = 60


@cache
def _translations(column: str) -> dict[tuple[str, str], str]:
    """By a concept's id and its built-in text, so that what a user has reworded is shown as she wrote it.

    They are kept outside the vocabulary: a stored one gains them, and a better translation changes no hash.
    """
    field = column.partition("_")[0]
    return {
        (concept.id, getattr(concept, field)): translated
        for path in (TEXTS / "concepts").glob("*.tsv")
        for concept in built_in_concepts(path.stem)
        if (translated := text_table(f"concepts/{path.stem}").get(concept.id, {}).get(column))
    }


class Wording:
    """
    >>> from es_psych_concepts.vocabulary import load_vocabulary
    >>> Wording(load_vocabulary("psychiatry"), "es").definition("insomnia")
    'Dificultad para conciliar o mantener el sueño.'
    """

    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        self.vocabulary, self.texts = vocabulary, Texts(language)

    def name(self, concept: str) -> str:
        return self._translated(concept, "name") or concept.replace("_", " ")

    def definition(self, concept: str) -> str:
        return self._translated(concept, "definition")

    def domain(self, concept: str) -> str:
        """The name of the concept's domain."""
        return self.texts.name("domain", self._concept(concept).domain)

    def status(self, flags: Iterable[str]) -> str:
        return ", ".join(self.texts(f"status.{flag}") for flag in tuple(flags) or ["affirmed"])

    def reason(self, mention: Mention, note_text: str = "") -> str:
        """Why the mention has its status. The note's text is needed only if the cues do not carry their words."""
        cues = {cue.flag: cue for cue in mention.cues}
        reasons = [self._reason(cues.get(flag) or Evidence(flag, ""), note_text) for flag in mention.flags]
        return "; ".join(dict.fromkeys(reasons)) or self.texts("reason.affirmed")

    def _reason(self, cue: Evidence, note_text: str) -> str:
        words = " ".join((cue.text or ("" if cue.start is None else note_text[cue.start : cue.end])).split())
        if len(words) > _MAX_QUOTED_CHARACTERS:
            words = words[:_MAX_QUOTED_CHARACTERS].rsplit(" ", 1)[0] + "…"
        if cue.rule == _BLANK:
            return self.texts("reason.blank")
        if cue.rule.startswith(_SECTION):
            return self.texts("reason.section", section=self.texts.name("section", cue.rule.removeprefix(_SECTION)))
        if not words:
            source = cue.rule if cue.rule in (LLM_KEY, REVIEW_KEY, "gold") else "unquoted"
            return self.texts(f"reason.{source}", status=self.status([cue.flag]))
        if form := self._answer_forms.get(cue.rule):
            return self.texts("reason.mark" if form == "mark" else "reason.answer", words=words)
        return self.texts(f"reason.{cue.flag}", words=words)

    @cached_property
    def _answer_forms(self) -> dict[str, str]:
        return {cue.id: cue.metadata["answer"] for cue in self.vocabulary.cues if cue.is_answer}

    def _concept(self, concept: str) -> Concept:
        return self.vocabulary.concepts.get(concept) or Concept(concept)

    def _translated(self, concept: str, field: str) -> str:
        own: str = getattr(self._concept(concept), field)
        return _translations(f"{field}_{self.texts.language}").get((concept, own), own)
