"""Fine-tune a causal language model with LoRA to list a sentence's concepts, their words and their cues."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.language import Language

from es_psych_concepts.core.extras import require
from es_psych_concepts.core.pretrained import EXTRA, pretrained, quickest_dtype
from es_psych_concepts.core.tuning import Check, tune
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.pipes.llm.tasks.tuned import TunedTask

from ..synthesis.notes import SYNTHETIC
from .data import Data, digest
from .lessons import Lesson, endless, lessons_of
from .packing import Batch, Pair, answer_loss, packed

_DEV_SENTENCES = 150
_WARM_UP_STEPS = 20
# The rate is level until then, so that a training can go on with another number of epochs.
_COOL_DOWN = 0.4


@dataclass(frozen=True)
class LoraSettings:
    """configs/training/lora.cfg explains each."""

    model: str
    epochs: int
    max_notes: int
    batch_tokens: int
    rank: int
    learning_rate: float
    seed: int


def loading_options() -> dict[str, Any]:
    """Four bits on a GPU, where bitsandbytes has kernels for them."""
    torch, dtype = require("torch", EXTRA), quickest_dtype()
    if not torch.cuda.is_available():
        # On a processor and short rows, the plain attention is three times as quick as the fused one.
        return {"dtype": dtype, "attn_implementation": "eager"}
    require("bitsandbytes", "gpu")
    four_bits = require("transformers", EXTRA).BitsAndBytesConfig(
        load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_use_double_quant=True, bnb_4bit_compute_dtype=dtype
    )
    return {"dtype": dtype, "quantization_config": four_bits, "device_map": "auto"}


def train_lora(
    data: Data,
    examples: Sequence[GoldNote],
    base: Language,
    settings: LoraSettings,
    unfinished: Path,
    report: Callable[[str], None],
) -> Path:
    """The folder, inside `unfinished`, of the adapter of the epoch with the least loss on the development notes."""
    require("torch", EXTRA).manual_seed(settings.seed)
    name = str(Path(settings.model).resolve()) if Path(settings.model).is_dir() else settings.model
    tokenizer = pretrained("AutoTokenizer", name)
    # A chat template would be as long as the sentence, and teach nothing.
    tokenizer.chat_template = None
    epochs, dev = _batches(data, examples, base, settings, tokenizer)
    steps = sum(map(len, epochs))
    report(f"{sum(pair.size for each in epochs for pair in _pairs_in(each)):,} tokens in {steps:,} steps")
    network = _adapted(name, settings.rank)

    def check() -> Check:
        weights = [sum(len(pair.answer) for pair in _pairs_in([batch])) for batch in dev]
        loss = sum(answer_loss(network, batch).item() * n for batch, n in zip(dev, weights, strict=True)) / sum(weights)
        return Check(-loss, f"loss {loss:.3f}")

    # Another training finds no checkpoint under its name, and spoils none.
    identity = digest(map(repr, [replace(settings, epochs=0), data, epochs[0]]))
    tune(
        network,
        [(network, settings.learning_rate)],
        epochs,
        partial(answer_loss, network),
        warm_up=min(0.1, (_WARM_UP_STEPS + 0.5) / steps),
        cool_down=_COOL_DOWN,
        check=check,
        checkpoint=unfinished / f"{identity[:16]}.safetensors",
        report=report,
    )
    network.save_pretrained(adapter := unfinished / "adapter", save_embedding_layers=False)
    tokenizer.save_pretrained(adapter)
    return adapter


def _adapted(name: str, rank: int) -> Any:
    peft, options = require("peft", EXTRA), loading_options()
    network = pretrained("AutoModelForCausalLM", name, use_safetensors=True, **options)
    if "quantization_config" in options:
        network = peft.prepare_model_for_kbit_training(network)
    lora = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM")
    network = peft.get_peft_model(network, lora)
    if "quantization_config" not in options:
        # Autocast sees to the types. PEFT would copy every layer's input to float32 first.
        for layer in network.modules():
            if isinstance(layer, peft.tuners.lora.LoraLayer):
                layer.cast_input_dtype_enabled = False
    return network


def _batches(
    data: Data, examples: Sequence[GoldNote], base: Language, settings: LoraSettings, tokenizer: Any
) -> tuple[list[list[Batch]], list[Batch]]:
    """Those of each epoch, and those of the development notes."""
    task, draw = TunedTask(), random.Random(settings.seed)
    task.vocabulary = vocabulary_of(base)

    def pair_of(lesson: Lesson) -> Pair:
        prompt, answer = task.training_pair(*lesson)
        tokens = tokenizer(answer, add_special_tokens=False).input_ids
        return Pair(tokenizer(prompt).input_ids, [*tokens, tokenizer.eos_token_id])

    def pack(lessons: Iterable[Lesson]) -> list[Batch]:
        return packed(map(pair_of, lessons), settings.batch_tokens, draw)

    dev = lessons_of(data.dev, base)
    dev_batches = pack(draw.sample(dev, min(len(dev), _DEV_SENTENCES, settings.max_notes)))
    # Whole notes are nearer than synthetic ones to what the model will read, so they come twice.
    whole = [note for note in data.train if note.meta.get(SYNTHETIC) is not True]
    lessons = lessons_of([*data.train, *whole, *examples], base)
    stream, size = endless(lessons, draw), min(len(lessons), settings.max_notes)
    return [pack(islice(stream, size)) for _ in range(settings.epochs)], dev_batches


def _pairs_in(batches: Iterable[Batch]) -> Iterable[Pair]:
    return (pair for batch in batches for row in batch for pair in row)
