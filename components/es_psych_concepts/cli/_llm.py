"""The options that point a pipeline's `llm` component at a model and a task."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from es_psych_concepts.core.mention import TASKS as VERDICTS
from es_psych_concepts.pipes.llm.tasks.base import LabellingTask
from es_psych_concepts.workflows.llm.registry import TASKS
from es_psych_concepts.workflows.llm.settings import LlmSettings

from ._command import LlmOption

Command = Callable[..., Any]
_WITHOUT_EVIDENCE = [name for name, (_, task) in TASKS.items() if issubclass(task, LabellingTask)]
_POSITIVE = click.IntRange(min=1)
_OPTIONS: dict[str, dict[str, Any]] = {
    "url": {"metavar": "URL", "help": "An OpenAI-compatible server on this machine. Ollama's, if not given."},
    "model": {"metavar": "NAME", "help": "A model of that server, or hf:NAME to run one from Hugging Face."},
    "task": {"type": click.Choice(list(TASKS), case_sensitive=False), "help": "How to question the model."},
    "prompt": {"metavar": "NAME_OR_PATH", "help": "A built-in prompt, or a file with {{ text }} in it."},
    "asks": {"type": click.Choice(VERDICTS), "help": "What a task without evidence asks. As --task, if not given."},
    "examples": {"metavar": "GOLD", "help": "The gold file that few-shot draws from."},
    "only": {"is_flag": True, "help": "Report the model's findings without those of the other engines."},
    "allow_host": {"metavar": "HOST", "multiple": True, "help": "Let notes be sent to this other machine."},
    "context_length": {"type": _POSITIVE, "metavar": "N", "help": "The model's context, in tokens."},
    "max_tokens": {"type": _POSITIVE, "metavar": "N", "help": "The longest answer, in tokens."},
    "concurrency": {"type": click.IntRange(1, 256), "metavar": "N", "help": "Requests at a time."},
    "timeout": {"type": click.FloatRange(0, 86_400, min_open=True), "metavar": "SECONDS", "help": "For each request."},
    "cache": {"metavar": "DIR", "help": "Where answers are kept between runs, or 'off'."},
    "dtype": {"type": click.Choice(["float32", "bfloat16", "float16"]), "help": "The precision of an hf: model."},
    "reasoning": {"type": click.Choice(["low", "medium", "high"]), "help": "Let a server's model think first."},
    "insist": {"is_flag": True, "help": "Go on even if the model fails the check before the run."},
}


def llm_options_except(*omitted: str) -> Callable[[Command], Command]:
    """Pass the command `llm_config`: the fields of `LlmSettings` that the user gave."""
    names = [field.name for field in fields(LlmSettings) if field.name not in omitted]

    def decorator(command: Command) -> Command:
        @wraps(command)
        def wrapper(*args: Any, **options: Any) -> Any:
            given = {name: value for name in names if (value := options.pop(f"llm_{name}"))}
            if given.get("task") in _WITHOUT_EVIDENCE and options.get("task") in VERDICTS:
                given.setdefault("asks", options["task"])
            return command(*args, llm_config=given, **options)

        for name in reversed([name for name in _OPTIONS if name in names]):
            wrapper = click.option(f"--llm-{name.replace('_', '-')}", cls=LlmOption, **_OPTIONS[name])(wrapper)
        return wrapper

    return decorator


llm_options = llm_options_except()
# For a command that sends prompts of its own, through `LlmSettings(**llm_config).open_model()`.
model_options = llm_options_except("task", "prompt", "asks", "examples", "only", "max_tokens", "insist")
