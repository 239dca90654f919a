"""Where notes may be sent. Decided from the URL's text alone, with no name looked up."""

from collections.abc import Iterable
from ipaddress import ip_address

import httpx

from es_psych_concepts.core.errors import UserError

# Ollama passes requests for its "cloud" models on to this host.
_OLLAMA_CLOUD = "ollama.com"


def api_url(typed: str, allow_hosts: Iterable[str] = (), model: str = "") -> str:
    """The root of the OpenAI API, from a URL typed with or without its scheme, /v1 or /chat/completions."""
    url = _parse(typed)
    allowed = {_parse(host).host for host in allow_hosts}
    if not _is_loopback(url.host) and url.host not in allowed:
        raise UserError(
            f"{url.host} is not this machine (localhost), and notes would be sent to it. "
            f"If you may do that, pass --llm-allow-host {url.host}."
        )
    if model.lower().endswith((":cloud", "-cloud")):
        check_remote_model(model, _OLLAMA_CLOUD, allow_hosts)
    path = url.path.rstrip("/")
    if path.endswith("/chat/completions"):
        path = path.removesuffix("/chat/completions")
    elif not path.endswith("/v1"):
        path = path.removesuffix("/api/chat").removesuffix("/api/generate").removesuffix("/api") + "/v1"
    return str(url.copy_with(path=path)).rstrip("/")


def check_remote_model(model: str, remote: str, allow_hosts: Iterable[str]) -> None:
    """For a model that Ollama passes on. Even a loopback address must be named: it may pass the notes on again."""
    host = _parse(remote).host
    if host not in {_parse(each).host for each in allow_hosts}:
        raise UserError(
            f"Ollama runs '{model}' at {host}, and notes would be sent there. "
            f"If you may do that, pass --llm-allow-host {host}."
        )


def _parse(typed: str) -> httpx.URL:
    """With the parser that makes the connection, so that the host checked is the host reached."""
    typed = typed.strip()
    try:
        url = httpx.URL(typed if "://" in typed else f"http://{typed}")
        is_valid = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16
    except (httpx.InvalidURL, UnicodeError):
        is_valid = False
    if not is_valid:
        raise UserError("The model's address must look like http://localhost:11434.")
    if url.userinfo or url.query or url.fragment:
        raise UserError("The model's address may hold no password, ? or #. Put a key in PSYCH_CONCEPTS_LLM_KEY.")
    return url


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
