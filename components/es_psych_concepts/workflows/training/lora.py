"""Fine-tune a causal language model with LoRA to list a note's concepts, their words and their cues."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.extras import require
from es_psych_concepts.core.mention import Mention
from es_psych_concepts.core.pretrained import EXTRA, pretrained
from es_psych_concepts.core.tuning import Check, tune
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.pipes.llm.huggingface import HuggingFaceModel
from es_psych_concepts.pipes.llm.tuned import ADAPTER, CUED, CuedTask
from es_psych_concepts.pipes.status.context import ConText

from .data import Data

_PROMPT = "short"


@dataclass(frozen=True)
class LoraSettings:
    """configs/training/lora.cfg explains each."""

    model: str
    epochs: int
    max_notes: int
    max_words: int
    batch_size: int
    rank: int
    learning_rate: float
    seed: int


class _Pair(NamedTuple):
    prompt: list[int]
    answer: list[int]


def classifier_config(settings: LoraSettings) -> dict[str, Any]:
    """For spacy-llm's component. The context is set so that notes are cut about as they were in training."""
    answer_tokens = 8 * settings.max_words
    return {
        "task": {"@llm_tasks": CUED, "prompt": _PROMPT, "max_tokens": answer_tokens},
        "model": {"@llm_models": ADAPTER, "context_length": answer_tokens + 3 * settings.max_words + 64},
    }


def loading_options() -> dict[str, Any]:
    """Four bits on a GPU, where bitsandbytes has kernels for them."""
    torch = require("torch", EXTRA)
    if not torch.cuda.is_available():
        return {"dtype": "float32"}
    require("bitsandbytes", "gpu")
    dtype = torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float16
    four_bits = require("transformers", EXTRA).BitsAndBytesConfig(
        load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_use_double_quant=True, bnb_4bit_compute_dtype=dtype
    )
    return {"dtype": dtype, "quantization_config": four_bits, "device_map": "auto"}


def train_lora(data: Data, base: Language, settings: LoraSettings, out: Path, report: Callable[[str], None]) -> None:
    """Write to `out` the adapter of the epoch with the least loss on the development notes."""
    torch, peft = require("torch", EXTRA), require("peft", EXTRA)
    torch.manual_seed(settings.seed)
    draw = random.Random(settings.seed)
    name = str(Path(settings.model).resolve()) if Path(settings.model).is_dir() else settings.model
    train, dev = (
        _pairs(draw.sample(notes, len(notes)), base, name, settings.max_words, limit)
        for notes, limit in ((data.train, settings.max_notes), (data.dev, max(1, settings.max_notes // 10)))
    )
    if not train or not dev:
        raise UserError(f"Every sentence of the notes is longer than {settings.max_words} words.")

    options = loading_options()
    network = pretrained("AutoModelForCausalLM", name, use_safetensors=True, **options)
    if "quantization_config" in options:
        network = peft.prepare_model_for_kbit_training(network)
    lora = peft.LoraConfig(
        r=settings.rank, lora_alpha=2 * settings.rank, target_modules="all-linear", task_type="CAUSAL_LM"
    )
    network = peft.get_peft_model(network, lora)

    def check() -> Check:
        loss = sum(_loss(network, [pair]).item() for pair in dev) / len(dev)
        return Check(-loss, f"loss {loss:.3f}")

    epochs = [list(minibatch(draw.sample(train, len(train)), settings.batch_size)) for _ in range(settings.epochs)]
    tune(network, [(network, settings.learning_rate)], epochs, partial(_loss, network), check=check, report=report)
    network.save_pretrained(out, save_embedding_layers=False)


def _loss(network: Any, batch: Sequence[_Pair]) -> Any:
    """On the answers alone. Notes go through one by one, which needs no padding and no logits for the prompt."""
    torch = require("torch", EXTRA)
    total = 0
    for prompt, answer in batch:
        tokens = torch.tensor([prompt + answer], device=network.device)
        logits = network(input_ids=tokens[:, :-1], logits_to_keep=len(answer), use_cache=False).logits
        total += torch.nn.functional.cross_entropy(logits[0, -len(answer) :].float(), tokens[0, len(prompt) :])
    return total / len(batch)


def _pairs(notes: Sequence[GoldNote], base: Language, model: str, max_words: int, limit: int) -> list[_Pair]:
    tokenizer, encode = pretrained("AutoTokenizer", model), HuggingFaceModel(model).encode
    task, context = CuedTask(prompt=_PROMPT), ConText(vocabulary_of(base))
    task.vocabulary = vocabulary_of(base)
    pairs: list[_Pair] = []
    for note, doc in zip(notes, base.pipe(note.text for note in notes), strict=True):
        cues = _cues(note, doc, context)
        for start, end in _parts(doc, max_words):
            inside = [span for span in note.spans if start <= span.start and span.end <= end]
            moved = tuple(replace(span, start=span.start - start, end=span.end - start) for span in inside)
            prompt, answer = task.cued_pair(note.text[start:end], moved, [cues[s] for s in inside])
            tokens = tokenizer(answer, add_special_tokens=False).input_ids
            pairs.append(_Pair(encode(prompt), [*tokens, tokenizer.eos_token_id]))
        if len(pairs) >= limit:
            break
    return pairs[:limit]


def _cues(note: GoldNote, doc: Doc, context: ConText) -> dict[Mention, dict[str, str]]:
    """Gold has flags but no cues, so the status rules point out the words behind each flag where they can."""
    spans = {
        gold: span
        for gold in note.spans
        if (span := doc.char_span(gold.start, gold.end, gold.label, alignment_mode="expand"))
    }
    cues: dict[Mention, dict[str, str]] = {gold: {} for gold in note.spans}
    for gold, evidence in zip(spans, context([(doc, list(spans.values()))])[0] if spans else (), strict=True):
        cues[gold] = {e.flag: note.text[e.start : e.end] for e in evidence if e.flag in gold.flags and e.end}
    return cues


def _parts(doc: Doc, max_words: int) -> Iterator[tuple[int, int]]:
    """Runs of whole sentences. One that is too long on its own is left out."""
    start = end = 0
    for sentence in doc.sents:
        if sentence.end - start > max_words:
            if start < end:
                yield doc[start:end].start_char, doc[start:end].end_char
            start = sentence.start if len(sentence) <= max_words else sentence.end
        end = sentence.end
    if start < end:
        yield doc[start:end].start_char, doc[start:end].end_char
