"""How many processes a run should use when the user does not say."""

from contextlib import suppress
from pathlib import Path

import psutil
from spacy.language import Language

from es_psych_concepts.pipes.diagnosis.classifier import ENCODER

# A process takes some seconds to start, so each must have this much to do.
SECONDS_PER_WORKER = 10
# One process reads all notes and saves all results, and it cannot feed many more.
_MAX_WORKERS = 12
# The rest is left to the user's other programs, and to workers that grow on a long note.
_MEMORY_SHARE = 0.5
_CONTAINER = Path("/sys/fs/cgroup")


def can_share(nlp: Language) -> bool:
    """A language model has a server that is the limit, or fills the memory and the cores by itself."""
    return not any(
        nlp.get_pipe_meta(name).factory.startswith(("llm", "psych_encoder")) or getattr(pipe, "model", None) == ENCODER
        for name, pipe in nlp.pipeline
    )


def workers_for(seconds: float) -> int:
    """For work that this process would take so long to do alone. Each worker is taken to be of its size."""
    if (useful := int(seconds / SECONDS_PER_WORKER)) < 2:
        return 1
    from joblib import cpu_count  # it knows the share of the cores that a container or a cluster gives

    fitting = 1 + int(_MEMORY_SHARE * _free_memory() / psutil.Process().memory_info().rss)
    return max(1, min(useful, cpu_count(), fitting, _MAX_WORKERS))


def _free_memory() -> int:
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # no container, or one without a limit
        limit = int((_CONTAINER / "memory.max").read_bytes())
        return min(free, limit - psutil.Process().memory_info().rss)
    return free
