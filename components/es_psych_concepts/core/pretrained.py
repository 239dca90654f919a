"""Load a Hugging Face model, tokenizer or config, without code from its makers."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from .errors import UserError
from .extras import require

EXTRA = "hf"


def pretrained(loader: str, name: str, **options: Any) -> Any:
    require("torch", EXTRA)
    # Or a model without safetensors files would be sent to a service that converts it and posts the result.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
    load = partial(getattr(require("transformers", EXTRA), loader).from_pretrained, name, trust_remote_code=False)
    # The hub is asked only for what was not downloaded before. Without its files, a tokenizer would load as empty.
    if loader != "AutoTokenizer" or pretrained_file(name, "tokenizer.json"):
        with suppress(OSError, ValueError):
            return load(local_files_only=True, **options)
    try:
        return load(**options)
    except (OSError, ValueError) as error:
        raise UserError(f"The model '{name}' cannot be loaded: {str(error).splitlines()[0]}") from None


def pretrained_file(name: str, file: str) -> Path | None:
    """A file of a model that has been loaded, in its folder or in the hub's cache."""
    if Path(name).is_dir():
        return Path(name, file) if Path(name, file).is_file() else None
    with suppress(ValueError):  # it is not even a model's name
        if isinstance(found := require("huggingface_hub", EXTRA).try_to_load_from_cache(name, file), str):
            return Path(found)
    return None


def revision_of(name: str) -> str | None:
    """The commit of a hub's model that has been loaded. The cache keeps each in a folder of that name."""
    config = None if Path(name).is_dir() else pretrained_file(name, "config.json")
    return config.parent.name if config else None


def quickest_dtype() -> str:
    """bfloat16 where the hardware computes in it. Where it is emulated, it is several times slower than float32."""
    torch = require("torch", EXTRA)
    if torch.cuda.is_available():
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"
    capabilities = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
    return "bfloat16" if capabilities.get("avx512_bf16") or capabilities.get("amx_bf16") else "float32"
