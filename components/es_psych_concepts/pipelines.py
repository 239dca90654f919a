"""Assemble pipelines from the configs, and open the one that a user names."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.util import dict_to_dot, load_config, load_meta, load_model_from_config

from .core.errors import UserError
from .core.paths import CONFIGS, META
from .matching.tokenizer import make_tokenizer  # noqa: F401 (the package exports it)
from .pipes.base import vocabulary_pipes
from .vocabulary import Vocabulary
from .vocabulary.folder import config_name

DEFAULT_PIPELINE = "psychiatry"
MAX_NOTE_LENGTH = 2_000_000
_NAMES_FOR_DEFAULT = ("es_psych_concepts", "default")


def pipeline_names() -> list[str]:
    return sorted(path.stem for path in CONFIGS.glob("*.cfg"))


def load(**overrides: Any) -> Language:
    """The default pipeline. `spacy.load("es_psych_concepts")` calls this."""
    return build(DEFAULT_PIPELINE, **overrides)


def build(name: str | Path, *, config: Mapping[str, Any] | None = None, **options: Any) -> Language:
    """A pipeline by its name in configs/, or from a .cfg file. Takes the keyword arguments of `spacy.load`."""
    path = CONFIGS / f"{name}.cfg" if name in pipeline_names() else Path(name)
    if not path.is_file():
        raise UserError(f"There is no pipeline '{name}'. Built in: {', '.join(pipeline_names())}.")
    settings = load_config(path, overrides=dict_to_dot(dict(config or {}), for_overrides=True))
    meta = load_meta(META)
    if path.stem != DEFAULT_PIPELINE:
        meta |= {"name": path.stem, "description": ""}
    nlp = load_model_from_config(settings, meta=meta, auto_fill=True, **options)
    nlp.max_length = MAX_NOTE_LENGTH
    return nlp


def open_pipeline(name: str | Path = DEFAULT_PIPELINE, config: Mapping[str, Any] | None = None) -> Language:
    """What `--pipeline` names: a built-in pipeline, a .cfg file, a saved pipeline's folder or an installed one."""
    name = DEFAULT_PIPELINE if name in _NAMES_FOR_DEFAULT else str(name)
    if name not in pipeline_names() and ((Path(name) / "config.cfg").is_file() or spacy.util.is_package(name)):
        nlp = spacy.load(name, config=dict(config or {}))
        nlp.max_length = MAX_NOTE_LENGTH
        return nlp
    return build(name, config=config)


def vocabulary_of(nlp: Language) -> Vocabulary:
    for pipe in vocabulary_pipes(nlp):
        return pipe.vocabulary
    raise UserError("This pipeline has no es_psych_concepts component, so it has no concepts to report.")


def use_vocabulary(nlp: Language, vocabulary: Vocabulary) -> None:
    """Give every component of the pipeline another vocabulary, and say so in its config."""
    for pipe in vocabulary_pipes(nlp):
        pipe.vocabulary = vocabulary
    blocks = [nlp.get_pipe_config(name) for name in nlp.component_names]
    for block in (nlp.config.get("vars"), *blocks, *(each.get("task") for each in blocks)):
        if isinstance(block, dict) and "vocabulary" in block:
            block["vocabulary"] = config_name(vocabulary)
