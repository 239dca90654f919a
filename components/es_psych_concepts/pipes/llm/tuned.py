"""A fine-tuned model that travels with its pipeline, and the task of those that release 0.1.0 saved."""

import shutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from spacy.tokens import Doc, Span

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.keys import LLM_KEY
from es_psych_concepts.core.mention import Evidence
from es_psych_concepts.core.pretrained import quickest_dtype
from es_psych_concepts.core.spans import evidence_of, set_status
from es_psych_concepts.matching.quotes import Quotes

from .huggingface import HuggingFaceModel
from .questions import Question, Reply
from .reading import read_list
from .tasks.joint import JointTask

CUED = "es_psych_concepts.CuedJoint.v1"
ADAPTER = "es_psych_concepts.Adapter.v1"


class CuedTask(JointTask):
    """What the adapters of release 0.1.0 learned: the joint task, with cues as in "cues":{"negated":"niega"}."""

    # Each mention is longer by its cues.
    tokens_per_word = 48

    def question(self, note: str, variables: dict[str, Any], **settings: Any) -> Question:
        # The cache must not hand this task what the plain one read.
        return super().question(note, variables, **settings | {"read_as": f"cued {settings['read_as']}"})

    def _read(self, answer: str, text: str, counts: Counter[str]) -> Any:
        mentions, quotes = super()._read(answer, text, counts), Quotes(text)
        cues = [
            (flag, *place)
            for item in read_list(answer, "mentions", Counter())
            if isinstance(item.get("cues"), dict)
            for flag, words in item["cues"].items()
            for place in quotes.find(str(words))
        ]
        return mentions, cues

    def annotate(self, doc: Doc, replies: list[Reply]) -> None:
        super().annotate(doc, [replace(reply, value=reply.value[0]) for reply in replies])
        cues = [
            Evidence(flag, LLM_KEY, reply.question.start + start, reply.question.start + end)
            for reply in replies
            for flag, start, end in reply.value[1]
        ]
        for span in doc.spans[LLM_KEY]:
            if evidence := evidence_of(span):
                set_status(span, [_with_cue(each, span, cues) for each in evidence])


def _with_cue(evidence: Evidence, span: Span, cues: list[Any]) -> Evidence:
    """The flag's cue that is nearest to the mention, if its sentence has one."""
    sentence = span.sent
    near = (cue for cue in cues if cue.flag == evidence.flag and sentence.start_char <= cue.start < sentence.end_char)
    return min(near, key=lambda cue: abs(cue.start - span.start_char), default=evidence)


class AdapterModel(HuggingFaceModel):
    """A LoRA adapter that is saved in its pipeline's folder, so that the folder can be moved or packaged."""

    def _precision(self) -> str:
        return self.dtype or quickest_dtype()

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        if Path(path).resolve() != Path(self.name):
            shutil.copytree(self.name, path, dirs_exist_ok=True)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self.name = str(Path(path).resolve())
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        raise UserError("A pipeline with a LoRA adapter is saved with to_disk, not as bytes.")

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        raise UserError("A pipeline with a LoRA adapter is loaded from its folder, not from bytes.")
