"""Read a vocabulary's folder, on top of the folder of its language."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any, Literal

from es_psych_concepts.core.decoding import read_text
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import FLAGS
from es_psych_concepts.core.paths import ASSETS

from .cue_groups import cue_of
from .medspacy_json import read_cues
from .model import Concept, Cue, Grammar, Phrase, Section, Vocabulary
from .released import completed, released_lists
from .rule_files import Line, read_groups, rules_in

_PARSED = ("vocabulary.json", "concepts.tsv", "cues.json", "sections.tsv")
_DATA_SUFFIXES = (".txt", ".tsv", ".json", ".jsonl", ".jinja", ".yml", ".yaml")


def load_vocabulary(name: str | Path) -> Vocabulary:
    """A built-in vocabulary by name, or a user's by the path of its folder."""
    if isinstance(name, str) and _is_built_in(name):
        return _built_in(name)
    if not (Path(name) / "vocabulary.json").is_file():
        if re.fullmatch(r"\w*@[0-9a-f]{12}", str(name)):
            raise UserError(f"The vocabulary {name} is saved with its pipeline. Load that pipeline's folder.")
        raise UserError(f"'{name}' is no built-in vocabulary, and no folder with a vocabulary.json.")
    return _read_folder(Path(name))


def config_name(vocabulary: Vocabulary) -> str:
    """What a config calls it. Only an unchanged built-in vocabulary can be loaded from that name alone."""
    return vocabulary.name if origin(vocabulary) == "built_in" else vocabulary.reference


def origin(vocabulary: Vocabulary) -> Literal["built_in", "modified", "own"]:
    """A built-in vocabulary keeps its name when a spreadsheet changes it."""
    if not _is_built_in(vocabulary.name):
        return "own"
    return "built_in" if _built_in(vocabulary.name).hash == vocabulary.hash else "modified"


def built_in_concepts(name: str) -> list[Concept]:
    """Without the time that reading the rules takes."""
    return list(_read_rows(ASSETS / name / "concepts.tsv", Concept))


def _is_built_in(name: str) -> bool:
    return name.isidentifier() and (ASSETS / name / "vocabulary.json").is_file()


@cache
def _built_in(name: str) -> Vocabulary:
    return _read_folder(ASSETS / name)


def _read_folder(folder: Path) -> Vocabulary:
    language = _read_json(folder / "vocabulary.json").get("language")
    shared = ASSETS / "languages" / str(language)
    if not shared.is_dir():
        known = ", ".join(sorted(path.name for path in shared.parent.iterdir()))
        raise UserError(f'{folder / "vocabulary.json"}: "language" must be one of {known}.')
    concepts = {concept.id: concept for concept in _read_rows(folder / "concepts.tsv", Concept)}
    lists: dict[str, str] = {}
    both = (shared, folder)
    rules = [each for base in both for path in rule_files(base) for each in rules_of(path, lists)]
    for rule, line in rules:
        if isinstance(rule, Phrase) and rule.concept not in concepts:
            raise UserError(f"{line.place}: '{rule.concept}' is not in concepts.tsv.")
    cues = [rule for rule, _ in rules if isinstance(rule, Cue)]
    for path in folder.glob("cues.json"):
        cues += [cue for cue in read_cues(str(path), _read_json(path), lists) if cue not in cues]
    sections = [row for base in both for path in base.glob("sections.tsv") for row in _read_rows(path, Section)]
    if wrong := [section.id for section in sections if section.flag not in ("", *FLAGS)]:
        raise UserError(f"sections.tsv: the flag of '{wrong[0]}' is none of {', '.join(FLAGS)}.")
    if folder.parent != ASSETS:  # a user's folder may use a list that its language no longer has
        texts = [line.text for _, line in rules] + [cue.literal for cue in cues] + [row.titles for row in sections]
        lists = completed(lists, texts, released_lists(shared.name))
    return Vocabulary(
        name=folder.name,
        language=shared.name,
        grammar=Grammar(**_read_json(shared / "grammar.json", split_words=True)),
        concepts=concepts,
        phrases=tuple(dict.fromkeys(rule for rule, _ in rules if isinstance(rule, Phrase))),
        lists=lists,
        cues=tuple(cues),
        sections=tuple(sections),
        files=dict(_other_files(folder)),
    )


def _other_files(folder: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder).as_posix()
        if (
            path.suffix in _DATA_SUFFIXES
            and relative not in _PARSED
            and not relative.startswith(("patterns/", "cues/"))
        ):
            yield relative, read_text(path)


def _read_json(path: Path, split_words: bool = False) -> dict[str, Any]:
    try:
        data = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}.") from None
    if not isinstance(data, dict):
        raise UserError(f"{path} must hold a JSON object.")
    return {key: value if key == "sounds" else _words(value) for key, value in data.items()} if split_words else data


def _words(value: str | dict[str, str]) -> list[str] | dict[str, list[str]]:
    return value.split() if isinstance(value, str) else {key: words.split() for key, words in value.items()}


def _read_rows(path: Path, kind: Any) -> Iterator[Any]:
    rows = csv.reader(read_text(path).splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    header = [name.strip().lower() for name in next(rows, [])]
    known = {field.name for field in fields(kind)}
    seen = set()
    for number, cells in enumerate(rows, 2):
        row = {name: cell.strip() for name, cell in zip(header, cells, strict=False) if name in known}
        if not "".join(cells).strip():
            continue
        if not row.get("id") or row["id"] in seen or (kind is Section and not row.get("titles")):
            raise UserError(f"{path}, line {number}: needs an id of its own and its other columns, separated by tabs.")
        seen.add(row["id"])
        yield kind(**row)


def rule_files(folder: Path) -> list[Path]:
    """The files of phrases and cues, in a vocabulary's folder or a language's."""
    shared_lists = [folder / "lists.txt"] if folder.parent == ASSETS / "languages" else []
    return [*shared_lists, *sorted(folder.glob("patterns/*.txt")), *sorted(folder.glob("cues/*.txt"))]


def rules_of(path: Path, lists: dict[str, str]) -> Iterator[tuple[Phrase | Cue, Line]]:
    """Each rule of a file with its line, which has its examples. The file's word lists are added to `lists`."""
    for header, line in rules_in(read_groups(str(path), read_text(path), lists)):
        if path.parent.name == "cues":
            yield cue_of(header, line.text), line
        elif header.settings:
            raise UserError(f"{header.place}: a header holds a concept's id, and nothing else.")
        else:
            yield Phrase(header.name, line.text.removeprefix("!").strip(), excludes=line.text.startswith("!")), line
