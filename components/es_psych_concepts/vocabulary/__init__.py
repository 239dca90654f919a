"""A vocabulary: the concepts, phrases, cues and section titles that the components work from."""

from .folder import load_vocabulary
from .model import Concept, Cue, Grammar, Phrase, Section, Vocabulary
from .wording import Wording

__all__ = ["Concept", "Cue", "Grammar", "Phrase", "Section", "Vocabulary", "Wording", "load_vocabulary"]
