"""The built-in rules as each release had them. Users' files name rules and lists that have been reworded since."""

import json
import lzma
import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from es_psych_concepts.core.paths import ASSETS

from .model import Vocabulary

_LIST = re.compile(r"@(\w+)")


@cache
def _releases() -> dict[str, Any]:
    """The newest first."""
    paths = {path.name.removesuffix(".json.xz"): path for path in (ASSETS / "released").glob("*.json.xz")}
    releases = sorted(paths, key=lambda release: list(map(int, release.split("."))), reverse=True)
    return {release: json.loads(lzma.decompress(paths[release].read_bytes())) for release in releases}


@cache
def released_vocabularies(name: str) -> dict[str, Vocabulary]:
    """A built-in vocabulary without its further files, by release, the newest first."""
    saved = {release: data["vocabularies"].get(name) for release, data in _releases().items()}
    return {release: Vocabulary.from_dict(data) for release, data in saved.items() if data}


def released_lists(language: str, name: str = "") -> dict[str, str]:
    """Every list that a language or a built-in vocabulary has had, as it was last released."""
    lists: dict[str, str] = {}
    for data in reversed(_releases().values()):
        lists |= data["languages"].get(language, {}) | data["vocabularies"].get(name, {}).get("lists", {})
    return lists


def lists_used(texts: Iterable[str], lists: Mapping[str, str]) -> dict[str, str]:
    """Those that the texts name, themselves or through other lists."""
    used: dict[str, str] = {}
    unread = list(texts)
    while unread:
        for name in _LIST.findall(unread.pop()):
            if name in lists and name not in used:
                used[name] = lists[name]
                unread.append(lists[name])
    return used


def completed(lists: dict[str, str], texts: Iterable[str], older: Mapping[str, str]) -> dict[str, str]:
    """The lists, and those of the older ones that the texts or the lists still need."""
    return lists | lists_used([*texts, *lists.values()], {**older, **lists})
