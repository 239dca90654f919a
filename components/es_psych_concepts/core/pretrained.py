"""Load a Hugging Face model, tokenizer or config, without code from its makers."""

from contextlib import suppress
from functools import partial
from typing import Any

from .errors import UserError
from .extras import require

EXTRA = "hf"


def pretrained(loader: str, name: str, **options: Any) -> Any:
    require("torch", EXTRA)
    load = partial(getattr(require("transformers", EXTRA), loader).from_pretrained, name, trust_remote_code=False)
    # The hub is asked only for what was not downloaded before.
    with suppress(OSError, ValueError):
        return load(local_files_only=True, **options)
    try:
        return load(**options)
    except (OSError, ValueError) as error:
        raise UserError(f"The model '{name}' cannot be loaded: {str(error).splitlines()[0]}") from None
