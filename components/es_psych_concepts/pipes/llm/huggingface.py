"""A Hugging Face model in this process, causal or sequence-to-sequence. It is loaded on first use."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

from spacy.util import minibatch

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.extras import require
from es_psych_concepts.core.pretrained import EXTRA, pretrained, revision_of

from .model import DEFAULT_MAX_CONTEXT, Model
from .requests import TOO_LONG, Completion, Request

_TOKENS_IN_A_BATCH = 4096
# Prompts are sorted by length within this many batches, so that the first notes are answered first.
_BATCHES_SORTED = 4


class HuggingFaceModel(Model):
    """`name` is a model on the hub, or the folder of a model or of a LoRA adapter.

    No schema is enforced. `concurrency` is the size of a batch.
    """

    def __init__(
        self,
        name: str = "",
        context_length: int | None = None,
        concurrency: int = 4,
        dtype: str | None = None,
        cache: bool | str = True,
    ) -> None:
        super().__init__(name, cache)
        self._context_length = context_length
        self.concurrency = concurrency
        self.dtype = dtype

    def room(self, answer_tokens: int) -> int:
        return self._limit() - len(self.encode("")) - (answer_tokens if self._is_causal() else 0)

    def _is_causal(self) -> bool:
        """Whether the answer takes room from the prompt, as it does not with an encoder and a decoder."""
        return not self._describe()[0].is_encoder_decoder

    def _limit(self) -> int:
        config, tokenizer, _ = self._describe()
        if positions := getattr(config, "max_position_embeddings", None):
            return min(positions, self._context_length or DEFAULT_MAX_CONTEXT)
        return self._context_length or min(tokenizer.model_max_length, DEFAULT_MAX_CONTEXT)

    def count_tokens(self, text: str) -> int:
        return len(self._describe()[1](text, add_special_tokens=False, verbose=False).input_ids)

    def identity(self) -> Any:
        return self.name, self._describe()[2], self._files(), self.dtype

    def _files(self) -> tuple[tuple[str, int, int], ...]:
        """A folder that is trained again holds another model."""
        files = sorted(Path(self.name).iterdir()) if self.name and Path(self.name).is_dir() else []
        return tuple((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files)

    def check(self) -> None:
        self._describe()

    def _precision(self) -> str | None:
        return self.dtype

    def _describe(self) -> tuple[Any, Any, str | None]:
        super().check()
        return _description(self.name, self._files())

    def complete(self, requests: list[Request]) -> Iterator[tuple[int, Completion]]:
        for indices in minibatch(range(len(requests)), _BATCHES_SORTED * self.concurrency):
            yield from self._complete({index: requests[index] for index in indices})

    def _complete(self, requests: dict[int, Request]) -> Iterator[tuple[int, Completion]]:
        limit, shares = self._limit(), self._is_causal()
        encoded, settings = {}, {}
        for index, request in requests.items():
            tokens = self.encode(request.prompt)
            if len(tokens) + shares > limit:
                yield index, Completion(failure=TOO_LONG)
                continue
            encoded[index] = tokens
            room = min(request.max_tokens, limit - len(tokens)) if shares else request.max_tokens
            # A sampled answer must not depend on what shares its batch, so it goes alone.
            settings[index] = room, request.temperature, request.seed, index if request.temperature else 0
        by_length = sorted(encoded, key=lambda index: (settings[index], len(encoded[index])))
        for (room, temperature, seed, _), group in groupby(by_length, key=settings.__getitem__):
            alike = list(group)
            size = max(1, min(self.concurrency, _TOKENS_IN_A_BATCH // len(encoded[alike[-1]])))
            for batch in minibatch(alike, size):
                longest = min(room, max(requests[i].longest_answer for i in batch))
                completions = self._generate([encoded[i] for i in batch], longest, temperature, seed)
                yield from zip(batch, completions, strict=True)

    def encode(self, prompt: str) -> list[int]:
        tokenizer = self._describe()[1]
        if not tokenizer.chat_template:
            return tokenizer(prompt, verbose=False).input_ids
        messages = [{"role": "user", "content": prompt}]
        chat = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        return tokenizer(chat, add_special_tokens=False, verbose=False).input_ids

    def _generate(self, prompts: list[list[int]], room: int, temperature: float, seed: int) -> Iterator[Completion]:
        torch = require("torch", EXTRA)
        config, tokenizer, _ = self._describe()
        network = _network(self.name, self._files(), self._precision())
        inputs = tokenizer.pad({"input_ids": prompts}, return_tensors="pt").to(network.device)
        stops = network.generation_config.eos_token_id
        stops = {*(stops if isinstance(stops, list) else [stops]), tokenizer.eos_token_id} - {None}
        sampling = {"temperature": temperature, "top_k": 0, "top_p": 1.0} if temperature else {}
        with torch.inference_mode(), torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            rows = network.generate(
                **inputs,
                max_new_tokens=room,
                do_sample=bool(temperature),
                eos_token_id=sorted(stops),
                pad_token_id=tokenizer.pad_token_id,
                **sampling,
            )
        first_new = 1 if config.is_encoder_decoder else inputs.input_ids.shape[1]
        for prompt, row in zip(prompts, rows[:, first_new:].tolist(), strict=True):
            end = next((i for i, token in enumerate(row) if token in stops), None)
            counts = {"requests": 1, "prompt_tokens": len(prompt), "completion_tokens": len(row[:end])}
            yield Completion(tokenizer.decode(row[:end], skip_special_tokens=True), is_cut=end is None, counts=counts)


def adapter_base(name: str) -> str:
    """The model that a LoRA adapter was trained on. Any other model is its own."""
    if (Path(name) / "adapter_config.json").is_file():
        return require("peft", EXTRA).PeftConfig.from_pretrained(name).base_model_name_or_path
    return name


def load_network(name: str, dtype: str) -> Any:
    """An adapter is merged into its model, which then runs as fast as without it."""
    base = adapter_base(name)
    loader = "AutoModelForSeq2SeqLM" if pretrained("AutoConfig", base).is_encoder_decoder else "AutoModelForCausalLM"
    network = pretrained(loader, base, dtype=dtype, use_safetensors=True)
    if base == name:
        return network
    if not (Path(name) / "adapter_model.safetensors").is_file():
        raise UserError(f"The adapter in {name} has no adapter_model.safetensors.")
    return require("peft", EXTRA).PeftModel.from_pretrained(network, name, torch_device="cpu").merge_and_unload()


@lru_cache(maxsize=4)
def _description(name: str, files: object) -> tuple[Any, Any, str | None]:
    """The config, the tokenizer and the revision."""
    config = pretrained("AutoConfig", base := adapter_base(name))
    source = name if (Path(name) / "tokenizer_config.json").is_file() else base
    tokenizer = pretrained("AutoTokenizer", source, padding_side="right" if config.is_encoder_decoder else "left")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return config, tokenizer, revision_of(base)


@lru_cache(maxsize=1)
def _network(name: str, files: object, dtype: str | None) -> Any:
    """One model at a time, shared by the pipelines that name it."""
    torch = require("torch", EXTRA)
    device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    # Half precision is slow on most processors.
    return load_network(name, dtype or ("float32" if device == "cpu" else "auto")).to(device).eval()
