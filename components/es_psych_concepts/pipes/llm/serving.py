"""What a server tells of a model before it is sent any note: where the model runs, and how much it can read."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from es_psych_concepts.core.errors import UserError

from .address import check_remote_model

# From a path under the server's root, and a body to post, to the JSON object that came back. It is empty if the
# server has no such page. A server that is down or busy raises instead, since nothing is known of it yet.
Fetch = Callable[[str, dict[str, Any] | None], dict[str, Any]]
_OTHER_SHAPE = (LookupError, TypeError, ValueError, AttributeError, OverflowError)


class Serving(NamedTuple):
    context: int | None = None
    is_ollama: bool = False


def survey(fetch: Fetch, name: str, allow_hosts: list[str]) -> Serving:
    if "models" in (listed := fetch("/api/tags", None)) or "models" in fetch("/api/ps", None):
        return Serving(_survey_ollama(fetch, name, _entry(listed, name), allow_hosts), is_ollama=True)
    with suppress(*_OTHER_SHAPE):  # llama.cpp
        return Serving(int(fetch("/props", None)["default_generation_settings"]["n_ctx"]) or None)
    with suppress(*_OTHER_SHAPE):  # vLLM
        models = {model["id"]: model for model in fetch("/v1/models", None)["data"]}
        return Serving(int(models[name]["max_model_len"]))
    return Serving()


def _survey_ollama(fetch: Fetch, name: str, listed: dict[str, Any], allow_hosts: list[str]) -> int | None:
    # A model that was made FROM a cloud model may have any name.
    described = listed if listed.get("remote_host") else fetch("/api/show", {"model": name})
    if remote := described.get("remote_host"):
        check_remote_model(name, str(remote), allow_hosts)
        return None
    if not described and not listed:
        raise UserError(f"Ollama does not have the model '{name}'. Check --llm-model against `ollama list`.")
    # The context is settled when the model is loaded, by the server's settings, the model's and the free memory.
    greeting = {"model": name, "messages": [{"role": "user", "content": "Hello"}], "max_tokens": 1}
    fetch("/v1/chat/completions", greeting)
    with suppress(*_OTHER_SHAPE):
        return int(_entry(fetch("/api/ps", None), name)["context_length"]) or None
    return None


def _entry(page: dict[str, Any], name: str) -> dict[str, Any]:
    """The model's, in one of Ollama's lists."""
    with suppress(*_OTHER_SHAPE):
        entries = {(entry.get("name") or entry["model"]).lower(): entry for entry in page["models"]}
        return entries.get(name.lower()) or entries[f"{name.lower()}:latest"]
    return {}
