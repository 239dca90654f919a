"""Pack short prompts and their answers side by side, so that no time goes on padding."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

from spacy.util import minibatch

from es_psych_concepts.core.extras import require
from es_psych_concepts.core.pretrained import EXTRA

# Attention costs the square of a row's width, so a row is the least multiple of this that holds its longest pair.
_WIDTH = 64
_NOT_LEARNED = -100


class Pair(NamedTuple):
    prompt: list[int]
    answer: list[int]

    @property
    def size(self) -> int:
        """The last token is predicted, and never read."""
        return len(self.prompt) + len(self.answer) - 1


Batch = list[list[Pair]]


def packed(pairs: Iterable[Pair], batch_tokens: int, draw: random.Random) -> list[Batch]:
    """Batches of rows of one width, in random order."""
    by_size = defaultdict(list)
    for pair in pairs:
        by_size[pair.size].append(pair)
    by_width = defaultdict(list)
    while sizes := [size for size, waiting in by_size.items() if waiting]:
        row: list[Pair] = []
        width = free = _WIDTH * math.ceil(max(sizes) / _WIDTH)
        while size := max((size for size in sizes if size <= free and by_size[size]), default=0):
            row.append(by_size[size].pop())
            free -= size
        by_width[width].append(row)
    batches = [
        batch
        for width, rows in by_width.items()
        for batch in minibatch(draw.sample(rows, len(rows)), max(1, round(batch_tokens / width)))
    ]
    return draw.sample(batches, len(batches))


def answer_loss(network: Any, batch: Batch) -> Any:
    """The mean over the answers' tokens. Each pair is read as if it stood alone."""
    torch = require("torch", EXTRA)
    rows = [
        [
            (token, position, number, following if position >= len(pair.prompt) - 1 else _NOT_LEARNED)
            for number, pair in enumerate(row)
            for position, (token, following) in enumerate(pairwise(pair.prompt + pair.answer))
        ]
        for row in batch
    ]
    # Few different shapes let the processor's library reuse its kernels.
    width = _WIDTH * math.ceil(max(map(len, rows)) / _WIDTH)
    padded = [row + [(0, 0, -1, _NOT_LEARNED)] * (width - len(row)) for row in rows]
    tokens, positions, owners, targets = torch.tensor(padded, device=network.device).unbind(-1)
    head = network.get_output_embeddings()
    dtype, learned = head.weight.dtype, targets != _NOT_LEARNED
    sees = (owners[:, :, None] == owners[:, None, :]).tril()[:, None]
    mask = torch.zeros_like(sees, dtype=dtype).masked_fill(~sees, torch.finfo(dtype).min)
    # Only the answers need logits, which are a large share of a small model's work.
    with (
        head.register_forward_pre_hook(lambda _, inputs: inputs[0][learned]),
        torch.autocast(network.device.type, dtype, enabled=dtype != torch.float32),
    ):
        logits = network(input_ids=tokens, position_ids=positions, attention_mask=mask, use_cache=False).logits
    return torch.nn.functional.cross_entropy(logits.float(), targets[learned])
