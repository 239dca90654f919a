"""What a run's results depend on, so that a later run can tell whether they are its own."""

import platform
from pathlib import Path
from typing import Any

import spacy

from es_psych_concepts.about import __version__
from es_psych_concepts.io.readers import NoteReader
from es_psych_concepts.io.readers.files import hash_files

from .extractor import Extractor

_WHAT_IT_MEANS = {
    "input_hash": "the input",
    "reading": "the options for reading the input",
    "vocabulary_hash": "the vocabulary",
    "pipeline_hash": "the pipeline or its model",
    "versions": "the installed versions",
    "settings": "the options for the tables",
}


def identity_of(reader: NoteReader, extractor: Extractor, kept: tuple[str, ...]) -> dict[str, Any]:
    source = reader.source
    options = {name: getattr(source, name) for name in ("encoding", "sheet", "date_order", "duplicate_ids", "tables")}
    options |= {"patient_ids": source.patient_ids} if source.patient_ids else {}
    options |= {"keep_columns": list(kept)} if kept else {}
    reading = {"columns": reader.columns, **options}
    return {"input_hash": reader.input_hash(), "reading": reading, **pipeline_identity(extractor)}


def pipeline_identity(extractor: Extractor) -> dict[str, Any]:
    pipeline_hash = extractor.config_hash
    if saved := extractor.nlp.path:
        files = sorted(path.relative_to(saved).as_posix() for path in saved.rglob("*") if path.is_file())
        pipeline_hash = hash_files(((name, saved / name) for name in files), pipeline_hash)
    python = ".".join(platform.python_version_tuple()[:2])
    return {
        "vocabulary_hash": extractor.layout.vocabulary.hash,
        "pipeline_hash": pipeline_hash,
        "versions": {"es_psych_concepts": __version__, "spacy": spacy.__version__, "python": python},
    }


def describe_pipeline(extractor: Extractor) -> dict[str, Any]:
    """Without a server's address or the user's folders, since run.json is meant for sharing."""
    spec = extractor.spec
    return {
        "name": Path(spec.name).name,
        "components": extractor.nlp.pipe_names,
        "vocabulary": Path(spec.vocabulary).name if spec.vocabulary else extractor.layout.vocabulary.name,
        "llm_model": spec.llm.get("model"),
        "llm_task": spec.llm.get("task"),
    }


def differences(earlier: dict[str, Any], now: dict[str, Any]) -> str:
    """What has changed, in words. Empty if nothing has."""
    return " and ".join(_WHAT_IT_MEANS[key] for key in now if earlier.get(key) != now[key])
