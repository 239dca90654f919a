"""Few-shot: the yes/no questions, with examples drawn from a gold file."""

import random
from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.paths import CORPUS
from es_psych_concepts.gold import read_gold
from es_psych_concepts.pipes.llm.tasks.yes_no import ZeroShotTask
from es_psych_concepts.vocabulary import Concept

EXAMPLES = 5
MOST_FREQUENT = 10


class FewShotTask(ZeroShotTask):
    """The same prompts, with examples from the gold file `examples`, or from our corpus."""

    def __init__(
        self,
        vocabulary: str = "psychiatry",
        prompt: str = "basic",
        max_tokens: int | None = None,
        asks: str = "affirmed",
        examples: str | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(vocabulary, prompt, max_tokens, asks)
        self.gold_path = examples
        self.seed = seed

    @cached_property
    def examples(self) -> dict[str, list[str]]:
        """Each concept's draw has its own generator, so it depends on no other concept, nor on the notes' order."""
        path = Path(self.gold_path) if self.gold_path else self._own_corpus()
        spans: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for note in read_gold(path):
            for span in note.spans:
                spans[span.label][" ".join(note.text[span.start : span.end].lower().split())] += 1
        if spans.keys().isdisjoint(self.vocabulary.concepts):
            raise UserError(f"{path} has no span of this vocabulary. Pass a gold file with --llm-examples.")
        drawn = {}
        for concept, counts in spans.items():
            frequent = sorted(counts, key=lambda text: (-counts[text], text))[:MOST_FREQUENT]
            drawn[concept] = random.Random(f"{self.seed} {concept}").sample(frequent, min(EXAMPLES, len(frequent)))
        return drawn

    def _own_corpus(self) -> Path:
        path = CORPUS / "notes" if self.vocabulary.language == "es" else CORPUS / self.vocabulary.name / "dev.txt"
        if not path.exists():
            raise UserError("We have no corpus for this vocabulary. Pass a gold file with --llm-examples.")
        return path

    def check(self) -> None:
        _ = self.template, self.examples

    def variables(self, concept: Concept) -> dict[str, Any]:
        return super().variables(concept) | {"examples": self.examples.get(concept.id, [])}
