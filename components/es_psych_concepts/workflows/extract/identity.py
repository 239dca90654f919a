"""What a run's results depend on, so that a later run can tell whether they are its own."""

import hashlib
import platform
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import spacy

from es_psych_concepts.about import __version__
from es_psych_concepts.io.readers import NoteReader

from .extractor import Extractor

_WHAT_IT_MEANS = {
    "input_hash": "the input",
    "reading": "the options for reading the input",
    "vocabulary_hash": "the vocabulary",
    "pipeline_hash": "the pipeline or its model",
    "versions": "the installed versions",
    "settings": "the options for the tables",
}


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hash_files(root: Path, names: Iterable[str], seed: str = "") -> str:
    digest = hashlib.sha256(seed.encode())
    for name in names:
        try:
            content = file_hash(root / name)
        except OSError:  # the reader lists such a file as failed
            content = ""
        digest.update(f"{name}\0{content}\0".encode(errors="replace"))
    return digest.hexdigest()


def input_hash(reader: NoteReader) -> str:
    return _hash_files(reader.root, reader.file_names) if reader.source.path.is_dir() else file_hash(reader.source.path)


def identity_of(reader: NoteReader, extractor: Extractor) -> dict[str, Any]:
    source, saved = reader.source, extractor.nlp.path
    pipeline_hash = extractor.config_hash
    if saved:
        files = sorted(path.relative_to(saved).as_posix() for path in saved.rglob("*") if path.is_file())
        pipeline_hash = _hash_files(saved, files, pipeline_hash)
    options = {name: getattr(source, name) for name in ("encoding", "sheet", "date_order", "duplicate_ids", "tables")}
    python = ".".join(platform.python_version_tuple()[:2])
    return {
        "input_hash": input_hash(reader),
        "reading": {"columns": reader.columns, **options},
        "vocabulary_hash": extractor.layout.vocabulary.hash,
        "pipeline_hash": pipeline_hash,
        "versions": {"es_psych_concepts": __version__, "spacy": spacy.__version__, "python": python},
    }


def differences(earlier: dict[str, Any], now: dict[str, Any]) -> str:
    """What has changed, in words. Empty if nothing has."""
    return " and ".join(_WHAT_IT_MEANS[key] for key in now if earlier.get(key) != now[key])
