"""A Hugging Face encoder that gives each word a concept or none. Runs of words with one concept are its guesses."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy
import srsly

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.extras import require
from es_psych_concepts.core.pretrained import EXTRA, pretrained
from es_psych_concepts.matching.passages import Passage, is_word

from .guesses import FLOOR, Guess, GuessingPipe

FORMAT_VERSION = 1
ENCODER = "encoder"
# Logits are cosines times this.
_SHARPNESS = 20
_MAX_LETTERS = 30
_MAX_PIECES = 512


class Encoder(GuessingPipe):
    """`psych_encoder`: guesses mentions with a fine-tuned encoder. It needs the hf extra.

    `psych-concepts train encoder` trains it. `head` has a row for each label, and a last one for no concept.

    Extensions:
        doc.spans["encoder"]: The guesses, for `psych_trained`. Their scores are in its `attrs["scores"]`.

    Parameters:
        None. The weights and labels are saved with the pipeline.

    Example:
        >>> import spacy
        >>> encoder = spacy.blank("es").add_pipe("psych_encoder", "encoder")
        >>> encoder.labels  # none until it is trained
        ()
    """

    key = ENCODER

    def __init__(self) -> None:
        self.labels: tuple[str, ...] = ()
        self.tokenizer: Any = None
        self.network: Any = None
        self.head: Any = None

    def open(self, name: str, labels: Iterable[str]) -> None:
        """Load a pretrained encoder, with a new head."""
        torch = require("torch", EXTRA)
        require("transformers", EXTRA).logging.disable_progress_bar()
        device = "cuda" if torch.cuda.is_available() else "cpu"
        self.labels = tuple(labels)
        self.tokenizer = pretrained("AutoTokenizer", name)
        self.network = pretrained("AutoModel", name, use_safetensors=True, dtype="float32").to(device).eval()
        self.head = torch.nn.Linear(self.network.config.hidden_size, len(self.labels) + 1, device=device)

    def word_vectors(self, passages: Sequence[Passage]) -> Any:
        """The mean of each word's pieces, with the passages' words one after another."""
        torch = require("torch", EXTRA)
        words = [[word[:_MAX_LETTERS].encode(errors="replace").decode() for word in each] for each in passages]
        limits = {"padding": True, "truncation": True, "max_length": _MAX_PIECES}
        inputs = self.tokenizer(words, is_split_into_words=True, return_tensors="pt", **limits)
        states = self.network(**inputs.to(self.network.device)).last_hidden_state
        firsts = numpy.cumsum([0, *map(len, passages)]).tolist()
        # Padding and the tokenizer's own marks go to a spare last row.
        owners = [
            firsts[-1] if i is None else firsts[row] + i for row in range(len(words)) for i in inputs.word_ids(row)
        ]
        sums = states.new_zeros(firsts[-1] + 1, states.shape[-1])
        sums = sums.index_add(0, torch.tensor(owners, device=states.device), states.flatten(0, 1))
        return torch.nn.functional.normalize(sums[:-1])

    def logits(self, passages: Sequence[Passage]) -> Any:
        return _SHARPNESS * self.head(self.word_vectors(passages))

    def guess(self, passages: Sequence[Passage]) -> list[list[Guess]]:
        if self.network is None:
            raise UserError("This encoder is not trained. `psych-concepts train encoder` makes one that is.")
        with require("torch", EXTRA).inference_mode():
            scores = self.logits(passages).softmax(dim=1)[:, :-1].cpu().split(list(map(len, passages)))
        return [list(self._runs(words, each.numpy())) for words, each in zip(passages, scores, strict=True)]

    def _runs(self, words: Passage, scores: numpy.ndarray) -> Iterator[Guess]:
        for column in numpy.flatnonzero(scores.max(axis=0) >= FLOOR):
            line = scores[:, column]
            for is_in, run in groupby(range(len(words)), key=(line >= FLOOR).__getitem__):
                places = [place for place in run if is_word(words[place])]
                if is_in and places:
                    # The weak edges of a run are mostly cues, which must stay outside for status to see them.
                    core = [place for place in places if line[place] >= line[places].max() / 2]
                    yield Guess(core[0], core[-1] + 1, self.labels[column], float(line[core].mean()))

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self.network.save_pretrained(path)
        self.tokenizer.save_pretrained(path)
        require("safetensors.torch", EXTRA).save_file(self.head.state_dict(), Path(path) / "head.safetensors")
        srsly.write_json(Path(path) / "head.json", {"format": FORMAT_VERSION, "labels": self.labels})

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        head: Any = srsly.read_json(Path(path) / "head.json")
        if head["format"] > FORMAT_VERSION:
            raise UserError("This encoder was saved by a later release. Upgrade es_psych_concepts.")
        self.open(str(path), head["labels"])
        self.head.load_state_dict(require("safetensors.torch", EXTRA).load_file(Path(path) / "head.safetensors"))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with TemporaryDirectory() as folder:
            self.to_disk(folder)
            return srsly.msgpack_dumps({file.name: file.read_bytes() for file in Path(folder).iterdir()})

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        files: Any = srsly.msgpack_loads(bytes_data)
        # Windows cannot delete weights that are still mapped into memory.
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            for name, content in files.items():
                (Path(folder) / Path(name).name).write_bytes(content)
            return self.from_disk(folder)
