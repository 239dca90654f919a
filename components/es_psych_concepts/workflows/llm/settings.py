"""Point a loaded pipeline's `llm` component at another model or task."""

import inspect
from dataclasses import dataclass, replace
from typing import Any, cast

from spacy.language import Language

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.keys import RULES_KEY
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.pipes.llm.model import Model
from es_psych_concepts.pipes.llm.tasks.base import Task
from es_psych_concepts.pipes.llm.tuned import AdapterModel
from es_psych_concepts.pipes.merge import Merger

from .registry import HUGGING_FACE, SERVER, TASKS, llm_models, llm_tasks

COMPONENT = "llm"
HUGGING_FACE_PREFIX = "hf:"
_TOKENS_WITH_REASONING = 2048


@dataclass(frozen=True)
class LlmSettings:
    """The `--llm-*` options, by their names. None leaves what the pipeline's config says."""

    url: str | None = None
    model: str | None = None
    allow_host: tuple[str, ...] | None = None
    context_length: int | None = None
    concurrency: int | None = None
    timeout: float | None = None
    cache: str | None = None
    dtype: str | None = None
    reasoning: str | None = None
    task: str | None = None
    prompt: str | None = None
    max_tokens: int | None = None
    asks: str | None = None
    examples: str | None = None
    only: bool | None = None
    insist: bool | None = None

    def __bool__(self) -> bool:
        return any(value is not None for name, value in vars(self).items() if name != "insist")

    def apply(self, nlp: Language) -> None:
        """With any setting, switch the `llm` component on, or add one. Then check it, so that no run starts in vain."""
        if self:
            self._replace_component(nlp)
        elif COMPONENT in nlp.disabled and isinstance(model_of(nlp), AdapterModel):
            # Release 0.1.0 saved a fine-tuned model switched off, in a pipeline that has no other engine.
            nlp.enable_pipe(COMPONENT)
        if COMPONENT in nlp.pipe_names:
            for part in (model_of(nlp), task_of(nlp)):
                if isinstance(part, Model | Task):
                    part.check()

    def without_unused(self) -> "LlmSettings":
        """For a comparison, where an option may be meant for only some of the models and tasks."""
        settings = self
        if (self.model or "").startswith(HUGGING_FACE_PREFIX):
            settings = replace(settings, url=None, allow_host=None, timeout=None, reasoning=None)
        else:
            settings = replace(settings, dtype=None)
        takes = inspect.signature(TASKS[self.task or "joint"][1]).parameters
        return replace(settings, **{name: None for name in ("asks", "examples") if name not in takes})

    def open_model(self) -> Model:
        """The model alone, for prompts that are not about a Doc."""
        settings = self._model_config({})
        model: Model = llm_models.get(settings.pop("@llm_models"))(**settings)
        model.check()
        return model

    def _replace_component(self, nlp: Language) -> None:
        vocabulary, old = vocabulary_of(nlp), {}
        if COMPONENT in nlp.component_names:
            old = nlp.config.interpolate()["components"][COMPONENT]
            # An adapter that is saved with its pipeline learns its name when it is loaded.
            if isinstance(model := model_of(nlp), Model):
                old["model"]["name"] = model.name
        config = {"model": self._model_config(old.get("model", {})), "task": self._task_config(old.get("task", {}))}
        if old:
            nlp.enable_pipe(COMPONENT)
            nlp.replace_pipe(COMPONENT, "llm", config=config)
        else:
            nlp.add_pipe("llm", COMPONENT, before=_merge_step(nlp), config=config)
        if isinstance(task := task_of(nlp), Task):
            task.vocabulary = vocabulary
        if self.only:
            merger = cast(Merger, nlp.get_pipe(step := _merge_step(nlp)))
            # The rules stay for the verify task. Other engines may label a note without going through the merge step.
            for engine in set(merger.engines).intersection(nlp.pipe_names) - {COMPONENT, RULES_KEY}:
                nlp.disable_pipe(engine)
            merger.engines, merger.routes = [COMPONENT], {}
            # A saved pipeline is rebuilt from its config.
            nlp.get_pipe_config(step).update(engines=merger.engines, routes=merger.routes)

    def _model_config(self, old: dict[str, Any]) -> dict[str, Any]:
        is_in_process = (self.model or "").startswith(HUGGING_FACE_PREFIX)
        if is_in_process and self.url:
            raise UserError(f"A model named {HUGGING_FACE_PREFIX}... runs in this process. Leave out --llm-url.")
        named = HUGGING_FACE if is_in_process else SERVER
        function = named if self.url or self.model else old.get("@llm_models", SERVER)
        given = {
            "url": self.url,
            "name": self.model and self.model.removeprefix(HUGGING_FACE_PREFIX),
            "allow_hosts": self.allow_host and list(self.allow_host),
            "context_length": self.context_length,
            "concurrency": self.concurrency,
            "timeout": self.timeout,
            "cache": False if str(self.cache).lower() == "off" else self.cache,
            "dtype": self.dtype,
            "reasoning": self.reasoning,
        }
        return _block(llm_models, "@llm_models", function, old, given)

    def _task_config(self, old: dict[str, Any]) -> dict[str, Any]:
        function = TASKS[self.task][0] if self.task else old.get("@llm_tasks", TASKS["joint"][0])
        max_tokens = self.max_tokens or (_TOKENS_WITH_REASONING if self.reasoning else None)
        given = {"prompt": self.prompt, "max_tokens": max_tokens, "asks": self.asks, "examples": self.examples}
        kept = {"vocabulary": old["vocabulary"]} if "vocabulary" in old else {}
        return kept | _block(llm_tasks, "@llm_tasks", function, old, given)


def model_of(nlp: Language) -> Model:
    """spacy-llm's component has no public name for it."""
    return nlp.get_pipe(COMPONENT)._model  # type: ignore[attr-defined]


def task_of(nlp: Language) -> object:
    return nlp.get_pipe(COMPONENT).task  # type: ignore[attr-defined]


def _block(registry: Any, key: str, function: str, old: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """A config block for a registered function. The old block's settings hold only if it named the same one."""
    given = {name: value for name, value in given.items() if value is not None}
    if unknown := given.keys() - inspect.signature(registry.get(function)).parameters.keys():
        option = min(unknown).replace("_", "-").replace("hosts", "host")
        raise UserError(f"--llm-{option} does not apply to {function}.")
    return (old if old.get(key) == function else {key: function}) | given


def _merge_step(nlp: Language) -> str:
    for name in nlp.component_names:
        if nlp.get_pipe_meta(name).factory == "psych_merge":
            return name
    raise UserError("This pipeline has no merge step that could take a language model's mentions.")
